package blend

import (
	"slices"
	"testing"
)

func TestShares(t *testing.T) {
	// Errors of +1 and −3 cancel at shares of 3/4 and 1/4, and a model that errs where they do not gets none.
	values := Truth{Targets: [][]float64{{0}, {10}}}
	if got := Shares([][][]float64{{{1}, {11}}, {{-3}, {7}}, {{50}, {-40}}}, values); !slices.Equal(got, []float64{0.75, 0.25, 0}) {
		t.Errorf("a regression has the shares %v", got)
	}
	// Of two models that are each sure of one class, the best mixture has the classes' weights.
	sure := func(p float64) [][]float64 { return [][]float64{{p, 1 - p}, {p, 1 - p}} }
	classes := Truth{Targets: [][]float64{{1, 0}, {0, 1}}, Weights: []float64{1, 3}, Classifies: true}
	if got := Shares([][][]float64{sure(1 - 1e-9), sure(1e-9)}, classes); !slices.Equal(got, []float64{0.25, 0.75}) {
		t.Errorf("a classification has the shares %v", got)
	}
}
