package program

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
)

// A Descent is an update v += Rate·g − Decay·v, with v then cleared where Mask, if there is one, is not zero.
// A backend can add the products that make up the gradient g straight into v.
type Descent struct {
	Rate, Decay *expr.Node // scalars
	Mask        *expr.Var
}

// AsDescent returns the assignment as a descent by g, or nil if it is of another form.
func (a Assignment) AsDescent(g *expr.Var) *Descent {
	d, v, value := &Descent{}, a.Into, a.Value
	// each maps every read of a variable in value to a number.
	each := func(variable *expr.Var, number float64) map[*expr.Node]*expr.Node {
		reads := map[*expr.Node]*expr.Node{}
		for _, n := range expr.Order(value) {
			if n.Var == variable {
				reads[n] = expr.Number(number)
			}
		}
		return reads
	}
	if value.Op == expr.Select && value.Args[1].Is(0) && value.Args[0].Var != nil {
		d.Mask = value.Args[0].Var
		value = expr.Substitute(value, each(d.Mask, 0))
	}
	if (value.Op != expr.Add && value.Op != expr.Sub) || value.Args[0].Var != v {
		return nil
	}
	// The step must be made of sums and of products with scalars, and vanish where g and v do.
	step := expr.Map(value.Op, expr.Number(0), value.Args[1])
	d.Rate, d.Decay = expr.Tangent(step, each(g, 1)), expr.Tangent(step, each(v, -1))
	kinked := func(n *expr.Node) bool {
		return n.Domain == expr.Vector && !slices.Contains([]expr.Op{expr.Load, expr.Add, expr.Sub, expr.Mul}, n.Op)
	}
	rest := expr.Substitute(expr.Substitute(step, each(g, 0)), each(v, 0))
	if d.Rate.Domain != expr.Scalar || d.Decay.Domain != expr.Scalar || !rest.Is(0) || expr.Contains(step, kinked) {
		return nil
	}
	return d
}
