// Package opcode lists the instructions of the vector machine, for both its generator and its users.
//
// Code is a series of 64-bit words: an instruction's handler, then its operands. Addresses and strides are in bytes
// from the start of the arena. The machine's accumulators are vector registers that keep their values from one
// instruction to the next, so a chain of instructions touches memory no more than fused code would.
package opcode

import "fmt"

// An Op is a family of instructions.
type Op uint8

// Elementwise instructions work on Size accumulators. One of their inputs a, b and c is the accumulators, and the
// others are operands. The result replaces the accumulators.
const (
	Add Op = iota
	Sub
	Mul
	Div
	Min
	Max
	Less
	LessEqual
	Equal
	MulAdd    // a·b + c
	MulSub    // a·b − c
	NegMulAdd // c − a·b
	Select    // a ≠ 0 ? b : c
	Abs
	Sqrt
	Floor
	Tanh
	Exp
	Expm1
	Log

	Load    // (x)
	Store   // (x)
	Trim    // (mask) clears lanes of the last accumulator
	Total   // adds the accumulators into the first
	SumLane // gives each lane of the one accumulator the sum of them all

	// Block instructions work on Rows × Size accumulators, c[i][j].

	ZeroBlock
	LoadBlock     // (c, iStride, jStride)
	BroadcastRows // (a, iStride): c[i][j] = the number a[i]
	StoreBlock    // (c, iStride, jStride), row by row
	ShrinkBlock   // (m, iStride, jStride): c[i][j] −= c[i][j]·m[i][j]
	SlopeBlock    // (y, iStride, jStride): c[i][j] *= 1 − y[i][j]², the slope of tanh
	MacVector     // (a, iStride, akStride, b, jStride, bkStride, depth): c[i][j] += Σ_k a[i][k]·b[k][j]
	MacNumber     // the same, where each a[i][k] is one number for all lanes

	// The other instructions use no accumulators.

	Loop      // (count) repeats up to Again, moving array operands on by MaxSize vectors each time
	Again     //
	End       // returns, or starts the code again if repeats are left
	Fold      // (from, to, count): each of count vectors gets the sums of as many vectors as it has lanes
	TrimEach  // (first, stride, count, mask) clears lanes of count vectors
	Gather    // (source, position, vectors, chunks, affine, to, columnStride, scratch); see vm.Source
	Transpose // (from, fromStride, count, zeros, chunks, to, toStride, scratch): lane l of vector r = from[l][r], or 0 for l ≥ count
	Advance   // (source, count) moves a source's cursor
)

// ops gives each op's name in the assembly, and its number of operands.
var ops = [...]struct {
	name     string
	operands int
}{
	Add: {"add", 1}, Sub: {"sub", 1}, Mul: {"mul", 1}, Div: {"div", 1}, Min: {"min", 1}, Max: {"max", 1},
	Less: {"less", 1}, LessEqual: {"lessEqual", 1}, Equal: {"equal", 1},
	MulAdd: {"mulAdd", 2}, MulSub: {"mulSub", 2}, NegMulAdd: {"negMulAdd", 2}, Select: {"select", 2},
	Abs: {"abs", 0}, Sqrt: {"sqrt", 0}, Floor: {"floor", 0}, Tanh: {"tanh", 0}, Exp: {"exp", 0}, Expm1: {"expm1", 0}, Log: {"log", 0},
	Load: {"load", 1}, Store: {"store", 1}, Trim: {"trim", 1}, Total: {"total", 0}, SumLane: {"sumLane", 0},

	ZeroBlock: {"zeroBlock", 0}, LoadBlock: {"loadBlock", 3}, BroadcastRows: {"broadcastRows", 2}, StoreBlock: {"storeBlock", 3},
	ShrinkBlock: {"shrinkBlock", 3}, SlopeBlock: {"slopeBlock", 3}, MacVector: {"macVector", 7}, MacNumber: {"macNumber", 7},

	Loop: {"loop", 1}, Again: {"again", 0}, End: {"end", 0}, Fold: {"fold", 3}, TrimEach: {"trimEach", 4},
	Gather: {"gather", 8}, Transpose: {"transpose", 8}, Advance: {"advance", 2},
}

// Operands is the number of words after the handler.
func (op Op) Operands() int { return ops[op].operands }

// Commutes reports whether the inputs a and b can change places.
func (op Op) Commutes() bool {
	return op == Add || op == Mul || op == Equal || (MulAdd <= op && op <= NegMulAdd)
}

// MaxSize is the most accumulators of an elementwise instruction. The other sizes are the powers of two below it.
const MaxSize = 8

// ChunkBytes is how much of each row Gather and Transpose move at a time.
const ChunkBytes = 16

// An Instruction is one handler.
type Instruction struct {
	Op Op
	// Input says which of a, b and c is the accumulators. Where the op commutes it is never b.
	Input uint8
	// Arrays has bit i set if operand i has a vector for each accumulator, and clear if it is one vector for all.
	Arrays     uint8
	Rows, Size uint8
}

func (in Instruction) String() string {
	name := ops[in.Op].name
	if in.Op >= Loop {
		return name
	}
	if in.Op >= ZeroBlock {
		return fmt.Sprintf("%s_%dx%d", name, in.Rows, in.Size)
	}
	var inputs []byte
	for i := range in.Op.Operands() {
		inputs = append(inputs, "va"[in.Arrays>>i&1]) // one vector, or an array
	}
	return fmt.Sprintf("%s_%sR%s_%d", name, inputs[:in.Input], inputs[in.Input:], in.Size)
}

// MaxColumns is the most columns of a block.
const MaxColumns = 6

// MaxRows is the most rows of a block that leave registers for a row of b and an element of a.
func MaxRows(registers, columns int) int { return min(12, (registers-columns-1)/columns) }

// All lists the instructions of a machine with so many vector registers. A table of handlers has this order.
func All(registers int) []Instruction {
	var all []Instruction
	for op := range ZeroBlock {
		for input := range uint8(op.Operands() + 1) {
			if (input > 0 && op >= Load) || (input == 1 && op.Commutes()) {
				continue
			}
			for arrays := range uint8(1) << op.Operands() {
				for size := uint8(1); size <= MaxSize; size *= 2 {
					// With one accumulator an array is one vector.
					if (arrays == 0 || (size > 1 && op != Trim)) && (size == 1 || op != SumLane) {
						all = append(all, Instruction{Op: op, Input: input, Arrays: arrays, Size: size})
					}
				}
			}
		}
	}
	for op := ZeroBlock; op < Loop; op++ {
		for columns := 1; columns <= MaxColumns; columns++ {
			for rows := 1; rows <= MaxRows(registers, columns); rows++ {
				all = append(all, Instruction{Op: op, Rows: uint8(rows), Size: uint8(columns)})
			}
		}
	}
	for op := Loop; int(op) < len(ops); op++ {
		all = append(all, Instruction{Op: op})
	}
	return all
}
