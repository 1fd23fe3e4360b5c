package main

import "github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"

// control describes the instructions that use no accumulators.
func (g *generator) control(op opcode.Op) {
	switch op {
	case opcode.Loop:
		g.copyWord(loopsLeft, word(0))
		g.loadAddress(loopStart, word(1))
	case opcode.Again:
		g.countDown(loopsLeft, true, "done")
		g.addWord(arrays, immediate(opcode.MaxSize*g.vectorBytes))
		g.copyWord(pc, loopStart)
		g.dispatch(0)
		g.label("done")
		g.copyWord(arrays, arena)
	case opcode.End:
		g.countDown(timesArgument, true, "done")
		g.copyWord(pc, codeArgument)
		g.dispatch(0)
		g.label("done")
		g.leave()
	case opcode.Fold:
		g.fold()
	case opcode.TrimEach:
		at, mask := g.point(0, arena), inRegister(g, g.point(3, arena))
		g.repeat("each", g.read(word(2)), func() {
			trimmed := newRegister(vector)
			g.compute(and, trimmed, mask, at)
			g.move(at, trimmed)
			g.addWord(at.base, word(1))
		})
	case opcode.Gather:
		g.gather()
	case opcode.Transpose:
		g.transpose()
	case opcode.Advance:
		count := g.read(word(1))
		g.addWord(g.source().plus(opcode.SourceCursor), count)
	default:
		panic("no description of " + opcode.Instruction{Op: op}.String())
	}
}

// source points at the source that the first operand numbers.
func (g *generator) source() memory {
	address := newRegister(general)
	g.multiplyWords(address, word(0), immediate(opcode.SourceSize))
	g.addWord(address, sourcesArgument)
	return memory{base: address}
}

func (g *generator) fold() {
	from, to := g.point(0, arena), g.point(1, arena)
	// sums returns a vector of partial sums of count vectors, and the next level.
	var sums func(first, count int) (*register, int)
	sums = func(first, count int) (*register, int) {
		if count == 1 {
			return inRegister(g, from.plus(first*g.vectorBytes)), 0
		}
		a, level := sums(first, count/2)
		b, _ := sums(first+count/2, count/2)
		g.foldLevel(level, a, b)
		return a, level + 1
	}
	g.repeat("each", g.read(word(2)), func() {
		result, _ := sums(0, g.lanes())
		g.move(to, result)
		g.addWord(from.base, immediate(g.lanes()*g.vectorBytes))
		g.addWord(to.base, immediate(g.vectorBytes))
	})
}
