package machine

import (
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// This file compiles sums and products of matrices. A machine with matrices holds one run, and the lanes of a vector are
// neighbouring columns. Rows are padded to whole vectors. The padding may hold anything, since it only ever reaches other padding.

// rowVectors is the vectors from one row of a matrix to the next. In long rows it is odd, which spreads a column over the cache's sets.
func (m *Machine) rowVectors(columns int) int {
	vectors := ceilDiv(columns, m.Set.Lanes())
	if vectors >= opcode.MaxSize {
		vectors |= 1
	}
	return vectors
}

func (m *Machine) matrixBytes(v *expr.Var) int {
	return v.Height * m.rowVectors(v.Width) * m.Set.VectorBytes
}

// transposeRoom is the vectors of a matrix that can take a transposition, which writes whole chunks of rows.
func (m *Machine) transposeRoom(rows, columns int) int {
	return m.chunks(rows) * opcode.ChunkBytes / m.Set.ElementBytes * m.rowVectors(columns)
}

// padded is the numbers of a matrix with so many columns, stored like a variable at an address.
func (m *Machine) padded(address, columns int) matrix {
	return matrix{fixed(address), m.rowVectors(columns) * m.Set.VectorBytes, m.Set.ElementBytes}
}

// locate gives the numbers of an operand.
func (m *Machine) locate(operand program.Matrix) matrix {
	v := operand.Var
	switch {
	case v.Domain == expr.Vector:
		return m.weights(m.address[v], operand.Block)
	case operand == program.Whole(v):
		return m.padded(m.address[v], v.Width)
	}
	return m.padded(m.address[v], v.Width).transposed()
}

// inVectors views a matrix whose rows are contiguous as one of vectors.
func (m *Machine) inVectors(numbers matrix) matrix {
	return matrix{numbers.moving, numbers.down, m.Set.VectorBytes}
}

// byRows gives an operand as a matrix of vectors, by transposing it into scratch space if it lies by columns.
func (a *assembler) byRows(operand program.Matrix) (vectors matrix, release func()) {
	numbers := a.locate(operand)
	if operand.In == 1 || numbers.across == a.Set.ElementBytes {
		return a.inVectors(numbers), func() {}
	}
	address := a.scratch.take(a.transposeRoom(operand.Out, operand.In))
	vectors = a.inVectors(a.padded(address, operand.In))
	a.transpose(numbers.moving, numbers.across, operand.In, operand.Out, vectors)
	return vectors, func() { a.scratch.release(address) }
}

// transpose makes count arrays of a length, which begin a stride apart, the columns of a matrix of vectors.
// It writes whole chunks of rows, and zeros in the lanes past the last column.
func (a *assembler) transpose(from moving, stride, count, length int, to matrix) {
	lanes := a.Set.Lanes()
	pointers := a.scratch.take(8 * opcode.MaxLanes / a.Set.VectorBytes)
	for j := range ceilDiv(count, lanes) {
		a.emit(opcode.Instruction{Op: opcode.Transpose}, from.plus(j*lanes*stride), fixed(stride),
			fixed(min(lanes, count-j*lanes)), fixed(a.zeros), fixed(a.chunks(length)), to.at(0, j), fixed(to.down), fixed(pointers))
	}
	a.scratch.release(pointers)
}

// mapRows assigns to each row of a matrix of vectors a function of the same row of some others.
func (a *assembler) mapRows(to matrix, rows, vectors int, from []matrix, f func(operands []*expr.Node) *expr.Node) {
	alike := to.down == vectors*a.Set.VectorBytes
	for _, operand := range from {
		alike = alike && operand.down == to.down
	}
	if alike { // the rows make one array
		rows, vectors = 1, rows*vectors
	}
	e := a.elementwise(vectors)
	for i := range rows {
		operands := make([]*expr.Node, len(from))
		for k, operand := range from {
			operands[k] = e.array(operand.at(i, 0))
		}
		e.assign(to.at(i, 0), f(operands))
	}
	e.flush()
}

func first(operands []*expr.Node) *expr.Node { return operands[0] }

func (a *assembler) combine(s *program.Combine) {
	if s.Into.Var.Domain == expr.Vector {
		a.insert(s.Into, s.Terms[0].Matrix)
		return
	}
	var terms []matrix
	for _, term := range s.Terms {
		vectors, release := a.byRows(term.Matrix)
		defer release()
		terms = append(terms, vectors)
	}
	a.mapRows(a.locate(s.Into), s.Into.Out, a.rowVectors(s.Into.In), terms, func(operands []*expr.Node) *expr.Node {
		sum := expr.Number(0)
		for i, term := range s.Terms {
			sum = expr.Map(expr.Add, sum, expr.Map(expr.Mul, term.Scale, operands[i]))
		}
		return sum
	})
}

// insert copies a matrix into a block of a vector. That has no padding, so Go does it.
func (a *assembler) insert(into, from program.Matrix) {
	m, to, source, size := a.Machine, a.locate(into), a.locate(from), a.Set.ElementBytes
	a.do(func() {
		for i := range into.Out {
			if into.In > 1 && to.across == size {
				copy(m.arena.Bytes(to.at(i, 0).at, into.In*size), m.arena.Bytes(source.at(i, 0).at, into.In*size))
				continue
			}
			for j := range into.In {
				m.arena.Put(to.at(i, j).at, m.arena.Get(source.at(i, j).at))
			}
		}
	})
}

func (a *assembler) multiplyMatrices(s *program.Multiply) {
	right, release := a.byRows(s.B)
	defer release()
	a.multiply(multiplication{
		c: a.inVectors(a.locate(program.Whole(s.Into))), rows: s.A.Out, columns: ceilDiv(s.B.In, a.Set.Lanes()),
		numbers: true, factors: []factors{{a.locate(s.A), right, s.A.In}},
	})
}

// inner multiplies the elements into scratch space, clears its padding, and adds it all up.
func (a *assembler) inner(s *program.Inner) {
	left, right := s.A, s.B
	if left.In > 1 && a.locate(left).across != a.Set.ElementBytes {
		left.Block, right.Block = left.Transposed(), right.Transposed()
	}
	x, releaseLeft := a.byRows(left)
	defer releaseLeft()
	y, releaseRight := a.byRows(right)
	defer releaseRight()
	vectors := ceilDiv(left.In, a.Set.Lanes())
	address := a.scratch.take(left.Out * vectors)
	defer a.scratch.release(address)
	products := matrix{fixed(address), vectors * a.Set.VectorBytes, a.Set.VectorBytes}
	a.mapRows(products, left.Out, vectors, []matrix{x, y}, func(operands []*expr.Node) *expr.Node { return expr.Map(expr.Mul, operands...) })
	if mask := a.mask(left.In); mask != 0 {
		a.emit(opcode.Instruction{Op: opcode.TrimEach}, products.at(0, vectors-1), fixed(products.down), fixed(left.Out), fixed(mask))
	}
	e := a.elementwise(left.Out * vectors)
	e.sum(sum{to: a.address[s.Into], fresh: true, complete: true}, e.array(products.moving))
	e.flush()
}
