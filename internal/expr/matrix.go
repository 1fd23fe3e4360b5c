package expr

// A View is a matrix: a block of a Matrix node, which is row-major, or of a Vector node. It has Out rows and In columns.
type View struct {
	Node *Node
	Block
}

// Dense is the block that a whole row-major matrix is.
func Dense(rows, columns int) Block {
	return Block{Out: rows, In: columns, OutStride: columns, InStride: 1}
}

// Whole views all of a Matrix node.
func Whole(n *Node) View { return View{n, Dense(n.Height, n.Width)} }

// Transposed exchanges rows and columns.
func (v View) Transposed() View { return View{v.Node, v.Block.Transposed()} }

// View is operand i of a matrix operation, as the matrix that the operation takes it for.
func (n *Node) View(i int) View { return View{n.Args[i], n.Blocks[i]} }

// onViews completes a node whose first operands are views.
func onViews(n Node, views []View, others ...*Node) *Node {
	var args []*Node
	for _, v := range views {
		args, n.Blocks = append(args, v.Node), append(n.Blocks, v.Block)
	}
	return Make(n, append(args, others...)...)
}

// MaxElements is the most elements of a matrix that is not a layer's, and MaxSide the side of such a square.
const MaxElements, MaxSide = MaxSide * MaxSide, 4096

func matrixOf(op Op, rows, columns int) Node {
	return Node{Op: op, Domain: Matrix, Height: rows, Width: columns}
}

// A Scaled matrix is a term of a sum. Scale is a scalar.
type Scaled struct {
	Scale *Node
	View
}

// CombineMatrices is the sum of some terms of one shape.
func CombineMatrices(rows, columns int, terms ...Scaled) *Node {
	var views []View
	var scales []*Node
	for _, term := range terms {
		views, scales = append(views, term.View), append(scales, term.Scale)
	}
	return onViews(matrixOf(Combine, rows, columns), views, scales...)
}

// MultiplyMatrices is a·b.
func MultiplyMatrices(a, b View) *Node {
	if a.In != b.Out {
		Fail("a %d×%d matrix is multiplied by a %d×%d one", a.Out, a.In, b.Out, b.In)
	}
	if a.Out*b.In > max(MaxElements, a.Out*a.In, b.Out*b.In) {
		Fail("a product of matrices would be %d×%d, and the limit is %d elements", a.Out, b.In, MaxElements)
	}
	return onViews(matrixOf(MatrixProduct, a.Out, b.In), []View{a, b})
}

// InnerProduct is the scalar Σ a[i][j]·b[i][j], for matrices of one shape.
func InnerProduct(a, b View) *Node { return onViews(Node{Op: Inner, Width: 1}, []View{a, b}) }

// SolveDamped is (a + damping)⁻¹·b.
func SolveDamped(a, b View, damping *Node) *Node {
	if a.Out != a.In || a.In != b.Out {
		Fail("a %d×%d matrix is solved for a %d×%d one; it must be square, with as many rows as that", a.Out, a.In, b.Out, b.In)
	}
	return onViews(matrixOf(Solve, b.Out, b.In), []View{a, b}, damping)
}

// DiagonalOfInverse is the diagonal of (a + damping)⁻¹, as a column.
func DiagonalOfInverse(a View, damping *Node) *Node {
	if a.Out != a.In {
		Fail("a %d×%d matrix has no inverse", a.Out, a.In)
	}
	return onViews(matrixOf(InverseDiagonal, a.Out, 1), []View{a}, damping)
}

// InsertMatrix is a vector, or a scalar taken for one, with a block replaced by a Matrix node of its shape.
func InsertMatrix(vector *Node, block Block, matrix *Node) *Node {
	views := []View{{matrix, block}}
	if vector.Op == Insert { // one copy of the vector serves all its blocks
		views = nil
		for i := range vector.Blocks {
			views = append(views, vector.View(i))
		}
		views, vector = append(views, View{matrix, block}), vector.Args[len(vector.Blocks)]
	}
	return onViews(Node{Op: Insert, Domain: Vector, Width: 1}, views, vector)
}
