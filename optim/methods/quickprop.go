package methods

import (
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// quickprop is Fahlman's method, which takes each weight to the minimum of a parabola through its last two slopes.
// With S = −g, the last step d' and slope S', s = sign(d') and ε = rate/fan-in:
//
//	d = εS                           if d' = 0
//	d = μd'                          if sS > sS'·μ/(1 + μ), where the parabola would grow the step past μ times
//	d = d'·S/(S' − S), or 0          otherwise
//	d += εS                          while sS > 0, so that the minimum is still ahead
//
// Settings: rate, growth (μ) and prime_offset, which is added to the slope of squashing output units.
type quickprop struct{}

func init() {
	keys := register(2, "quickprop", quickprop{}, optim.Choices{"rate": 1}).Keys
	keys.Number("growth", 1.75, 1e-3, 1e3, "the most that a quickprop step can grow")
	keys.Number("prime_offset", 0, 0, 1, "added to the slope of squashing outputs")
}

// Step moves every weight at once.
func (quickprop) Step(s *kernels.Step) {
	w, step, lastSlope := s.Weights(), s.Vector("step"), s.Vector("slope")
	slope := s.GradientWithOffset(w, s.Setting("prime_offset")).Neg()
	growth, sign := s.Setting("growth"), step.Sign()

	ahead, change := sign.Mul(slope), lastSlope.Sub(slope)
	tooFar := ahead.Greater(sign.Mul(lastSlope).Mul(growth.Div(growth.Add(one))))
	quadratic := tooFar.Select(step.Mul(growth), change.Select(step.Mul(slope).Div(change), zero))
	descent := slope.Mul(s.Setting("rate").Div(s.FanIn()))

	step.Set(step.Select(quadratic.Add(ahead.Greater(zero).Mul(descent)), descent))
	lastSlope.Set(slope)
	w.Set(w.Add(step))
}
