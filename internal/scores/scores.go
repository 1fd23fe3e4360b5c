// Package scores measures predictions against true answers.
//
// Each score is a mean over rows, by their weights; nil weights are equal ones. A score that the rows leave undefined is NaN.
package scores

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

// Regression holds predicted and true values, with a slice of targets for each row. Its scores are means over the targets too.
type Regression struct {
	Predicted, Actual [][]float64
	Weights           []float64
}

// MeanSquaredError is the mean of (predicted − actual)².
func (r Regression) MeanSquaredError() float64 {
	return r.meanOverTargets(func(predicted, actual []float64) float64 {
		return r.meanSquare(floats.SubTo(predicted, predicted, actual))
	})
}

// MeanAbsoluteError is the mean of |predicted − actual|.
func (r Regression) MeanAbsoluteError() float64 {
	return r.meanOverTargets(func(predicted, actual []float64) float64 {
		return mean(len(actual), r.Weights, func(row int) float64 { return math.Abs(predicted[row] - actual[row]) })
	})
}

// R2 is 1 − squared error / variance. It is undefined for a target that does not vary.
func (r Regression) R2() float64 {
	return r.meanOverTargets(func(predicted, actual []float64) float64 {
		if slices.Min(actual) == slices.Max(actual) {
			return math.NaN()
		}
		floats.Sub(predicted, actual)
		floats.AddConst(-stat.Mean(actual, r.Weights), actual)
		return 1 - r.meanSquare(predicted)/r.meanSquare(actual)
	})
}

func (r Regression) meanSquare(values []float64) float64 {
	return mean(len(values), r.Weights, func(row int) float64 { return values[row] * values[row] })
}

// meanOverTargets gives score copies of each target's columns.
func (r Regression) meanOverTargets(score func(predicted, actual []float64) float64) float64 {
	return mean(len(r.Actual[0]), nil, func(j int) float64 { return score(Column(r.Predicted, j), Column(r.Actual, j)) })
}

// Classification holds each row's predicted and true class, and the probabilities that were given to all classes.
type Classification struct {
	Probabilities     [][]float64
	Predicted, Actual []int
	Weights           []float64
}

// leastProbability bounds a row's log loss at about 36.
const leastProbability = 0x1p-52

// LogLoss is the mean of −log(probability of the true class).
func (c Classification) LogLoss() float64 {
	return mean(len(c.Actual), c.Weights, func(row int) float64 {
		return math.Log(1 / max(c.Probabilities[row][c.Actual[row]], leastProbability))
	})
}

// Error is the share of rows that are misclassified.
func (c Classification) Error() float64 {
	return mean(len(c.Actual), c.Weights, func(row int) float64 { return indicator(c.Predicted[row] != c.Actual[row]) })
}

// BalancedError is the mean of the error rates of the classes that occur.
func (c Classification) BalancedError() float64 {
	recalls := c.Recalls()
	return meanOfDefined(len(recalls), func(class int) float64 { return 1 - recalls[class] })
}

// Recalls has, for each class, the share of its rows that are predicted to have it.
func (c Classification) Recalls() (recalls []float64) {
	for _, tally := range c.tally() {
		recalls = append(recalls, tally.right/tally.actual)
	}
	return recalls
}

// F1 is the harmonic mean of precision and recall: of the second class if there are two, and else its mean over the classes that occur or are predicted.
func (c Classification) F1() float64 {
	tallies := c.tally()
	return c.overClasses(func(class int) float64 {
		return 2 * tallies[class].right / (tallies[class].actual + tallies[class].predicted)
	})
}

// AUC is the chance that a row of a class gets a higher probability of it than a row of another, with ties as half.
// It is that of the second class if there are two, and else the mean over the classes that occur.
func (c Classification) AUC() float64 {
	type row struct{ probability, inside, outside float64 } // one of the last two is the row's weight
	rows := make([]row, len(c.Actual))
	return c.overClasses(func(class int) float64 {
		for i, actual := range c.Actual {
			weight := weightOf(c.Weights, i)
			rows[i] = row{c.Probabilities[i][class], weight * indicator(actual == class), weight * indicator(actual != class)}
		}
		slices.SortFunc(rows, func(a, b row) int { return cmp.Compare(a.probability, b.probability) })
		var wins float64
		var below, tied row
		for i, r := range rows {
			tied.inside, tied.outside = tied.inside+r.inside, tied.outside+r.outside
			if i+1 == len(rows) || rows[i+1].probability != r.probability {
				wins += tied.inside * (below.outside + tied.outside/2)
				below.inside, below.outside, tied = below.inside+tied.inside, below.outside+tied.outside, row{}
			}
		}
		return wins / (below.inside * below.outside)
	})
}

func (c Classification) overClasses(score func(class int) float64) float64 {
	if classes := len(c.Probabilities[0]); classes > 2 {
		return meanOfDefined(classes, score)
	}
	return score(1)
}

// A tally is the weight of the rows that have a class, that are predicted to have it, and that are both.
type tally struct{ actual, predicted, right float64 }

func (c Classification) tally() []tally {
	tallies := make([]tally, len(c.Probabilities[0]))
	for row, actual := range c.Actual {
		weight := weightOf(c.Weights, row)
		tallies[actual].actual += weight
		tallies[c.Predicted[row]].predicted += weight
		tallies[actual].right += weight * indicator(c.Predicted[row] == actual)
	}
	return tallies
}

func mean(n int, weights []float64, value func(i int) float64) float64 {
	var sum, total float64
	for i := range n {
		weight := weightOf(weights, i)
		sum, total = sum+weight*value(i), total+weight
	}
	return sum / total
}

func meanOfDefined(n int, value func(i int) float64) float64 {
	var defined []float64
	for i := range n {
		if v := value(i); !math.IsNaN(v) {
			defined = append(defined, v)
		}
	}
	return stat.Mean(defined, nil)
}

func weightOf(weights []float64, row int) float64 {
	if weights == nil {
		return 1
	}
	return weights[row]
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Column copies one target's values out of some rows.
func Column(rows [][]float64, j int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = row[j]
	}
	return values
}
