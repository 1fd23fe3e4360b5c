package cuda_test

import (
	"slices"
	"testing"

	"github.com/myriad/myriad/kernels/cuda"
)

func TestRepays(t *testing.T) {
	small := cuda.Work{Runs: 32, Weights: 121, Rows: 400, Epochs: 500}
	for name, test := range map[string]struct {
		work []cuda.Work
		want bool
	}{
		"nothing":                        {nil, false},
		"a few small runs":               {[]cuda.Work{small}, false},
		"many small shapes":              {slices.Repeat([]cuda.Work{small}, 500), false},
		"less work than one compilation": {[]cuda.Work{{Runs: 10000, Weights: 121, Rows: 400, Epochs: 500}}, false},
		"one long run row by row":        {[]cuda.Work{{Runs: 1, Weights: 121, Rows: 1e6, Batch: 1, Epochs: 1e4}}, false},
		"many small runs":                {[]cuda.Work{{Runs: 100000, Weights: 121, Rows: 400, Epochs: 500}}, true},
		"one wide run":                   {[]cuda.Work{{Runs: 1, Weights: 200000, Rows: 10000, Epochs: 500}}, true},
	} {
		if got := cuda.Repays(test.work...); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
