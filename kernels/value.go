package kernels

import (
	"math"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// A Value is a symbolic number: one for each run (a scalar), for each weight (a vector), or for each output of each
// row. Operations are elementwise, and a scalar goes with anything. Conditions are 1 or 0.
//
// A value from [Step.Weights], [Step.Vector] or [Step.Scalar] is state: it can be Set, and always means what was set last.
type Value struct {
	node  *expr.Node
	state *state
	call  *call
	// fromVector is true if a vector went into the value. It is then a vector to its user, even where a setting of
	// zero has folded its node into a scalar.
	fromVector bool
}

func (v Value) isVector() bool {
	if v.state != nil {
		return v.state.variable.Domain == expr.Vector
	}
	return v.fromVector || v.expr().Domain == expr.Vector
}

// Number is a constant.
func Number(x float64) Value { return Value{node: expr.Number(x)}.as("number", x) }

func (v Value) expr() *expr.Node {
	switch {
	case v.state != nil:
		return v.state.read()
	case v.node == nil:
		expr.Fail("a Value is used before it is made")
	}
	return v.node
}

func apply(op expr.Op, values ...Value) Value {
	nodes, args := make([]*expr.Node, len(values)), make([]any, len(values))
	for i, v := range values {
		nodes[i], args[i] = v.expr(), v.source()
	}
	return Value{node: expr.Map(op, nodes...), call: &call{op.String(), args}, fromVector: slices.ContainsFunc(values, Value.isVector)}
}

// Set changes a state.
func (v Value) Set(to Value) {
	s := v.owner()
	if s.own.active && (v.state == s.epoch.state || v.state.variable.Name == program.PrunedState) {
		expr.Fail("an optimizer may set the weights and its own states, but not the epoch or the pruned weights")
	}
	if s.own.active && v.state == s.weights.state {
		needVector("the weights' Set", to)
	}
	defer s.statement("set", v, to)()
	s.set(v.state, to.expr())
}

// owner is the step that a state belongs to.
func (v Value) owner() *Step {
	if v.state == nil {
		expr.Fail("Set on a value that is not state")
	}
	return v.state.step
}

// needVector refuses a scalar in place of weights, which would stand for a network with all its weights equal.
func needVector(function string, values ...Value) {
	for _, v := range values {
		if !v.isVector() {
			expr.Fail("%s takes a vector with a number for each weight, such as s.Weights(), not a %v value", function, v.expr().Domain)
		}
	}
}

// SetIf changes a state where the condition holds.
func (v Value) SetIf(condition, to Value) { v.Set(condition.Select(to, v)) }

// Now is the present value of a state, which later calls of Set leave alone.
func (v Value) Now() Value { return Value{node: v.expr(), call: v.source(), fromVector: v.isVector()} }

// IsZero reports whether v is known to be zero while tracing, as a setting in [Recipe.Fixed] can be.
func (v Value) IsZero() bool { return v.expr().Is(0) }

// Add is v + w.
func (v Value) Add(w Value) Value { return apply(expr.Add, v, w) }

// Sub is v − w.
func (v Value) Sub(w Value) Value { return apply(expr.Sub, v, w) }

// Mul is v·w.
func (v Value) Mul(w Value) Value { return apply(expr.Mul, v, w) }

// Div is v/w.
func (v Value) Div(w Value) Value { return apply(expr.Div, v, w) }

// Scale is v times a constant.
func (v Value) Scale(factor float64) Value { return Number(factor).Mul(v).as("scale", v, factor) }

// Neg is −v.
func (v Value) Neg() Value { return v.Scale(-1).as("neg", v) }

// Square is v².
func (v Value) Square() Value { return v.Mul(v).as("square", v) }

// Min is the lesser of v and w, and w if either is NaN.
func (v Value) Min(w Value) Value { return apply(expr.Min, v, w) }

// Max is the greater of v and w, and w if either is NaN.
func (v Value) Max(w Value) Value { return apply(expr.Max, v, w) }

// Clamp is v limited to [low, high], and low for NaN.
func (v Value) Clamp(low, high float64) Value {
	return v.Max(Number(low)).Min(Number(high)).as("clamp", v, low, high)
}

// Abs is |v|.
func (v Value) Abs() Value { return apply(expr.Abs, v) }

// Sign is −1, 0 or 1.
func (v Value) Sign() Value {
	return Value{node: expr.Sign(v.expr()), fromVector: v.isVector()}.as("sign", v)
}

// Sqrt is √v.
func (v Value) Sqrt() Value { return apply(expr.Sqrt, v) }

// Floor is the greatest whole number not above v.
func (v Value) Floor() Value { return apply(expr.Floor, v) }

// Tanh is the hyperbolic tangent of v.
func (v Value) Tanh() Value { return apply(expr.Tanh, v) }

// Exp is e to the v.
func (v Value) Exp() Value { return apply(expr.Exp, v) }

// Log is the natural logarithm of v.
func (v Value) Log() Value { return apply(expr.Log, v) }

// Pow is v to the power w. v must not be negative, unless w is a whole [Number].
func (v Value) Pow(w Value) Value {
	return Value{node: expr.Power(v.expr(), w.expr()), fromVector: v.isVector() || w.isVector()}.as("pow", v, w)
}

// Cos is the cosine of v.
func (v Value) Cos() Value {
	return Value{node: expr.Cos(v.expr()), fromVector: v.isVector()}.as("cos", v)
}

// Sin is the sine of v.
func (v Value) Sin() Value {
	return Value{node: expr.Sin(v.expr()), fromVector: v.isVector()}.as("sin", v)
}

// Less is the condition v < w. Like every comparison it is false for NaN.
func (v Value) Less(w Value) Value { return apply(expr.Less, v, w) }

// Greater is the condition v > w.
func (v Value) Greater(w Value) Value { return w.Less(v).as("greater", v, w) }

// AtMost is the condition v ≤ w.
func (v Value) AtMost(w Value) Value { return apply(expr.LessEqual, v, w) }

// AtLeast is the condition v ≥ w.
func (v Value) AtLeast(w Value) Value { return w.AtMost(v).as("at least", v, w) }

// Equal is the condition v = w.
func (v Value) Equal(w Value) Value { return apply(expr.Equal, v, w) }

// Finite is the condition that v is neither infinite nor NaN.
func (v Value) Finite() Value { return v.Abs().Less(Number(math.Inf(1))).as("finite", v) }

// Not is the condition v = 0.
func (v Value) Not() Value { return v.Equal(Number(0)).as("not", v) }

// And is the condition that both hold.
func (v Value) And(w Value) Value { return v.Mul(w).as("and", v, w) }

// Or is the condition that either holds.
func (v Value) Or(w Value) Value {
	switch {
	case v.IsZero():
		return w.Now().as("or", v, w)
	case w.IsZero():
		return v.Now().as("or", v, w)
	}
	return v.Max(w).as("or", v, w)
}

// Select is yes where the condition v holds, and no elsewhere.
func (v Value) Select(yes, no Value) Value { return apply(expr.Select, v, yes, no) }

// Sum adds up a vector.
func (v Value) Sum() Value {
	if !v.isVector() && v.expr().Domain == expr.Scalar && !v.IsZero() {
		expr.Fail("Sum takes a vector, and Dot at least one; a scalar would be added once for each weight")
	}
	return v.sum().as("sum", v)
}

// sum adds up a vector that may have been folded into a scalar.
func (v Value) sum() Value { return Value{node: expr.SumWeights(v.expr())} }

// Dot is the scalar product of two vectors.
func (v Value) Dot(w Value) Value { return v.Mul(w).Sum().as("dot", v, w) }

// SumOutputs adds up the outputs of each row.
func (v Value) SumOutputs() Value {
	return Value{node: expr.Across(expr.FeatureSum, v.expr())}.as("sum outputs", v)
}

// MaxOutput is the greatest output of each row.
func (v Value) MaxOutput() Value {
	return Value{node: expr.Across(expr.FeatureMax, v.expr())}.as("max output", v)
}
