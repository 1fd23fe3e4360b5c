// Package policy holds the ways to select a model while it trains, after Finnoff, Hergert and Zimmermann:
// stopping rules, a change of rate, penalties and pruning. Like optimizers they are traced, and run on the device.
package policy

import "github.com/myriad/myriad/kernels"

// A Policy is a combination of parts. The zero value trains every epoch and keeps the last weights.
type Policy struct {
	// Stop ends a run, once the other parts have nothing left to do. If it looks at validation rows, the weights
	// that did best on them are kept. Its number is the setting stop.
	Stop Rule
	// Overtraining is the event that the other parts wait for. Its number is the setting overtraining.
	Overtraining Rule
	// CheckEvery is the epochs in a strip. Rules are checked after each strip.
	CheckEvery int
	// Slowing multiplies the rate by the setting rate_factor at overtraining.
	Slowing bool
	Penalty Penalty
	Pruning Pruning
}

// A Run is what a policy watches and acts on.
type Run interface {
	// Loss is the unpenalised loss of the present weights.
	Loss(part kernels.Part) kernels.Value
	// ObjectiveChanged tells the optimizer, if the condition holds, that what it knows of the objective is out of date.
	ObjectiveChanged(condition kernels.Value)
	// Reinitialize draws new weights from a stream.
	Reinitialize(stream kernels.Value)
}

var (
	number    = kernels.Number
	zero, one = number(0), number(1)
)

// overtrained is the state that says whether the present weights have overtrained.
func overtrained(s *kernels.Step) kernels.Value { return s.Scalar("(overtrained)") }

// Install changes the objective and the rate. It comes before the optimizer is traced.
func (p Policy) Install(s *kernels.Step) {
	if p.Slowing {
		// The base rate is read here, before the name stands for the slowed one.
		rate, base := s.Scalar("(rate)"), s.Setting("rate")
		rate.Set(overtrained(s).Select(base.Mul(s.Setting("rate_factor")), base))
		s.Internals().Override("rate", rate)
	}
	p.Penalty.install(s)
	p.Pruning.install(s)
}

// WatchesOvertraining reports whether any part waits for overtraining.
func (p Policy) WatchesOvertraining() bool {
	return p.Slowing || p.Penalty.Schedule == Late || (p.Pruning.active() && !p.Pruning.AtConvergence)
}

// NeedsValidation reports whether the policy looks at validation rows.
func (p Policy) NeedsValidation() bool {
	return p.Stop.Validates() || (p.WatchesOvertraining() && p.Overtraining.Validates())
}

// Checks reports whether the policy does anything after a strip.
func (p Policy) Checks() bool {
	return p.Stop != Never || p.WatchesOvertraining() || p.Pruning.active()
}

// NeedsProgress reports whether a rule compares the training losses within a strip.
func (p Policy) NeedsProgress() bool {
	return p.Stop.needsProgress() || p.Pruning.AtConvergence || (p.WatchesOvertraining() && p.Overtraining.needsProgress())
}

// AfterEpoch follows the optimizer's steps. If they, or the limit on epochs, have halted the run, it checks a last time.
func (p Policy) AfterEpoch(s *kernels.Step, run Run) {
	if p.NeedsProgress() {
		stripOf(s).add(run.Loss(kernels.Train))
	}
	if p.Penalty.Schedule == Adaptive {
		p.Penalty.adapt(s, run)
	}
	if p.Penalty.Schedule == Evidence {
		p.Penalty.followEvidence(s, run)
	}
	if p.Checks() {
		s.When(s.Every(p.CheckEvery).Or(s.Internals().Halted()), func() { p.check(s, run) })
	}
}

func (p Policy) check(s *kernels.Step, run Run) {
	now := observation{validation: zero}
	if p.NeedsValidation() {
		now.validation = run.Loss(kernels.Validation)
	}
	if p.NeedsProgress() {
		now.progress = stripOf(s).close()
	}
	if p.Stop.Validates() {
		p.keepIfBest(s, now.validation)
	}

	// An optimizer that has converged can go no further, which is as good as the event that a part waits for.
	waiting := p.waiting(s)
	stalled := s.Internals().Withdraw(kernels.Converged, waiting.And(s.Epoch().Less(s.Setting("epochs"))))
	stop := p.Stop.watch(s, "stop")
	s.Halt(p.Stop.status(), stop.fires(now).And(waiting.Not()))
	going := s.Internals().Halted().Not()

	overtraining, event := p.Overtraining.watch(s, "overtraining"), stalled
	if p.WatchesOvertraining() {
		event = event.Or(overtraining.fires(now)).And(going)
		first := event.And(overtrained(s).Not())
		overtrained(s).SetIf(first, one)
		stop.resetIf(first)
		overtraining.resetIf(event)
		if p.Penalty.Schedule == Late {
			run.ObjectiveChanged(first)
		}
	}
	if p.Pruning.active() {
		if p.Pruning.AtConvergence {
			event = stalled.Or(now.converged())
		}
		due := p.Pruning.due(s, event).And(going).And(waiting)
		if p.Stop.Validates() {
			broken := brokenDown(s, now.validation, due)
			s.Halt(kernels.Stopped, broken)
			due = due.And(broken.Not())
		}
		stop.resetIf(due)
		overtraining.resetIf(due)
		s.When(due, func() { p.Pruning.prune(s, run) })
	}
}

// waiting is the condition that some part has yet to act.
func (p Policy) waiting(s *kernels.Step) kernels.Value {
	switch {
	case p.Pruning.active():
		return p.Pruning.unfinished(s)
	case p.WatchesOvertraining():
		return overtrained(s).Not()
	}
	return zero
}

// WeightsLeft counts the weights that are not pruned.
func (p Policy) WeightsLeft(s *kernels.Step) kernels.Value {
	if p.Pruning.active() {
		return weightsLeft(s)
	}
	return number(float64(s.Model().Weights))
}

// RoundingNoise is about how far rounding takes a computed sum, such as the objective, from the true one.
func RoundingNoise(s *kernels.Step, sum kernels.Value) kernels.Value {
	const noiseInUlps = 8
	ulp := 0x1p-52
	if s.Precision() == kernels.Float32 {
		ulp = 0x1p-23
	}
	return sum.Abs().Scale(noiseInUlps * ulp)
}
