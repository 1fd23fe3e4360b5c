package machine

import (
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// A cholesky compiles the factorisation A + diag(damping) = UᵀU, row by row, together with the solution of Uᵀ·Y = −B.
//
// The machine's products only add, so the work begins as [−A | B]. Row i then gains Σ U[k][i]·(row k) over the rows k above it,
// and is multiplied by −1/U[i][i], which makes it row i of [U | Y]. Lanes to the left of the diagonal are computed too, and never read.
type cholesky struct {
	*assembler
	size    int
	work    matrix // of vectors
	right   int    // the vector in each row at which B begins
	scales  matrix // a vector of −1/U[i][i] for each row
	damping *expr.Node
	// rightVectors is how many of B's vectors are not zero in the rows before end.
	rightVectors func(end int) int
}

// beginCholesky fills in −A, and leaves room for so many columns of B.
func (a *assembler) beginCholesky(operand program.Matrix, damping *expr.Node, columns int) *cholesky {
	size, lanes, vector := operand.Out, a.Set.Lanes(), a.Set.VectorBytes
	c := &cholesky{assembler: a, size: size, right: ceilDiv(size, lanes), damping: damping}
	c.rightVectors = func(int) int { return ceilDiv(columns, lanes) }
	stride := (c.right + ceilDiv(columns, lanes)) | 1
	c.work, c.scales = matrix{fixed(a.scratch.take(size * stride)), stride * vector, vector}, matrix{fixed(a.scratch.take(size)), vector, 0}
	numbers := a.locate(operand)
	if numbers.across != a.Set.ElementBytes {
		numbers = numbers.transposed() // it is symmetric
	}
	for j := range c.right {
		rows := a.inVectors(numbers).from(j*lanes, j)
		a.mapRows(c.work.from(j*lanes, j), min(lanes, size-j*lanes), c.right-j, []matrix{rows}, func(operands []*expr.Node) *expr.Node {
			return expr.Map(expr.Mul, operands[0], expr.Number(-1))
		})
	}
	if damping.Domain == expr.Vector {
		a.broadcast(c.scales, matrix{moving: fixed(a.address[damping.Var]), down: a.Set.ElementBytes}, size)
	}
	return c
}

func (c *cholesky) end() {
	c.scratch.release(c.scales.moving.at)
	c.scratch.release(c.work.moving.at)
}

// from is the part of a matrix that begins at element (i, j).
func (m matrix) from(i, j int) matrix { return matrix{m.at(i, j), m.down, m.across} }

// broadcast fills a vector with each of a column of numbers.
func (a *assembler) broadcast(to, numbers matrix, count int) {
	a.multiply(multiplication{c: to, rows: count, columns: 1, numbers: true, start: &numbers, bias: true})
}

// u is the numbers of U.
func (c *cholesky) u() matrix { return matrix{c.work.moving, c.work.down, c.Set.ElementBytes} }

// panelRows is how many of so many rows are updated together. A large panel keeps the rows above it in the cache,
// and a small one is a block of registers.
func panelRows(rows int) int {
	switch {
	case rows > 256:
		return 48
	case rows > 6:
		return 6
	}
	return 1
}

// factor finishes the rows from first to end, which have gained their shares of all the rows before first.
func (c *cholesky) factor(first, end int) {
	for row, step := first, panelRows(end-first); row < end; row += step {
		last, column := min(row+step, end), row/c.Set.Lanes()
		panel, vectors := c.work.from(row, column), c.right+c.rightVectors(last)-column
		if row > first {
			above := factors{c.u().from(first, row).transposed(), c.work.from(first, column), row - first}
			c.multiply(multiplication{c: panel, start: &panel, rows: last - row, columns: vectors, numbers: true, factors: []factors{above}})
		}
		if step > 1 {
			c.factor(row, last)
		} else {
			c.findScale(row)
			c.scaleRow(panel.moving, panel.moving, row, vectors)
		}
	}
}

func (c *cholesky) findScale(row int) {
	diagonal := c.scratch.take(1)
	defer c.scratch.release(diagonal)
	c.broadcast(matrix{moving: fixed(diagonal)}, c.u().from(row, row), 1)
	e, damping := c.elementwise(1), c.damping
	if damping.Domain == expr.Vector {
		damping = e.array(c.scales.at(row, 0))
	}
	pivot := expr.Map(expr.Sub, damping, e.array(fixed(diagonal)))
	e.assign(c.scales.at(row, 0), expr.Map(expr.Div, expr.Number(-1), expr.Map(expr.Sqrt, pivot)))
	e.flush()
}

// scaleRow multiplies some vectors by a row's scale.
func (c *cholesky) scaleRow(to, from moving, row, vectors int) {
	e, scale := c.elementwise(vectors), expr.Named("", expr.Scalar, 1)
	e.places[scale] = operand{moving: c.scales.at(row, 0)}
	e.assign(to, expr.Map(expr.Mul, e.array(from), scale))
	e.flush()
}

// substitute finds the rows of x from first to end, the last first: x[i] = −(Y[i] + Σ U[i][j]·x[j])/U[i][i] over j > i.
// Their Y has gained its shares of the rows from end on.
func (c *cholesky) substitute(x matrix, first, end int) {
	vectors := c.rightVectors(end)
	for last, step := end, panelRows(end-first); last > first; last -= step {
		row := max(last-step, first)
		panel := c.work.from(row, c.right)
		if last < end {
			below := factors{c.u().from(row, last), x.from(last, 0), end - last}
			c.multiply(multiplication{c: panel, start: &panel, rows: last - row, columns: vectors, numbers: true, factors: []factors{below}})
		}
		if step > 1 {
			c.substitute(x, row, last)
		} else {
			c.scaleRow(x.at(row, 0), panel.moving, row, vectors)
		}
	}
}

func (a *assembler) solve(s *program.Solve) {
	c := a.beginCholesky(s.A, s.Damping, s.B.In)
	defer c.end()
	b, release := a.byRows(s.B)
	a.mapRows(c.work.from(0, c.right), c.size, c.rightVectors(c.size), []matrix{b}, first)
	release()
	c.factor(0, c.size)
	c.substitute(a.inVectors(a.locate(program.Whole(s.Into))), 0, c.size)
}

// inverseDiagonal takes the identity for B. Then Y is lower triangular, and the inverse is YᵀY.
func (a *assembler) inverseDiagonal(s *program.InverseDiagonal) {
	c := a.beginCholesky(s.A, s.Damping, s.A.In)
	defer c.end()
	m, y := a.Machine, c.work.from(0, c.right)
	c.rightVectors = func(end int) int { return ceilDiv(end, m.Set.Lanes()) }
	a.do(func() {
		for i := range c.size {
			clear(m.arena.Bytes(y.at(i, 0).at, c.right*m.Set.VectorBytes))
			m.arena.Put(y.at(i, 0).at+i*m.Set.ElementBytes, 1)
		}
	})
	c.factor(0, c.size)
	sums := a.scratch.take(c.right)
	defer a.scratch.release(sums)
	for j := range c.right {
		column := y.from(j*m.Set.Lanes(), j)
		a.multiply(multiplication{
			c: matrix{moving: fixed(sums + j*m.Set.VectorBytes)}, rows: 1, columns: 1,
			factors: []factors{{column.transposed(), column, c.size - j*m.Set.Lanes()}},
		})
	}
	a.broadcast(a.locate(program.Whole(s.Into)), matrix{moving: fixed(sums), down: m.Set.ElementBytes}, c.size)
}
