package kernels

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// A Matrix is a symbolic matrix for each run. One from [Step.Matrix] is state: it can be Set, and always means what was set last.
// For elementwise work on a layer's matrix, put it in a vector with [Layer.Replace].
type Matrix struct {
	step          *Step
	rows, columns int
	terms         []expr.Scaled // one, or none for zero. A scale is not applied until something needs it
	state         *state
	call          *call
}

// matrix is a view as a Matrix.
func (s *Step) matrix(view expr.View) Matrix {
	if s.options.Predicated {
		panic(program.ErrPredicatedMatrices)
	}
	return Matrix{step: s, rows: view.Out, columns: view.In, terms: []expr.Scaled{{Scale: expr.Number(1), View: view}}}
}

// Matrix is the state of that name with so many rows and columns. It begins at zero.
func (s *Step) Matrix(name string, rows, columns int) Matrix {
	if rows < 1 || columns < 1 || rows > max(expr.MaxElements, s.Model().Weights)/columns {
		expr.Fail("the matrix %q is %d×%d, and must have from 1 to %d elements", name, rows, columns, expr.MaxElements)
	}
	st := s.state(name, expr.Matrix).state
	if v := st.variable; v.Height == 0 {
		v.Height, v.Width = rows, columns
	} else if v.Height != rows || v.Width != columns {
		expr.Fail("the matrix %q is used as both %d×%d and %d×%d", name, v.Height, v.Width, rows, columns)
	}
	m := s.matrix(expr.Whole(st.read()))
	m.state = st
	return m.as("matrix", name, rows, columns)
}

// Shape is the numbers of rows and columns.
func (m Matrix) Shape() (rows, columns int) { return m.rows, m.columns }

func (m Matrix) summands() []expr.Scaled {
	switch {
	case m.step == nil:
		expr.Fail("a Matrix is used before it is made")
	case m.state != nil:
		return m.step.matrix(expr.Whole(m.state.read())).terms
	}
	return m.terms
}

// view computes m, unless it lies somewhere already.
func (m Matrix) view() expr.View {
	terms := m.summands()
	if len(terms) == 1 && terms[0].Scale.Is(1) {
		return terms[0].View
	}
	return expr.Whole(expr.CombineMatrices(m.rows, m.columns, terms...))
}

// node is m as a dense, row-major matrix.
func (m Matrix) node() *expr.Node {
	view := m.view()
	if view == expr.Whole(view.Node) {
		return view.Node
	}
	return expr.CombineMatrices(m.rows, m.columns, m.summands()...)
}

func (m Matrix) needShape(function string, rows, columns int) {
	if m.rows != rows || m.columns != columns {
		expr.Fail("%s takes a %d×%d matrix here, not a %d×%d one", function, rows, columns, m.rows, m.columns)
	}
}

// Set changes a state.
func (m Matrix) Set(to Matrix) {
	if m.state == nil {
		expr.Fail("Set on a matrix that is not state")
	}
	to.needShape("Set", m.rows, m.columns)
	defer m.step.statement("set matrix", m, to)()
	m.step.set(m.state, to.node())
}

// T is the transpose.
func (m Matrix) T() Matrix {
	t := Matrix{step: m.step, rows: m.columns, columns: m.rows}
	for _, term := range m.summands() {
		t.terms = append(t.terms, expr.Scaled{Scale: term.Scale, View: term.Transposed()})
	}
	return t.as("transpose", m)
}

// Times is m times a scalar.
func (m Matrix) Times(scalar Value) Matrix {
	if scalar.isVector() || scalar.expr().Domain != expr.Scalar {
		expr.Fail("Times takes a scalar; elementwise work is done on vectors")
	}
	scaled := Matrix{step: m.step, rows: m.rows, columns: m.columns}
	for _, term := range m.summands() {
		if term.Scale = expr.Map(expr.Mul, term.Scale, scalar.expr()); !term.Scale.Is(0) {
			scaled.terms = append(scaled.terms, term)
		}
	}
	return scaled.as("times", m, scalar)
}

// Scale is m times a constant.
func (m Matrix) Scale(factor float64) Matrix { return m.Times(Number(factor)) }

// Add is m + n.
func (m Matrix) Add(n Matrix) Matrix {
	n.needShape("Add", m.rows, m.columns)
	sum := expr.CombineMatrices(m.rows, m.columns, slices.Concat(m.summands(), n.summands())...)
	return m.step.matrix(expr.Whole(sum)).as("add matrices", m, n)
}

// Mul is the matrix product m·n.
func (m Matrix) Mul(n Matrix) Matrix {
	product := m.step.computed(expr.MultiplyMatrices(m.view(), n.view()))
	return m.step.matrix(expr.Whole(product)).as("multiply matrices", m, n)
}

// Dot is Σ m[i][j]·n[i][j]. So m.Dot(m) is the square of the Frobenius norm.
func (m Matrix) Dot(n Matrix) Value {
	n.needShape("Dot", m.rows, m.columns)
	return Value{node: expr.InnerProduct(m.view(), n.view())}.as("dot matrices", m, n)
}

