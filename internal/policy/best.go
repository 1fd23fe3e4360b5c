package policy

import "github.com/myriad/myriad/kernels"

// A minimum is the least of the values seen since it was reset. NaN and infinities are not seen.
type minimum struct{ value, seen kernels.Value }

func minimumOf(s *kernels.Step, name string) minimum {
	return minimum{s.Scalar("(least " + name + ")"), s.Scalar("(any " + name + ")")}
}

// see is the condition that x is the new minimum.
func (m minimum) see(x kernels.Value) kernels.Value {
	least := m.seen.Select(x.Less(m.value), x.Finite())
	m.value.SetIf(least, x)
	m.seen.SetIf(least, one)
	return least
}

func (m minimum) resetIf(condition kernels.Value) { m.seen.SetIf(condition, zero) }

func bestValidation(s *kernels.Step) minimum { return minimumOf(s, "validation loss") }

// kept pairs the states that make up a model with their best values so far. The mask is first, since it limits the weights.
func (p Policy) kept(s *kernels.Step) [][2]kernels.Value {
	weights := [2]kernels.Value{s.Weights(), s.Vector("(best weights)")}
	if p.Pruning.active() {
		return [][2]kernels.Value{{s.Internals().Pruned(), s.Vector("(best pruned)")}, weights}
	}
	return [][2]kernels.Value{weights}
}

func (p Policy) keepIfBest(s *kernels.Step, validation kernels.Value) {
	best := bestValidation(s).see(validation)
	for _, pair := range p.kept(s) {
		pair[1].SetIf(best, pair[0])
	}
}

// Restore brings back the weights and mask that did best on the validation rows, if the policy keeps them.
func (p Policy) Restore(s *kernels.Step) {
	if !p.Stop.Validates() {
		return
	}
	for _, pair := range p.kept(s) {
		pair[0].SetIf(bestValidation(s).seen, pair[1])
	}
}
