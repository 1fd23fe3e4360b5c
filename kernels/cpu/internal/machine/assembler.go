package machine

import (
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// An assembler writes instructions, and collects them into as few calls of the vector machine as it can.
type assembler struct {
	*Machine
	scratch     *scratch
	spills      *scratch // apart, because a buffer is released before the pending assignment that reads it is written
	actions     actions
	code        []uint64
	relocations []relocation

	batch     *batch    // nil outside a loop over batches
	condition *expr.Var // of the enclosing When
}

// A moving operand changes by step from one tile to the next.
type moving struct{ at, step int }

func fixed(at int) moving { return moving{at: at} }

func (m moving) plus(offset int) moving { return moving{m.at + offset, m.step} }

// A relocation is a word of code that holds a moving operand.
type relocation struct {
	word int
	moving
}

func (m *Machine) assembler(segment int) *assembler {
	return &assembler{Machine: m, scratch: m.scratchOf(2 * segment), spills: m.scratchOf(2*segment + 1)}
}

// nested is an empty assembler in the same context.
func (a *assembler) nested() *assembler {
	return &assembler{Machine: a.Machine, scratch: a.scratch, spills: a.spills, batch: a.batch, condition: a.condition}
}

func (a *assembler) emit(instruction opcode.Instruction, operands ...moving) {
	a.code = append(a.code, a.Set.Handler(instruction))
	for _, operand := range operands {
		if operand.step != 0 {
			a.relocations = append(a.relocations, relocation{len(a.code), operand})
		}
		a.code = append(a.code, uint64(operand.at))
	}
}

// seal ends the code so far and takes it away.
func (a *assembler) seal() (code []uint64, relocations []relocation) {
	a.emit(opcode.Instruction{Op: opcode.End})
	code, relocations = a.code, a.relocations
	a.code, a.relocations = nil, nil
	a.codeBytes += 8*cap(code) + 24*cap(relocations)
	return code, relocations
}

func (a *assembler) flush() {
	if len(a.code) > 0 {
		m := a.Machine
		code, _ := a.seal()
		a.actions = append(a.actions, func() { m.arena.Run(code, &m.sources, 1) })
	}
}

// do adds an action in Go.
func (a *assembler) do(action func()) {
	a.flush()
	a.actions = append(a.actions, action)
}

func (a *assembler) finish() actions {
	a.flush()
	return a.actions
}

// forTiles runs the code that body writes count times, moving its operands on each time.
func (a *assembler) forTiles(count int, body func()) {
	if count == 1 {
		body()
		return
	}
	a.flush()
	body()
	m := a.Machine
	code, relocations := a.seal()
	a.do(func() {
		for i := 0; i < count && !m.Stop.Load(); i++ {
			for _, p := range relocations {
				code[p.word] = uint64(p.at + i*p.step)
			}
			m.arena.Run(code, &m.sources, 1)
		}
	})
}
