package machine

import "github.com/myriad/myriad/internal/expr"

// This file writes the code of a gram for one tile of rows.

// A product is two features of a tile, by their addresses. Address 0 stands for ones.
type product [2]moving

// A side lists its features, each a sum of products.
type side [][]product

// features computes a node's features for a tile, and lists their addresses.
func (r *rows) features(n *expr.Node) []moving {
	features := make([]moving, n.Width)
	if !n.Is(1) {
		for j := range features {
			features[j] = r.value(n).plus(j * r.featureBytes())
		}
	}
	return features
}

// rights has one list, of the layer's inputs.
func (l *gramLayer) rights(r *rows) [][]moving {
	var inputs []moving
	for _, f := range l.factors {
		inputs = append(inputs, r.features(f.Right)...)
	}
	return [][]moving{inputs}
}

// deltas has a list of the layer's units for each output.
func (l *gramLayer) deltas(r *rows) (deltas [][]moving) {
	for _, left := range l.lefts {
		deltas = append(deltas, r.features(left))
	}
	return deltas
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
		p.add(r, packed, fresh)
	}
}

// formedAtOnce is how many features are formed before they are used, while they are in the cache. It is a multiple of any block's sides.
const formedAtOnce = 48

// A staircase is the result of a product, in which no row has fewer columns than the one before.
// It is stored in strips of formedAtOnce rows, each as wide as its last row.
type staircase struct {
	rows    int
	columns func(row int) int
	lanes   int
	strips  []struct{ offset, width int } // in vectors of the packed buffer
}

func (s *staircase) result() *staircase { return s }

// reach is the vectors in a row, and width those in the longest.
func (s *staircase) reach(row int) int { return ceilDiv(s.columns(row), s.lanes) }
func (s *staircase) width() int        { return s.reach(s.rows - 1) }

// productCycles estimates the time to transpose the columns' features, and to add a vector of rows to so many vectors of the result.
func (s *staircase) productCycles(vectors int) float64 {
	return float64(s.lanes) * (float64(vectors)/2 + transposingCycles*float64(s.width()))
}

// place puts the strips in the packed buffer from an offset on, and returns their end.
func (s *staircase) place(offset int) int {
	for first := 0; first < s.rows; first += formedAtOnce {
		end := min(first+formedAtOnce, s.rows)
		s.strips = append(s.strips, struct{ offset, width int }{offset, s.reach(end - 1)})
		offset += (end - first) * s.reach(end-1)
	}
	return offset
}

// position is the number of an element in the packed buffer.
func (s *staircase) position(row, column int) int {
	strip := s.strips[row/formedAtOnce]
	return (strip.offset+row%formedAtOnce*strip.width)*s.lanes + column
}

// multiply adds the product of two sides over a tile's rows. One gives the rows of the result, and the other is transposed to
// give its columns. If that is nil, the first side gives both, and no row may reach past the diagonal.
func (s *staircase) multiply(r *rows, down, across side, packed int, fresh bool) {
	r.settle()
	vector := r.Set.VectorBytes
	// Each vector of columns is contiguous over the rows. The odd gap keeps neighbours out of each other's cache sets.
	length := r.vectors*s.lanes + 2
	formed, address := r.scratch.take(formedAtOnce*r.vectors), r.scratch.take(s.width()*length)
	defer r.scratch.release(formed)
	defer r.scratch.release(address)
	features, transposed := matrix{fixed(formed), r.featureBytes(), r.Set.ElementBytes}, matrix{fixed(address), vector, length * vector}
	transpose := func(first, count int) {
		r.transpose(fixed(formed), r.featureBytes(), min(count, s.width()*s.lanes-first), r.tile.rows, transposed.from(0, first/s.lanes))
	}
	for first := 0; first < len(across); first += formedAtOnce {
		transpose(first, r.form(formed, across[first:]))
	}
	for i, strip := range s.strips {
		first := i * formedAtOnce
		count := r.form(formed, down[first:])
		if across == nil {
			transpose(first, count)
		}
		result := matrix{fixed(packed + strip.offset*vector), strip.width * vector, vector}
		// Each block leaves out the rows that end before it. It is two vectors wide if it can be, since one is slow.
		for row, column := 0, 0; column < strip.width; {
			for s.reach(first+row) <= column {
				row++
			}
			end, c := min(max(s.reach(first+row), column+2), strip.width), result.from(row, column)
			mu := multiplication{c: c, rows: count - row, columns: end - column, numbers: true}
			if mu.factors = []factors{{features.from(row, 0), transposed.from(0, column), r.tile.rows}}; !fresh {
				mu.start = &c
			}
			r.multiply(mu)
			column = end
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
