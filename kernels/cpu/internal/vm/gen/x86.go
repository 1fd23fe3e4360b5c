package main

import (
	"fmt"
	"strings"
)

// x86 is the target for AVX2 with FMA, and for AVX-512.
type x86 struct {
	*listing
	avx512 bool
}

func newX86(l *listing) target { return x86{l, l.vectorBytes == 64} }

func (x86) generalRegisters() []string {
	return strings.Fields("SI DI BX SP R14 R13 AX CX DX R8 R9 R10 R11 R12 R15")
}

// write takes operands in the order of Go's assembler, which is the reverse of Intel's.
func (x x86) write(name string, operands ...operand) {
	x.emit(func() string { return instruction(name, spellAll(x.spell, operands)...) }, operands...)
}

func (x x86) spell(o operand) string {
	switch o := o.(type) {
	case immediate:
		return fmt.Sprint("$", o)
	case memory:
		if o.index == nil {
			return o.spell(x.spell)
		}
		return fmt.Sprintf("%s(%s*%d)", o.spell(x.spell), x.spell(o.index), o.scale)
	case *register:
		switch o.class {
		case general:
			return x.generalRegisters()[o.number]
		case opmask:
			return fmt.Sprint("K", o.number)
		}
		return fmt.Sprint(either(x.avx512, "Z", "Y"), o.number)
	}
	return o.(string)
}

func (x x86) copyWord(to, from operand) { x.write("MOVQ", from, to) }
func (x x86) addWord(to, by operand)    { x.write("ADDQ", by, to) }

func (x x86) multiplyWords(to *register, a, b operand) {
	if _, is := b.(immediate); is {
		x.write("IMUL3Q", b, a, to)
		return
	}
	if b == to {
		a, b = b, a
	}
	if a != to {
		x.copyWord(to, a)
	}
	x.write("IMULQ", b, to)
}

func (x x86) loadInt32(to *register, from memory) { x.write("MOVLQSX", from, to) }
func (x x86) loadAddress(to *register, of memory) { x.write("LEAQ", of, to) }

func (x x86) copyIfAtMost(to, from, count *register, limit immediate) {
	x.write("CMPQ", count, limit)
	x.write("CMOVQLE", from, to)
}

// walk reaches up to twelve items with few registers: six from each of two bases, by scaling 1, 3 or 5 strides.
func (x x86) walk(first *register, stride operand, count int, step *register, _ bool) walk {
	one, three, five, bases := newRegister(general), newRegister(general), newRegister(general), []*register{first}
	if count > 1 {
		x.copyWord(one, stride)
	}
	if count > 3 {
		x.loadAddress(three, memory{base: one, index: one, scale: 2})
	}
	if count > 5 {
		x.loadAddress(five, memory{base: one, index: one, scale: 4})
	}
	if count > 6 {
		bases = append(bases, newRegister(general))
		x.loadAddress(bases[1], memory{base: first, index: three, scale: 2})
	}
	return walk{
		at: func(i int) memory {
			return memory{base: bases[i/6], index: []*register{nil, one, one, three, one, five}[i%6], scale: []int{0, 1, 2, 1, 4, 1}[i%6]}
		},
		advance: func() {
			for _, base := range bases {
				x.addWord(base, step)
			}
		},
	}
}

func (x x86) countDown(count operand, ifZero bool, label string) {
	x.write("DECQ", count)
	x.write(either(ifZero, "JZ", "JNZ"), label)
}

func (x x86) dispatch(bytes int) {
	if bytes > 0 {
		x.addWord(pc, immediate(bytes))
	}
	x.write("JMP", memory{base: pc})
}

func (x x86) leave() {
	x.write("VZEROUPPER")
	x.write("RET")
}

// packed writes an instruction that ends in PS or PD.
func (x x86) packed(name string, operands ...operand) {
	x.write(name+either(x.single(), "PS", "PD"), operands...)
}

func (x x86) move(to, from operand) {
	if x.write("VMOVUPS", from, to); !inMemory(from) && !inMemory(to) {
		x.markCopy()
	}
}

// zero clears the low 128 bits, which clears the rest too.
func (x x86) zero(to *register) {
	x.emit(func() string { return fmt.Sprintf("\tVXORPS X%d, X%[1]d, X%[1]d\n", to.number) }, to)
}

func (x x86) pattern(bits uint64) operand {
	return x.factor(memory{symbol: fmt.Sprintf("%s+%d(SB)", poolSymbol, x.pooled(bits, 1))})
}

