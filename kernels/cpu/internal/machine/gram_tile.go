package machine

import "github.com/myriad/myriad/internal/expr"

// This file writes the code of a gram for one tile of rows.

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
