// Package vm is a small machine whose values are SIMD vectors. Its instructions, listed in package opcode, are pieces
// of generated assembly that jump straight to one another, so a whole pass of a network runs in one call from Go.
// An interpreter in plain Go executes the same instructions on other processors.
package vm

import (
	"sync"
	"unsafe"

	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

//go:generate go run ./gen .

// A Set is an instruction set in one precision.
type Set struct {
	Name                      string
	VectorBytes, ElementBytes int
	Registers                 int

	native   []uintptr // addresses of the handlers; nil for plain Go
	once     sync.Once
	all      []opcode.Instruction
	handlers map[opcode.Instruction]uint64
}

// Portable is the name of the instruction set that is plain Go.
const Portable = "go"

var sets = append(nativeSets(),
	&Set{Name: Portable, VectorBytes: portableLanes * 4, ElementBytes: 4, Registers: 16},
	&Set{Name: Portable, VectorBytes: portableLanes * 8, ElementBytes: 8, Registers: 16},
)

// Sets lists what this processor can run with elements of the given size, the fastest first.
func Sets(elementBytes int) []*Set {
	var matching []*Set
	for _, set := range sets {
		if set.ElementBytes == elementBytes {
			matching = append(matching, set)
		}
	}
	return matching
}

// Lanes is the number of elements in a vector.
func (s *Set) Lanes() int { return s.VectorBytes / s.ElementBytes }

// Handler is the word that begins an instruction.
func (s *Set) Handler(instruction opcode.Instruction) uint64 {
	s.once.Do(func() {
		s.all = opcode.All(s.Registers)
		s.handlers = make(map[opcode.Instruction]uint64, len(s.all))
		for i, instruction := range s.all {
			if s.handlers[instruction] = uint64(i); s.native != nil {
				s.handlers[instruction] = uint64(s.native[i])
			}
		}
	})
	handler, ok := s.handlers[instruction]
	if !ok {
		panic("vm: no instruction " + instruction.String())
	}
	return handler
}

// A Source tells Gather where each lane's rows are. Vector v of a Gather has, in lane l, the row numbered
// Rows[l][Cursor + position + v·Step] of Tables[l]. Each column's vector x then becomes (x − shift)·scale, or fill where it
// is NaN, with those three vectors for each column at the operand affine.
type Source struct {
	Tables                 [opcode.MaxLanes]unsafe.Pointer
	Rows                   [opcode.MaxLanes]*int32
	RowBytes, Step, Cursor int64
}

// Sources holds a source for each part of a run's rows.
type Sources [4]Source

// An Arena is the memory that code works on.
type Arena struct {
	set    *Set
	single []float32
	double []float64
}

// NewArena returns so many bytes of zeros, aligned for any vector.
func (s *Set) NewArena(bytes int) *Arena {
	const alignment = 64
	words := make([]float64, (bytes+2*alignment)/8)
	adviseHugePages(unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), bytes))
	words = words[-uintptr(unsafe.Pointer(&words[0]))%alignment/8:]
	if s.ElementBytes == 8 {
		return &Arena{set: s, double: words}
	}
	return &Arena{set: s, double: words[:1], single: unsafe.Slice((*float32)(unsafe.Pointer(&words[0])), 2*len(words))}
}

// Get is the element at an address.
func (a *Arena) Get(address int) float64 {
	if a.single != nil {
		return float64(a.single[address>>2])
	}
	return a.double[address>>3]
}

// Put writes the element at an address.
func (a *Arena) Put(address int, value float64) {
	if a.single != nil {
		a.single[address>>2] = float32(value)
	} else {
		a.double[address>>3] = value
	}
}

// Fill writes a value to count elements, stride bytes apart.
func (a *Arena) Fill(address, stride, count int, value float64) {
	for i := range count {
		a.Put(address+i*stride, value)
	}
}

// Bytes is a piece of the arena as it lies in memory.
func (a *Arena) Bytes(address, count int) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(&a.double[0])), address+count)[address:]
}

// Run executes code, which ends in End, the given number of times.
func (a *Arena) Run(code []uint64, sources *Sources, times int) {
	switch {
	case a.set.native != nil:
		run(&code[0], &a.double[0], sources, times)
	case a.single != nil:
		interpret(a.set.all, code, a.single, sources, times)
	default:
		interpret(a.set.all, code, a.double, sources, times)
	}
}
