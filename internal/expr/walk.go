package expr

import (
	"fmt"
	"math"
	"slices"
)

// Order lists the nodes that the roots depend on, and the roots, each once and after its operands.
func Order(roots ...*Node) []*Node {
	var order []*Node
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		for _, arg := range n.Args {
			visit(arg)
		}
		order = append(order, n)
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// Contains reports whether n or anything it depends on passes the test.
func Contains(n *Node, test func(*Node) bool) bool { return slices.ContainsFunc(Order(n), test) }

// With is n on other operands, simplified again.
func (n *Node) With(args []*Node) *Node {
	switch {
	case slices.Equal(args, n.Args):
		return n
	case n.Op.Elementwise():
		return Map(n.Op, args...)
	case n.Op == Spread:
		return SpreadTo(args[0], n.Width)
	}
	return Make(*n, args...)
}

// A Rewriter copies expressions with some nodes replaced, keeping shared nodes shared.
type Rewriter struct {
	// Before, if not nil, may return a replacement for a node, which is then not entered.
	Before func(*Node) *Node
	// After, if not nil, maps each node once its operands are rewritten.
	After func(*Node) *Node
	done  map[*Node]*Node
}

// Rewrite returns the copy of n.
func (r *Rewriter) Rewrite(n *Node) *Node {
	if result, ok := r.done[n]; ok {
		return result
	}
	var result *Node
	if r.Before != nil {
		result = r.Before(n)
	}
	if result == nil {
		args := make([]*Node, len(n.Args))
		for i, arg := range n.Args {
			args[i] = r.Rewrite(arg)
		}
		if result = n.With(args); r.After != nil {
			result = r.After(result)
		}
	}
	if r.done == nil {
		r.done = map[*Node]*Node{}
	}
	r.done[n] = result
	return result
}

// Substitute replaces nodes of n by their entries in the map.
func Substitute(n *Node, replacements map[*Node]*Node) *Node {
	return (&Rewriter{Before: func(n *Node) *Node { return replacements[n] }}).Rewrite(n)
}

// An Interner makes equal expressions one node, so that they are computed once.
type Interner struct {
	byKey     map[nodeKey]*Node
	canonical map[*Node]*Node
}

type nodeKey struct {
	op                            Op
	domain                        Domain
	part                          Part
	width, height, offset, region int
	value                         uint64
	variable                      *Var
	name                          string
	args                          [3]*Node
	rest                          string // blocks and further operands
}

// Intern returns the one node that is equal to n.
func (in *Interner) Intern(n *Node) *Node {
	if known, ok := in.canonical[n]; ok {
		return known
	}
	if in.byKey == nil {
		in.byKey, in.canonical = map[nodeKey]*Node{}, map[*Node]*Node{}
	}
	key := nodeKey{
		op: n.Op, domain: n.Domain, part: n.Part, width: n.Width, height: n.Height, offset: n.Offset, region: n.Region,
		value: math.Float64bits(n.Value), variable: n.Var, name: n.Name,
	}
	if n.Blocks != nil {
		key.rest = fmt.Sprint(n.Blocks)
	}
	args := make([]*Node, len(n.Args))
	for i, arg := range n.Args {
		if args[i] = in.Intern(arg); i < len(key.args) {
			key.args[i] = args[i]
		} else {
			key.rest += fmt.Sprintf("%p", args[i])
		}
	}
	known, ok := in.byKey[key]
	if !ok {
		if known = n; !slices.Equal(args, n.Args) {
			known = Make(*n, args...)
		}
		in.byKey[key], in.canonical[known] = known, known
	}
	in.canonical[n] = known
	return known
}
