package methods

import (
	"github.com/myriad/myriad/internal/policy"
	"github.com/myriad/myriad/kernels"
)

// lm is Levenberg and Marquardt's method, with Nielsen's damping. H is the Gauss–Newton matrix of the objective.
// Each step tries one point:
//
//	d = −(H + μI)⁻¹g    ρ = 2(E(w) − E(w + d)) / d·(μd − g), the fall as a share of the one predicted
//	if ρ > 0:  w += d,  μ ×= max(1/3, 1 − (2ρ − 1)³),  ν = 2,  and g and H are taken anew
//	else, or if H + μI is not positive definite:  μ ×= ν,  ν ×= 2
//
// Its setting is damping, the first μ.
type lm struct{}

func init() {
	register(9, "lm", lm{}, nil).Keys.Number("damping", 0.1, leastDamping, mostDamping, "lm's first μ")
}

// Start forgets g and H. It keeps μ, which a policy that changes the objective often would never let settle.
func (lm) Start(s *kernels.Step) { s.Scalar("linearised").Set(zero) }

// Step tries one point, and moves there if it is better.
func (lm) Step(s *kernels.Step) {
	w, objective, g := s.Weights(), s.Scalar("objective"), s.Vector("gradient")
	mu, nu, linearised := s.Scalar("mu"), s.Scalar("nu"), s.Scalar("linearised")
	s.When(linearised.Not(), func() {
		value, gradient := s.Gradient(w)
		objective.Set(value)
		g.Set(gradient)
		h := s.GaussNewton(w)
		policy.GaussNewton(s).Set(h)
		s.Halt(kernels.Diverged, value.Add(g.Dot(g)).Finite().Not())
	})
	fresh := mu.Not()
	mu.SetIf(fresh, s.Setting("damping"))
	nu.SetIf(fresh, number(2))

	solution, solved := policy.GaussNewton(s).Solve(s.PenaltyCurvature(w).Add(mu), s.Column(g.Neg()))
	d := solution.Vector()
	trial, _ := s.Gradient(w.Add(d))
	predicted := d.Dot(d.Mul(mu).Sub(g)).Scale(0.5)
	fit := objective.Sub(trial).Div(predicted)
	accepted := solved.And(trial.Less(objective)).And(predicted.Greater(zero))
	w.SetIf(accepted, w.Add(d))
	linearised.Set(accepted.Not())

	// A trial says nothing if the fall that it predicts is lost in rounding. A longer one is tried, until that has failed too.
	lost := solved.And(predicted.AtMost(policy.RoundingNoise(s, objective))).And(accepted.Not())
	longestFailed := nu.Greater(number(2)).Or(mu.AtMost(number(leastDamping)))
	converged := lost.And(longestFailed).Or(mu.AtLeast(number(mostDamping)).And(accepted.Not())).Or(g.Dot(g).Not())
	s.Halt(kernels.Converged, converged)

	off := fit.Scale(2).Sub(one)
	eased := one.Sub(off.Square().Mul(off)).Max(number(1.0 / 3))
	next := mu.Mul(accepted.Select(eased, lost.Select(number(0.1), nu))).Clamp(leastDamping, mostDamping)
	mu.Set(converged.Select(zero, next)) // a policy may take the run further, and it then begins afresh
	nu.Set(accepted.Or(lost).Select(number(2), nu.Scale(2)))
}
