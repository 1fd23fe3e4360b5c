package policy

import "github.com/myriad/myriad/kernels"

// A Penalty adds λ·Σ term(w) to the objective.
type Penalty struct {
	Term     Term
	Schedule Schedule
	// Gaussian says, for the Evidence, that the loss is the squared error, whose noise is estimated too. Otherwise it is the cross-entropy.
	Gaussian bool
}

// A Term is one weight's cost.
type Term string

// The terms.
const (
	NoPenalty   Term = ""
	Decay       Term = "decay"       // w²/2
	Elimination Term = "elimination" // u/(1 + u), with u = (w/penalty_scale)²
)

// A Schedule gives λ.
type Schedule string

// The schedules.
const (
	Constant Schedule = "constant" // penalty_strength
	Late     Schedule = "late"     // 0 until overtraining, then penalty_strength
	Adaptive Schedule = "adaptive" // Weigend's, from 0
	Evidence Schedule = "evidence" // MacKay's, from penalty_strength
)

func (p Penalty) strength(s *kernels.Step) kernels.Value {
	if p.Schedule == Constant {
		return s.Setting("penalty_strength")
	}
	return s.Scalar("(penalty strength)")
}

func (p Penalty) install(s *kernels.Step) {
	if p.Term == NoPenalty {
		return
	}
	if p.Schedule == Late {
		p.strength(s).Set(overtrained(s).Mul(s.Setting("penalty_strength")))
	}
	if p.Schedule == Evidence {
		p.strength(s).SetIf(s.Epoch().Equal(one), s.Setting("penalty_strength"))
	}
	s.Internals().Penalize(func(w kernels.Value) kernels.Value {
		if p.Term == Decay {
			return p.strength(s).Scale(0.5).Mul(w.Square())
		}
		// u/(1 + u) = 1 − w₀²/(w₀² + w²), which has the simpler derivatives.
		scale := s.Setting("penalty_scale").Square()
		return p.strength(s).Mul(one.Sub(scale.Div(w.Square().Add(scale))))
	})
}

// averageMemory is the weight of the past in the running average of Weigend's schedule.
const averageMemory = 0.9

// adapt is Weigend's schedule. λ grows by penalty_step while the training loss falls or is below desired_loss.
// Otherwise it shrinks: by the same step while the loss is below its running average, and by a tenth once it is not.
func (p Penalty) adapt(s *kernels.Step, run Run) {
	strength, step := p.strength(s), s.Setting("penalty_step")
	previous, average := s.Scalar("(previous loss)"), s.Scalar("(average loss)")
	loss, first := run.Loss(kernels.Train), s.Epoch().Equal(one)
	previous.SetIf(first, loss)
	average.SetIf(first, loss)

	doingWell := loss.Less(previous).Or(loss.Less(s.Setting("desired_loss")))
	eased := loss.Less(average).Select(strength.Sub(step).Max(zero), strength.Scale(0.9))
	next := doingWell.Select(strength.Add(step), eased)
	run.ObjectiveChanged(next.Equal(strength).Not())
	strength.Set(next)
	previous.Set(loss)
	average.Set(average.Scale(averageMemory).Add(loss.Scale(1 - averageMemory)))
}
