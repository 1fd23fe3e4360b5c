package kernels

import (
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/expr"
)

// A Line is the points w + t·p. A backend may share work between them, so it is faster than separate gradients.
// That sharing lasts until the weights are set or another line is made.
type Line struct {
	step   *Step
	origin Value // as given, so perhaps state
	w, p   Value
	kept   []keptProduct
	call   *call
}

// A keptProduct is a subexpression of the model that is linear in the weights and otherwise depends only on the inputs.
// Its value anywhere on a line is at + t·along, so the points of a line cost one product between them.
type keptProduct struct {
	node      *expr.Node
	at, along Value
}

// Line is the line through w in the direction p, leaving out pruned weights.
func (s *Step) Line(w, p Value) *Line {
	needVector("Line", w, p)
	line := &Line{step: s, origin: w, call: newCall("line", w, p)}
	defer s.statement("line", line.call)()
	if s.options.KeepProducts && w.state == s.weights.state && !s.batching {
		s.stopSharing()
		s.sharing, line.kept = line, s.keptProducts()
		s.program.Period = refreshEpochs
		s.ensureProducts()
		for _, k := range line.kept {
			k.along.Set(s.instantiate(k.node, Value{node: s.masked(p.expr())}, Train, nil))
		}
	}
	line.w, line.p = w.Now(), Value{node: s.masked(p.expr())}
	return line
}

// Slope is p·g at w + t·p. It needs no backward pass.
func (l *Line) Slope(t Value) Value {
	s := l.step
	var slope Value
	if point := l.point(t); s.options.Oracle {
		_, gradient := s.gradient(point, nil)
		slope = gradient.Mul(l.p).sum()
	} else {
		slope = s.derivativeAlong(1, point, l.p, l.products(t), l.rates()).Add(s.penalty(point, 1).Mul(l.p).sum())
	}
	s.evaluated(Batch, Value{}, slope)
	return s.result(slope, "line slope", l.call, t)
}

// Curvature is p·Hp at w.
func (l *Line) Curvature() Value {
	return l.step.result(l.step.curvature(l.w, l.p, l.products(Number(0)), l.rates()), "line curvature", l.call)
}

// Gradient is the objective and its gradient at w + t·p.
func (l *Line) Gradient(t Value) (objective, gradient Value) {
	objective, gradient = l.step.gradient(l.point(t), l.products(t))
	l.step.evaluated(Batch, objective, gradient)
	return l.step.result(objective, "line objective", l.call, t), l.step.result(gradient, "line gradient", l.call, t)
}

// MoveIf sets the state that the line was made through to w + t·p, if the condition holds.
func (l *Line) MoveIf(condition, t Value) {
	s := l.step
	defer s.statement("line move", l.call, condition, t)()
	if l.kept == nil {
		l.origin.SetIf(condition, l.point(t))
		return
	}
	// The products are updated unconditionally, which fuses into the pass that tried the point.
	// If the condition is false, which is rare, they are computed again from the weights.
	moved := l.products(t)
	for _, k := range l.kept {
		k.at.Set(Value{node: moved[k.node]})
	}
	l.origin.SetIf(condition, l.point(t))
	s.productsCurrent().Set(condition)
	s.ensureProducts()
	s.keptValid = s.condition == nil
}

func (l *Line) point(t Value) Value {
	if t.expr().Domain != expr.Scalar {
		expr.Fail("a distance along a Line is a scalar, not a %v value", t.expr().Domain)
	}
	return l.w.Add(l.p.Mul(t))
}

func (l *Line) products(t Value) binding {
	bound := binding{}
	for _, k := range l.kept {
		bound[k.node] = k.at.Add(k.along.Mul(t)).node
	}
	return bound
}

func (l *Line) rates() binding {
	rates := binding{}
	for _, k := range l.kept {
		rates[k.node] = k.along.expr()
	}
	return rates
}

// productsCurrent is the state that says whether the kept products are those of the weights.
func (s *Step) productsCurrent() Value { return s.Scalar("(products are current)") }

func (s *Step) ensureProducts() {
	s.When(s.productsCurrent().Not(), func() {
		for _, k := range s.kept {
			k.at.Set(s.instantiate(k.node, s.weights, Train, nil))
		}
		s.productsCurrent().Set(Number(1))
	})
}

// refreshEpochs is how often kept products are computed anew, because moving them along adds up rounding errors.
const refreshEpochs = 20

// refreshProducts begins an epoch. After each Period the products are dropped, so a checkpoint need not hold them.
func (s *Step) refreshProducts() { s.productsCurrent().SetIf(s.epochIs(1, refreshEpochs), Number(0)) }

func (s *Step) forgetProducts() {
	s.productsCurrent().Set(Number(0))
	s.keptValid = false
	s.stopSharing()
}

// stopSharing makes the latest line compute each point from its own w and p, because the kept products are about to change.
func (s *Step) stopSharing() {
	if s.sharing != nil {
		s.sharing.kept, s.sharing = nil, nil
	}
}

// keptAt binds the kept products, if they are those of w on the rows of a part.
func (s *Step) keptAt(w Value, part Part) binding {
	if !s.keptValid || w.state != s.weights.state || part != Train {
		return nil
	}
	return (&Line{kept: s.kept}).products(Number(0))
}

// keptProducts finds the largest sums of products of the inputs and biases.
func (s *Step) keptProducts() []keptProduct {
	if s.kept != nil {
		return s.kept
	}
	isProduct := func(n *expr.Node) bool { return n.Op == expr.Product }
	(&expr.Rewriter{Before: func(n *expr.Node) *expr.Node {
		products := expr.Summands(n)
		deep := slices.ContainsFunc(products, func(p *expr.Node) bool { return expr.Contains(p.Args[1], isProduct) })
		if deep || !slices.ContainsFunc(products, func(p *expr.Node) bool { return !p.IsBias() }) {
			return nil
		}
		rows := func(name string) Value {
			variable := &expr.Var{Name: fmt.Sprint(name, len(s.kept)), Kind: expr.Temp, Domain: expr.Rows, Width: n.Width}
			return Value{state: &state{step: s, variable: variable}}
		}
		s.kept = append(s.kept, keptProduct{n, rows("xw"), rows("xp")})
		return n
	}}).Rewrite(s.Model().Net)
	return s.kept
}
