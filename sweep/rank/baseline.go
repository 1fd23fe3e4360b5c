package rank

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
)

// baselineValues bounds the table cells that the constant predictor's replicates may split and scale between them.
const baselineValues = 30_000_000

// baseline scores the predictor that answers every row with the mean of the training targets, which for classes is
// their frequencies. It takes the leader's output units, and as many of its replicates as fit baselineValues,
// but never so few that the paired test loses its power.
func (s *scorer) baseline(leader sweep.Summary) (series, *Entry, error) {
	c := leader.Configuration
	rule := s.rule(c, s.Measure)
	view, err := s.data.View(rule.output)
	if err != nil {
		return series{}, nil, err
	}
	runs := min(s.folder.Configurations[c].Seeds, max(mostReplicates, baselineValues/(s.data.Rows*s.data.Width())))
	var result series
	errors := 0.0
	for seed := range runs {
		data := view.Replicate(seed)
		measure, rows := rule.constant(data)
		result.seeds = append(result.seeds, measure)
		if s.sharesRows {
			if seed == 0 {
				result.rows = make([]float64, len(rows))
			}
			floats.AddScaled(result.rows, 1/float64(runs), rows)
		}
		measure, _ = s.rule(c, s.Measure.AsError()).constant(data)
		errors += measure / float64(runs)
	}
	none := Number(math.NaN())
	return result, &Entry{Configuration: -1, Name: "constant predictor", Runs: runs, Score: none, Error: Number(errors), Weights: none}, nil
}

// constant is the constant predictor's measure on a replicate, and each row's part in it.
func (r rowRule) constant(data *kernels.Data) (measure float64, rows []float64) {
	outputs := make([]float64, r.Outputs)
	for _, row := range data.Rows[kernels.Train] {
		floats.Add(outputs, targetsOf(data.Table, row))
	}
	for j := range outputs {
		if outputs[j] /= float64(len(data.Rows[kernels.Train])); r.takesLogits() {
			outputs[j] = r.logit(outputs[j])
		}
	}
	for _, row := range data.Rows[r.Part] {
		rows = append(rows, r.score(outputs, targetsOf(data.Table, row)))
	}
	return r.total(rows), rows
}

// logit inverts the output unit. A class that no training row has gets a small chance, so that its loss is finite.
func (r rowRule) logit(output float64) float64 {
	const least = 1e-15
	p := min(max((output-r.Low)/(r.High-r.Low), least), 1-least)
	if r.output == "softmax" {
		return math.Log(p)
	}
	return math.Log(p/(1-p)) / (r.High - r.Low)
}
