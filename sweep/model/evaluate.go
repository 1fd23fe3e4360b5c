package model

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/scores"
)

// EvaluateOptions ask for more than the scores.
type EvaluateOptions struct {
	// Importance fills in [Evaluation.Importance].
	Importance bool
}

// An Evaluation is how well a model does on a labelled table. A score is NaN if it is of the other task, or if
// the rows leave it undefined, as those of a single class do the AUC.
type Evaluation struct {
	// Rows counts the rows that were scored.
	Rows int
	// RMSE, MAE and R2 are a regression's.
	RMSE, MAE, R2 float64
	// These are a classification's. Of two classes, AUC and F1 are the second's; of more, they are means over the classes.
	LogLoss, Error, BalancedError, AUC, F1 float64
	// Importance has, for each of the schema's Inputs, the mean rise in the squared error or the log loss when that column is shuffled.
	Importance []float64
	// Summary says what was left out, missing, unknown or out of range in the rows.
	Summary []string
}

// Evaluate scores the model on a table that has its inputs and its targets, which it finds by name.
// If the table has the column that weighted the rows in training, the scores are weighted by it.
func (m *Model) Evaluate(ctx context.Context, source dataset.Source, options EvaluateOptions) (*Evaluation, error) {
	if _, err := m.parts(); err != nil {
		return nil, err
	}
	rows, err := m.Schema.ReadLabelled(ctx, source)
	if err != nil {
		return nil, err
	}
	return m.EvaluateRows(ctx, rows, options)
}

// EvaluateRows is [Model.Evaluate] for rows that have been read.
func (m *Model) EvaluateRows(ctx context.Context, rows *dataset.Labelled, options EvaluateOptions) (*Evaluation, error) {
	p, err := m.newPredictor()
	if err != nil {
		return nil, err
	}
	answers, err := p.predictAll(ctx, rows.Values, func([]float64, int) {})
	if err != nil {
		return nil, err
	}
	none := math.NaN()
	e := &Evaluation{
		Rows: rows.Rows, Summary: rows.Summary,
		RMSE: none, MAE: none, R2: none, LogLoss: none, Error: none, BalancedError: none, AUC: none, F1: none,
	}
	if m.classifies() {
		c := classification(rows, answers)
		numbers := map[string]int{}
		for number, label := range m.Schema.Classes {
			numbers[label] = number
		}
		for _, label := range answers.Labels {
			c.Predicted = append(c.Predicted, numbers[label])
		}
		e.LogLoss, e.Error, e.BalancedError, e.AUC, e.F1 = c.LogLoss(), c.Error(), c.BalancedError(), c.AUC(), c.F1()
	} else {
		r := regression(rows, answers)
		e.RMSE, e.MAE, e.R2 = math.Sqrt(r.MeanSquaredError()), r.MeanAbsoluteError(), r.R2()
	}
	if options.Importance {
		if e.Importance, err = m.importance(ctx, rows, m.loss(rows, answers)); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func classification(rows *dataset.Labelled, answers *Predictions) scores.Classification {
	return scores.Classification{Probabilities: answers.Probabilities, Actual: rows.Classes, Weights: rows.Weights}
}

func regression(rows *dataset.Labelled, answers *Predictions) scores.Regression {
	actual := slices.Collect(slices.Chunk(rows.Targets, len(rows.Targets)/rows.Rows))
	return scores.Regression{Predicted: answers.Values, Actual: actual, Weights: rows.Weights}
}

func (m *Model) loss(rows *dataset.Labelled, answers *Predictions) float64 {
	if m.classifies() {
		return classification(rows, answers).LogLoss()
	}
	return regression(rows, answers).MeanSquaredError()
}

// predictAll predicts a batch at a time. Before each, edit may change a copy of the batch, which begins at the row first.
func (p *predictor) predictAll(ctx context.Context, values []float64, edit func(batch []float64, first int)) (*Predictions, error) {
	all, first := &Predictions{}, 0
	var batch []float64
	for original := range slices.Chunk(values, p.batchRows*p.inputs) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		batch = append(batch[:0], original...)
		edit(batch, first)
		answers, err := p.predict(batch)
		if err != nil {
			return nil, err
		}
		all.add(answers)
		first += p.batchRows
	}
	return all, nil
}

// A column is shuffled until the members together have predicted about shuffledRows rows, but at most mostShuffles times.
const shuffledRows, mostShuffles = 100_000, 100

// importance is Breiman's permutation importance. All columns get the same shuffles, and a category's 0/1 inputs move together.
func (m *Model) importance(ctx context.Context, rows *dataset.Labelled, unshuffledLoss float64) ([]float64, error) {
	random, orders := rand.New(rand.NewPCG(1, 2)), make([][]int, min(mostShuffles, 1+(shuffledRows-1)/rows.Rows/len(m.Members)))
	for i := range orders {
		orders[i] = random.Perm(rows.Rows)
	}
	rises := make([]float64, len(m.Schema.Inputs))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	next := 0
	for i, input := range m.Schema.Inputs {
		column := next
		next += input.Width()
		group.Go(func() error {
			p, err := m.newPredictor()
			if err != nil {
				return err
			}
			for _, order := range orders {
				answers, err := p.predictAll(ctx, rows.Values, func(batch []float64, first int) {
					for row := range len(batch) / p.inputs {
						copy(batch[row*p.inputs+column:][:input.Width()], rows.Values[order[first+row]*p.inputs+column:])
					}
				})
				if err != nil {
					return err
				}
				rises[i] += (m.loss(rows, answers) - unshuffledLoss) / float64(len(orders))
			}
			return nil
		})
	}
	return rises, group.Wait()
}
