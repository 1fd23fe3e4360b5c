package main

import (
	"slices"

	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

func (g *generator) elementwise(in opcode.Instruction, accumulators group) {
	if function := functions[in.Op]; function != nil {
		// A group's operations are interleaved, to hide their latency.
		for group := range slices.Chunk(accumulators, g.registers/8) {
			function(g, group)
		}
		return
	}
	operands := g.operands(in)
	last := accumulators[in.Size-1]
	switch in.Op {
	case opcode.Trim:
		g.compute(and, last, last, operands(0)[0])
	case opcode.Total:
		for half := len(accumulators) / 2; half > 0; half /= 2 {
			g.apply(add, accumulators[:half], accumulators[:half], accumulators[half:])
		}
	case opcode.SumLane:
		for level := 0; 1<<level < g.lanes(); level++ {
			g.foldLevel(level, last, last)
		}
	default:
		apply := g.prepare(in.Op)
		for i, accumulator := range accumulators {
			apply(accumulator, slices.Insert(operands(i), int(in.Input), operand(accumulator)))
		}
	}
}

// operands returns a function that gives the operands that go with each accumulator.
func (g *generator) operands(in opcode.Instruction) func(accumulator int) []operand {
	places := make([]operand, in.Op.Operands())
	for i := range places {
		if in.Arrays>>i&1 == 1 {
			places[i] = g.point(i, arrays)
			continue
		}
		places[i] = memory{base: arena, index: g.read(word(i)), scale: 1}
		if in.Size > 1 && in.Op != opcode.Store && in.Op != opcode.Trim {
			places[i] = inRegister(g, places[i])
		}
	}
	return func(accumulator int) []operand {
		operands := slices.Clone(places)
		for i, place := range places {
			if in.Arrays>>i&1 == 1 {
				operands[i] = place.(memory).plus(accumulator * g.vectorBytes)
			}
		}
		return operands
	}
}

var arithmetic = map[opcode.Op]operation{
	opcode.Add: add, opcode.Sub: subtract, opcode.Mul: multiply, opcode.Div: divide, opcode.Min: minimum, opcode.Max: maximum,
	opcode.MulAdd: mulAdd, opcode.MulSub: mulSub, opcode.NegMulAdd: negMulAdd,
}

var comparisons = map[opcode.Op]predicate{opcode.Less: less, opcode.LessEqual: lessEqual, opcode.Equal: equal}

// prepare loads any constants, and returns a function that applies an op to the inputs x, one of which is the accumulator r.
func (g *generator) prepare(op opcode.Op) func(r *register, x []operand) {
	if operation, is := arithmetic[op]; is {
		return func(r *register, x []operand) { g.compute(operation, r, x...) }
	}
	if predicate, is := comparisons[op]; is {
		one := g.constant(1)
		return func(r *register, x []operand) { g.keep(r, g.compare(predicate, x[0], x[1]), one) }
	}
	switch op {
	case opcode.Load:
		return func(r *register, x []operand) { g.move(r, x[1]) }
	case opcode.Store:
		return func(r *register, x []operand) { g.move(x[1], r) }
	case opcode.Select:
		zero := g.zeros()
		return func(r *register, x []operand) { g.blend(r, g.compare(notEqual, zero, x[0]), x[1], x[2]) }
	}
	panic("no description of " + opcode.Instruction{Op: op}.String())
}