// Solve is x = (m + diag(damping))⁻¹·b for a symmetric m, and the condition that the sum was positive definite.
// If it was not, x is not finite. The damping is a scalar or, if m has a row for each weight, a vector.
func (m Matrix) Solve(damping Value, b Matrix) (x Matrix, solved Value) {
	solution := m.step.computed(expr.SolveDamped(m.view(), b.view(), m.damping(damping)))
	x = m.step.matrix(expr.Whole(solution)).as("solve", m, damping, b)
	return x, x.Dot(x).Finite()
}

// InverseDiagonal is the diagonal of (m + diag(damping))⁻¹ as a column. The rest is as for [Matrix.Solve].
func (m Matrix) InverseDiagonal(damping Value) (diagonal Matrix, solved Value) {
	column := m.step.computed(expr.DiagonalOfInverse(m.view(), m.damping(damping)))
	diagonal = m.step.matrix(expr.Whole(column)).as("inverse diagonal", m, damping)
	return diagonal, diagonal.Dot(diagonal).Finite()
}

func (m Matrix) damping(v Value) *expr.Node {
	if v.expr().Domain == expr.Rows || (v.isVector() && m.rows != m.step.Model().Weights) {
		expr.Fail("the damping of a %d×%d matrix must be a scalar", m.rows, m.columns)
	}
	return v.expr()
}

// Column is a vector as a matrix with a row for each weight.
func (s *Step) Column(v Value) Matrix {
	needVector("Column", v)
	return s.matrix(expr.View{Node: s.vector(v), Block: expr.Dense(s.Model().Weights, 1)}).as("column", v)
}

// Vector is the inverse of [Step.Column].
func (m Matrix) Vector() Value {
	column := m.node()
	m.needShape("Vector", m.step.Model().Weights, 1)
	return Value{node: expr.InsertMatrix(expr.Number(0), expr.Dense(m.rows, 1), column)}.as("as vector", m)
}

// A Layer is one of the network's matrices of weights, with a row for each unit and a column for each of its inputs.
// Biases are in no layer.
type Layer struct {
	Units, Inputs int

	step  *Step
	block expr.Block
}

// Layers lists the matrices of weights, from the inputs up.
func (s *Step) Layers() []Layer {
	var layers []Layer
	for _, block := range s.Model().Layers {
		layers = append(layers, Layer{block.Out, block.In, s, block})
	}
	return layers
}

// Of is the layer's part of a vector, such as the weights or their gradient.
func (l Layer) Of(v Value) Matrix {
	needVector("a layer's Of", v)
	return l.step.matrix(expr.View{Node: l.step.vector(v), Block: l.block}).as("layer of", l.block.Offset, v)
}

// Replace is a vector with the layer's part replaced by m. A scalar stands for a vector that is full of it.
func (l Layer) Replace(v Value, m Matrix) Value {
	m.needShape("a layer's Replace", l.block.Out, l.block.In)
	if v.expr().Domain == expr.Rows {
		needVector("a layer's Replace", v)
	}
	return Value{node: expr.InsertMatrix(v.expr(), l.block, m.node())}.as("layer replace", l.block.Offset, v, m)
}

// GaussNewton is the Gauss–Newton matrix of the loss over the batch at w, which has a row and a column for each weight:
// Σ JᵀMJ over the rows, where J is the Jacobian of a row's outputs, and M the Hessian of the loss in them, less any negative
// curvature. For cross-entropy those are the outputs before squashing. With [Step.PenaltyCurvature] on its diagonal it is the objective's.
// The network may have up to 4,096 weights.
func (s *Step) GaussNewton(w Value) Matrix {
	needVector("GaussNewton", w)
	m := s.Model()
	if m.Weights > expr.MaxSide {
		expr.Fail("the network has %d weights, and a Gauss–Newton matrix allows %d; train it with scg or lbfgs", m.Weights, expr.MaxSide)
	}
	gram := s.instantiate(expr.GaussNewton(m.Loss, m.Net, m.Output, m.Weights), w, s.part(), nil).node
	// Besides its own products it takes a pass forward, and one back for each output, each a third of a gradient.
	cost := float64(1+m.Outputs)/3 + float64(gram.Multiplications())/s.rowMultiplications()
	s.charge(evaluation{part: Batch, cost: cost, derivatives: []*expr.Node{gram}})
	return s.matrix(expr.Whole(gram)).as("gauss-newton", w, s.own.statements)
}

// prunedCurvature is so large that a solution is as if the weight were not there, and its square root is still far from overflow.
const prunedCurvature = 1e30

// PenaltyCurvature is the second derivative of each weight's penalty at w, or 0 where that is negative. For a pruned weight
// it is 1e30, so as a damping it takes that weight out of a solution.
func (s *Step) PenaltyCurvature(w Value) Value {
	curvature := s.penalty(w, 2).Max(Number(0))
	if s.pruning {
		curvature = s.Internals().Pruned().Select(Number(prunedCurvature), curvature)
	}
	curvature.fromVector = true
	return s.at(w, curvature, "PenaltyCurvature")
}
