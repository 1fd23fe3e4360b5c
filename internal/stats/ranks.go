package stats

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/integrate/quad"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Ranks numbers values from 1 for the least. Ties share the mean of their ranks.
func Ranks(values []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(values)), make([]float64, len(values))
	for i, value := range values {
		below, _ := slices.BinarySearch(sorted, value)
		upTo, _ := slices.BinarySearch(sorted, math.Nextafter(value, math.Inf(1)))
		ranks[i] = float64(below+1+upTo) / 2
	}
	return ranks
}

// Spearman is the correlation of two lists' ranks.
func Spearman(x, y []float64) float64 { return stat.Correlation(Ranks(x), Ranks(y), nil) }

// Friedman tests whether k methods are all equally good, given their [Ranks] on each of some problems. With r a rank's
// deviation from (k + 1)/2, the statistic is (k − 1)·Σ (a method's summed r)² / Σ r², which allows for ties, and is about χ²(k − 1).
// For two methods that is far too bold on few problems, so p is the exact one, the sign test's.
func Friedman(ranks [][]float64) (statistic, p float64) {
	k := float64(len(ranks[0]))
	sums, squares, untied := make([]float64, len(ranks[0])), 0.0, 0
	for _, problem := range ranks {
		for method, rank := range problem {
			r := rank - (k+1)/2
			sums[method], squares = sums[method]+r, squares+r*r
		}
		if problem[0] != problem[1] {
			untied++
		}
	}
	if squares == 0 {
		return 0, 1
	}
	for _, sum := range sums {
		statistic += (k - 1) * sum * sum / squares
	}
	if k == 2 {
		losses := (untied + int(2*sums[0])) / 2
		return statistic, SignP(untied-losses, losses)
	}
	return statistic, distuv.ChiSquared{K: k - 1}.Survival(statistic)
}

// CriticalDifference is Nemenyi's: the gap between mean ranks over n problems that no pair of k equal methods exceeds, with
// probability level. It is q·√(k(k + 1)/12n), where q is that quantile of the range of k standard normal values.
func CriticalDifference(methods, problems int, level float64) float64 {
	k, normal := float64(methods), distuv.UnitNormal
	rangeBelow := func(q float64) float64 { // the least value is x, and all others are within q above it
		return quad.Fixed(func(x float64) float64 {
			return k * normal.Prob(x) * math.Pow(normal.CDF(x+q)-normal.CDF(x), k-1)
		}, -9, 9, 300, nil, 0)
	}
	low, high := 0.0, 20.0
	for high-low > 1e-11 {
		if middle := (low + high) / 2; rangeBelow(middle) < level {
			low = middle
		} else {
			high = middle
		}
	}
	return low * math.Sqrt(k*(k+1)/float64(12*problems))
}
