package kernels

import (
	"maps"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// objective is what an optimizer minimises beyond the model's loss.
type objective struct {
	penalties []func(w Value) Value
	pruning   bool
	kept      []keptProduct
	sharing   *Line // the line whose direction the kept products hold
	keptValid bool  // at this point of the trace, the kept products are certainly those of the weights
}

// A binding replaces nodes of the model.
type binding map[*expr.Node]*expr.Node

// Penalize adds Σ penalty(w) over the weights to the objective from here on.
func (s internals) Penalize(penalty func(w Value) Value) {
	if s.own.active {
		s.mark("penalize", penalty(Value{node: expr.Named(expr.WeightsPlaceholder, expr.Vector, 1)}.as("weight")))
	}
	s.penalties = append(s.penalties, penalty)
}

// Pruned is the state that is 1 for each pruned weight and 0 for the others. Once it has been asked for,
// those weights are held at zero whenever the weights are set, and their gradient is zero.
func (s internals) Pruned() Value {
	s.pruning = true
	return s.Vector(program.PrunedState).as("pruned")
}

func (s *Step) masked(vector *expr.Node) *expr.Node {
	if !s.pruning {
		return vector
	}
	return expr.Map(expr.Select, s.Internals().Pruned().expr(), expr.Number(0), vector)
}

// part is the rows that the objective is taken over.
func (s *Step) part() Part {
	if s.batching {
		return Batch
	}
	return Train
}

// at labels v as the result of a function at the weights w, which must be a vector.
func (s *Step) at(w, v Value, function string, args ...any) Value {
	needVector(function, w)
	return s.result(v, function, append(args, w)...)
}

// Gradient is the objective at w and its gradient: the mean loss over the batch, plus any penalty.
func (s *Step) Gradient(w Value) (objective, gradient Value) {
	objective, gradient = s.gradient(w, nil)
	s.evaluated(Batch, objective, gradient)
	return s.at(w, objective, "Gradient", "objective"), s.at(w, gradient, "Gradient")
}

// GradientWithOffset is the gradient with Fahlman's prime offset added to the slope of squashing output units.
func (s *Step) GradientWithOffset(w, offset Value) Value {
	m := s.Model()
	var shortcuts []expr.Shortcut
	if !offset.IsZero() && m.Output != m.Net {
		shortcuts = append(shortcuts, expr.Shortcut{From: m.Output, To: m.Net, Slope: offset.expr()})
	}
	_, gradient := s.gradient(w, nil, shortcuts...)
	s.evaluated(Batch, Value{}, gradient)
	return s.at(w, gradient, "GradientWithOffset", offset)
}

func (s *Step) gradient(w Value, bound binding, shortcuts ...expr.Shortcut) (objective, gradient Value) {
	if shortcuts != nil {
		s.refuseOracle("a prime offset")
	}
	if s.options.Oracle {
		gradient = s.oracle(expr.OracleGradient, expr.Node{Domain: expr.Vector, Width: 1}, w, s.part())
	} else {
		gradient = s.instantiate(expr.SumOuter(expr.Differentiate(s.Model().Loss, shortcuts...).Terms), w, s.part(), bound)
	}
	objective = s.loss(w, s.part(), bound).Add(s.penalty(w, 0).sum())
	return objective, Value{node: s.masked(gradient.Add(s.penalty(w, 1)).expr())}
}

// penalty is a derivative of each weight's penalty at w.
func (s *Step) penalty(w Value, derivative int) Value {
	at := expr.Named(expr.WeightsPlaceholder, expr.Vector, 1)
	total := Number(0)
	for _, penalty := range s.penalties {
		total = total.Add(penalty(Value{node: at}.as("weight")))
	}
	for range derivative {
		total.node = expr.Tangent(total.node, binding{at: expr.Number(1)})
	}
	return Value{node: expr.Substitute(total.node, binding{at: w.expr()})}
}

// Curvature is p·Hp, the exact second derivative of the objective at the weights along p.
func (s *Step) Curvature(p Value) Value {
	return s.at(p, s.curvature(s.weights, p, nil, nil), "Curvature")
}

func (s *Step) curvature(w, p Value, bound, rates binding) Value {
	s.refuseOracle("exact curvature")
	curvature := s.derivativeAlong(2, w, p, bound, rates).Add(s.penalty(w, 2).Mul(p.Square()).sum())
	s.evaluated(Batch, Value{}, curvature)
	return curvature
}

// derivativeAlong is a derivative of the loss at w in the direction p, in forward mode.
// bound gives the values of the kept products there, and rates their derivatives along p.
func (s *Step) derivativeAlong(derivative int, w, p Value, bound, rates binding) Value {
	seeds, actual := binding{}, binding{}
	maps.Copy(actual, bound)
	seed := func(n, rate *expr.Node) {
		seeds[n] = expr.Named("(rate)", n.Domain, n.Width)
		actual[seeds[n]] = rate
	}
	seed(s.Model().WeightsNode(), s.vector(p))
	for n, rate := range rates {
		seed(n, rate)
	}
	result := s.Model().Loss
	for range derivative {
		result = expr.Tangent(result, seeds)
	}
	return s.instantiate(result, w, s.part(), actual)
}

// GradientMoments is the sum and the sum of squares, over the training rows, of the gradient of each row's own loss.
// It leaves out penalties, and includes pruned weights. Where rows have weights, both sums are weighted, to a mean weight of 1.
func (s *Step) GradientMoments(w Value) (sum, squares Value) {
	backward, rows := expr.Differentiate(s.Model().Loss), float64(s.Count(Train))
	if expr.Contains(expr.SumOuter(backward.Terms), func(n *expr.Node) bool { return n.Op == expr.RowSum }) {
		s.refuseOracle("each row's share of the gradient of a loss that couples the rows")
	}
	if vector := (expr.Node{Domain: expr.Vector, Width: 1}); s.options.Oracle {
		sum, squares = s.oracle(expr.OracleGradient, vector, w, Train).Scale(rows), s.oracle(expr.OracleSquares, vector, w, Train)
	} else {
		sum = s.instantiate(expr.SumOuter(backward.Terms), w, Train, nil).Scale(rows)
		squares = s.instantiate(expr.SumOuter(s.weighOnce(backward.Squares())), w, Train, nil).Scale(rows * rows)
	}
	s.evaluated(Train, Value{}, sum, squares)
	return s.at(w, sum, "GradientMoments", "sum"), s.at(w, squares, "GradientMoments", "squares")
}

// HessianDiagonal is Optimal Brain Damage's second derivative of the training loss in each weight.
func (s *Step) HessianDiagonal(w Value) Value {
	s.refuseOracle("the diagonal of the Hessian")
	diagonal := s.instantiate(expr.SumOuter(expr.Differentiate(s.Model().Loss).Diagonal()), w, Train, nil)
	s.evaluated(Train, Value{}, diagonal)
	return s.at(w, diagonal, "HessianDiagonal")
}

// Loss is the model's loss at w over a part, with no penalty.
func (s *Step) Loss(w Value, part Part) Value {
	loss := s.loss(w, part, s.keptAt(w, part))
	s.evaluated(part, loss)
	return s.at(w, loss, "Loss", part)
}

func (s *Step) loss(w Value, part Part, bound binding) Value {
	if s.options.Oracle {
		return s.oracle(expr.OracleLoss, expr.Node{Width: 1}, w, part)
	}
	return s.instantiate(s.Model().Loss, w, part, bound)
}

// LossInUnits is the loss with outputs and targets in the targets' own units. It suits losses of their difference.
func (s internals) LossInUnits(w Value, part Part) Value {
	m := s.Model()
	outputs := s.Outputs(w)
	if known := s.keptAt(w, part); known != nil {
		outputs = s.instantiate(m.Output, w, part, known)
	}
	bound := binding{m.Output: outputs.Mul(s.Units()).node}
	for _, n := range expr.Order(m.Loss) {
		if n.Op == expr.Target && n.Width == m.Outputs { // a wider one leads to the row's weight
			bound[n] = s.Targets().Mul(s.Units()).node
		}
	}
	loss := s.instantiate(m.Loss, w, part, bound)
	s.evaluated(part, loss)
	return s.at(w, loss, "LossInUnits", part)
}

// Net is each row's outputs at w before squashing.
func (s internals) Net(w Value) Value {
	if s.options.Oracle {
		return s.at(w, s.oracle(expr.OracleNet, expr.Node{Domain: expr.Rows, Width: s.Model().Outputs}, w, Train), "Net")
	}
	return s.at(w, s.instantiate(s.Model().Net, w, Train, nil), "Net")
}

// Outputs is each row's outputs at w.
func (s internals) Outputs(w Value) Value {
	return s.at(w, s.instantiate(s.Model().Output, w, Train, binding{s.Model().Net: s.Net(w).node}), "Outputs")
}

// Targets is each row's scaled targets.
func (s internals) Targets() Value {
	return Value{node: expr.Columns(expr.Target, s.Model().Outputs)}.as("targets")
}

// Units is the factor that takes each scaled target back to its own units.
func (s internals) Units() Value {
	return Value{node: expr.Columns(expr.Unit, s.Model().Outputs)}.as("units")
}

// SumRows adds up a value over the rows of a part, and over its outputs.
func (s internals) SumRows(part Part, v Value) Value {
	sum := Value{node: s.overRows(part, expr.SumRows(v.expr()))}
	s.evaluated(part, sum)
	return sum.as("sum rows", part, v)
}

// overRows makes a sum over rows go over those of a part, in the current region.
func (s *Step) overRows(part Part, n *expr.Node) *expr.Node {
	if n.Op != expr.RowSum && n.Op != expr.Outer && n.Op != expr.Gram && n.Op != expr.Oracle {
		return n
	}
	if part == Batch {
		part = s.part()
	} else if s.Count(part) == 0 {
		expr.Fail("the method needs %v rows, and there are none", part)
	}
	placed := *n
	placed.Part, placed.Region = part, s.now()
	return &placed
}

// instantiate fills the placeholders of one of the model's expressions: the weights are w, and sums go over the rows of a part.
func (s *Step) instantiate(template *expr.Node, w Value, part Part, bound binding) Value {
	weights := s.vector(w)
	rewriter := &expr.Rewriter{
		Before: func(n *expr.Node) *expr.Node {
			switch {
			case bound[n] != nil:
				return bound[n]
			case n.Op != expr.Placeholder && n.Region > 0: // it was made by the trace, so it has no placeholders
				return n
			case n.Op != expr.Placeholder:
				return nil
			case n.Name == expr.WeightsPlaceholder:
				return weights
			case n.Name == expr.RowsPlaceholder:
				return s.Internals().TotalWeight(part).node
			}
			return s.Setting(n.Name).expr()
		},
		After: func(n *expr.Node) *expr.Node { return s.overRows(part, n) },
	}
	return Value{node: rewriter.Rewrite(template)}
}

// vector returns v as a node with a number for each weight, although it may be a scalar or have been folded into one.
func (s *Step) vector(v Value) *expr.Node {
	n := v.expr()
	if n.Domain == expr.Vector {
		return n
	}
	zeros := s.Constant("zeros", make([]float64, s.Model().Weights))
	return v.Add(zeros).expr()
}

func (s *Step) rowCount(part Part) *expr.Node {
	size := s.recipe.BatchRows()
	switch {
	case part != Batch:
		size = s.Count(part)
	case s.Count(Train)%size != 0:
		return expr.Read(s.program.BatchRows, s.now())
	}
	return expr.Number(float64(size))
}

func (s *Step) oracle(name string, n expr.Node, w Value, part Part) Value {
	n.Op, n.Name = expr.Oracle, name
	args := []*expr.Node{s.vector(w)}
	for _, setting := range s.Model().Settings {
		args = append(args, s.Setting(setting).expr())
	}
	return Value{node: s.overRows(part, expr.Make(n, args...))}
}

func (s *Step) refuseOracle(what string) {
	if s.options.Oracle {
		expr.Fail("the reference device cannot give %s", what)
	}
}
