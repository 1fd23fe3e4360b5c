package rank

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
	"github.com/myriad/myriad/sweep"
)

// baselineValues bounds the table cells that the constant predictor's replicates may split and scale between them.
const baselineValues = 30_000_000

// baseline scores the predictor that answers every row with the mean of the training targets, which for classes is
// their frequencies. It takes the leader's output units, and as many of its replicates as fit baselineValues,
// but never so few that the paired test loses its power.
func (s *scorer) baseline(leader sweep.Summary) (series, *Entry, error) {
	c := leader.Configuration
	view, err := s.view(c)
	if err != nil {
		return series{}, nil, err
	}
	byMeasure, err := s.newConstant(c, s.Measure)
	if err != nil {
		return series{}, nil, err
	}
	byError, err := s.newConstant(c, s.Measure.AsError())
	if err != nil {
		return series{}, nil, err
	}
	runs := min(s.stored.Configurations[c].Seeds, max(mostReplicates, baselineValues/(s.data.Rows*s.data.Width())))
	result := series{censoredAt: math.Inf(1)}
	errors := 0.0
	for seed := range runs {
		replicate := view.Replicate(seed)
		means, data := meansAndTargets(replicate, s.Measure.Part)
		weights := replicate.Table.RowWeights(replicate.Rows[s.Measure.Part])
		rows, err := byMeasure.scores(means, data)
		if err != nil {
			return series{}, nil, err
		}
		result.seeds = append(result.seeds, s.Measure.total(rows, weights))
		if s.sharesRows {
			if seed == 0 {
				result.rows = make([]float64, len(rows))
			}
			floats.AddScaled(result.rows, 1/float64(runs), rows)
		}
		if rows, err = byError.scores(means, data); err != nil {
			return series{}, nil, err
		}
		errors += byError.total(rows, weights) / float64(runs)
	}
	none := Number(math.NaN())
	return result, &Entry{Configuration: -1, Name: "constant predictor", Runs: runs, Score: none, Error: Number(errors), Weights: none}, nil
}

// meansAndTargets gives the weighted means of a replicate's training targets, and a part's rows with a single input of 0.
func meansAndTargets(replicate *engine.Data, part kernels.Part) (means []float64, data *engine.Data) {
	from := replicate.Table
	targets := func(row int32) []float64 { return from.Row(row)[from.Inputs:][:from.Outputs()] }
	means = make([]float64, from.Outputs())
	total := 0.0
	for _, row := range replicate.Rows[kernels.Train] {
		floats.AddScaled(means, from.RowWeight(row), targets(row))
		total += from.RowWeight(row)
	}
	for j := range means {
		means[j] /= total
	}
	data = &engine.Data{Table: &engine.Table{Inputs: 1, Targets: from.Outputs()}}
	for i, row := range replicate.Rows[part] {
		data.Table.Values = append(append(data.Table.Values, 0), targets(row)...)
		data.Rows[kernels.Train] = append(data.Rows[kernels.Train], int32(i))
	}
	return means, data
}

// A constant is a network with no hidden layer, whose biases are its answer.
type constant struct {
	Measure
	dataset.Coding
	output    string
	predictor *cpu.Predictor
}

// newConstant takes configuration c's output units for cross-entropy, which needs their logits. Linear ones serve for the rest.
func (s *scorer) newConstant(c int, measure Measure) (*constant, error) {
	k, loss := &constant{Measure: measure, Coding: s.stored.Family(c).Coding, output: "linear"}, "squared"
	if !measure.ByError && s.stored.Choice(c, "loss") == crossEntropy {
		k.output, loss = s.output(c), crossEntropy
	}
	model, err := graph.Lower(mlp.Layers{Inputs: 1, Outputs: k.Outputs, Output: k.output}.Definition(loss))
	if err == nil {
		k.predictor, err = cpu.NewPredictorOf(model, kernels.Float64, measure.ofRow(k.Coding))
	}
	return k, err
}

func (k *constant) scores(means []float64, data *engine.Data) ([]float64, error) {
	weights := append(make([]float64, k.Outputs), means...)
	biases := weights[k.Outputs:]
	if k.IsShare() { // it answers with one class even where several are the most frequent
		const lead = 1e-12
		if k.Outputs == 1 {
			biases[0] -= lead
		} else {
			biases[floats.MaxIdx(biases)] += lead
		}
	}
	for j, mean := range biases {
		biases[j] = k.netInput(mean)
	}
	return k.predictor.Predict(weights, data)
}

// netInput inverts the output unit. A class that no training row has gets a small chance, so that its loss is finite.
func (k *constant) netInput(output float64) float64 {
	const least = 1e-15
	p := min(max((output-k.Low)/(k.High-k.Low), least), 1-least)
	switch k.output {
	case "linear":
		return output
	case "softmax":
		return math.Log(p)
	}
	return math.Log(p/(1-p)) / (k.High - k.Low)
}
