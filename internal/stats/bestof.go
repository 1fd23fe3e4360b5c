package stats

import (
	"cmp"
	"slices"
)

// MedianBestOf says what a smaller search would have found. It takes the results of n candidates in order of preference, and
// returns a function of k: the median, over all ways to draw k of them, of the result of the most preferred.
func MedianBestOf(results []float64) func(k int) float64 {
	n, ascending := len(results), make([]int, len(results))
	for i := range ascending {
		ascending[i] = i
	}
	slices.SortFunc(ascending, func(i, j int) int { return cmp.Compare(results[i], results[j]) })
	return func(k int) float64 {
		// Candidate i, from 0, is the first of those drawn with probability C(n − 1 − i, k − 1)/C(n, k).
		chances := make([]float64, n)
		chances[0] = float64(k) / float64(n)
		for i := 1; i <= n-k; i++ {
			chances[i] = chances[i-1] * float64(n-k-i+1) / float64(n-i)
		}
		reaching := func(share float64) float64 {
			for _, i := range ascending {
				if share -= chances[i]; share <= 0 {
					return results[i]
				}
			}
			return results[ascending[n-1]]
		}
		const rounding = 1e-9
		return (reaching(0.5-rounding) + reaching(0.5+rounding)) / 2
	}
}
