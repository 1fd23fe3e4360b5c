package policy

import (
	"math"

	"github.com/myriad/myriad/kernels"
)

// This file is MacKay's Bayesian regularisation, in the form that Foresee and Hagan gave it for Levenberg–Marquardt.
// With H the Gauss–Newton matrix of the loss E, the data determine γ = Σ(1 − λ·[(H + λI)⁻¹]ᵢᵢ) of the weights, and
// the evidence is greatest where
//
//	λ = 2γE / ((rows·outputs − γ)·w·w)   for squared error
//	λ = γ / (rows·w·w)                   for cross-entropy

// GaussNewton is the state in which an optimizer keeps the latest Gauss–Newton matrix of the loss, for the evidence to use.
func GaussNewton(s *kernels.Step) kernels.Matrix {
	weights := s.Model().Weights
	return s.Matrix("(gauss-newton)", weights, weights)
}

const (
	// The estimate assumes that the weights are at a minimum. So it begins late, and moves λ by a limited factor each time.
	evidenceFrom, evidenceEvery, evidenceFactor = 10, 3, 3
	// Where the data can be fitted exactly, or are pure noise, λ would go to zero or to infinity.
	leastStrength, mostStrength = 1e-12, 1e6
)

// followEvidence moves λ. An optimizer that has converged goes on until λ has settled too.
func (p Penalty) followEvidence(s *kernels.Step, run Run) {
	strength, stalled := p.strength(s), s.Internals().Withdraw(kernels.Converged, s.Epoch().Less(s.Setting("epochs")))
	since := s.Epoch().Sub(number(evidenceFrom))
	due := since.AtLeast(zero).And(since.Div(number(evidenceEvery)).Floor().Scale(evidenceEvery).Equal(since))
	s.When(due.And(s.Internals().Halted().Not()).Or(stalled), func() {
		w, rows := s.Weights(), s.Internals().SampleSize()
		effective, solved := effectiveWeights(s, s.PenaltyCurvature(w))
		best := effective.Div(rows.Mul(w.Dot(w)))
		if p.Gaussian {
			freedom := rows.Scale(float64(s.Model().Outputs)).Sub(effective).Max(zero)
			best = rows.Scale(2).Mul(best.Mul(run.Loss(kernels.Train))).Div(freedom)
		}
		// The key decay makes up part of λ. A matrix that is singular to rounding needs more, and 0/0 leaves λ as it is.
		best = best.Equal(best).Select(best.Sub(s.Setting("decay")), strength)
		raised := strength.Scale(evidenceFactor)
		next := solved.Select(best.Max(strength.Scale(1.0/evidenceFactor)).Min(raised), raised).Clamp(leastStrength, mostStrength)
		tolerance := 1e-6
		if s.Precision() == kernels.Float32 {
			tolerance = 1e-3
		}
		s.Halt(kernels.Converged, stalled.And(next.Sub(strength).Abs().AtMost(strength.Scale(tolerance))))
		strength.Set(next)
		run.ObjectiveChanged(one)
	})
}

// effectiveWeights is γ under a penalty of some curvature, and the condition that it could be found. A pruned weight adds nothing.
func effectiveWeights(s *kernels.Step, curvature kernels.Value) (gamma, solved kernels.Value) {
	variances, solved := GaussNewton(s).InverseDiagonal(curvature)
	return one.Sub(variances.Vector().Mul(curvature)).Clamp(0, 1).Sum(), solved
}

// EffectiveWeights is γ at the present weights. It belongs at the end of a run that follows the evidence.
// On data with little noise, λ can be smaller than the rounding errors in H. Then γ counts the directions that stand above those.
func EffectiveWeights(s *kernels.Step) kernels.Value {
	h, curvature := GaussNewton(s), s.PenaltyCurvature(s.Weights())
	h.Set(s.GaussNewton(s.Weights()))
	gamma, solved := effectiveWeights(s, curvature)
	// H is summed with less care than the objective, so its errors grow with the root of the rows.
	noise := RoundingNoise(s, h.Dot(h).Sqrt()).Scale(1 + math.Sqrt(float64(s.Count(kernels.Train)))/16)
	aboveNoise, _ := effectiveWeights(s, curvature.Add(noise))
	return solved.Select(gamma, aboveNoise)
}
