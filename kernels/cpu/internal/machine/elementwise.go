package machine

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// elementwise compiles assignments of expression trees over arrays of one length. All of them are done for a block of
// a few vectors, which stays in the accumulators, before the next block begins.
type elementwise struct {
	*assembler
	vectors int
	places  map[*expr.Node]operand // the leaves that are neither Const nor Load
	pending []item

	// While a block is compiled:
	size, offset int
	held         operand // what the accumulators are known to equal
}

// An operand is an array with a vector for each position, or one vector for all.
type operand struct {
	moving
	array bool
}

type item struct {
	value *expr.Node
	to    moving
	sum   *sum
}

// A sum adds up an array into one vector.
type sum struct {
	to       int
	mask     int  // of the lanes that count in the last vector, or 0 for all
	fresh    bool // the sum starts from zero, not from what is there
	complete bool // add up the lanes too, where they are rows or weights
}

func (a *assembler) elementwise(vectors int) *elementwise {
	return &elementwise{assembler: a, vectors: vectors, places: map[*expr.Node]operand{}}
}

// fill writes a constant to some vectors.
func (a *assembler) fill(address, vectors int, value float64) {
	e := a.elementwise(vectors)
	e.assign(fixed(address), expr.Number(value))
	e.flush()
}

// array is a leaf that stands for the array at an address.
func (e *elementwise) array(at moving) *expr.Node {
	leaf := expr.Named("", expr.Vector, 1)
	e.places[leaf] = operand{at, true}
	return leaf
}

func (e *elementwise) assign(to moving, value *expr.Node) {
	e.pending = append(e.pending, item{value: value, to: to})
}

func (e *elementwise) sum(s sum, value *expr.Node) {
	e.pending = append(e.pending, item{value: value, sum: &s})
}

// flush writes the code for the pending assignments.
func (e *elementwise) flush() {
	if len(e.pending) == 0 {
		return
	}
	done := 0
	// The last block is never in the loop if it may need a mask.
	if count := (e.vectors - e.masked()) / opcode.MaxSize; count > 1 {
		for _, it := range e.pending {
			if it.sum != nil && it.sum.fresh {
				it.sum.fresh = false
				e.single(opcode.Load, e.number(0))
				e.single(opcode.Store, it.sum.to)
			}
		}
		e.emit(opcode.Instruction{Op: opcode.Loop}, fixed(count))
		e.block(0, opcode.MaxSize, false)
		e.emit(opcode.Instruction{Op: opcode.Again})
		done = count * opcode.MaxSize
	}
	for size := opcode.MaxSize; size > 0; size /= 2 {
		for ; done+size <= e.vectors; done += size {
			e.block(done, size, done+size == e.vectors)
		}
	}
	for _, it := range e.pending {
		if it.sum != nil && it.sum.complete {
			e.single(opcode.Load, it.sum.to)
			e.completeSum(it.sum)
			e.single(opcode.Store, it.sum.to)
		}
	}
	e.pending = nil
}

func (e *elementwise) masked() int {
	if slices.ContainsFunc(e.pending, func(it item) bool { return it.sum != nil && it.sum.mask != 0 }) {
		return 1
	}
	return 0
}

// single writes an instruction on the first accumulator.
func (a *assembler) single(op opcode.Op, address int) {
	a.emit(opcode.Instruction{Op: op, Size: 1}, fixed(address))
}

func (e *elementwise) completeSum(s *sum) {
	if s.complete && !e.RunsInLanes {
		e.emit(opcode.Instruction{Op: opcode.SumLane, Size: 1})
	}
	s.complete = false
}

func (e *elementwise) block(first, size int, last bool) {
	e.size, e.offset, e.held = size, first*e.Set.VectorBytes, operand{}
	for _, it := range e.pending {
		e.evaluate(it.value)
		s := it.sum
		if s == nil {
			e.held = operand{it.to.plus(e.offset), true}
			e.instruct(opcode.Store, 0, e.held)
			continue
		}
		if last && s.mask != 0 {
			e.instruct(opcode.Trim, 0, operand{moving: fixed(s.mask)})
		}
		if size > 1 {
			e.instruct(opcode.Total, 0)
		}
		if !s.fresh {
			e.single(opcode.Add, s.to)
		}
		if last {
			e.completeSum(s)
		}
		e.single(opcode.Store, s.to)
		s.fresh, e.held = false, operand{}
	}
}

