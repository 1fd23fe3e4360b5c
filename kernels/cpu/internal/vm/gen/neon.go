package main

import (
	"fmt"
	"math/bits"
	"strings"
)

// neon is the target for arm64. Its vector register n is the pair V(2n) and V(2n+1), so the machine has AVX2's sixteen
// registers of 256 bits. One instruction loads or stores a pair, and each dispatch serves twice the work.
type neon struct {
	*listing
	// poolBase points into the pool, once the present function has needed that.
	poolBase *register
}

func newNEON(l *listing) target { return &neon{listing: l} }

// R18 belongs to the system, R27 to the assembler, and R28 to R30 to Go.
func (*neon) generalRegisters() []string {
	return strings.Fields("R19 R20 R21 RSP R22 R23 R0 R1 R2 R3 R4 R5 R6 R7 R8 R9 R10 R11 R12 R13 R14 R15 R16 R17 R24 R25 R26")
}

func (n *neon) write(name string, operands ...operand) {
	n.emit(func() string { return instruction(name, spellAll(n.spell, operands)...) }, operands...)
}

// spell writes any operand but a vector.
func (n *neon) spell(o operand) string {
	switch o := o.(type) {
	case immediate:
		return fmt.Sprint("$", o)
	case memory:
		if o.index == nil {
			return o.spell(n.spell)
		}
		return fmt.Sprintf("(%s)(%s%s)", n.spell(o.base), n.spell(o.index), shift(o.scale))
	case *register:
		return n.generalRegisters()[o.number]
	}
	return o.(string)
}

func shift(scale int) string {
	return either(scale == 1, "", fmt.Sprint("<<", bits.TrailingZeros(uint(scale))))
}

// inGeneral returns a word, loaded first if it is not in a register.
func (n *neon) inGeneral(o operand) *register {
	if r, is := o.(*register); is {
		return r
	}
	loaded := newRegister(general)
	n.copyWord(loaded, o)
	return loaded
}

// modify applies an instruction to a word in a register or in memory.
func (n *neon) modify(name string, word, by operand) {
	if inMemory(by) {
		by = n.inGeneral(by)
	}
	r := n.inGeneral(word)
	if n.write(name, by, r); inMemory(word) {
		n.copyWord(word, r)
	}
}

func (n *neon) copyWord(to, from operand)           { n.write("MOVD", from, to) }
func (n *neon) addWord(to, by operand)              { n.modify("ADD", to, by) }
func (n *neon) loadInt32(to *register, from memory) { n.write("MOVW", from, to) }

func (n *neon) multiplyWords(to *register, a, b operand) {
	n.write("MUL", n.inGeneral(a), n.inGeneral(b), to)
}

func (n *neon) loadAddress(to *register, of memory) {
	if of.index != nil {
		n.emit(func() string {
			return instruction("ADD", n.spell(of.index)+shift(of.scale), n.spell(of.base), n.spell(to))
		}, of, to)
	}
	if of.index == nil || of.offset != 0 {
		n.write("ADD", immediate(of.offset), either(of.index == nil, of.base, to), to)
	}
}

// unindexed returns the address as a base and an offset, which is all that loads of vectors take.
func (n *neon) unindexed(m memory) memory {
	if m.index == nil {
		return m
	}
	base := newRegister(general)
	n.loadAddress(base, m.plus(-m.offset))
	return memory{base: base, offset: m.offset}
}

func (n *neon) copyIfAtMost(to, from, count *register, limit immediate) {
	n.write("CMP", limit, count)
	n.write("CSEL", "LE", from, to, to)
}

// walk keeps a pointer for each item. A vector's load or store moves its pointer on. A number's load cannot,
// but it can add an index, which all the numbers share.
func (n *neon) walk(first *register, stride operand, count int, step *register, numbers bool) walk {
	pointers := []*register{first}
	for i := 1; i < count; i++ {
		stride, pointers = n.inGeneral(stride), append(pointers, newRegister(general))
		n.write("ADD", stride, pointers[i-1], pointers[i])
	}
	if !numbers || step == nil {
		return walk{func(i int) memory { return memory{base: pointers[i], step: step} }, func() {}}
	}
	index := n.inGeneral(immediate(0))
	return walk{func(i int) memory { return memory{base: pointers[i], index: index, scale: 1} }, func() { n.addWord(index, step) }}
}

func (n *neon) countDown(count operand, ifZero bool, label string) {
	n.modify("SUBS", count, immediate(1))
	n.write(either(ifZero, "BEQ", "BNE"), label)
}

