package methods

import (
	"slices"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
	"github.com/myriad/myriad/optim/internal/policy"
)

// Training is a whole run: starting weights, an optimizer, a policy, and what is measured. It is a [kernels.Method].
// Its own settings are epochs, decay and init.
type Training struct {
	Optimizer optim.Optimizer
	// Start, if not nil, holds the first weights. Otherwise they are uniform in ±init, or in ±1/√fan-in where init is 0,
	// apart from those that the model gives a start of their own.
	Start []float64
	scheme
}

// A scheme is the fields of a [Training] that can be compared with ==.
type scheme struct {
	Policy  policy.Policy
	Targets Targets
	// Own is true if the optimizer is a user's.
	Own bool
	// LossInUnits reports losses in the targets' own units, and not on the scaled targets.
	LossInUnits bool
	// Band narrows the exponential loss's band as training goes on.
	Band bool
	// UntilSolved ends a run when every training output is clearly on its target's side.
	UntilSolved bool
	// Curve logs a learning curve.
	Curve bool
}

const initSetting = "init"

// firstBand is the error that the exponential loss tolerates at first.
const firstBand = 0.9

// Trace implements [kernels.Method].
func (t Training) Trace(s *kernels.Step) (finish func()) {
	r := &run{Training: t, s: s}
	s.Penalize(func(w kernels.Value) kernels.Value { return w.Square().Mul(s.Setting("decay").Scale(0.5)) })
	t.Policy.Install(s)
	if t.Band {
		s.Override(graph.Band, r.band())
	}
	s.When(s.Epoch().Equal(one), r.begin)
	if !s.Setting("epochs").IsZero() {
		r.step()
	}
	r.judge()
	if t.Curve {
		r.logCurve()
	}
	t.Policy.AfterEpoch(s, r)
	return func() {
		t.Policy.Restore(s)
		r.measure()
	}
}

// A run is a Training while it is traced. It is also the [policy.Run] that policies act on.
type run struct {
	Training
	s               *kernels.Step
	optimizerStates []kernels.Value
}

func (r *run) band() kernels.Value { return r.s.Scalar("(band)") }

// started is the state that says whether a Starter knows the present objective.
func (r *run) started() kernels.Value { return r.s.Scalar("(started)") }

func (r *run) begin() {
	r.band().Set(number(firstBand))
	if r.Start != nil {
		r.s.Weights().Set(r.s.Constant("start", r.Start))
		return
	}
	r.Reinitialize(zero)
}

func (r *run) step() {
	s := r.s
	r.optimizerStates = s.StatesOf(func() {
		if starter, ok := r.Optimizer.(optim.Starter); ok {
			s.When(r.started().Not(), func() {
				r.call("start", starter.Start)
				r.started().Set(one)
			})
		}
		s.EachBatch(func() { r.call("step", r.Optimizer.Step) })
	})
}

// call traces one of the optimizer's methods.
func (r *run) call(name string, method func(*kernels.Step)) {
	if r.Own {
		r.s.Own(name, func() { method(r.s) })
	} else {
		method(r.s)
	}
}

// judge looks at the weights that an epoch has left.
func (r *run) judge() {
	s, w := r.s, r.s.Weights()
	s.Halt(kernels.Diverged, w.Abs().Sum().Finite().Not())
	if r.UntilSolved {
		s.Halt(kernels.Solved, s.SumRows(kernels.Train, r.Targets.unsolved(s, w)).Not())
	}
	s.Halt(kernels.Finished, s.Epoch().AtLeast(s.Setting("epochs")))
	if r.Band {
		outside := s.Outputs(w).Sub(s.Targets()).Abs().Less(r.band()).Not()
		inside := s.SumRows(kernels.Train, outside).Not()
		r.band().SetIf(inside, r.band().Scale(0.5))
		r.ObjectiveChanged(inside)
	}
}

// Reinitialize draws new weights, and makes the optimizer forget all it knew.
func (r *run) Reinitialize(stream kernels.Value) {
	s := r.s
	init, draw := s.Setting(initSetting), s.Draw(stream)
	weights := draw.Mul(init.Select(init, one.Div(s.FanIn().Sqrt())))
	if model := s.Model(); model.Starts != nil {
		centres, spreads := make([]float64, model.Weights), slices.Repeat([]float64{-1}, model.Weights) // −1 marks the others
		for _, start := range model.Starts {
			for i := start.Offset; i < start.Offset+start.Count; i++ {
				centres[i], spreads[i] = start.Centre, start.Spread
			}
		}
		spread := s.Constant("start spreads", spreads)
		weights = spread.Less(zero).Select(weights, draw.Mul(spread).Add(s.Constant("start centres", centres)))
	}
	s.Weights().Set(weights)
	for _, state := range r.optimizerStates {
		state.Set(zero)
	}
	r.ObjectiveChanged(one)
}

// ObjectiveChanged makes a Starter start again, if the condition holds.
func (r *run) ObjectiveChanged(condition kernels.Value) { r.started().SetIf(condition, zero) }

// Loss is the loss of the present weights.
func (r *run) Loss(part kernels.Part) kernels.Value {
	defer r.withoutBand()()
	return r.s.Loss(r.s.Weights(), part)
}

// withoutBand takes the band to be 0 until undo is called. It only rescales the loss, and losses must stay comparable as it narrows.
func (r *run) withoutBand() (undo func()) {
	r.s.Override(graph.Band, zero)
	return func() { r.s.Override(graph.Band, r.band()) }
}
