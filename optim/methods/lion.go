package methods

import (
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// lion is the evolved sign momentum of Chen and others, as optax has it:
//
//	w −= rate·(sign(β₁m + (1 − β₁)g) + weight_decay·w)    m = β₂m + (1 − β₂)g
//
// Settings: rate, beta1, beta2 and weight_decay.
type lion struct{}

func init() {
	keys := register(7, "lion", lion{}, optim.Choices{"rate": 1e-4, "batch": 32}).Keys
	keys.Number("beta1", 0.9, 0, 1, beta1Help)
	keys.Number("beta2", 0.99, 0, 1, "the share of lion's mean gradient that is kept for the next step")
	keys.Number("weight_decay", 0, 0, key.Huge, weightDecayHelp)
}

// Step moves every weight by the rate.
func (lion) Step(s *kernels.Step) {
	w, m := s.Weights(), s.Vector("mean gradient")
	_, g := s.Gradient(w)
	blend := func(beta string) kernels.Value { return m.Mul(s.Setting(beta)).Add(g.Mul(one.Sub(s.Setting(beta)))) }
	// g − g is NaN where g is not finite, which the sign would hide.
	sign := blend("beta1").Sign().Add(g.Sub(g))
	m.Set(blend("beta2"))
	w.Set(w.Sub(sign.Mul(s.Setting("rate")).Add(decoupledDecay(s))))
}