func (n *neon) dispatch(bytes int) {
	handler := newRegister(general)
	n.write(either(bytes > 0, "MOVD.W", "MOVD"), memory{base: pc, offset: bytes}, handler)
	n.write("JMP", memory{base: handler})
	n.poolBase = nil
}

func (n *neon) leave() { n.write("RET") }

// asBytes is the arrangement of instructions that know no lanes.
const asBytes = "B16"

func arrangement(itemBytes int) string { return either(itemBytes == 4, "S4", "D2") }

// half is the number of one of a vector's two registers.
func half(r *register, which int) int { return 2*r.number + which }

func spellHalf(r *register, which int, arrangement string) string {
	return fmt.Sprintf("V%d.%s", half(r, which), arrangement)
}

// both writes an instruction for each half of some vectors. Go's assembler takes the inputs in reverse, and the result last.
func (n *neon) both(name, arrangement string, to *register, inputs ...operand) {
	operands := []operand{to}
	for _, input := range inputs {
		if _, is := input.(immediate); !is {
			input = n.loaded(input)
		}
		operands = append([]operand{input}, operands...)
	}
	n.emit(func() (text string) {
		for which := range 2 {
			text += instruction(name, spellAll(func(o operand) string {
				if r, is := o.(*register); is {
					return spellHalf(r, which, arrangement)
				}
				return n.spell(o)
			}, operands)...)
		}
		return text
	}, operands...)
}

// A pooledVector is a constant. It gets a register when first an instruction reads it; a copy of it is loaded afresh,
// which takes one instruction and not two.
type pooledVector struct {
	offset int
	loaded *register
}

func (n *neon) pattern(bits uint64) operand {
	if n.single() {
		bits |= bits << 32
	}
	return &pooledVector{offset: n.pooled(bits, n.vectorBytes/8)}
}

func (n *neon) loaded(x operand) *register {
	constant, is := x.(*pooledVector)
	if !is {
		return inRegister(n, x)
	}
	if constant.loaded == nil {
		constant.loaded = inRegister(n, x)
	}
	return constant.loaded
}

func (n *neon) move(to, from operand) {
	if constant, is := from.(*pooledVector); is {
		const reach = 1024 // of a pair's offset, to either side
		if n.poolBase == nil {
			n.poolBase = n.inGeneral(fmt.Sprintf("$%s+%d(SB)", poolSymbol, reach))
		}
		from = memory{base: n.poolBase, offset: constant.offset - reach}
	}
	switch {
	case inMemory(from):
		n.transfer("FLDPQ %[1]s, (F%[2]d, F%[3]d)", "VLD1.P %[1]s, [V%[2]d.B16, V%[3]d.B16]", from.(memory), to.(*register))
	case inMemory(to):
		n.transfer("FSTPQ (F%[2]d, F%[3]d), %[1]s", "VST1.P [V%[2]d.B16, V%[3]d.B16], %[1]s", to.(memory), n.loaded(from))
	default:
		n.both("VMOV", asBytes, to.(*register), from)
		n.markCopy()
	}
}

// transfer loads or stores a pair, in the second form if the pointer then takes a step.
func (n *neon) transfer(plain, stepping string, m memory, r *register) {
	m = n.unindexed(m)
	n.emit(func() string {
		if m.step == nil {
			return instruction(fmt.Sprintf(plain, n.spell(m), half(r, 0), half(r, 1)))
		}
		return instruction(fmt.Sprintf(stepping, n.spell(m)+"("+n.spell(m.step)+")", half(r, 0), half(r, 1)))
	}, m, r)
}

func (n *neon) zero(to *register) { n.both("VMOVI", asBytes, to, immediate(0)) }

func (n *neon) broadcast(to *register, number memory) {
	if number.index != nil || number.offset != 0 {
		base := newRegister(general)
		n.loadAddress(base, number)
		number = memory{base: base}
	}
	n.emit(func() string {
		return instruction("VLD1R", n.spell(number), "["+spellHalf(to, 0, arrangement(n.elementBytes))+"]")
	}, number, to)
	n.copyLowHalf(to)
}

func (n *neon) copyLowHalf(r *register) {
	n.emit(func() string { return instruction("VMOV", spellHalf(r, 0, asBytes), spellHalf(r, 1, asBytes)) }, r)
}

// A firstLane is a number in a register's first lane, by which FMLA can multiply all lanes. Broadcasting it would take
// a turn in one of the pipes that multiply.
type firstLane struct{ *register }

func (n *neon) factor(number memory) operand {
	r := newRegister(vector)
	n.emit(func() string {
		return instruction(either(n.single(), "FMOVS", "FMOVD"), n.spell(number), fmt.Sprint("F", half(r, 0)))
	}, number, r)
	return firstLane{r}
}

