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

// A product is two features of a tile, by their addresses. Address 0 stands for ones.
type product [2]moving

// A side lists its features, each a sum of products.
type side [][]product

// features computes the nodes' features for a tile, and lists their addresses.
func (r *rows) features(nodes ...*expr.Node) (features []moving) {
	for _, n := range nodes {
		for j := range n.Width {
			if features = append(features, moving{}); !n.Is(1) {
				features[len(features)-1] = r.value(n).plus(j * r.featureBytes())
			}
		}
	}
	return features
}

func (l *gramLayer) rights(r *rows) (features []moving) {
	for _, f := range l.factors {
		features = append(features, r.features(f.Right)...)
	}
	return features
}

// products has the feature Σ over o of lefts[o][i]·rights[o][j], for each i and then each j, or each j ≤ i.
func products(lefts, rights [][]moving, lowerTriangle bool) (s side) {
	for i := range lefts[0] {
		for j := 0; j < len(rights[0]) && (j <= i || !lowerTriangle); j++ {
			feature := make([]product, len(lefts))
			for o := range feature {
				feature[o] = product{lefts[o][i], rights[o][j]}
			}
			s = append(s, feature)
		}
	}
	return s
}

// add adds one tile's rows to the packed buffer at an address.
func (g *gram) add(r *rows, packed int, fresh bool) {
	for _, p := range g.parts {
		var deltas, inputs [2][][]moving // by layer, output and feature
		for i, l := range []*gramLayer{p.first, p.second} {
			inputs[i] = [][]moving{l.rights(r)}
			for _, left := range l.lefts {
				deltas[i] = append(deltas[i], r.features(left))
			}
		}
		r.settle()
		if p.byPairs {
			p.multiply(r, [2]side{products(deltas[0], deltas[1], p.symmetric()), products(inputs[0], inputs[1], p.symmetric())}, packed, fresh)
			continue
		}
		for o := range deltas[0] {
			p.multiply(r, [2]side{products(deltas[0][o:o+1], inputs[0], false), products(deltas[1][o:o+1], inputs[1], false)}, packed, fresh && o == 0)
		}
	}
}

// formedAtOnce is how many features are formed before they are used, while they are in the cache. It is a multiple of any block's sides.
const formedAtOnce = 48

// multiply adds the product of two sides over a tile's rows to the part's result.
func (p *gramPart) multiply(r *rows, sides [2]side, packed int, fresh bool) {
	down, across := p.sides()
	lanes, vector := r.Set.Lanes(), r.Set.VectorBytes
	// Each vector of columns is contiguous over the rows. The odd gap keeps neighbours out of each other's cache sets.
	length := r.vectors*lanes + 2
	formed, address := r.scratch.take(formedAtOnce*r.vectors), r.scratch.take(p.stride*length)
	defer r.scratch.release(formed)
	defer r.scratch.release(address)
	transposed := matrix{fixed(address), vector, length * vector}
	for first := 0; first < len(sides[across]); first += formedAtOnce {
		count := r.form(formed, sides[across][first:])
		r.transpose(fixed(formed), r.featureBytes(), count, r.tile.rows, transposed.from(0, first/lanes))
	}
	result := matrix{fixed(packed + p.offset*vector), p.stride * vector, vector}
	features := matrix{fixed(formed), r.featureBytes(), r.Set.ElementBytes}
	block := func(first, from, to, column, end int) {
		c := result.from(first+from, column)
		mu := multiplication{c: c, rows: to - from, columns: end - column, numbers: true}
		if mu.factors = []factors{{features.from(from, 0), transposed.from(0, column), r.tile.rows}}; !fresh {
			mu.start = &c
		}
		r.multiply(mu)
	}
	for first := 0; first < len(sides[down]); first += formedAtOnce {
		count := r.form(formed, sides[down][first:])
		if p.byPairs || !p.symmetric() {
			block(first, 0, count, 0, p.stride)
			continue
		}
		// Only the lower triangle is needed, so the columns that cross the diagonal leave out the rows above it.
		whole := min(first/lanes+2, ceilDiv(first+count, lanes))
		block(first, 0, count, 0, whole)
		for column := whole; column*lanes < first+count; column += 2 {
			block(first, column*lanes-first, count, column, min(column+2, ceilDiv(first+count, lanes)))
		}
	}
}

// form computes a side's first features into a buffer, and returns how many.
func (r *rows) form(buffer int, s side) int {
	s = s[:min(len(s), formedAtOnce)]
	e := r.elementwise(r.vectors)
	leaf := func(address moving) *expr.Node {
		if address == (moving{}) {
			return expr.Number(1)
		}
		return e.array(address)
	}
	for i, feature := range s {
		sum := expr.Number(0)
		for _, p := range feature {
			sum = expr.Map(expr.Add, expr.Map(expr.Mul, leaf(p[0]), leaf(p[1])), sum)
		}
		e.assign(fixed(buffer+i*r.featureBytes()), sum)
	}
	e.flush()
	return len(s)
}
