package model

import (
	"math"

	"github.com/myriad/myriad/internal/badinput"
)

// Interval returns a function that gives the bounds about a row's predicted values, between which each true value lies with
// the probability level. It is conformal prediction: of n [Model.Errors], the half width is the ⌈(n + 1)·level⌉-th smallest.
func (m *Model) Interval(level float64) (func(values []float64) (lower, upper []float64), error) {
	if _, err := m.parts(); err != nil {
		return nil, err
	}
	switch {
	case !(level > 0 && level < 1):
		return nil, badinput.At("interval", "%g must lie between 0 and 1, as 0.9 does", level)
	case m.classifies():
		return nil, badinput.At("interval", "it is for a regression, and this model has classes; their probabilities say how sure it is")
	case len(m.Errors) == 0:
		return nil, badinput.At("interval", "only the final model of `myriad train`, or of a spec with the key ensemble, has the errors that it needs")
	}
	var halfWidths []float64
	for _, errors := range m.Errors {
		n := float64(len(errors))
		rank := max(1, math.Ceil((n+1)*level-1e-9))
		if rank > n {
			return nil, badinput.At("interval", "the model's %.0f errors allow a level of at most %g", n, math.Floor(1000*n/(n+1))/1000)
		}
		halfWidths = append(halfWidths, errors[int(rank)-1])
	}
	return func(values []float64) (lower, upper []float64) {
		for j, value := range values {
			lower, upper = append(lower, max(value-halfWidths[j], m.least(j))), append(upper, value+halfWidths[j])
		}
		return lower, upper
	}, nil
}

// least is the lowest answer for a target.
func (m *Model) least(target int) float64 {
	if m.NonNegative != nil && m.NonNegative[target] {
		return 0
	}
	return math.Inf(-1)
}
