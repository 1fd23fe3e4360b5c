// Package stats holds the statistics behind rankings and studies.
package stats

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A Spread is the estimated variance of a mean, with its degrees of freedom. The zero value is no variance.
type Spread struct{ Variance, Freedom float64 }

// Plus adds an independent source of error. The degrees of freedom are Welch and Satterthwaite's:
// (a + b)² / (a²/νa + b²/νb).
func (a Spread) Plus(b Spread) Spread {
	switch {
	case b.Variance == 0:
		return a
	case a.Variance == 0:
		return b
	}
	sum := a.Variance + b.Variance
	x, y := a.Variance/sum, b.Variance/sum
	return Spread{sum, 1 / (x*x/a.Freedom + y*y/b.Freedom)}
}

// Margin is half the width of a two-sided t interval.
func (a Spread) Margin(level float64) float64 {
	if !(a.Variance > 0) {
		return a.Variance
	}
	return a.student().Quantile((1+level)/2) * math.Sqrt(a.Variance)
}

func (a Spread) student() distuv.StudentsT { return distuv.StudentsT{Sigma: 1, Nu: a.Freedom} }

// An Estimate is a mean with its uncertainty. The variance is NaN where it cannot be estimated.
type Estimate struct {
	Mean float64
	Spread
}

// Mean estimates the mean of independent values.
func Mean(values []float64) Estimate {
	n := float64(len(values))
	mean, variance := stat.MeanVariance(values, nil)
	if n < 2 || math.IsInf(variance, 0) {
		variance = math.NaN()
	}
	return Estimate{mean, Spread{variance / n, n - 1}}
}

// GroupedSpread is the spread of the mean of values that are independent only between groups:
// G/(G − 1)·Σ (a group's summed deviations)²/n². The groups are numbered from 0 to G − 1; nil gives each value its own.
func GroupedSpread(values []float64, groups []int) Spread {
	if groups == nil {
		return Mean(values).Spread
	}
	return Mean(groupDeviations(values, groups)).Spread
}

// groupDeviations sums each group's deviations from the mean of all values, and divides by the mean size of a group.
func groupDeviations(values []float64, groups []int) []float64 {
	mean, sums := stat.Mean(values, nil), make([]float64, 1+slices.Max(groups))
	for i, value := range values {
		sums[groups[i]] += (value - mean) * float64(len(sums)) / float64(len(values))
	}
	return sums
}

// P is the two-sided p-value of the t-test that the mean is 0. Values that are equal but for rounding, as a few counts
// can be by chance, have no t. They get the sign test's 2·2⁻ⁿ.
func (e Estimate) P() float64 {
	switch {
	case math.IsNaN(e.Mean + e.Variance):
		return math.NaN()
	case e.Mean == 0:
		return 1
	case math.Sqrt(e.Variance) <= 1e-9*math.Abs(e.Mean):
		return math.Exp2(-e.Freedom)
	}
	return 2 * e.student().Survival(math.Abs(e.Mean)/math.Sqrt(e.Variance))
}

// Holm corrects a family of p-values in place: the i-th least of m becomes the greatest min(1, (m − j + 1)·pⱼ) for j ≤ i.
// A NaN is no test, and stays as it is.
func Holm(p []float64) { HolmAmong(p, 0) }

// HolmAmong is [Holm] for a family that has some more tests, whose p-values are taken to be 1.
func HolmAmong(p []float64, more int) {
	var order []int
	for i := range p {
		if !math.IsNaN(p[i]) {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	floor := 0.0
	for j, i := range order {
		floor = max(floor, min(1, float64(len(order)+more-j)*p[i]))
		p[i] = floor
	}
}

// SignP is the exact two-sided p-value that wins and losses are equally likely. On the pairs where just one of two
// methods succeeds, it is McNemar's test.
func SignP(wins, losses int) float64 {
	if wins == losses {
		return 1
	}
	return min(1, 2*distuv.Binomial{N: float64(wins + losses), P: 0.5}.CDF(float64(min(wins, losses))))
}
