package program

import (
	"math"
	"slices"
)

// KthSmallest does what a [Smallest] statement does, on numbers. It reorders them.
func KthSmallest[T float32 | float64](values []T, rank float64) T {
	slices.Sort(values) // NaNs come first, but count as largest
	nans := 0
	for nans < len(values) && math.IsNaN(float64(values[nans])) {
		nans++
	}
	if !(rank >= 1) {
		rank = 1
	}
	return values[(nans+int(min(rank, float64(len(values))))-1)%len(values)]
}
