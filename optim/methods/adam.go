package methods

import (
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// adam is Kingma and Ba's method, with Loshchilov and Hutter's decoupled weight decay (AdamW). In step t:
//
//	m = β₁m + (1 − β₁)g    v = β₂v + (1 − β₂)g²
//	w −= rate·((m/(1 − β₁ᵗ)) / (√(v/(1 − β₂ᵗ)) + ε) + weight_decay·w)
//
// Settings: rate, beta1, beta2, epsilon and weight_decay.
type adam struct{}

const (
	beta1Help       = "the share of the mean gradient that stays in a step"
	weightDecayHelp = "shrinks the weights by rate·weight_decay in each step"
)

func init() {
	keys := register(5, "adam", adam{}, optim.Choices{"rate": 0.001, "batch": 32}).Keys
	keys.Number("beta1", 0.9, 0, 1, beta1Help).Neutral(0.9)
	keys.Number("beta2", 0.999, 0, 1, "the share of the mean squared gradient that stays in a step").Neutral(0.999)
	keys.Number("epsilon", 1e-8, 1e-30, key.Huge, "added to adam's root mean square").Neutral(1e-8)
	keys.Number("weight_decay", 0, 0, key.Huge, weightDecayHelp).Neutral(0)
}

// Step moves each weight by its mean gradient over its root mean square.
func (adam) Step(s *kernels.Step) {
	w := s.Weights()
	_, g := s.Gradient(w)
	m, mCount := accumulate(s, "gradients", s.Setting("beta1"), g)
	v, vCount := accumulate(s, "squares", s.Setting("beta2"), g.Square())
	root := vCount.Sqrt()
	step := m.Div(v.Sqrt().Add(s.Setting("epsilon").Mul(root)))
	w.Set(w.Sub(step.Mul(s.Setting("rate").Mul(root).Div(mCount)).Add(decoupledDecay(s))))
}

// accumulate adds x to a running mean. The state sum holds Σ βᵏx, and count Σ βᵏ, so their ratio is the corrected moment.
func accumulate(s *kernels.Step, name string, beta, x kernels.Value) (sum, count kernels.Value) {
	sum, count = s.Vector(name), s.Scalar(name+" count")
	sum.Set(beta.Mul(sum).Add(x))
	count.Set(beta.Mul(count).Add(one))
	return sum, count
}

// decoupledDecay is what weight_decay takes from the weights in a step.
func decoupledDecay(s *kernels.Step) kernels.Value {
	return s.Weights().Mul(s.Setting("rate").Mul(s.Setting("weight_decay")))
}
