package policy

import (
	"math"

	"github.com/myriad/myriad/kernels"
)

// Pruning removes weights at each overtraining, or after prune_wait epochs without one.
type Pruning struct {
	// By is the measure by which the least prune_share of the remaining weights go, or Epsi.
	By Saliency
	// AtConvergence waits for convergence instead of overtraining.
	AtConvergence bool
	// Restart draws the remaining weights anew after each pruning.
	Restart bool
	// Limited stops pruning at a share prune_limit of the weights, for runs that no breakdown ends.
	Limited bool
	// Rate names the setting that is η in the statistical test.
	Rate string
}

func (p Pruning) active() bool { return p.By != NoPruning }

func prunings(s *kernels.Step) kernels.Value { return s.Scalar("(prunings)") }

func weightsLeft(s *kernels.Step) kernels.Value { return s.Internals().Pruned().Not().Sum() }

func (p Pruning) install(s *kernels.Step) {
	if p.active() {
		s.Internals().Pruned()
	}
}

// unfinished is the condition that there is more to prune.
func (p Pruning) unfinished(s *kernels.Step) kernels.Value {
	if p.By == Epsi {
		// Half a step of slack keeps rounding from dropping the last threshold.
		return epsilon(s).Less(s.Setting("epsi_max").Add(s.Setting("epsi_step").Scale(0.5)))
	}
	return p.spare(s).Greater(zero)
}

// spare is how many more weights may go.
func (p Pruning) spare(s *kernels.Step) kernels.Value {
	fewest := one
	if all := number(float64(s.Model().Weights)); p.Limited {
		fewest = all.Sub(all.Mul(s.Setting("prune_limit")).Add(number(0.5)).Floor()).Max(one)
	}
	return weightsLeft(s).Sub(fewest)
}

// due is the condition that the event has come, or has been waited for long enough.
func (p Pruning) due(s *kernels.Step, event kernels.Value) kernels.Value {
	last := s.Scalar("(last pruning)")
	due := event.Or(s.Epoch().Sub(last).AtLeast(s.Setting("prune_wait")))
	last.SetIf(due, s.Epoch())
	return due
}

// brokenDown is the condition, when a pruning is due, that the validation loss has stayed more than breakdown per cent
// above the run's best ever since the last one.
func brokenDown(s *kernels.Step, validation, due kernels.Value) kernels.Value {
	since := minimumOf(s, "loss since pruning")
	since.see(validation)
	since.resetIf(due)
	return due.And(since.value.Greater(bestValidation(s).value.Mul(s.Setting("breakdown").Scale(0.01).Add(one))))
}

func (p Pruning) prune(s *kernels.Step, run Run) {
	if p.By == Epsi {
		p.pruneAndRevive(s)
	} else {
		p.pruneShare(s)
	}
	prunings(s).Set(prunings(s).Add(one))
	run.ObjectiveChanged(one)
	if p.Restart {
		run.Reinitialize(prunings(s).Scale(2))
		overtrained(s).Set(zero)
	}
}

// pruneShare removes at least one weight. Weights that tie with the last to go also go.
func (p Pruning) pruneShare(s *kernels.Step) {
	w, gone := s.Weights(), s.Internals().Pruned()
	const greatest = 1e30
	saliency := gone.Select(number(math.Inf(1)), p.By.Of(s, s.Setting(p.Rate)).Min(number(greatest)))
	count := weightsLeft(s).Mul(s.Setting("prune_share")).Add(number(0.5)).Floor().Min(p.spare(s))
	gone.Set(gone.Or(saliency.AtMost(s.Smallest(saliency, count))))
	w.Set(w)
}

// epsilon is epsi-pruning's threshold for the next pruning.
func epsilon(s *kernels.Step) kernels.Value {
	return s.Setting("epsi_start").Add(prunings(s).Mul(s.Setting("epsi_step")))
}

// revivedSize bounds the random value that a revived weight starts from.
const revivedSize = 0.01

// pruneAndRevive keeps or revives the weights whose test value passes ε, and prunes the rest. A pruned weight's T is
// the t statistic of its mean gradient, so ε is a normal quantile. An active weight's T is larger by a factor of the
// order of √P/η, so it must pass ε·epsi_scale·√P/η.
func (p Pruning) pruneAndRevive(s *kernels.Step) {
	w, gone, rate := s.Weights(), s.Internals().Pruned(), s.Setting(p.Rate)
	scale := s.Internals().SampleSize().Sqrt().Mul(s.Setting("epsi_scale")).Div(rate)
	passes := Statistical.Of(s, rate).Greater(gone.Select(epsilon(s), epsilon(s).Mul(scale)))
	revived := gone.And(passes)
	value := s.Draw(prunings(s).Scale(2).Add(one)).Scale(revivedSize)
	gone.Set(passes.Not())
	w.SetIf(revived, value)
}
