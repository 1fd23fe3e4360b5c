package main

import (
	"slices"

	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

func (g *generator) block(in opcode.Instruction, accumulators group) {
	c := slices.Collect(slices.Chunk(accumulators, int(in.Size)))
	switch in.Op {
	case opcode.ZeroBlock:
		for _, accumulator := range accumulators {
			g.zero(accumulator)
		}
	case opcode.BroadcastRows:
		a := g.walk(g.point(0, arena).base, word(1), len(c), nil, true)
		for i, row := range c {
			g.broadcast(row[0], a.at(i))
			for _, accumulator := range row[1:] {
				g.move(accumulator, row[0])
			}
		}
	case opcode.LoadBlock:
		g.eachElement(c, func(c *register, at memory) { g.move(c, at) })
	case opcode.StoreBlock:
		g.eachElement(c, func(c *register, at memory) { g.move(at, c) })
	case opcode.ShrinkBlock:
		g.eachElement(c, func(c *register, share memory) { g.compute(negMulAdd, c, share, c, c) })
	case opcode.SlopeBlock:
		one := g.constant(1)
		g.eachElement(c, func(c *register, at memory) {
			y, slope := inRegister(g, at), newRegister(vector)
			g.compute(negMulAdd, slope, y, y, one)
			g.compute(multiply, c, c, slope)
		})
	case opcode.MacVector, opcode.MacNumber:
		g.multiplyAccumulate(c, in.Op == opcode.MacNumber)
	default:
		panic("no description of " + in.String())
	}
}

// eachElement visits the accumulators row by row, each with its element of the matrix that the operands
// (address, iStride, jStride) give.
func (g *generator) eachElement(c []group, visit func(accumulator *register, at memory)) {
	var rowStride *register
	first := g.point(0, arena).base
	if len(c) > 1 {
		rowStride = g.read(word(1))
	}
	columns := g.walk(first, word(2), len(c[0]), rowStride, false)
	for i, row := range c {
		if i > 0 {
			columns.advance()
		}
		for j, accumulator := range row {
			visit(accumulator, columns.at(j))
		}
	}
}

func (g *generator) multiplyAccumulate(c []group, numbers bool) {
	rows := g.walk(g.point(0, arena).base, word(1), len(c), g.read(word(2)), numbers)
	columns := g.walk(g.point(3, arena).base, word(4), len(c[0]), g.read(word(5)), false)
	g.repeat("depth", g.read(word(6)), func() {
		b := make(group, len(c[0]))
		for j := range b {
			b[j] = inRegister(g, columns.at(j))
		}
		for i, row := range c {
			var a operand = rows.at(i)
			if numbers {
				a = g.factor(rows.at(i))
			} else if len(row) > 1 {
				a = inRegister(g, a)
			}
			g.apply(mulAdd, row, a, b, row)
		}
		rows.advance()
		columns.advance()
	})
}
