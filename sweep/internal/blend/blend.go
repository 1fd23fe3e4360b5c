// Package blend mixes the answers of several models, and finds the mixture that does best on held-out rows.
//
// An answer is a row's predicted values, or its classes' probabilities.
package blend

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/internal/scores"
)

// Truth is the targets of some rows, where a class is a 1 among 0s. Weights may be nil.
type Truth struct {
	Targets    [][]float64
	Weights    []float64
	Classifies bool
}

// Constant is the best answer that ignores the inputs: the means of the targets.
func (t Truth) Constant() []float64 {
	means := make([]float64, len(t.Targets[0]))
	for j := range means {
		means[j] = stat.Mean(scores.Column(t.Targets, j), t.Weights)
	}
	return means
}

// Mix is the sum of the models' answers, each times its share. A row is nil where one of them has no answer.
func Mix(answers [][][]float64, shares []float64) [][]float64 {
	mixed := make([][]float64, len(answers[0]))
	for row := range mixed {
		if !AllAnswer(answers, row) {
			continue
		}
		mixed[row] = make([]float64, len(answers[0][row]))
		for i, share := range shares {
			floats.AddScaled(mixed[row], share, answers[i][row])
		}
	}
	return mixed
}

// AllAnswer reports whether every model has an answer for a row.
func AllAnswer(answers [][][]float64, row int) bool {
	return !slices.ContainsFunc(answers, func(ofModel [][]float64) bool { return ofModel[row] == nil })
}

// steps is the number of equal portions that the shares are made of.
const steps = 16

// Shares is the forward selection of Caruana and others (2004): each step adds, with replacement, the model that lowers
// the mixture's loss most. The shares sum to 1. The loss is the log loss, or the squared error over each target's variance.
func Shares(answers [][][]float64, truth Truth) []float64 {
	// Only the true class's probability, or the scaled error, matters, and both mix linearly.
	terms := make([][]float64, len(answers))
	var weights []float64
	for j := range truth.Targets[0] {
		deviation := stat.PopStdDev(scores.Column(truth.Targets, j), nil)
		for row, targets := range truth.Targets {
			if truth.Classifies && targets[j] == 0 || deviation == 0 && !truth.Classifies {
				continue
			}
			for i := range answers {
				term := answers[i][row][j]
				if !truth.Classifies {
					term = (term - targets[j]) / deviation
				}
				terms[i] = append(terms[i], term)
			}
			if weights = append(weights, 1); truth.Weights != nil {
				weights[len(weights)-1] = truth.Weights[row]
			}
		}
	}
	shares, sum := make([]float64, len(answers)), make([]float64, len(weights))
	for step := 1.0; step <= steps; step++ {
		losses := make([]float64, len(answers))
		for i := range terms {
			for at, term := range terms[i] {
				if mean := (sum[at] + term) / step; truth.Classifies {
					losses[i] -= weights[at] * math.Log(mean)
				} else {
					losses[i] += weights[at] * mean * mean
				}
			}
		}
		best := floats.MinIdx(losses)
		floats.Add(sum, terms[best])
		shares[best] += 1.0 / steps
	}
	return shares
}