func (x x86) broadcast(to *register, number memory) {
	x.write(either(x.single(), "VBROADCASTSS", "VBROADCASTSD"), number, to)
}

func (x x86) factor(number memory) operand {
	loaded := newRegister(vector)
	x.broadcast(loaded, number)
	return loaded
}

// VMIN and VMAX give b where either input is NaN, which suits both pairs of operations.
var x86Names = map[operation]string{
	add: "VADD", subtract: "VSUB", multiply: "VMUL", divide: "VDIV", minimum: "VMIN", maximum: "VMAX", atMost: "VMIN", atLeast: "VMAX",
	mulAdd: "VFMADD", mulSub: "VFMSUB", negMulAdd: "VFNMADD", squareRoot: "VSQRT",
	and: "VAND", or: "VOR", addBits: "VPADD", shiftLeft: "VPSLL", shiftRight: "VPSRL",
}

func (x x86) compute(op operation, to *register, in ...operand) {
	switch name := x86Names[op]; op {
	case mulAdd, mulSub, negMulAdd:
		x.fused(name, to, in[0], in[1], in[2])
	case squareRoot:
		x.packed(name, in[0], to)
	case roundDown:
		const downQuietly = immediate(0x09)
		x.packed(either(x.avx512, "VRNDSCALE", "VROUND"), downQuietly, in[0], to)
	case addBits, shiftLeft, shiftRight:
		x.write(name+either(x.single(), "D", "Q"), in[1], inRegister(x, in[0]), to)
	default:
		x.packed(name, in[1], inRegister(x, in[0]), to)
	}
}

// fused picks the form that overwrites the right input. One other input may be in memory.
func (x x86) fused(name string, to *register, a, b, c operand) {
	switch {
	case c == to:
		x.packed(name+"231", a, inRegister(x, b), to)
		return
	case b == to:
		b = a
	case a != to:
		x.move(to, a)
		b = either[operand](b == a, to, b)
	}
	if inMemory(b) {
		x.packed(name+"132", b, inRegister(x, c), to)
	} else {
		x.packed(name+"213", c, b, to)
	}
}

var x86Predicates = map[predicate]immediate{equal: 0x00, isNaN: 0x03, notEqual: 0x04, less: 0x11, lessEqual: 0x12}

func (x x86) compare(p predicate, a, b operand) mask {
	result := newRegister(either(x.avx512, opmask, vector))
	x.packed("VCMP", x86Predicates[p], b, inRegister(x, a), result)
	return mask{register: result}
}

func (x x86) blend(to *register, m mask, yes, no operand) {
	if x.avx512 {
		x.packed("VBLENDM", yes, inRegister(x, no), m.register, to)
	} else {
		x.packed("VBLENDV", m.register, yes, inRegister(x, no), to)
	}
}

func (x x86) keep(to *register, m mask, value operand) {
	if x.avx512 {
		x.write(either(x.single(), "VMOVAPS.Z", "VMOVAPD.Z"), value, m.register, to)
	} else {
		x.compute(and, to, m.register, value)
	}
}

func (x x86) addPairs(a, b *register, ofPieces bool) {
	shuffle := func(name string, even, odd immediate) (evens, odds *register) {
		evens, odds = newRegister(vector), newRegister(vector)
		x.write(name, even, b, a, evens)
		x.write(name, odd, b, a, odds)
		return evens, odds
	}
	var evens, odds *register
	switch {
	case ofPieces && x.avx512:
		evens, odds = shuffle("VSHUFF32X4", 0x88, 0xdd)
	case ofPieces:
		evens, odds = shuffle("VPERM2F128", 0x20, 0x31)
	case x.single():
		evens, odds = shuffle("VSHUFPS", 0x88, 0xdd)
	default:
		evens, odds = x.interleave(8, a, b)
	}
	x.compute(add, a, evens, odds)
}

func (x x86) interleave(itemBytes int, a, b *register) (low, high *register) {
	low, high, suffix := newRegister(vector), newRegister(vector), either(itemBytes == 4, "PS", "PD")
	x.write("VUNPCKL"+suffix, b, a, low)
	x.write("VUNPCKH"+suffix, b, a, high)
	return low, high
}

func (x x86) loadPiece(to *register, piece int, from memory) {
	if piece == 0 {
		x.emit(func() string { return instruction("VMOVUPS", x.spell(from), fmt.Sprint("X", to.number)) }, from, to)
	} else {
		x.write(either(x.avx512, "VINSERTF32X4", "VINSERTF128"), immediate(piece), from, to, to)
	}
}
