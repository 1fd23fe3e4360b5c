package expr

import "slices"

// chain is d·∂n/∂(operand i) for an elementwise n. It is the one table of derivatives: both modes of
// differentiation use it, and second derivatives come from using it twice.
func chain(n *Node, i int, d *Node) *Node {
	zero, one := Number(0), Number(1)
	a, b := n.Args[0], n.Args[len(n.Args)-1]
	switch n.Op {
	case Add:
		return d
	case Sub:
		return times(d, Number(float64(1-2*i)))
	case Mul:
		if a != b {
			return times(d, n.Args[1-i])
		}
		return times(d, Map(Mul, Number(float64(2-2*i)), a))
	case Div:
		if i == 1 {
			d = times(d, Map(Mul, Number(-1), n))
		}
		return Map(Div, d, b)
	case Min:
		return route(Map(Less, a, b), i, d)
	case Max:
		return route(Map(Less, b, a), i, d)
	case Select:
		if i == 0 {
			return zero
		}
		return route(a, i-1, d)
	case Abs:
		return times(d, Sign(a))
	case Sqrt:
		return Map(Div, times(d, Number(0.5)), n)
	case Tanh:
		return times(d, Map(Sub, one, Map(Mul, n, n)))
	case Exp:
		return times(d, n)
	case Expm1:
		return times(d, Map(Add, n, one))
	case Log:
		return Map(Div, d, a)
	default: // comparisons and Floor
		return zero
	}
}

// route passes d to branch 0 where the condition holds, and to branch 1 elsewhere.
func route(condition *Node, branch int, d *Node) *Node {
	branches := []*Node{Number(0), Number(0)}
	branches[branch] = d
	return Map(Select, condition, branches[0], branches[1])
}

// times is a·b with the scalar factors of both gathered into one, which costs nothing for each row.
func times(a, b *Node) *Node {
	scaleA, restA := factor(a)
	scaleB, restB := factor(b)
	return Map(Mul, Map(Mul, scaleA, scaleB), Map(Mul, restA, restB))
}

// factor splits n into a scalar and the rest.
func factor(n *Node) (scale, rest *Node) {
	switch {
	case n.Domain == Scalar:
		return n, Number(1)
	case n.Op == Spread && n.Args[0].Domain == Scalar:
		return n.Args[0], SpreadTo(Number(1), n.Width)
	case n.Op == Mul && n.Args[0].Domain == Scalar:
		return n.Args[0], n.Args[1]
	}
	return Number(1), n
}

// plus is a + b, as a subtraction where b is a negation.
func plus(a, b *Node) *Node {
	if scale, rest := factor(b); scale.Is(-1) && !a.Is(0) {
		return Map(Sub, a, rest)
	}
	return Map(Add, a, b)
}

// Sign is −1, 0 or 1.
func Sign(a *Node) *Node { return Map(Sub, Map(Less, Number(0), a), Map(Less, a, Number(0))) }

// Tangent is the rate of change of root when each seeded node changes at the rate of its seed (forward mode).
func Tangent(root *Node, seeds map[*Node]*Node) *Node {
	return tangent(root, seeds, func(*Node) bool { return false })
}

// localTangent is the derivative of root with respect to the matching element of x, through elementwise nodes alone.
func localTangent(root, x *Node) *Node {
	return tangent(root, map[*Node]*Node{x: Number(1)}, func(n *Node) bool { return !n.Op.Elementwise() && n.Op != Spread })
}

func tangent(root *Node, seeds map[*Node]*Node, held func(*Node) bool) *Node {
	rates := map[*Node]*Node{}
	for _, n := range Order(root) {
		args := make([]*Node, len(n.Args))
		for i, arg := range n.Args {
			args[i] = rates[arg]
		}
		switch {
		case seeds[n] != nil:
			rates[n] = seeds[n]
		case held(n) || !slices.ContainsFunc(args, func(d *Node) bool { return !d.Is(0) }):
			rates[n] = Number(0)
		default:
			rates[n] = tangentOf(n, args)
		}
		if n.Domain == Rows {
			rates[n] = SpreadTo(rates[n], n.Width)
		}
	}
	return rates[root]
}

