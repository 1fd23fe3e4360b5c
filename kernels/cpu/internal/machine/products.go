package machine

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
)

// A productSum is what one multiplication computes: a sum of products, perhaps times 1 − tanh², as in a backward pass.
type productSum struct {
	products []*expr.Node
	tanh     *expr.Node
}

// productSum returns n in that form, or nil.
func (r *rows) productSum(n *expr.Node) *productSum {
	if products := r.products(n); products != nil {
		return &productSum{products: products}
	}
	if n.Op != expr.Mul || slices.ContainsFunc(n.Args, r.shared) {
		return nil
	}
	products, slope := r.products(n.Args[0]), n.Args[1]
	if products == nil || n.Args[0].Width != slope.Width || slope.Op != expr.Sub || !slope.Args[0].Is(1) {
		return nil
	}
	square := slope.Args[1]
	if square.Op != expr.Mul || square.Args[0] != square.Args[1] || r.shared(square) {
		return nil
	}
	return &productSum{products, square.Args[0]}
}

// products returns the products that n adds up, if no part of that sum is needed elsewhere.
func (r *rows) products(n *expr.Node) []*expr.Node {
	if n.Op == expr.Product {
		return []*expr.Node{n}
	}
	if expr.Summands(n) == nil || slices.ContainsFunc(n.Args, r.shared) {
		return nil
	}
	left, right := r.products(n.Args[0]), r.products(n.Args[1])
	if left == nil || right == nil {
		return nil
	}
	return append(left, right...)
}

// matrix views a value as features down and vectors across. Ones take no space.
func (r *rows) matrix(n *expr.Node) matrix {
	if n.Is(1) {
		return matrix{moving: fixed(r.number(1))}
	}
	return matrix{r.value(n), r.featureBytes(), r.Set.VectorBytes}
}

// weights views a block of a vector.
func (m *Machine) weights(address int, b expr.Block) matrix {
	return matrix{fixed(address + b.Offset*m.weightBytes), b.OutStride * m.weightBytes, b.InStride * m.weightBytes}
}

func (r *rows) sumProducts(sum *productSum, place func() moving) {
	mu := multiplication{rows: sum.products[0].Width, columns: r.vectors, numbers: !r.RunsInLanes}
	for _, product := range sum.products {
		weights := r.weights(r.address[product.Args[0].Var], product.Blocks[0])
		if product.IsBias() && mu.start == nil {
			weights.across = 0
			mu.start, mu.bias = &weights, true
		} else {
			mu.factors = append(mu.factors, factors{weights, r.matrix(product.Args[1]), product.Blocks[0].In})
		}
	}
	if sum.tanh != nil {
		mu.tanh = new(r.matrix(sum.tanh))
		defer r.used(sum.tanh) // its square uses it twice
		defer r.used(sum.tanh)
	}
	r.settle()
	mu.c = matrix{place(), r.featureBytes(), r.Set.VectorBytes}
	r.multiply(mu)
	for _, product := range sum.products {
		r.used(product.Args[1])
	}
}
