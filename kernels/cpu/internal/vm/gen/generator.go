package main

import (
	"math"

	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// A generator writes the handlers of one instruction set in one precision.
type generator struct {
	*listing
	target
}

// The general registers that last from one instruction to the next. The accumulators are the vector registers from 0 up.
var (
	pc        = &register{number: 0} // the current instruction
	arena     = &register{number: 1}
	arrays    = &register{number: 2} // arena, moved on inside a Loop
	stack     = &register{number: 3}
	loopStart = &register{number: 4}
	loopsLeft = &register{number: 5}
)

// Handlers have no frames, so they all see the arguments of run.
var (
	codeArgument    = memory{base: stack, offset: 8}
	sourcesArgument = memory{base: stack, offset: 24}
	timesArgument   = memory{base: stack, offset: 32}
)

// entry returns the function that Go calls.
func (g *generator) entry() string {
	g.copyWord(pc, memory{symbol: "code+0(FP)"})
	g.copyWord(arena, memory{symbol: "arena+8(FP)"})
	g.copyWord(arrays, arena)
	g.dispatch(0)
	return "\nTEXT ·run(SB), NOSPLIT|NOFRAME, $0-32\n" + g.end("run", g.freeRegisters(opcode.Instruction{}))
}

// handler returns the body of an instruction.
func (g *generator) handler(in opcode.Instruction) string {
	accumulators := make(group, accumulatorsOf(in))
	for i := range accumulators {
		accumulators[i] = &register{class: vector, number: i}
	}
	switch {
	case in.Op < opcode.ZeroBlock:
		g.elementwise(in, accumulators)
	case in.Op < opcode.Loop:
		g.block(in, accumulators)
	default:
		g.control(in.Op)
	}
	if in.Op != opcode.End {
		g.dispatch(8 + 8*in.Op.Operands())
	}
	return g.end(in.String(), g.freeRegisters(in))
}

func accumulatorsOf(in opcode.Instruction) int { return int(max(in.Rows, 1) * in.Size) }

// freeRegisters lists those that an instruction may use for temporaries.
func (g *generator) freeRegisters(in opcode.Instruction) map[class][]int {
	between := func(first, end int) (numbers []int) {
		for number := first; number < end; number++ {
			numbers = append(numbers, number)
		}
		return numbers
	}
	words := between(loopsLeft.number+1, len(g.generalRegisters()))
	// Only elementwise instructions run inside a Loop.
	if in.Op >= opcode.ZeroBlock && in.Op != opcode.Loop && in.Op != opcode.Again {
		words = append(words, loopStart.number, loopsLeft.number)
	}
	return map[class][]int{general: words, vector: between(accumulatorsOf(in), g.registers), opmask: between(1, 8)}
}

// word is an operand of the current instruction.
func word(i int) memory { return memory{base: pc, offset: 8 + 8*i} }

// read copies a word into a new register.
func (g *generator) read(from operand) *register {
	to := newRegister(general)
	g.copyWord(to, from)
	return to
}

// point loads the address that an operand gives.
func (g *generator) point(i int, base *register) memory {
	address := g.read(word(i))
	g.addWord(address, base)
	return memory{base: address}
}

// repeat writes a loop that runs body count times, at least once.
func (g *generator) repeat(label string, count *register, body func()) {
	first := len(g.lines)
	g.label(label)
	body()
	g.countDown(count, false, label)
	g.loops = append(g.loops, interval{first, len(g.lines) - 1})
}

// inRegister returns a vector, loaded first if it is not in a register.
func inRegister(t vectorTarget, x operand) *register {
	if r, is := x.(*register); is {
		return r
	}
	loaded := newRegister(vector)
	t.move(loaded, x)
	return loaded
}

func (g *generator) zeros() *register {
	r := newRegister(vector)
	g.zero(r)
	return r
}

func (g *generator) bits(value float64) uint64 {
	if g.single() {
		return uint64(math.Float32bits(float32(value)))
	}
	return math.Float64bits(value)
}

func (g *generator) constant(value float64) operand { return g.pattern(g.bits(value)) }

// foldLevel is addPairs at one level. Going through all levels in order sums each of as many vectors as there are lanes.
func (g *generator) foldLevel(level int, a, b *register) {
	g.addPairs(a, b, g.elementBytes<<level >= opcode.ChunkBytes)
}