// tangentOf is the rate of n, given the rates of its operands.
func tangentOf(n *Node, rates []*Node) *Node {
	total := Number(0)
	switch n.Op {
	case Product:
		if !rates[0].Is(0) {
			total = Multiply(rates[0], n.Blocks[0], n.Args[1])
		}
		if !rates[1].Is(0) {
			total = Map(Add, total, Multiply(n.Args[0], n.Blocks[0], rates[1]))
		}
	case Spread, Concat, Slice, FeatureSum, RowSum, Sum: // linear
		return n.With(rates)
	case FeatureMax:
	default:
		for i, rate := range rates {
			if !rate.Is(0) {
				total = plus(total, chain(n, i, rate))
			}
		}
	}
	return total
}

// A Backward pass holds the derivative of a scalar with respect to every node under it (reverse mode).
type Backward struct {
	order    []*Node
	adjoints map[*Node]*Node
	// Terms add up to the derivative with respect to the weights: one for each product.
	Terms []Term
}

// Differentiate makes the backward pass of loss.
func Differentiate(loss *Node, shortcuts ...Shortcut) *Backward {
	return differentiate(loss, Number(1), shortcuts)
}

// differentiate makes the backward pass of Σ seed·root, with the seed held constant.
func differentiate(root, seed *Node, shortcuts []Shortcut) *Backward {
	b := &Backward{order: Order(root), adjoints: map[*Node]*Node{root: seed}}
	trainable := map[*Node]bool{}
	for _, n := range b.order {
		trainable[n] = n.Op == Product || slices.ContainsFunc(n.Args, func(arg *Node) bool { return trainable[arg] })
	}
	for _, n := range slices.Backward(b.order) {
		d := b.adjoints[n]
		if d == nil || d.Is(0) {
			continue
		}
		if n.Op == Product {
			b.Terms = append(b.Terms, Term{n.Blocks[0], d, n.Args[1]})
		}
		for _, shortcut := range shortcuts {
			if shortcut.From == n {
				b.add(shortcut.To, times(d, shortcut.Slope))
			}
		}
		for i, arg := range n.Args {
			if trainable[arg] {
				b.add(arg, adjointOf(n, i, d))
			}
		}
	}
	return b
}

// A Shortcut adds Slope to ∂From/∂To in a backward pass, as Fahlman's prime offset does.
type Shortcut struct{ From, To, Slope *Node }

// add gives n its share d, summed over whatever n was repeated across.
func (b *Backward) add(n, d *Node) {
	switch {
	case n.Domain == Scalar && d.Domain == Rows:
		d = SumRows(d)
	case n.Domain == Rows && n.Width == 1:
		d = Across(FeatureSum, d)
	case n.Domain == Rows:
		d = SpreadTo(d, n.Width)
	}
	if sum := b.adjoints[n]; sum != nil {
		d = plus(sum, d)
	}
	b.adjoints[n] = d
}

// adjointOf is what the derivative d at n contributes to operand i.
func adjointOf(n *Node, i int, d *Node) *Node {
	switch n.Op {
	case Product:
		return Multiply(n.Args[0], n.Blocks[0].Transposed(), d)
	case Spread, FeatureSum, RowSum:
		return d
	case FeatureMax:
		return Number(0)
	case Concat:
		offset := 0
		for _, part := range n.Args[:i] {
			offset += part.Width
		}
		return Features(d, offset, n.Args[i].Width)
	case Slice:
		zeros := func(width int) *Node { return SpreadTo(Number(0), width) }
		parts := []*Node{zeros(n.Offset), d, zeros(n.Args[0].Width - n.Offset - n.Width)}
		return Join(slices.DeleteFunc(parts, func(part *Node) bool { return part.Width == 0 })...)
	default:
		return chain(n, i, d)
	}
}
