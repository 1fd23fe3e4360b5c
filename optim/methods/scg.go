package methods

import (
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// scg is Møller's scaled conjugate gradient. Each step tries one point along the direction p:
//
//	κ = p·p    μ = −p·g    θ = p·(g(w + σp) − g)/σ with σ = sigma/√κ, or p·Hp if exact
//	δ = θ + λκ, with λ first set to −2θ/κ if δ would not be positive
//	α = μ/δ    Δ = 2(E(w) − E(w + αp))/(αμ), the fall as a share of the one predicted
//	if Δ ≥ 0:  w += αp,  p = −g' + p·g'·(g' − g)/μ, or −g' in every N-th step for N weights
//	if Δ ≥ 0.75:  λ /= 4.   if Δ < 0.25:  λ += δ(1 − Δ)/κ
//
// Settings: sigma, and damping, the first λ.
type scg struct {
	exact bool
}

func init() {
	k := register(1, "scg", scg{}, nil)
	curvature := key.Word(k.Keys, "curvature", "difference", []string{"difference", "exact"}, "how scg finds p·Hp")
	// In float32, a shorter probe is mostly rounding error.
	sigma := k.Keys.Number("sigma", 1e-4, 1e-12, 1, "the length of scg's probe").When("precision", kernels.Float32, 1e-3)
	damping := k.Keys.Number("damping", 1e-6, leastDamping, mostDamping, "scg's first λ")
	k.Configure = func(r *key.Resolver) optim.Optimizer {
		exact := curvature.Read(r) == "exact"
		if !exact {
			sigma.Read(r)
		}
		damping.Read(r)
		return scg{exact: exact}
	}
}

// λ would otherwise overflow after many rejections, or underflow to a zero that it never leaves.
const leastDamping, mostDamping = 1e-15, 1e15

// Start points downhill.
func (scg) Start(s *kernels.Step) {
	objective, g := s.Gradient(s.Weights())
	s.Scalar("objective").Set(objective)
	s.Vector("gradient").Set(g)
	s.Vector("direction").Set(g.Neg())
	s.Scalar("lambda").Set(s.Setting("damping"))
	s.Scalar("cycle").Set(zero)
	s.Halt(kernels.Converged, g.Dot(g).Not())
	s.Halt(kernels.Diverged, objective.Add(g.Dot(g)).Finite().Not())
}

// Step tries one point, and moves there unless it is worse.
func (o scg) Step(s *kernels.Step) {
	objective, g, p := s.Scalar("objective"), s.Vector("gradient"), s.Vector("direction")
	lambda, cycle := s.Scalar("lambda"), s.Scalar("cycle")
	line := s.Line(s.Weights(), p)

	kappa, slope := p.Dot(p), p.Dot(g)
	mu := slope.Neg()
	theta := o.curvature(s, line, kappa, slope)
	lambda.SetIf(theta.Add(lambda.Mul(kappa)).AtMost(zero), theta.Div(kappa).Scale(-2))
	delta := theta.Add(lambda.Mul(kappa))
	alpha := mu.Div(delta)

	trialObjective, trialG := line.Gradient(alpha)
	trialNorm := trialG.Dot(trialG)
	fit := fall(s, objective, trialObjective, alpha, slope, p.Dot(trialG)).Div(alpha.Mul(mu)).Scale(2)
	usable := trialObjective.Add(trialNorm).Finite().And(fit.Equal(fit))
	accepted := usable.And(fit.AtLeast(zero))

	cycle.Set(cycle.Add(one))
	renew := cycle.AtLeast(number(float64(s.Model().Weights)))
	cycle.SetIf(renew, zero)
	beta := renew.Select(zero, trialG.Dot(trialG.Sub(g)).Div(mu))
	// With p·g = 0, or p out of range, there is no trial to learn from: start again from −g.
	aimless := mu.Not().Or(kappa.Not()).Or(kappa.Finite().Not())
	p.Set(accepted.Select(p.Mul(beta).Sub(trialG), aimless.Select(g.Neg(), p)))
	g.SetIf(accepted, trialG)
	objective.SetIf(accepted, trialObjective)

	raised := lambda.Add(delta.Mul(one.Sub(fit)).Div(kappa))
	adjusted := fit.AtLeast(number(0.75)).Select(lambda.Scale(0.25), fit.Less(number(0.25)).Select(raised, lambda))
	lambda.Set(usable.Select(adjusted, lambda.Scale(4)).Clamp(leastDamping, mostDamping))
	s.Halt(kernels.Converged, accepted.And(trialNorm.Not()))
	line.MoveIf(accepted, alpha)
}

// curvature is θ. The Hessian-vector difference is needed only along p, where it is a difference of two slopes.
func (o scg) curvature(s *kernels.Step, line *kernels.Line, kappa, slope kernels.Value) kernels.Value {
	if o.exact {
		return line.Curvature()
	}
	sigma := s.Setting("sigma").Div(kappa.Sqrt())
	return line.Slope(sigma).Sub(slope).Div(sigma)
}
