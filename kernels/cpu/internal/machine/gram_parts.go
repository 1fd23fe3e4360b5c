package machine

import "iter"

// This file has the two ways of making a part of a gram.

// A weightsPart is the lower triangle of the product of some layers' features δ[j]·x[a] with themselves.
type weightsPart struct {
	staircase
	layers []*gramLayer
}

// byWeights leaves out the own squares of the layers that are paired.
func byWeights(layers []*gramLayer, paired []bool, lanes int) *weightsPart {
	var columns []int
	for i, layer := range layers {
		first := len(columns)
		for k := range layer.weights {
			if paired[i] {
				columns = append(columns, first)
			} else {
				columns = append(columns, first+k+1)
			}
		}
	}
	return &weightsPart{staircase{rows: len(columns), columns: func(row int) int { return columns[row] }, lanes: lanes}, layers}
}

func (p *weightsPart) cycles() float64 {
	if p.width() == 0 {
		return 0
	}
	vectors := 0
	for row := range p.rows {
		vectors += p.reach(row)
	}
	return float64(len(p.layers[0].lefts)) * (p.productCycles(vectors) + formingCycles*float64(p.rows))
}

func (p *weightsPart) add(r *rows, packed int, fresh bool) {
	for o := range p.layers[0].lefts {
		var features side
		for _, l := range p.layers {
			features = append(features, products(l.deltas(r)[o:o+1], l.rights(r), false)...)
		}
		p.multiply(r, features, nil, packed, fresh && o == 0)
	}
}

func (p *weightsPart) entries() iter.Seq[gramEntry] {
	var weights []int32
	for _, l := range p.layers {
		weights = append(weights, l.weights...)
	}
	return func(yield func(gramEntry) bool) {
		for row := range p.rows {
			for column := range p.columns(row) {
				if !yield(gramEntry{row, column, [2]int32{weights[row], weights[column]}, row == column}) {
					return
				}
			}
		}
	}
}

// A pairsPart is the product of two layers' pairs of units with their pairs of inputs.
// The units give its rows, unless swapped is set.
type pairsPart struct {
	staircase
	first, second *gramLayer
	swapped       bool
}

func byPairs(first, second *gramLayer, lanes int) gramPart {
	const mostTransposed = 4096
	var ways [][]gramPart
	for _, swapped := range []bool{false, true} {
		p := &pairsPart{first: first, second: second, swapped: swapped}
		rows, columns := swapIf(swapped, p.pairs(first.units, second.units), p.pairs(first.inputs, second.inputs))
		if p.staircase = (staircase{rows: rows, columns: func(int) int { return columns }, lanes: lanes}); columns <= max(rows, mostTransposed) {
			ways = append(ways, []gramPart{p})
		}
	}
	return cheapest(ways...)[0]
}

func swapIf[T any](swap bool, a, b T) (first, second T) {
	if swap {
		return b, a
	}
	return a, b
}

func (p *pairsPart) symmetric() bool { return p.first == p.second }

// pairs counts the pairs of one of so many things in the first layer and one in the second. Within a layer their order does not matter.
func (p *pairsPart) pairs(first, second int) int {
	if p.symmetric() {
		return first * (first + 1) / 2
	}
	return first * second
}

// pair numbers those pairs, where the second layer has count things.
func (p *pairsPart) pair(i, j, count int) int {
	if p.symmetric() {
		return p.pairs(max(i, j), 0) + min(i, j)
	}
	return i*count + j
}

func (p *pairsPart) cycles() float64 {
	sums := (len(p.first.lefts) - 1) * p.pairs(p.first.units, p.second.units)
	return p.productCycles(p.rows*p.width()) + float64(formingCycles*(p.rows+p.columns(0))+sums)
}

func (p *pairsPart) add(r *rows, packed int, fresh bool) {
	units := products(p.first.deltas(r), p.second.deltas(r), p.symmetric())
	down, across := swapIf(p.swapped, units, products(p.first.rights(r), p.second.rights(r), p.symmetric()))
	p.multiply(r, down, across, packed, fresh)
}

func (p *pairsPart) entries() iter.Seq[gramEntry] {
	first, second := p.first, p.second
	return func(yield func(gramEntry) bool) {
		for i, weight := range first.weights {
			others := second.weights
			if p.symmetric() {
				others = others[:i+1]
			}
			for k, other := range others {
				units, inputs := p.pair(i/first.inputs, k/second.inputs, second.units), p.pair(i%first.inputs, k%second.inputs, second.inputs)
				row, column := swapIf(p.swapped, units, inputs)
				if !yield(gramEntry{row, column, [2]int32{weight, other}, p.symmetric() && i == k}) {
					return
				}
			}
		}
	}
}
