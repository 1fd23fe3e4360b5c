package expr

import "slices"

// Number is a constant scalar.
func Number(value float64) *Node { return &Node{Op: Const, Width: 1, Value: value} }

// Read is the value of a variable in a region of the trace.
func Read(v *Var, region int) *Node {
	return &Node{Op: Load, Domain: v.Domain, Width: v.Width, Height: v.Height, Var: v, Region: region}
}

// Named is a placeholder.
func Named(name string, domain Domain, width int) *Node {
	return &Node{Op: Placeholder, Domain: domain, Width: width, Name: name}
}

// Columns is an Input, Target or Unit.
func Columns(op Op, width int) *Node { return &Node{Op: op, Domain: Rows, Width: width} }

// Ones is a 1 for each row.
func Ones() *Node { return SpreadTo(Number(1), 1) }

// Make completes a node from its operands, with no checks and no simplification.
func Make(n Node, args ...*Node) *Node {
	n.Args = args
	for _, arg := range args {
		n.Region = max(n.Region, arg.Region)
	}
	return &n
}

// Map applies an elementwise operation. Constants are folded, and 0·x is taken to be 0.
func Map(op Op, args ...*Node) *Node {
	domain, width := shapeOf(op, args)
	narrow := slices.Clone(args)
	for i, arg := range narrow {
		if arg.Op == Spread {
			narrow[i] = arg.Args[0]
		}
	}
	result := simplify(op, narrow)
	if result == nil {
		n := Node{Op: op}
		n.Domain, n.Width = shapeOf(op, narrow)
		result = Make(n, narrow...)
	}
	if domain == Rows {
		return SpreadTo(result, width)
	}
	return result
}

func shapeOf(op Op, args []*Node) (Domain, int) {
	domain, width := Scalar, 1
	for _, arg := range args {
		if arg.Domain != Scalar && domain != Scalar && arg.Domain != domain {
			Fail("%v of a value for each weight and a value for each row", op)
		}
		if arg.Width != 1 && width != 1 && arg.Width != width {
			Fail("%v of rows of widths %d and %d", op, width, arg.Width)
		}
		domain, width = max(domain, arg.Domain), max(width, arg.Width)
	}
	return domain, width
}

// simplify returns a simpler equal of op(args), or nil.
func simplify(op Op, args []*Node) *Node {
	if !slices.ContainsFunc(args, func(n *Node) bool { return n.Op != Const }) {
		var values [3]float64
		for i, arg := range args {
			values[i] = arg.Value
		}
		return Number(op.Apply(values[0], values[1], values[2]))
	}
	a, b := args[0], args[len(args)-1]
	switch {
	case op == Add && a.Is(0), op == Mul && (a.Is(1) || b.Is(0)):
		return b
	case (op == Add || op == Sub) && b.Is(0), (op == Mul || op == Div) && (b.Is(1) || a.Is(0)):
		return a
	case op == Select && (a.Is(0) || args[1] == b):
		return b
	case op == Select && a.Op == Const:
		return args[1]
	}
	return nil
}

// SpreadTo repeats a scalar, or rows of width 1, to the given width.
func SpreadTo(n *Node, width int) *Node {
	if n.Domain == Rows && n.Width == width {
		return n
	}
	if n.Op == Spread {
		n = n.Args[0]
	}
	if n.Domain == Vector || n.Width != 1 {
		Fail("cannot spread %v of width %d to %d features", n.Domain, n.Width, width)
	}
	return Make(Node{Op: Spread, Domain: Rows, Width: width}, n)
}

// Multiply is the product of a block of weights with each row of x. Joined features are never copied:
// each operand of a Concat is multiplied by its own columns of the block.
func Multiply(weights *Node, block Block, x *Node) *Node {
	if x.Domain != Rows || x.Width != block.In {
		Fail("a product takes %d features for each row, not %d", block.In, x.Width)
	}
	if x.Op != Concat {
		return Make(Node{Op: Product, Domain: Rows, Width: block.Out, Blocks: []Block{block}}, weights, x)
	}
	total := Number(0)
	for _, part := range x.Args {
		block.In = part.Width
		total = Map(Add, total, Multiply(weights, block, part))
		block.Offset += part.Width * block.InStride
	}
	return total
}

// Join concatenates the features of its operands.
func Join(parts ...*Node) *Node {
	if len(parts) == 1 {
		return parts[0]
	}
	width := 0
	for _, part := range parts {
		width += part.Width
	}
	return Make(Node{Op: Concat, Domain: Rows, Width: width}, parts...)
}

// Features is width features of n, from offset.
func Features(n *Node, offset, width int) *Node {
	switch {
	case width == n.Width:
		return n
	case n.Op == Spread:
		return SpreadTo(n.Args[0], width)
	}
	return Make(Node{Op: Slice, Domain: Rows, Width: width, Offset: offset}, n)
}

// Across is the FeatureSum or FeatureMax of n.
func Across(op Op, n *Node) *Node {
	switch {
	case n.Domain == Vector:
		Fail("%v of a value for each weight", op)
	case n.Width == 1:
		return SpreadTo(n, 1)
	case n.Op == Spread && op == FeatureSum:
		return Map(Mul, SpreadTo(n, 1), Number(float64(n.Width)))
	}
	return Make(Node{Op: op, Domain: Rows, Width: 1}, n)
}

// SumRows adds up n over the rows of a part and over its features.
func SumRows(n *Node) *Node {
	if n.Is(0) {
		return Number(0)
	}
	return Make(Node{Op: RowSum, Width: 1}, Across(FeatureSum, n))
}

// SumWeights adds up n over the weights.
func SumWeights(n *Node) *Node {
	if n.Is(0) {
		return n
	}
	if n.Domain == Rows {
		Fail("a sum over the weights of a value for each row")
	}
	return Make(Node{Op: Sum, Width: 1}, n)
}

// A Term of an Outer adds Σ_rows Left[j]·Right[k] to element (j, k) of its block.
type Term struct {
	Block       Block
	Left, Right *Node
}

// SumOuter is the vector that the terms add up to. It is zero outside their blocks.
func SumOuter(terms []Term) *Node {
	var blocks []Block
	var args []*Node
	for _, term := range terms {
		if !term.Left.Is(0) {
			blocks = append(blocks, term.Block)
			args = append(args, SpreadTo(term.Left, term.Block.Out), SpreadTo(term.Right, term.Block.In))
		}
	}
	if blocks == nil {
		return Number(0)
	}
	return Make(Node{Op: Outer, Domain: Vector, Width: 1, Blocks: blocks}, args...)
}

// Terms returns the terms of an Outer.
func (n *Node) Terms() []Term {
	terms := make([]Term, len(n.Blocks))
	for i, block := range n.Blocks {
		terms[i] = Term{block, n.Args[2*i], n.Args[2*i+1]}
	}
	return terms
}
