package policy

import (
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/kernels"
)

// A Saliency measures how much each weight matters.
type Saliency string

// The ways to prune.
const (
	NoPruning Saliency = ""
	// Magnitude is |w|.
	Magnitude Saliency = "magnitude"
	// OBD is Optimal Brain Damage's |h|·w²/2, with h the diagonal of the Hessian, which away from a minimum can be negative.
	OBD Saliency = "obd"
	// Statistical is Finnoff and Zimmermann's test of whether the weight, updated by one row at rate η, differs from zero:
	//
	//	T = |P·w − η·S₁| / (η·√(S₂ − S₁²/P))
	//
	// S₁ and S₂ are the sum and the sum of squares of its gradients over the P rows. T is 0 for 0/0, and for a weight
	// that no row's loss depends on.
	Statistical Saliency = "statistical"
	// Epsi prunes and revives weights by a rising threshold on the statistical test.
	Epsi Saliency = "epsi"
)

// Of is the saliency of each of the present weights. Only the statistical test uses the rate.
func (by Saliency) Of(s *kernels.Step, rate kernels.Value) kernels.Value {
	w := s.Weights()
	switch by {
	case Magnitude:
		return w.Abs()
	case OBD:
		return s.HessianDiagonal(w).Abs().Mul(w.Square()).Scale(0.5)
	default:
		if s.Count(kernels.Train) < 2 {
			expr.Fail("prune = %q needs more than one training row, since it measures their spread", by)
		}
		sum, squares := s.GradientMoments(w)
		rows := float64(s.Count(kernels.Train))
		distance := w.Scale(rows).Sub(sum.Mul(rate)).Abs()
		spread := squares.Sub(sum.Square().Scale(1 / rows)).Max(zero).Sqrt().Mul(rate)
		// Where each row stands for m observations, P, S₁ and S₂ are m times as large, and T is √m times.
		distance = distance.Mul(s.Internals().SampleSize().Div(number(rows)).Sqrt())
		return squares.Select(distance.Select(distance.Div(spread), zero), zero)
	}
}
