package machine

import (
	"unsafe"

	"github.com/myriad/myriad/internal/expr"
)

// An unpacking says where a part's elements lie in the packed buffer. That of unit j and input a of the first layer, and
// unit k and input b of the second, is number units[j][k] + inputs[a][b].
type unpacking struct {
	*gramPart
	units, inputs []int32
}

func (p *gramPart) unpacking(lanes int) unpacking {
	steps := [2]int{1, 1} // from one feature of each side to the next
	down, _ := p.sides()
	steps[down] = p.stride * lanes
	table := func(rows, columns int, position func(i, j int) int) (positions []int32) {
		positions = make([]int32, 0, rows*columns)
		for i := range rows {
			for j := range columns {
				positions = append(positions, int32(position(i, j)))
			}
		}
		return positions
	}
	pair := func(i, j, columns int) int {
		if p.symmetric() {
			return p.pairs(max(i, j), 0) + min(i, j)
		}
		return i*columns + j
	}
	first, second, start := p.first, p.second, p.offset*lanes
	unit := func(j, k int) int { return start + j*first.inputs*steps[0] + k*second.inputs*steps[1] }
	input := func(a, b int) int { return a*steps[0] + b*steps[1] }
	if p.byPairs {
		unit = func(j, k int) int { return start + pair(j, k, second.units)*steps[0] }
		input = func(a, b int) int { return pair(a, b, second.inputs) * steps[1] }
	}
	return unpacking{p, table(first.units, second.units, unit), table(first.inputs, second.inputs, input)}
}

// unpack spreads the packed buffer at an address over both triangles of a matrix.
func (g *gram) unpack(a *assembler, packed int, into *expr.Var) {
	m, parts := a.Machine, make([]unpacking, len(g.parts))
	for i, p := range g.parts {
		m.fills = append(m.fills, func() { parts[i] = p.unpacking(m.Set.Lanes()) })
		m.codeBytes += 4 * (p.first.units*p.second.units + p.first.inputs*p.second.inputs)
	}
	stride := m.rowVectors(into.Width) * m.Set.Lanes()
	a.do(func() {
		from, to := m.arena.Bytes(packed, g.vectors*m.Set.VectorBytes), m.arena.Bytes(m.address[into], m.matrixBytes(into))
		clear(to)
		for _, part := range parts {
			if m.Set.ElementBytes == 4 {
				addPart(numbersIn[float32](to), stride, numbersIn[float32](from), part)
			} else {
				addPart(numbersIn[float64](to), stride, numbersIn[float64](from), part)
			}
		}
	})
}

func numbersIn[T float32 | float64](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), len(bytes)/int(unsafe.Sizeof(T(0))))
}

// addPart adds a part and its mirror image to a matrix. They add, since a weight may be used in several layers.
func addPart[T float32 | float64](matrix []T, stride int, packed []T, p unpacking) {
	first, second := p.first, p.second
	for i, weight := range first.weights {
		j, a := i/first.inputs, i%first.inputs
		units, inputs := p.units[j*second.units:][:second.units], p.inputs[a*second.inputs:][:second.inputs]
		row, column := matrix[int(weight)*stride:], matrix[weight:]
		if p.symmetric() { // the elements before the diagonal, and then the one on it
			addRuns(row, column, stride, packed, units[:j], inputs, second.weights)
			addRuns(row, column, stride, packed, units[j:j+1], inputs[:a], second.weights[j*second.inputs:])
			row[weight] += packed[units[j]+inputs[a]]
		} else {
			addRuns(row, column, stride, packed, units, inputs, second.weights)
		}
	}
}

// addRuns adds the elements of some units and inputs of the second layer, whose weights are given, to a row and a column.
func addRuns[T float32 | float64](row, column []T, stride int, packed []T, units, inputs, weights []int32) {
	for k, unit := range units {
		from, others := packed[unit:], weights[k*len(inputs):][:len(inputs)]
		for b, input := range inputs {
			value, other := from[input], int(others[b])
			row[other] += value
			column[other*stride] += value
		}
	}
}
