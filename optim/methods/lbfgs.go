package methods

import (
	"fmt"
	"slices"

	"github.com/myriad/myriad/kernels"
)

// lbfgs is limited-memory BFGS with a backtracking search. Each step tries the one point w + t·p.
//
// If the objective falls by at least 1e-4·t·|p·g|, the point is accepted. Its move s and change of gradient y join the
// last eight, p becomes −Hg by Nocedal's two loops with H₀ = s·y/y·y, and t becomes 1. Where s·y ≤ 0 the line is still
// steepening, so the pair is left out and t doubles. If the point is refused, t goes to the minimum of the parabola
// through it, kept within [0.1t, 0.5t]. It has no settings.
type lbfgs struct{}

func init() {
	register(6, "lbfgs", lbfgs{}, nil)
}

const (
	lbfgsPairs     = 8
	sufficientFall = 1e-4
	// After this many refusals in a row the pairs are dropped. With none to drop, the run has converged.
	mostRefusals = 20
)

type lbfgsState struct {
	objective, g, p, t kernels.Value
	scale, refusals    kernels.Value
	moves, changes     []kernels.Value // s and y, the newest first
	inverses           []kernels.Value // 1/(s·y), or 0 for no pair
}

func lbfgsStateOf(s *kernels.Step) lbfgsState {
	state := lbfgsState{
		objective: s.Scalar("objective"), g: s.Vector("gradient"), p: s.Vector("direction"), t: s.Scalar("length"),
		scale: s.Scalar("scale"), refusals: s.Scalar("refusals"),
		moves: s.History("move", lbfgsPairs), changes: s.History("change", lbfgsPairs),
	}
	for i := range lbfgsPairs {
		state.inverses = append(state.inverses, s.Scalar(fmt.Sprint("inverse", i)))
	}
	return state
}

// Start takes the gradient and points downhill.
func (lbfgs) Start(s *kernels.Step) {
	state := lbfgsStateOf(s)
	objective, g := s.Gradient(s.Weights())
	state.objective.Set(objective)
	state.g.Set(g)
	state.forget(s)
	s.Halt(kernels.Diverged, objective.Add(g.Dot(g)).Finite().Not())
}

// forget drops the pairs, and aims a step no longer than 1 down the gradient.
func (l lbfgsState) forget(s *kernels.Step) {
	for _, state := range slices.Concat(l.moves, l.changes, l.inverses) {
		state.Set(zero)
	}
	norm := l.g.Dot(l.g).Sqrt()
	l.scale.Set(one.Div(norm.Max(one)))
	l.p.Set(l.g.Mul(l.scale.Neg()))
	l.t.Set(one)
	l.refusals.Set(zero)
	s.Halt(kernels.Converged, norm.Not())
}

// Step tries one point.
func (lbfgs) Step(s *kernels.Step) {
	l, w := lbfgsStateOf(s), s.Weights()
	slope, move := l.p.Dot(l.g), l.p.Mul(l.t)
	trial := w.Add(move)
	objective, g := s.Gradient(trial)
	fell, expected := fall(s, l.objective, objective, l.t, slope, l.p.Dot(g)), slope.Mul(l.t).Neg()
	accepted := fell.Greater(expected.Scale(sufficientFall)).And(objective.Add(g.Dot(g)).Finite())

	change := g.Sub(l.g)
	curvature := move.Dot(change)
	inverse, scale := one.Div(curvature), curvature.Div(change.Dot(change))
	curved := accepted.And(curvature.Greater(zero)).And(inverse.Add(scale).Finite())
	shorter := expected.Div(expected.Sub(fell)).Scale(0.5).Clamp(0.1, 0.5)

	w.SetIf(accepted, trial)
	l.objective.SetIf(accepted, objective)
	l.g.SetIf(accepted, g)
	l.t.Set(curved.Select(one, l.t.Mul(accepted.Select(number(2), shorter))))
	l.refusals.Set(accepted.Select(zero, l.refusals.Add(one)))
	s.When(curved, func() {
		kernels.Push(l.moves, move)
		kernels.Push(l.changes, change)
		kernels.Push(l.inverses, inverse)
		l.scale.Set(scale)
	})
	s.When(accepted, func() { l.p.Set(l.direction()) })
	s.When(l.p.Dot(l.g).Less(zero).Not().Or(l.refusals.AtLeast(number(mostRefusals))), func() {
		s.Halt(kernels.Converged, l.inverses[0].Not())
		l.forget(s)
	})
}

// direction is −Hg.
func (l lbfgsState) direction() kernels.Value {
	q := l.g.Neg()
	shares := make([]kernels.Value, lbfgsPairs)
	for i := range shares {
		shares[i] = l.moves[i].Dot(q).Mul(l.inverses[i])
		q = q.Sub(l.changes[i].Mul(shares[i]))
	}
	q = q.Mul(l.scale)
	for i, share := range slices.Backward(shares) {
		q = q.Add(l.moves[i].Mul(share.Sub(l.changes[i].Dot(q).Mul(l.inverses[i]))))
	}
	return q
}
