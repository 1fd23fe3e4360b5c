package emit

import (
	"fmt"
	"math"

	"github.com/myriad/myriad/internal/expr"
)

var formulas = map[expr.Op]string{
	expr.Add: "%s + %s", expr.Sub: "%s - %s", expr.Mul: "%s * %s", expr.Div: "%s / %s",
	expr.Min: "%[1]s < %[2]s ? %[1]s : %[2]s", expr.Max: "%[1]s > %[2]s ? %[1]s : %[2]s",
	expr.Less: "%s < %s", expr.LessEqual: "%s <= %s", expr.Equal: "%s == %s", expr.Select: "%s != 0 ? %s : %s",
	expr.Abs: "fabs(%s)", expr.Sqrt: "sqrt(%s)", expr.Floor: "floor(%s)", expr.Tanh: "smooth_tanh(%s)",
	expr.Exp: "exp(%s)", expr.Expm1: "expm1(%s)", expr.Log: "log(%s)",
}

// An evaluator prints one element of an expression, with a line for each operation.
type evaluator struct {
	*printer
	// leaf returns the text of element j of a node that is not to be computed here, or "".
	leaf  func(n *expr.Node, j string) string
	known map[element]string
}

type element struct {
	node *expr.Node
	j    string
}

// evaluate prints what element j of n needs, and returns its text.
func (p *printer) evaluate(n *expr.Node, j string, leaf func(*expr.Node, string) string) string {
	return evaluator{p, leaf, map[element]string{}}.value(n, j)
}

func (e evaluator) value(n *expr.Node, j string) string {
	if n.Width == 1 {
		j = "0"
	}
	key := element{n, j}
	if e.known[key] == "" {
		e.known[key] = e.compute(n, j)
	}
	return e.known[key]
}

func (e evaluator) compute(n *expr.Node, j string) string {
	switch {
	case n.Op == expr.Const:
		return e.number(n.Value)
	case n.Op == expr.Load && n.Domain == expr.Scalar:
		return e.name(n.Var)
	}
	if text := e.leaf(n, j); text != "" {
		return text
	}
	switch n.Op {
	case expr.Spread:
		return e.value(n.Args[0], j)
	case expr.Slice:
		return e.value(n.Args[0], fmt.Sprintf("(%s + %d)", j, n.Offset))
	case expr.Concat:
		return e.define(e.concat(n.Args, j))
	}
	operands := make([]any, len(n.Args))
	for i, arg := range n.Args {
		if n.Op == expr.Select && i > 0 && n.Domain == expr.Vector {
			arg = assuming(arg, n.Args[0], i)
		}
		operands[i] = e.value(arg, j)
	}
	if n.Op == expr.Mul && n.Domain == expr.Scalar {
		return e.define(fmt.Sprintf("plain_multiply(%s, %s)", operands...))
	}
	return e.define(fmt.Sprintf(formulas[n.Op], operands...))
}

// assuming simplifies n, which is one branch of a Select on a condition. Any Select inside n on that same condition
// must take the same branch: c ? (c ? a : b) : d is c ? a : d.
func assuming(n, condition *expr.Node, branch int) *expr.Node {
	return (&expr.Rewriter{After: func(n *expr.Node) *expr.Node {
		if n.Op == expr.Select && condition.Op == expr.Load && n.Args[0].Var == condition.Var {
			return n.Args[branch]
		}
		return n
	}}).Rewrite(n)
}

// concat evaluates every part at its feature nearest to j, and picks one.
func (e evaluator) concat(parts []*expr.Node, j string) string {
	text, end := "", 0
	for i, part := range parts {
		value := e.value(part, fmt.Sprintf("min(max(%s - %d, 0), %d)", j, end, part.Width-1))
		if end += part.Width; i < len(parts)-1 {
			value = fmt.Sprintf("%s < %d ? %s : ", j, end, value)
		}
		text += value
	}
	return text
}

func (p *printer) define(formula string) string {
	name := p.fresh("e")
	p.line("const real %s = %s;", name, formula)
	return name
}

func (p *printer) number(value float64) string {
	if p.Size == 4 {
		value = float64(float32(value))
	}
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return fmt.Sprintf("real(from_bits(%#xu))", math.Float32bits(float32(value)))
	}
	if value == math.Trunc(value) && math.Abs(value) < 1e9 {
		return fmt.Sprintf("real(%.1f)", value)
	}
	return fmt.Sprintf("real(%g)", value)
}
