package expr

import (
	"slices"
	"strconv"
)

// An Encoded node is one of a lowered model, in a form that JSON can hold. Operations go by name, so that a new one
// leaves the stored ones as they are.
type Encoded struct {
	Op string `json:"op"`
	// Args are the positions of the operands, which come earlier in the list.
	Args []int `json:"args,omitempty"`
	// Width is the features of a Rows node, and 0 for the other domains.
	Width int `json:"width,omitempty"`
	// Value is text because a constant may be infinite.
	Value  string `json:"value,omitempty"`
	Name   string `json:"name,omitempty"`
	Offset int    `json:"offset,omitempty"` // of a Slice's features, or of a Product's block
	// Strides are a Product's OutStride and InStride.
	Strides [2]int `json:"strides,omitzero"`
}

// Encode lists the nodes of a lowered model's expressions, each after its operands, and gives the roots' positions.
// Equal expressions give equal lists, however their nodes were shared or in whatever order they were made.
func Encode(roots ...*Node) (nodes []Encoded, rootPositions []int) {
	var interner Interner
	roots = slices.Clone(roots)
	for i, root := range roots {
		roots[i] = interner.Intern(root)
	}
	position := map[*Node]int{}
	positions := func(some []*Node) (list []int) {
		for _, n := range some {
			list = append(list, position[n])
		}
		return list
	}
	for i, n := range Order(roots...) {
		e := Encoded{Op: n.Op.String(), Args: positions(n.Args), Name: n.Name, Offset: n.Offset}
		if n.Domain == Rows {
			e.Width = n.Width
		}
		if n.Op == Const {
			e.Value = strconv.FormatFloat(n.Value, 'g', -1, 64)
		}
		if n.Op == Product {
			e.Offset, e.Strides = n.Blocks[0].Offset, [2]int{n.Blocks[0].OutStride, n.Blocks[0].InStride}
		}
		position[n], nodes = i, append(nodes, e)
	}
	return nodes, positions(roots)
}

// maxWidth keeps the sums and products of widths and strides far from overflowing.
const maxWidth = 1 << 30

// Decode is the inverse of [Encode]. The placeholder with the name weights is a vector, and any other a scalar.
// It fails, as constructors do, unless every node has the operands that its operation needs.
func Decode(encoded []Encoded, weights string) []*Node {
	nodes := make([]*Node, len(encoded))
	for i, e := range encoded {
		if min(e.Width, e.Offset, e.Strides[0], e.Strides[1]) < 0 || max(e.Width, e.Offset, e.Strides[0], e.Strides[1]) > maxWidth {
			Fail("node %d has a size out of range", i)
		}
		args := make([]*Node, len(e.Args))
		for j, at := range e.Args {
			if at < 0 || at >= i {
				Fail("node %d has an operand that does not come before it", i)
			}
			args[j] = nodes[at]
		}
		n := e.node(args, weights)
		if n == nil || (n.Domain == Rows) != (e.Width > 0) || n.Width != max(e.Width, 1) {
			Fail("node %d is not a valid %q", i, e.Op)
		}
		nodes[i] = n
	}
	return nodes
}

// node is nil if the operands do not suit the operation.
func (e Encoded) node(args []*Node, weights string) *Node {
	op := Op(slices.Index(opNames[:], e.Op))
	all := func(test func(Domain) bool) bool {
		return !slices.ContainsFunc(args, func(arg *Node) bool { return !test(arg.Domain) })
	}
	ofRows, noVector := all(func(d Domain) bool { return d == Rows }), all(func(d Domain) bool { return d != Vector })
	switch count := len(args); {
	case op == Const && count == 0:
		if value, err := strconv.ParseFloat(e.Value, 64); err == nil {
			return Number(value)
		}
	case op == Placeholder && count == 0 && e.Name == weights:
		return Named(e.Name, Vector, 1)
	case op == Placeholder && count == 0:
		return Named(e.Name, Scalar, 1)
	case (op == Input || op == Target) && count == 0:
		return Columns(op, e.Width)
	case op.Elementwise() && count == op.operands() && noVector:
		return Map(op, args...)
	case op == Product && count == 2 && args[0].Domain == Vector:
		return Multiply(args[0], Block{Offset: e.Offset, Out: e.Width, In: args[1].Width, OutStride: e.Strides[0], InStride: e.Strides[1]}, args[1])
	case op == Spread && count == 1:
		return SpreadTo(args[0], e.Width)
	case op == Concat && count > 0 && ofRows:
		return Join(args...)
	case op == Slice && count == 1 && ofRows && e.Offset+e.Width <= args[0].Width:
		return Features(args[0], e.Offset, e.Width)
	case (op == FeatureSum || op == FeatureMax) && count == 1:
		return Across(op, args[0])
	case op == RowSum && count == 1:
		return SumRows(args[0])
	}
	return nil
}

// operands is the number that an elementwise operation takes.
func (op Op) operands() int {
	switch {
	case op == Select:
		return 3
	case unary[op] != nil:
		return 1
	}
	return 2
}
