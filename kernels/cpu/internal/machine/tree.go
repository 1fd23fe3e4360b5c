package machine

import "github.com/myriad/myriad/internal/expr"

// A tree is an elementwise expression whose leaves have been computed.
type tree struct {
	root   *expr.Node
	leaves []*expr.Node
	width  int
}

// tree computes what an elementwise expression of some width needs from memory. If top is set, n itself is to be computed.
func (r *rows) tree(n *expr.Node, width int, top bool) tree {
	t := tree{width: width}
	var visit func(n *expr.Node, top bool) *expr.Node
	visit = func(n *expr.Node, top bool) *expr.Node {
		switch {
		case n.Domain != expr.Rows:
			return n
		case !top && (!n.Op.Elementwise() || r.shared(n) || n.Width != width || r.productSum(n) != nil):
			r.value(n)
			leaf := expr.Make(expr.Node{Op: expr.Placeholder}, n)
			t.leaves = append(t.leaves, leaf)
			return leaf
		}
		args := make([]*expr.Node, len(n.Args))
		for i, arg := range n.Args {
			args[i] = visit(arg, false)
		}
		return expr.Make(*n, args...)
	}
	t.root = visit(n, top)
	for _, leaf := range t.leaves {
		// A narrow leaf is repeated: for free if a feature is one vector, and otherwise by copying it.
		if narrow := leaf.Args[0]; narrow.Width < width && r.vectors > 1 {
			wide := expr.SpreadTo(narrow, width)
			r.uses[wide], leaf.Args[0] = 1, wide
			r.value(wide)
		}
	}
	return t
}

// bind tells e where the leaves are, and counts their use.
func (t tree) bind(r *rows, e *elementwise) {
	for _, leaf := range t.leaves {
		n := leaf.Args[0]
		e.places[leaf] = operand{r.buffers[n], n.Width == t.width}
		if n.Width == t.width { // a narrow buffer could be reused while this assignment is still pending
			r.used(n)
		}
	}
}
