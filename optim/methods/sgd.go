package methods

import (
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// sgd is gradient descent, row by row or on batches:
//
//	v = momentum·v + g    w −= rate·v
//
// Settings: rate and momentum.
type sgd struct{}

func init() {
	register(3, "sgd", sgd{}, optim.Choices{"rate": 0.01, "momentum": 0, "batch": 32})
}

// Step moves against a running sum of gradients.
func (sgd) Step(s *kernels.Step) {
	w, velocity := s.Weights(), s.Vector("velocity")
	_, g := s.Gradient(w)
	velocity.Set(velocity.Mul(s.Setting("momentum")).Add(g))
	w.Set(w.Sub(velocity.Mul(s.Setting("rate"))))
}
