package methods

import (
	"slices"

	"github.com/myriad/myriad/internal/policy"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// Training is a whole run: starting weights, an optimizer, a policy, and what is measured. It is a [kernels.Method].
// Its own settings are epochs, budget, decay, label_smoothing and init.
type Training struct {
	Optimizer optim.Optimizer
	// Start, if not nil, holds the first weights. Otherwise they are uniform in ±init, or in ±1/√fan-in where init is 0,
	// apart from those that the model gives a start of their own.
	Start []float64
	scheme
}

// A scheme is the fields of a [Training] that can be compared with ==.
type scheme struct {
	Policy   policy.Policy
	Schedule Schedule
	Targets  Targets
	// Budgeted ends a run before it would spend more than its budget.
	Budgeted bool
	// Smooths trains on smoothed labels.
	Smooths bool
	// Own is true if the optimizer is a user's.
	Own bool
	// LossInUnits reports losses in the targets' own units, and not on the scaled targets.
	LossInUnits bool
	// Band narrows the exponential loss's band as training goes on.
	Band bool
	// UntilSolved ends a run when every training output is clearly on its target's side.
	UntilSolved bool
	// UntilLoss ends a run when the training loss that it would report is at most the setting [TargetSetting].
	UntilLoss bool
	// Curve logs a learning curve.
	Curve bool
}

const initSetting = "init"

// TargetSetting names the training loss at which a run is solved.
const TargetSetting = "(target loss)"

// firstBand is the error that the exponential loss tolerates at first.
const firstBand = 0.9

// Trace implements [kernels.Method].
func (t Training) Trace(s *kernels.Step) (finish func()) {
	r := &run{Training: t, s: s}
	s.Internals().Penalize(func(w kernels.Value) kernels.Value { return w.Square().Mul(s.Setting("decay").Scale(0.5)) })
	t.Policy.Install(s)
	r.useTrainingLoss()
	s.When(s.Epoch().Equal(one), r.begin)
	if t.Curve {
		r.logStart()
	}
	switch {
	case s.Setting(epochs.Name).IsZero():
	case t.Budgeted:
		r.stepWithinBudget()
	default:
		r.step()
	}
	r.judge()
	t.Policy.AfterEpoch(s, r)
	if t.Curve { // after the policy, which may make this epoch the last
		r.logCurve()
	}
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
	cost            program.Cost // of an epoch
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

// step is the optimizer's steps of one epoch.
func (r *run) step() {
	s := r.s
	r.optimizerStates = s.Internals().StatesOf(func() {
		// Steps are counted in two parts, since a float32 stops counting at 2²⁴.
		passes, batch := s.Scalar("(passes done)"), zero
		first := passes.Scale(float64(s.Internals().Batches())).Add(one)
		s.Internals().Override(program.StepNumberSetting, first)
		if starter, ok := r.Optimizer.(optim.Starter); ok {
			s.When(r.started().Not(), func() {
				r.call("start", starter.Start)
				r.started().Set(one)
			})
		}
		if s.Internals().HasBatches() {
			batch = s.Scalar("(batches done)")
			batch.Set(zero)
		}
		factor := r.Schedule.factor(s)
		s.Internals().EachBatch(func() {
			if r.Schedule.changesRate() {
				base := s.Setting(rate.Name)
				s.Internals().Override(rate.Name, base.Mul(factor(batch)))
				defer s.Internals().Override(rate.Name, base) // pruning's test takes the rate without its schedule
			}
			s.Internals().Override(program.StepNumberSetting, first.Add(batch))
			r.cost = s.Internals().Meter(func() { r.call("step", r.Optimizer.Step) })
			if s.Internals().HasBatches() {
				batch.Set(batch.Add(one))
			}
		})
		passes.Set(passes.Add(one))
	})
}

// call traces one of the optimizer's methods.
func (r *run) call(name string, method func(*kernels.Step)) {
	if r.Own {
		r.s.Internals().Own(name, func() { method(r.s) })
	} else {
		method(r.s)
	}
}

// judge looks at the weights that an epoch has left.
func (r *run) judge() {
	s, w := r.s, r.s.Weights()
	s.Halt(kernels.Diverged, w.Abs().Sum().Finite().Not())
	if r.UntilSolved {
		s.Halt(kernels.Solved, s.Internals().SumRows(kernels.Train, r.Targets.unsolved(s, w)).Not())
	}
	if r.UntilLoss {
		reached := r.reportedLoss(kernels.Train).AtMost(s.Setting(TargetSetting))
		s.Internals().Withdraw(kernels.Converged, reached)
		s.Halt(kernels.Solved, reached)
	}
	s.Halt(kernels.Finished, s.Epoch().AtLeast(s.Setting(epochs.Name)))
	if r.Band {
		outside := s.Internals().Outputs(w).Sub(s.Internals().Targets()).Abs().Less(r.band()).Not()
		inside := s.Internals().SumRows(kernels.Train, outside).Not()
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

// Loss is the loss of the present weights. It has no band and no smoothing, so that it compares between epochs and between runs.
func (r *run) Loss(part kernels.Part) kernels.Value {
	r.s.Internals().Override(program.BandSetting, zero)
	r.s.Internals().Override(program.SmoothingSetting, zero)
	defer r.useTrainingLoss()
	return r.s.Loss(r.s.Weights(), part)
}

// useTrainingLoss makes the loss the one that the optimizer minimises.
func (r *run) useTrainingLoss() {
	r.s.Internals().Override(program.BandSetting, r.band())
	r.s.Internals().Override(program.SmoothingSetting, zero)
	if r.Smooths {
		r.s.Internals().Override(program.SmoothingSetting, r.s.Setting(smoothing.Name))
	}
}

var (
	number    = kernels.Number
	zero, one = number(0), number(1)
)
