package rank

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
	"github.com/myriad/myriad/sweep/internal/plan"
)

// ofRow is a row's score, by the expressions that training sums for a record. For the root mean squared error it is the square.
func (m Measure) ofRow(coding dataset.Coding) func(*kernels.Step) kernels.Value {
	targets := methods.Targets{Classes: m.Task == dataset.Classification, Low: coding.Low, High: coding.High}
	return func(s *kernels.Step) kernels.Value {
		switch {
		case m.ByError:
			sum, terms := targets.SummedError(s, kernels.Train)
			return kernels.Number(1).Div(terms).Mul(sum)
		case targets.Classes:
			return s.Loss(s.Weights(), kernels.Train)
		}
		return s.Internals().LossInUnits(s.Weights(), kernels.Train)
	}
}

// total returns the measure of a run from its rows' scores, and turns each score into the row's part in it.
// A row pulls a weighted mean by its distance from it, times its relative weight. Nil weights are equal ones.
// A root moves by 1/(2·root) for each unit that its square does.
func (m Measure) total(scores, weights []float64) float64 {
	mean, meanWeight := stat.Mean(scores, weights), stat.Mean(weights, nil)
	for i, weight := range weights {
		scores[i] = mean + (scores[i]-mean)*weight/meanWeight
	}
	if !m.ByError || m.IsShare() || mean == 0 {
		return mean
	}
	floats.Scale(0.5/math.Sqrt(mean), scores)
	return math.Sqrt(mean)
}

func (s *scorer) output(c int) string {
	output, _ := s.stored.Choice(c, "output").(string)
	return output
}

// view is the data with its targets coded for configuration c.
func (s *scorer) view(c int) (*dataset.View, error) { return s.data.View(s.output(c)) }

// testRows averages the test rows' parts in the measure over runs of configuration c. It is nil if they cannot predict.
func (s *scorer) testRows(c int, runs []store.Record) ([]float64, error) {
	if len(runs) == 0 {
		return nil, nil
	}
	predictor, err := s.predictor(c)
	if errors.Is(err, plan.ErrNoGraph) {
		s.noGraph = err
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	view, err := s.view(c)
	if err == nil {
		view, err = view.Encoded(plan.Encoding(s.stored, c))
	}
	if err != nil {
		return nil, err
	}
	first := view.Replicate(0)
	rows := first.Rows[kernels.Test]
	mean, weights := make([]float64, len(rows)), first.Table.RowWeights(rows)
	for _, run := range runs {
		details, err := s.folder.Details(run)
		if err != nil {
			return nil, err
		}
		scores, err := predictor.Predict(details.Weights, &engine.Data{Table: first.Table, Rows: [3][]int32{rows}, Columns: details.Columns})
		if err != nil {
			return nil, err
		}
		floats.Scale(s.data.ErrorUnit()*s.data.ErrorUnit(), scores)
		s.Measure.total(scores, weights)
		floats.AddScaled(mean, 1/float64(len(runs)), scores)
	}
	return mean, nil
}

// predictors holds compiled passes, up to about predictorNumbers numbers in all.
type predictors struct {
	compiled map[predictorKey]*cpu.Predictor
	numbers  int
}

type predictorKey struct {
	model     *program.Model
	precision kernels.Precision
}

const predictorNumbers, predictorOverhead = 20_000_000, 50_000

// predictor gives the scores of rows under configuration c.
func (s *scorer) predictor(c int) (*cpu.Predictor, error) {
	model, settings, err := s.graphs.Of(c)
	if err != nil {
		return nil, err
	}
	precision, _ := s.stored.Choice(c, "precision").(string)
	cache, key := &s.predictors, predictorKey{model, kernels.Precision(precision)}
	predictor := cache.compiled[key]
	if predictor == nil {
		if predictor, err = cpu.NewPredictorOf(model, key.precision, s.Measure.ofRow(s.stored.Family(c).Coding)); err != nil {
			return nil, err
		}
		if cache.compiled == nil || cache.numbers > predictorNumbers {
			*cache = predictors{compiled: map[predictorKey]*cpu.Predictor{}}
		}
		cache.compiled[key], cache.numbers = predictor, cache.numbers+predictorOverhead+model.Weights
	}
	predictor.Settings = settings
	return predictor, nil
}
