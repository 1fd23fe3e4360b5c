package expr

import "slices"

// A Factor is one block's share of the vectors that a Gram adds up. For each row there are as many vectors as Lefts,
// and vector o has Lefts[o][j]·Right[k] at Block.At(j, k). Where the blocks of several factors overlap, their shares add.
type Factor struct {
	Block Block
	Lefts []*Node
	Right *Node
}

// Factors returns the factors of a Gram. They all have the same number of Lefts.
func (n *Node) Factors() []Factor {
	var factors []Factor
	for args := range slices.Chunk(n.Args, len(n.Args)/len(n.Blocks)) {
		factors = append(factors, Factor{n.Blocks[len(factors)], args[1:], args[0]})
	}
	return factors
}

// GaussNewton is the Gram Σ_rows JᵀMJ, for a network with so many weights. J is the Jacobian of a row's outputs in the
// weights, and M the Hessian of the loss in those outputs, less any negative curvature.
// The outputs are taken before squashing if the loss reads them there, as cross-entropy does.
func GaussNewton(loss, net, output *Node, weights int) *Node {
	if Contains(Substitute(loss, map[*Node]*Node{output: Columns(Target, output.Width)}), isProduct) {
		output = net
	}
	backward := Differentiate(loss)
	root, coupled := backward.curvatureRoot(output)
	if slope := localTangent(output, net); coupled == nil && !Contains(Substitute(output, map[*Node]*Node{net: Columns(Target, net.Width)}), mixesFeatures) {
		// Each output has a net input of its own, so the backward passes can begin there.
		output, root = net, Map(Mul, root, slope)
	}
	var factors []Factor
	for o := range output.Width {
		seed := adjointOf(Make(Node{Op: Slice, Width: 1, Offset: o}, output), 0, Features(root, o, 1))
		if coupled != nil {
			seed = Map(Add, seed, Map(Mul, Features(coupled.along, o, 1), coupled.slope))
		}
		for _, term := range differentiate(output, seed, nil).Terms {
			i := slices.IndexFunc(factors, func(f Factor) bool { return f.Block == term.Block && f.Right == term.Right })
			if i < 0 {
				i, factors = len(factors), append(factors, Factor{term.Block, slices.Repeat([]*Node{Number(0)}, output.Width), term.Right})
			}
			factors[i].Lefts[o] = Map(Add, factors[i].Lefts[o], term.Left)
		}
	}
	if factors == nil {
		Fail("the loss has no curvature in the outputs, so its Gauss–Newton matrix is zero")
	}
	n, args := matrixOf(Gram, weights, weights), []*Node{}
	for _, f := range factors {
		n.Blocks, args = append(n.Blocks, f.Block), append(args, SpreadTo(f.Right, f.Block.In))
		for _, left := range f.Lefts {
			args = append(args, SpreadTo(left, f.Block.Out))
		}
	}
	return Make(n, args...)
}

func isProduct(n *Node) bool { return n.Op == Product }

func mixesFeatures(n *Node) bool { return Product <= n.Op && n.Op <= FeatureMax && n.Op != Spread }

// A rankOne is the matrix slope·alongᵀ.
type rankOne struct{ slope, along *Node }

// curvatureRoot gives R = diag(root) + coupled, for which R·Rᵀ is the Hessian of the loss in a row's outputs z.
// A sum of such squares stays positive semi-definite however it is rounded.
//
// That Hessian is diag(d) + c·s·sᵀ, where the second term, as in [Backward.Diagonal], comes from a softmax. With r = √d and
// u = s/r, the root is diag(r) + t·s·uᵀ for the t that solves 2t + t²·u·u = c.
func (b *Backward) curvatureRoot(z *Node) (root *Node, coupled *rankOne) {
	couplings, zero, one := b.couplings(z), Number(0), Number(1)
	rearranges := func(n *Node) bool {
		return (n.Op == Slice || n.Op == Concat) && n != z && Contains(n, func(under *Node) bool { return under == z })
	}
	if b.adjoints[z] == nil {
		return SpreadTo(zero, z.Width), nil
	}
	if len(couplings) > 1 || slices.ContainsFunc(b.order, rearranges) {
		Fail("the Gauss–Newton matrix needs a loss that neither slices nor joins the outputs, and normalises them at most once")
	}
	root = SpreadTo(Map(Sqrt, Map(Max, localTangent(b.adjoints[z], z), zero)), z.Width)
	if couplings == nil {
		return root, nil
	}
	c, s := couplings[0].curvature, couplings[0].slope
	u := Map(Select, root, Map(Div, s, root), zero)
	discriminant := Map(Max, Map(Add, one, Map(Mul, c, Across(FeatureSum, square(u)))), zero)
	return root, &rankOne{s, Map(Mul, u, Map(Div, c, Map(Add, one, Map(Sqrt, discriminant))))}
}
