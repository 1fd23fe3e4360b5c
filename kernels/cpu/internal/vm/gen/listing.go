package main

import (
	"fmt"
	"slices"
	"strings"
)

// An operand is a *register, a memory, an immediate, or something of a target's own.
type operand any

type class int

const (
	general class = iota
	vector
	opmask // of AVX-512
)

// A register is fixed, or a temporary that gets its number when the listing ends.
type register struct {
	class     class
	number    int
	temporary bool
}

// A memory is at base + offset + index·scale.
type memory struct {
	base, index   *register
	offset, scale int
	// step, if not nil, is added to base by the access.
	step *register
	// symbol, if not empty, is the whole address as the assembler writes it.
	symbol string
}

func (m memory) plus(bytes int) memory {
	m.offset += bytes
	return m
}

// spell writes the address without its index.
func (m memory) spell(register func(operand) string) string {
	if m.symbol != "" {
		return m.symbol
	}
	return fmt.Sprintf("%s(%s)", either(m.offset == 0, "", fmt.Sprint(m.offset)), register(m.base))
}

func inMemory(o operand) bool {
	_, is := o.(memory)
	return is
}

type immediate int

// A listing collects the lines of one function at a time, and the constants of them all.
type listing struct {
	vectorBytes, elementBytes int
	registers                 int // for vectors

	lines []line
	loops []interval
	pool  []uint64
}

// A line is an instruction or a label. Its text is made once its registers have numbers.
type line struct {
	registers []*register
	text      func() string
	isCopy    bool // from the first register to the second
}

// An interval is the lines from first to last, both included.
type interval struct{ first, last int }

func (l *listing) single() bool { return l.elementBytes == 4 }
func (l *listing) lanes() int   { return l.vectorBytes / l.elementBytes }

func newRegister(c class) *register { return &register{class: c, temporary: true} }

// emit adds a line that uses some operands. It must read all its inputs before it writes a new temporary,
// which may get the register of an input that is not needed again.
func (l *listing) emit(text func() string, operands ...operand) {
	var registers []*register
	for _, o := range operands {
		switch o := o.(type) {
		case *register:
			registers = append(registers, o)
		case memory:
			registers = append(registers, o.base, o.index, o.step)
		}
	}
	l.lines = append(l.lines, line{registers: slices.DeleteFunc(registers, func(r *register) bool { return r == nil }), text: text})
}

// markCopy says that the last line only copies a register, and can go if both get the same number.
func (l *listing) markCopy() { l.lines[len(l.lines)-1].isCopy = true }

func (l *listing) label(name string) { l.emit(func() string { return "\n" + name + ":\n" }) }

// instruction is a line of Go's assembly, in which the result comes last.
func instruction(name string, operands ...string) string {
	return strings.TrimRight("\t"+name+" "+strings.Join(operands, ", "), " ") + "\n"
}

func spellAll(spell func(operand) string, operands []operand) []string {
	spelled := make([]string, len(operands))
	for i, o := range operands {
		spelled[i] = spell(o)
	}
	return spelled
}

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

const poolSymbol = "constants<>"

// pooled is the offset in the pool of so many copies of a word.
func (l *listing) pooled(word uint64, copies int) int {
	if !slices.Contains(l.pool, word) {
		l.pool = append(l.pool, slices.Repeat([]uint64{word}, copies)...)
	}
	return 8 * slices.Index(l.pool, word)
}

// end gives the temporaries registers from those that are free in each class, and takes the function's text away.
func (l *listing) end(name string, free map[class][]int) string {
	live := l.liveRanges()
	holders := map[register]*register{} // the latest temporary in each register
	var text strings.Builder
	for i, line := range l.lines {
		for _, r := range line.registers {
			if !r.temporary || live[r].first != i || holders[*r] == r {
				continue
			}
			choices := free[r.class]
			if source := line.registers[0]; line.isCopy && source.temporary {
				choices = append([]int{source.number}, choices...)
			}
			choice := slices.IndexFunc(choices, func(number int) bool {
				holder := holders[register{r.class, number, true}]
				return holder == nil || live[holder].last <= i
			})
			if choice < 0 {
				panic(fmt.Sprintf("%s needs too many registers at line %d", name, i))
			}
			r.number = choices[choice]
			holders[*r] = r
		}
		if !line.isCopy || line.registers[0].number != line.registers[1].number {
			text.WriteString(line.text())
		}
	}
	l.lines, l.loops = nil, nil
	return text.String()
}

// liveRanges reach from a register's first use to its last, and to the end of any loop that it enters.
func (l *listing) liveRanges() map[*register]interval {
	live := map[*register]interval{}
	for i, line := range l.lines {
		for _, r := range line.registers {
			span, seen := live[r]
			if span.last = i; !seen {
				span.first = i
			}
			for _, loop := range l.loops {
				if span.first < loop.first && loop.first <= i {
					span.last = max(span.last, loop.last)
				}
			}
			live[r] = span
		}
	}
	return live
}