// mulAddByLane encodes FMLA (by element), which Go's assembler lacks.
func (n *neon) mulAddByLane(to, a, b *register) {
	n.emit(func() (text string) {
		for which := range 2 {
			code := either(n.single(), 0x4f801000, 0x4fc01000) | half(a, 0)<<16 | half(b, which)<<5 | half(to, which)
			lanes := arrangement(n.elementBytes)
			text += fmt.Sprintf("\tWORD $%#x // VFMLA %s[0], %s, %s\n", code, spellHalf(a, 0, lanes[:1]), spellHalf(b, which, lanes), spellHalf(to, which, lanes))
		}
		return text
	}, a, b, to)
}

var neonNames = map[operation]string{
	add: "VFADD", subtract: "VFSUB", multiply: "VFMUL", divide: "VFDIV", atMost: "VFMIN", atLeast: "VFMAX",
	mulAdd: "VFMLA", mulSub: "VFMLA", negMulAdd: "VFMLS", squareRoot: "VFSQRT", roundDown: "VFRINTM",
	and: "VAND", or: "VORR", addBits: "VADD", shiftLeft: "VSHL", shiftRight: "VUSHR",
}

func (n *neon) compute(op operation, to *register, in ...operand) {
	switch op {
	case minimum, maximum: // FMIN and FMAX would give NaN where only a is
		a, b := n.loaded(in[0]), n.loaded(in[1])
		n.blend(to, n.compare(less, either(op == minimum, a, b), either(op == minimum, b, a)), a, b)
	case mulAdd, mulSub, negMulAdd:
		n.fused(op, to, in[0], in[1], in[2])
	case and, or:
		n.both(neonNames[op], asBytes, to, in...)
	default:
		n.both(neonNames[op], arrangement(n.elementBytes), to, in...)
	}
}

// fused puts c where the sum will be, since FMLA and FMLS can overwrite only that input.
func (n *neon) fused(op operation, to *register, a, b, c operand) {
	sum := to
	if (a == to || b == to) && (c != to || op == mulSub) {
		sum = newRegister(vector)
	}
	if op == mulSub {
		n.both("VFNEG", arrangement(n.elementBytes), sum, c)
	} else {
		n.move(sum, c)
	}
	if lane, is := a.(firstLane); is {
		n.mulAddByLane(sum, lane.register, n.loaded(b))
	} else {
		n.both(neonNames[op], arrangement(n.elementBytes), sum, a, b)
	}
	n.move(to, sum)
}

func (n *neon) compare(p predicate, a, b operand) mask {
	result := newRegister(vector)
	name := map[predicate]string{equal: "VFCMEQ", notEqual: "VFCMEQ", isNaN: "VFCMEQ", less: "VFCMGT", lessEqual: "VFCMGE"}[p]
	n.both(name, arrangement(n.elementBytes), result, b, a)
	return mask{result, p == notEqual || p == isNaN}
}

// blend starts from one choice, and inserts the other's bits where the mask is set (BIT) or clear (BIF).
func (n *neon) blend(to *register, m mask, yes, no operand) {
	if m.inverted {
		yes, no = no, yes
	}
	if _, inRegister := yes.(*register); yes == to || (no != to && !inRegister) {
		n.move(to, yes)
		n.both("VBIF", asBytes, to, no, m.register)
	} else {
		n.move(to, no)
		n.both("VBIT", asBytes, to, yes, m.register)
	}
}

func (n *neon) keep(to *register, m mask, x operand) { n.compute(and, to, m.register, x) }

func (n *neon) addPairs(a, b *register, ofPieces bool) {
	lanes := arrangement(n.elementBytes)
	addHalves := func(which int, of *register) {
		n.emit(func() string {
			return instruction("VFADD", spellHalf(of, 1, lanes), spellHalf(of, 0, lanes), spellHalf(a, which, lanes))
		}, of, a)
	}
	switch {
	case !ofPieces:
		n.both("VFADDP", lanes, a, a, b)
	case a == b:
		addHalves(0, a)
		n.copyLowHalf(a)
	default:
		addHalves(0, a)
		addHalves(1, b)
	}
}

func (n *neon) interleave(itemBytes int, a, b *register) (low, high *register) {
	low, high = newRegister(vector), newRegister(vector)
	n.both("VZIP1", arrangement(itemBytes), low, a, b)
	n.both("VZIP2", arrangement(itemBytes), high, a, b)
	return low, high
}

func (n *neon) loadPiece(to *register, piece int, from memory) {
	from = n.unindexed(from)
	n.emit(func() string { return instruction("FMOVQ", n.spell(from), fmt.Sprint("F", half(to, piece))) }, from, to)
}
