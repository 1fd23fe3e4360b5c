package graph

import (
	"math"

	"github.com/myriad/myriad/internal/expr"
)

// This file writes Gorgonia's elementwise functions in the few that backends have.

type node = *expr.Node

func of(op expr.Op) func(node) node { return func(x node) node { return expr.Map(op, x) } }

func between(op expr.Op) func(a, b node) node {
	return func(a, b node) node { return expr.Map(op, a, b) }
}

var (
	number             = expr.Number
	add, sub, mul, div = between(expr.Add), between(expr.Sub), between(expr.Mul), between(expr.Div)
	less, atMost       = between(expr.Less), between(expr.LessEqual)
	exp, ln, sqrt      = of(expr.Exp), of(expr.Log), of(expr.Sqrt)
)

var unary = map[string]func(x node) node{
	"abs": of(expr.Abs), "sign": expr.Sign, "floor": of(expr.Floor), "sqrt": sqrt,
	"tanh": of(expr.Tanh), "exp": exp, "expm1": of(expr.Expm1), "ln": ln, "log1p": log1p, "neg": negative,
	"ceil":    func(x node) node { return negative(expr.Map(expr.Floor, negative(x))) },
	"log2":    func(x node) node { return mul(number(math.Log2E), ln(x)) },
	"sin":     expr.Sin,
	"cos":     expr.Cos,
	"square":  func(x node) node { return mul(x, x) },
	"cube":    func(x node) node { return mul(mul(x, x), x) },
	"inv":     func(x node) node { return div(number(1), x) },
	"invSqrt": func(x node) node { return div(number(1), sqrt(x)) },
	// Through tanh, neither the sigmoid nor its derivatives can overflow.
	"sigmoid": func(x node) node { return add(mul(number(0.5), expr.Map(expr.Tanh, mul(number(0.5), x))), number(0.5)) },
	"softplus": func(x node) node {
		size := expr.Map(expr.Select, less(x, number(0)), negative(x), x)
		return add(mul(number(0.5), add(x, size)), log1p(exp(negative(size))))
	},
}

var binary = map[string]func(a, b node) node{
	"+": add, "-": sub, "⊙": mul, "÷": div, "^": expr.Power,
	"<": less, "<=": atMost, "==": between(expr.Equal),
	">":  func(a, b node) node { return less(b, a) },
	">=": func(a, b node) node { return atMost(b, a) },
	"!=": func(a, b node) node { return sub(number(1), expr.Map(expr.Equal, a, b)) },
}

func negative(x node) node { return mul(number(-1), x) }

// log1p is log(u) for u = 1 + x, corrected by what rounding u lost.
func log1p(x node) node {
	u := add(x, number(1))
	return add(ln(u), div(sub(x, sub(u, number(1))), u))
}
