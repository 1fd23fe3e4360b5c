package machine

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
)

// A gram compiles the sum Σ v·vᵀ of an [expr.Gram].
//
// Within a layer v[j, a] = δ[j]·x[a], for unit j and input a. So two layers' part of the matrix is a sum over rows and outputs of
// δ[j]·x[a]·δ'[k]·x'[b], and there are two ways to make that a matrix product over the rows of a tile:
//
//	by weights:  (δ[j]·x[a]) times (δ'[k]·x'[b]), once for each output
//	by pairs:    (Σ over outputs of δ[j]·δ'[k]) times (x[a]·x'[b])
//
// The second is one product however many outputs there are. Within one layer both its sides are symmetric, which leaves a
// quarter of the square. But it has little to gain where a layer has few units or few inputs, and many pairs to form.
//
// The products go into a packed buffer, which unpack spreads over the matrix.
type gram struct {
	parts   []*gramPart
	vectors int // of the packed buffer
}

// A gramLayer is the factors that share their Lefts, such as a matrix of weights and its bias.
type gramLayer struct {
	lefts   []*expr.Node
	factors []expr.Factor
	// units and inputs count j and a, and weights gives the weight at (j, a).
	units, inputs int
	weights       []int32
}

// A gramPart is two layers' part of the matrix.
type gramPart struct {
	first, second *gramLayer
	byPairs       bool
	// Each side of the product is some features of a row. One side gives the rows of the packed result, and the other is
	// transposed to give its columns. That is the second side, unless swapped is set.
	features [2]int
	swapped  bool
	// offset and stride, in vectors, place the result in the packed buffer.
	offset, stride int
}

func (p *gramPart) symmetric() bool { return p.first == p.second }

// sides gives the side of the result's rows, and that of its columns.
func (p *gramPart) sides() (down, across int) {
	if p.swapped {
		return 1, 0
	}
	return 0, 1
}

func gramLayers(factors []expr.Factor) (layers []*gramLayer) {
	for _, f := range factors {
		i := slices.IndexFunc(layers, func(l *gramLayer) bool { return slices.Equal(l.lefts, f.Lefts) })
		if i < 0 {
			i, layers = len(layers), append(layers, &gramLayer{lefts: f.Lefts, units: f.Block.Out})
		}
		layers[i].factors, layers[i].inputs = append(layers[i].factors, f), layers[i].inputs+f.Block.In
	}
	for _, l := range layers {
		for j := range l.units {
			for _, f := range l.factors {
				for k := range f.Block.In {
					l.weights = append(l.weights, int32(f.Block.At(j, k)))
				}
			}
		}
	}
	return layers
}

// gramOf plans a Gram, once.
func (m *Machine) gramOf(n *expr.Node) *gram {
	if m.grams[n] != nil {
		return m.grams[n]
	}
	g, layers := &gram{}, gramLayers(n.Factors())
	for i, first := range layers {
		for _, second := range layers[:i+1] {
			p := m.cheapestPart(first, second)
			down, across := p.sides()
			p.offset, p.stride = g.vectors, ceilDiv(p.features[across], m.Set.Lanes())
			g.parts, g.vectors = append(g.parts, p), g.vectors+p.features[down]*p.stride
		}
	}
	m.grams[n] = g
	return g
}

// cheapestPart compares estimates of the cycles that each way takes for a vector of rows.
func (m *Machine) cheapestPart(first, second *gramLayer) (best *gramPart) {
	const forming, transposing, mostTransposed = 1.5, 2.5, 4096
	least, lanes, outputs := 0.0, m.Set.Lanes(), float64(len(first.lefts))
	for way := range 4 {
		p := &gramPart{first: first, second: second, byPairs: way >= 2, swapped: way%2 == 1}
		p.features = [2]int{len(first.weights), len(second.weights)}
		if p.byPairs {
			p.features = [2]int{p.pairs(first.units, second.units), p.pairs(first.inputs, second.inputs)}
		}
		down, across := p.sides()
		rows, columns := float64(p.features[down]), float64(ceilDiv(p.features[across], lanes)*lanes)
		products := rows * columns / 2
		if p.symmetric() && !p.byPairs {
			products = min(products, (rows/2+float64(lanes))*columns/2)
		}
		cycles := products + transposing*columns + forming*float64(p.features[0]+p.features[1])
		if p.byPairs {
			cycles += (outputs - 1) * float64(p.features[0])
		} else {
			cycles *= outputs
		}
		if best == nil || (cycles < least && p.features[across] <= mostTransposed) {
			best, least = p, cycles
		}
	}
	return best
}

// pairs counts the pairs of one of so many things in the first layer and one in the second. Within a layer their order does not matter.
func (p *gramPart) pairs(first, second int) int {
	if p.symmetric() {
		return first * (first + 1) / 2
	}
	return first * second
}
