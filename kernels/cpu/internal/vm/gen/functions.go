package main

import (
	"math"
	"slices"

	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// A group is registers that go through the same operations.
type group []*register

// functions replace a group of accumulators by a function of them.
var functions = map[opcode.Op]func(g *generator, x group){
	opcode.Abs:   func(g *generator, x group) { g.apply(and, x, x, g.pattern(1<<(8*g.elementBytes-1)-1)) },
	opcode.Sqrt:  func(g *generator, x group) { g.apply(squareRoot, x, x) },
	opcode.Floor: func(g *generator, x group) { g.apply(roundDown, x, x) },
	opcode.Tanh:  (*generator).tanh,
	opcode.Exp:   (*generator).exp,
	opcode.Expm1: (*generator).expm1,
	opcode.Log: func(g *generator, x group) {
		for one := range slices.Chunk(x, 1) {
			g.log(one)
		}
	},
}

// apply computes each member of a group, and returns the group. An input is a group too, or one operand for all members.
func (g *generator) apply(op operation, to group, inputs ...operand) group {
	for i, result := range to {
		members := slices.Clone(inputs)
		for j, input := range inputs {
			if input, is := input.(group); is {
				members[j] = input[i]
			}
		}
		g.compute(op, result, members...)
	}
	return to
}

// fresh is a group of as many new registers.
func fresh(like group) group {
	registers := make(group, len(like))
	for i := range registers {
		registers[i] = newRegister(vector)
	}
	return registers
}

// clamp limits x in place.
func (g *generator) clamp(x group, low, high float64) {
	g.apply(atLeast, x, g.constant(low), x)
	g.apply(atMost, x, g.constant(high), x)
}

// polynomial evaluates at least two coefficients of rising degree by Horner's rule.
func (g *generator) polynomial(x group, coefficients []float64) (sum group) {
	top := len(coefficients) - 1
	if coefficients[top] == 1 {
		sum = g.apply(add, fresh(x), x, g.constant(coefficients[top-1]))
	} else {
		sum = g.apply(mulAdd, fresh(x), g.constant(coefficients[top]), x, g.constant(coefficients[top-1]))
	}
	for _, c := range slices.Backward(coefficients[:top-1]) {
		sum = g.apply(mulAdd, fresh(x), sum, x, g.constant(c))
	}
	return sum
}

func (g *generator) tanh(x group) {
	if !g.single() {
		g.tanhDouble(x)
		return
	}
	g.clamp(x, -opcode.TanhLimit, opcode.TanhLimit)
	square := g.apply(multiply, fresh(x), x, x)
	denominator := g.polynomial(square, opcode.TanhDenominator[:])
	g.apply(multiply, x, x, g.polynomial(square, opcode.TanhNumerator[:]))
	g.apply(divide, x, x, denominator)
}

// tanhDouble writes e²ˣ = 2ⁿ·(Q + A)/(Q − A), with the even and odd parts of the [6/6] Padé approximant of exp, so that one
// division serves both it and tanh x = ((2ⁿ − 1)·Q + (2ⁿ + 1)·A) / ((2ⁿ + 1)·Q + (2ⁿ − 1)·A).
func (g *generator) tanhDouble(x group) {
	g.clamp(x, -20, 20)
	half := g.reduce(g.apply(add, x, x, x))
	square := g.apply(multiply, fresh(x), x, x)
	odd := g.apply(multiply, x, x, g.polynomial(square, []float64{332640, 10080, 42}))
	even := g.polynomial(square, []float64{665280, 75600, 840, 1})
	below := g.apply(subtract, fresh(x), half, g.constant(0.5))
	above := g.apply(add, half, half, g.constant(0.5))
	denominator := g.apply(multiply, fresh(x), below, odd)
	g.apply(mulAdd, denominator, even, above, denominator)
	g.apply(mulAdd, x, even, below, g.apply(multiply, x, above, odd))
	g.apply(divide, x, x, denominator)
}

// A format holds what differs between the precisions.
type format struct {
	mantissa, bias     int
	ln2High, ln2Low    float64 // ln 2 in two parts, the first short enough that its product with an exponent is exact
	expTerms, logTerms int
	expLow, expHigh    float64 // arguments that give 0 and infinity
}

func (g *generator) format() format {
	if g.single() {
		return format{23, 127, 0x1.63p-1, math.Ln2 - 0x1.63p-1, 7, 5, -87.4, 89}
	}
	return format{52, 1023, 0x1.62e42feep-1, math.Ln2 - 0x1.62e42feep-1, 13, 11, -708.5, 710}
}

// reduce writes x = n·ln 2 + r, sets x = r, and returns 2ⁿ⁻¹, which stays finite for every n in range.
func (g *generator) reduce(x group) (halfScale group) {
	f := g.format()
	// Adding this rounds to a whole number, whose low bits are then the exponent field of 2ⁿ⁻¹.
	magic := g.constant(math.Ldexp(1.5, f.mantissa) + float64(f.bias-1))
	halfScale = g.apply(mulAdd, fresh(x), g.constant(math.Log2E), x, magic)
	n := g.apply(subtract, fresh(x), halfScale, magic)
	g.apply(negMulAdd, x, g.constant(f.ln2High), n, x)
	g.apply(negMulAdd, x, g.constant(f.ln2Low), n, x)
	return g.apply(shiftLeft, halfScale, halfScale, immediate(f.mantissa))
}

// expm1Reduced is that, but sets x = expm1(r).
func (g *generator) expm1Reduced(x group) (halfScale group) {
	f := g.format()
	g.clamp(x, f.expLow, f.expHigh)
	halfScale = g.reduce(x)
	taylor := []float64{0.5}
	for k := 3; k <= f.expTerms; k++ {
		taylor = append(taylor, taylor[k-3]/float64(k))
	}
	tail := g.polynomial(x, taylor)
	g.apply(mulAdd, x, g.apply(multiply, tail, tail, x), x, x)
	return halfScale
}

func (g *generator) exp(x group) {
	half := g.expm1Reduced(x)
	g.apply(mulAdd, half, x, half, half)
	g.apply(add, x, half, half)
}

// expm1 is 2ⁿ·expm1(r) + 2ⁿ − 1.
func (g *generator) expm1(x group) {
	half := g.expm1Reduced(x)
	sum := g.apply(subtract, fresh(x), half, g.constant(0.5))
	g.apply(mulAdd, sum, x, half, sum)
	g.apply(add, x, sum, sum)
}

// log writes x = 2ⁿ·m with m in [√½, √2), and sums the series of log m = 2·atanh((m − 1)/(m + 1)).
func (g *generator) log(x group) {
	f, root := g.format(), g.bits(math.Sqrt2/2)
	m := g.apply(addBits, fresh(x), x, g.pattern(g.bits(1)-root))
	n := g.apply(shiftRight, fresh(x), m, immediate(f.mantissa))
	g.apply(or, n, n, g.constant(math.Ldexp(1, f.mantissa)))
	g.apply(subtract, n, n, g.constant(math.Ldexp(1, f.mantissa)+float64(f.bias)))
	g.apply(and, m, m, g.pattern(1<<f.mantissa-1))
	g.apply(addBits, m, m, g.pattern(root))

	one := g.constant(1)
	s := g.apply(subtract, fresh(x), m, one)
	g.apply(divide, s, s, g.apply(add, m, m, one))
	var series []float64
	for k := range f.logTerms {
		series = append(series, 2/float64(2*k+1))
	}
	g.apply(multiply, s, s, g.polynomial(g.apply(multiply, m, s, s), series))
	result := g.apply(mulAdd, s, g.constant(math.Ln2), n, s)[0]

	// For infinity, NaN and negative numbers, the square root is also the logarithm.
	zero, special := g.zeros(), g.apply(squareRoot, fresh(x), x)[0]
	g.blend(result, g.compare(less, special, g.constant(math.Inf(1))), result, special)
	g.blend(x[0], g.compare(equal, x[0], zero), g.constant(math.Inf(-1)), result)
}
