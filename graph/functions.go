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
	"sin":     func(x node) node { return sine(x, 0) },
	"cos":     func(x node) node { return sine(x, 0.5) },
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
	"+": add, "-": sub, "⊙": mul, "÷": div, "^": power,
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

// sine is sin(x + phase·π): Taylor's series about the nearest zero, which is exact in float64 within ±π/2.
func sine(x node, phase float64) node {
	const piHigh, terms = 3.140625, 11 // piHigh is short, so that its multiples are exact
	floor := of(expr.Floor)
	k := floor(add(mul(x, number(1/math.Pi)), number(phase+0.5)))
	turns := sub(k, number(phase))
	r := sub(sub(x, mul(turns, number(piHigh))), mul(turns, number(math.Pi-piHigh)))
	square, series := mul(r, r), number(0)
	for n := terms - 1; n >= 0; n-- {
		series = add(mul(series, square), number(float64(1-n%2*2)/math.Gamma(float64(2*n+2))))
	}
	odd := sub(k, mul(number(2), floor(mul(k, number(0.5)))))
	return mul(mul(r, series), sub(number(1), mul(number(2), odd)))
}

// power multiplies out whole exponents, so that the base may be negative.
func power(base, exponent node) node {
	n := exponent.Value
	switch {
	case exponent.Op != expr.Const || n != math.Trunc(n) || math.IsInf(n, 0):
		// The logarithm is kept from a base of 0, where the power is 0, 1 or infinite, and is taken to be flat.
		atZero := div(atMost(exponent, number(0)), atMost(number(0), exponent))
		return expr.Map(expr.Select, base, exp(mul(exponent, ln(expr.Map(expr.Select, base, base, number(1))))), atZero)
	case n < 0:
		return div(number(1), power(base, number(-n)))
	case n == 0:
		return expr.SpreadTo(number(1), base.Width)
	case math.Mod(n, 2) == 1:
		return mul(base, power(base, number(n-1)))
	}
	half := power(base, number(n/2))
	return mul(half, half)
}
