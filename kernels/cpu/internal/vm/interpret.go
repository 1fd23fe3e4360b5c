package vm

import (
	"math"
	"unsafe"

	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

type element interface{ float32 | float64 }

// portableLanes is the length of a vector in plain Go. Loops over it are unrolled by hand where it matters.
const portableLanes = 8

// An interpreter is the plain Go beside the assembly: it defines what each instruction does.
type interpreter[T element] struct {
	arena        []T
	sources      *Sources
	shift        int // of arrays inside a Loop, in elements
	accumulators [16 * portableLanes]T
	repeated     [2][opcode.MaxSize * portableLanes]T // operands that are one vector for all accumulators
}

func interpret[T element](instructions []opcode.Instruction, code []uint64, arena []T, sources *Sources, times int) {
	m := interpreter[T]{arena: arena, sources: sources}
	var loopStart, loopsLeft int
	for pc := 0; times > 0; {
		in := instructions[code[pc]]
		operands := code[pc+1 : pc+1+in.Op.Operands()]
		pc += 1 + len(operands)
		switch {
		case in.Op < opcode.Load:
			m.elementwise(in, operands)
		case in.Op < opcode.ZeroBlock:
			m.move(in, operands)
		case in.Op < opcode.Loop:
			m.block(in, operands)
		case in.Op == opcode.Loop:
			loopStart, loopsLeft = pc, int(operands[0])
		case in.Op == opcode.Again && loopsLeft > 1:
			pc, loopsLeft, m.shift = loopStart, loopsLeft-1, m.shift+opcode.MaxSize*portableLanes
		case in.Op == opcode.Again:
			m.shift = 0
		case in.Op == opcode.End:
			pc, times = 0, times-1
		default:
			m.rearrange(in.Op, operands)
		}
	}
}

func undefined(op opcode.Op) { panic("vm: no definition of " + opcode.Instruction{Op: op}.String()) }

// index converts bytes to elements.
func (m *interpreter[T]) index(bytes uint64) int { return int(bytes / uint64(unsafe.Sizeof(T(0)))) }

func (m *interpreter[T]) vector(index int) *[portableLanes]T {
	return (*[portableLanes]T)(m.arena[index:])
}

// operand is operand i of an elementwise instruction, as long as its accumulators.
func (m *interpreter[T]) operand(in opcode.Instruction, operands []uint64, i int) []T {
	at, length := m.index(operands[i]), int(in.Size)*portableLanes
	if in.Arrays>>i&1 == 1 {
		return m.arena[at+m.shift:][:length]
	}
	for start := 0; start < length; start += portableLanes {
		*(*[portableLanes]T)(m.repeated[i][start:]) = *m.vector(at)
	}
	return m.repeated[i][:length]
}

func (m *interpreter[T]) elementwise(in opcode.Instruction, operands []uint64) {
	r := m.accumulators[:int(in.Size)*portableLanes]
	inputs := [3][]T{r, r, r}
	for i := range operands {
		if i < int(in.Input) {
			inputs[i] = m.operand(in, operands, i)
		} else {
			inputs[i+1] = m.operand(in, operands, i)
		}
	}
	a, b, c := inputs[0][:len(r)], inputs[1][:len(r)], inputs[2][:len(r)]
	switch in.Op {
	case opcode.Add:
		each(r, func(i int) T { return a[i] + b[i] })
	case opcode.Sub:
		each(r, func(i int) T { return a[i] - b[i] })
	case opcode.Mul:
		each(r, func(i int) T { return a[i] * b[i] })
	case opcode.Div:
		each(r, func(i int) T { return a[i] / b[i] })
	case opcode.Min:
		each(r, func(i int) T { return choose(a[i] < b[i], a[i], b[i]) })
	case opcode.Max:
		each(r, func(i int) T { return choose(a[i] > b[i], a[i], b[i]) })
	case opcode.Less:
		each(r, func(i int) T { return choose[T](a[i] < b[i], 1, 0) })
	case opcode.LessEqual:
		each(r, func(i int) T { return choose[T](a[i] <= b[i], 1, 0) })
	case opcode.Equal:
		each(r, func(i int) T { return choose[T](a[i] == b[i], 1, 0) })
	case opcode.MulAdd:
		each(r, func(i int) T { return a[i]*b[i] + c[i] })
	case opcode.MulSub:
		each(r, func(i int) T { return a[i]*b[i] - c[i] })
	case opcode.NegMulAdd:
		each(r, func(i int) T { return c[i] - a[i]*b[i] })
	case opcode.Select:
		each(r, func(i int) T { return choose(a[i] != 0, b[i], c[i]) })
	case opcode.Tanh:
		each(r, func(i int) T { return tanh(a[i]) })
	default:
		f := functions[in.Op]
		each(r, func(i int) T { return T(f(float64(a[i]))) })
	}
}

var functions = [...]func(float64) float64{
	opcode.Abs: math.Abs, opcode.Sqrt: math.Sqrt, opcode.Floor: math.Floor,
	opcode.Exp: math.Exp, opcode.Expm1: math.Expm1, opcode.Log: math.Log,
}

func each[T element](result []T, f func(i int) T) {
	for i := range result {
		result[i] = f(i)
	}
}

func choose[T element](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func tanh[T element](x T) T {
	if unsafe.Sizeof(x) == 8 {
		return T(math.Tanh(float64(x)))
	}
	if x >= opcode.TanhLimit || x <= -opcode.TanhLimit {
		return choose[T](x > 0, 1, -1)
	}
	p, q, s := &opcode.TanhNumerator, &opcode.TanhDenominator, float64(x)*float64(x)
	return T(float64(x) * (p[0] + s*(p[1]+s*(p[2]+s*(p[3]+s*p[4])))) / (q[0] + s*(q[1]+s*(q[2]+s*(q[3]+s*q[4])))))
}

func (m *interpreter[T]) move(in opcode.Instruction, operands []uint64) {
	r := m.accumulators[:int(in.Size)*portableLanes]
	switch in.Op {
	case opcode.Load:
		copy(r, m.operand(in, operands, 0))
	case opcode.Store:
		if in.Arrays == 1 {
			copy(m.operand(in, operands, 0), r)
		} else {
			copy(m.vector(m.index(operands[0]))[:], r)
		}
	case opcode.Trim:
		trim(r[len(r)-portableLanes:], m.vector(m.index(operands[0])))
	case opcode.Total:
		for half := len(r) / 2; half >= portableLanes; half /= 2 {
			each(r[:half], func(i int) T { return r[i] + r[half+i] })
		}
	case opcode.SumLane:
		sum := sumLanes((*[portableLanes]T)(r))
		each(r, func(int) T { return sum })
	default:
		undefined(in.Op)
	}
}

// trim clears the lanes where the mask's bits are clear.
func trim[T element](vector []T, mask *[portableLanes]T) {
	each(vector, func(i int) T { return choose(mask[i] == 0, 0, vector[i]) })
}

func sumLanes[T element](v *[portableLanes]T) T {
	return ((v[0] + v[1]) + (v[2] + v[3])) + ((v[4] + v[5]) + (v[6] + v[7]))
}
