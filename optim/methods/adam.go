package methods

import (
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// adam is Kingma and Ba's method. In step t:
//
//	m = β₁m + (1 − β₁)g    v = β₂v + (1 − β₂)g²
//	w −= rate·(m/(1 − β₁ᵗ)) / (√(v/(1 − β₂ᵗ)) + ε)
//
// with β₁ = 0.9, β₂ = 0.999 and ε = 1e-8. Its setting is rate.
type adam struct{}

func init() {
	register(5, "adam", adam{}, optim.Choices{"rate": 0.001, "batch": 32})
}

const beta1, beta2, adamEpsilon = 0.9, 0.999, 1e-8

// Step moves each weight by its mean gradient over its root mean square.
func (adam) Step(s *kernels.Step) {
	w := s.Weights()
	_, g := s.Gradient(w)
	// sum holds Σ βᵏx, and count Σ βᵏ, so their ratio is the corrected moment.
	accumulate := func(name string, beta float64, x kernels.Value) (sum, count kernels.Value) {
		sum, count = s.Vector(name), s.Scalar(name+" count")
		sum.Set(sum.Scale(beta).Add(x))
		count.Set(count.Scale(beta).Add(one))
		return sum, count
	}
	m, mCount := accumulate("gradients", beta1, g)
	v, vCount := accumulate("squares", beta2, g.Square())
	root := vCount.Sqrt()
	step := m.Div(v.Sqrt().Add(root.Scale(adamEpsilon)))
	w.Set(w.Sub(step.Mul(s.Setting("rate").Mul(root).Div(mCount))))
}
