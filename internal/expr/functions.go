package expr

import "math"

// This file writes further functions in the few operations that backends have.

func add(a, b *Node) *Node { return Map(Add, a, b) }
func sub(a, b *Node) *Node { return Map(Sub, a, b) }
func mul(a, b *Node) *Node { return Map(Mul, a, b) }

// Sin is the sine of x.
func Sin(x *Node) *Node { return sine(x, 0) }

// Cos is the cosine of x.
func Cos(x *Node) *Node { return sine(x, 0.5) }

// sine is sin(x + phase·π): Taylor's series about the nearest zero, which is exact in float64 within ±π/2.
func sine(x *Node, phase float64) *Node {
	const piHigh, terms = 3.140625, 11 // piHigh is short, so that its multiples are exact
	k := Map(Floor, add(mul(x, Number(1/math.Pi)), Number(phase+0.5)))
	turns := sub(k, Number(phase))
	r := sub(sub(x, mul(turns, Number(piHigh))), mul(turns, Number(math.Pi-piHigh)))
	square, series := mul(r, r), Number(0)
	for n := terms - 1; n >= 0; n-- {
		series = add(mul(series, square), Number(float64(1-n%2*2)/math.Gamma(float64(2*n+2))))
	}
	odd := sub(k, mul(Number(2), Map(Floor, mul(k, Number(0.5)))))
	return mul(mul(r, series), sub(Number(1), mul(Number(2), odd)))
}

// Power multiplies out an exponent that is a whole constant, so that the base may then be negative.
func Power(base, exponent *Node) *Node {
	zero, one, n := Number(0), Number(1), exponent.Value
	switch {
	case exponent.Op != Const || n != math.Trunc(n) || math.IsInf(n, 0):
		// The logarithm is kept from a base of 0, where the power is 0, 1 or infinite, and is taken to be flat.
		atZero := Map(Div, Map(LessEqual, exponent, zero), Map(LessEqual, zero, exponent))
		return Map(Select, base, Map(Exp, mul(exponent, Map(Log, Map(Select, base, base, one)))), atZero)
	case n < 0:
		return Map(Div, one, Power(base, Number(-n)))
	case n == 0 && base.Domain == Rows:
		return SpreadTo(one, base.Width)
	case n == 0:
		return one
	case math.Mod(n, 2) == 1:
		return mul(base, Power(base, Number(n-1)))
	}
	half := Power(base, Number(n/2))
	return mul(half, half)
}
