package expr

import "slices"

// Squares returns terms that add up, for each weight, the squares of the rows' contributions to the gradient.
// Products that share a block contribute (Σ d·x)² = Σ Σ (d·d')(x·x').
func (b *Backward) Squares() []Term {
	var squares []Term
	for _, s := range b.Terms {
		for _, t := range b.Terms {
			if t.Block == s.Block.Transposed() && t.Block != s.Block {
				t = Term{s.Block, t.Right, t.Left}
			}
			if t.Block == s.Block {
				squares = append(squares, Term{s.Block, Map(Mul, s.Left, t.Left), Map(Mul, s.Right, t.Right)})
			}
		}
	}
	return squares
}

// Diagonal returns terms that add up to Le Cun's diagonal of the Hessian, Σ_rows A·x², where A is the second
// derivative of the loss in a unit's net input z. For each elementwise function h of z that feeds products,
//
//	A(z) = h'²·A(h) + h''·dE/dh,   A(h) = Σ w²·A(z) over the units that h feeds.
//
// A loss that sums q(z) over the outputs inside a function G, as softmax does, adds G”·q'q'ᵀ to the Hessian in z;
// that matrix is carried whole to the layer below. The result is exact for one hidden layer.
func (b *Backward) Diagonal() []Term {
	var terms []Term
	fed := map[*Node]*Node{} // A(h)
	for _, z := range slices.Backward(NetInputs(b.order[len(b.order)-1])) {
		if b.adjoints[z] == nil {
			continue
		}
		own := localTangent(b.adjoints[z], z)
		for _, h := range b.order {
			if fed[h] != nil && h.Width == z.Width {
				own = Map(Add, own, Map(Mul, square(localTangent(h, z)), fed[h]))
			}
		}
		own = SpreadTo(own, z.Width)
		couplings := b.couplings(z)
		whole := own
		for _, c := range couplings {
			whole = Map(Add, whole, Map(Mul, c.curvature, square(c.slope)))
		}
		for _, product := range Summands(z) {
			weights, x, back := product.Args[0], product.Args[1], product.Blocks[0].Transposed()
			terms = append(terms, Term{product.Blocks[0], whole, square(x)})
			if b.adjoints[x] == nil {
				continue
			}
			below := Multiply(square(weights), back, own)
			for _, c := range couplings {
				below = Map(Add, below, Map(Mul, c.curvature, square(Multiply(weights, back, c.slope))))
			}
			if fed[x] != nil {
				below = Map(Add, fed[x], below)
			}
			fed[x] = below
		}
	}
	return terms
}

// A coupling is the term curvature·slope·slopeᵀ of a Hessian.
type coupling struct{ curvature, slope *Node }

func (b *Backward) couplings(z *Node) []coupling {
	var couplings []coupling
	for _, sum := range b.order {
		if sum.Op != FeatureSum || b.adjoints[sum] == nil {
			continue
		}
		c := coupling{localTangent(b.adjoints[sum], sum), localTangent(sum.Args[0], z)}
		if !c.curvature.Is(0) && !c.slope.Is(0) {
			couplings = append(couplings, c)
		}
	}
	return couplings
}

// NetInputs lists the largest sums of products under root, from the inputs up. Each is the net input of a layer.
func NetInputs(root *Node) []*Node {
	order, used := Order(root), map[*Node]bool{root: true}
	for _, n := range order {
		if Summands(n) == nil || n.Op == Product {
			for _, arg := range n.Args {
				used[arg] = true
			}
		}
	}
	return slices.DeleteFunc(order, func(n *Node) bool { return !used[n] || Summands(n) == nil })
}

// Summands returns the products that n adds up, or nil if it is anything else.
func Summands(n *Node) []*Node {
	switch {
	case n.Op == Product:
		return []*Node{n}
	case n.Op != Add || n.Args[0].Width != n.Args[1].Width:
		return nil
	}
	left, right := Summands(n.Args[0]), Summands(n.Args[1])
	if left == nil || right == nil {
		return nil
	}
	return append(left, right...)
}

func square(n *Node) *Node { return Map(Mul, n, n) }