// leaf returns where a node's value lies in this block, if it need not be computed.
func (e *elementwise) leaf(n *expr.Node) (o operand, ok bool) {
	o, ok = e.places[n]
	switch {
	case ok:
	case n.Op == expr.Const:
		o = operand{moving: fixed(e.number(n.Value))}
	case n.Op == expr.Load:
		o = operand{fixed(e.address[n.Var]), n.Domain != expr.Scalar || e.vectors == 1}
	default:
		return o, false
	}
	if o.array {
		o.at += e.offset
	}
	return o, true
}

func (e *elementwise) instruct(op opcode.Op, input int, operands ...operand) {
	instruction := opcode.Instruction{Op: op, Input: uint8(input), Size: uint8(e.size)}
	words := make([]moving, len(operands))
	for i, o := range operands {
		if words[i] = o.moving; o.array && e.size > 1 {
			instruction.Arrays |= 1 << i
		}
	}
	e.emit(instruction, words...)
}

var opcodes = map[expr.Op]opcode.Op{
	expr.Add: opcode.Add, expr.Sub: opcode.Sub, expr.Mul: opcode.Mul, expr.Div: opcode.Div, expr.Min: opcode.Min, expr.Max: opcode.Max,
	expr.Less: opcode.Less, expr.LessEqual: opcode.LessEqual, expr.Equal: opcode.Equal, expr.Select: opcode.Select,
	expr.Abs: opcode.Abs, expr.Sqrt: opcode.Sqrt, expr.Floor: opcode.Floor,
	expr.Tanh: opcode.Tanh, expr.Exp: opcode.Exp, expr.Expm1: opcode.Expm1, expr.Log: opcode.Log,
}

// fuse returns the instruction that computes n, and its inputs.
func (e *elementwise) fuse(n *expr.Node) (opcode.Op, []*expr.Node) {
	for i, arg := range n.Args {
		if _, stored := e.leaf(arg); !stored && arg.Op == expr.Mul && (n.Op == expr.Add || n.Op == expr.Sub) {
			op := opcode.MulAdd
			if n.Op == expr.Sub {
				op = [...]opcode.Op{opcode.MulSub, opcode.NegMulAdd}[i]
			}
			return op, []*expr.Node{arg.Args[0], arg.Args[1], n.Args[1-i]}
		}
	}
	return opcodes[n.Op], slices.Clone(n.Args)
}

// evaluate brings a tree's value into the accumulators. One input of each instruction is computed there;
// any others that are not leaves are computed first and set aside.
func (e *elementwise) evaluate(n *expr.Node) {
	if o, ok := e.leaf(n); ok {
		if o != e.held {
			e.instruct(opcode.Load, 0, o)
			e.held = o
		}
		return
	}
	op, inputs := e.fuse(n)
	main := e.mainInput(inputs)
	if main == 1 && op.Commutes() {
		inputs[0], inputs[1], main = inputs[1], inputs[0], 0
	}
	var operands []operand
	for i, input := range inputs {
		if i == main {
			continue
		}
		o, ok := e.leaf(input)
		if !ok {
			spill := e.spills.take(e.vectors)
			defer e.spills.release(spill)
			e.evaluate(input)
			o = operand{fixed(spill + e.offset), true}
			e.instruct(opcode.Store, 0, o)
		}
		operands = append(operands, o)
	}
	e.evaluate(inputs[main])
	e.instruct(op, main, operands...)
	e.held = operand{}
}

// mainInput prefers one that must be computed, then one that is in the accumulators already, then an array.
func (e *elementwise) mainInput(inputs []*expr.Node) int {
	best, bestMerit := 0, 0
	for i, input := range inputs {
		merit := 0
		switch o, ok := e.leaf(input); {
		case !ok:
			merit = 3
		case o == e.held:
			merit = 2
		case o.array:
			merit = 1
		}
		if merit > bestMerit {
			best, bestMerit = i, merit
		}
	}
	return best
}
