package machine

import (
	"slices"
	"unsafe"

	"github.com/myriad/myriad/internal/expr"
)

// position is the number, in the packed buffer, of the element for unit j and input a of the first layer, and unit k and
// input b of the second. Within one layer, (k, b) must not come after (j, a).
func (p *gramPart) position(j, a, k, b, lanes int) int {
	features := [2]int{j*p.first.inputs + a, k*p.second.inputs + b}
	switch {
	case p.byPairs && p.symmetric():
		features = [2]int{p.pairs(j, 0) + k, p.pairs(max(a, b), 0) + min(a, b)}
	case p.byPairs:
		features = [2]int{j*p.second.units + k, a*p.second.inputs + b}
	}
	down, across := p.sides()
	return (p.offset+features[down]*p.stride)*lanes + features[across]
}

// An unpacking says which numbers of the packed buffer add up to each number of the matrix, its padding included.
type unpacking struct {
	// sources has the first for each, or −1 for none. more has the rest, which only weights that are used twice have.
	sources []int32
	more    []struct{ to, from int32 }
}

func (g *gram) unpacking(rows, stride, lanes int) (u unpacking) {
	u.sources = slices.Repeat([]int32{-1}, rows*stride)
	add := func(row, column, from int32) {
		if to := row*int32(stride) + column; u.sources[to] < 0 {
			u.sources[to] = from
		} else {
			u.more = append(u.more, struct{ to, from int32 }{to, from})
		}
	}
	for _, p := range g.parts {
		for i, row := range p.first.weights {
			others := p.second.weights
			if p.symmetric() {
				others = others[:i+1]
			}
			for n, column := range others {
				from := int32(p.position(i/p.first.inputs, i%p.first.inputs, n/p.second.inputs, n%p.second.inputs, lanes))
				if add(row, column, from); !p.symmetric() || n != i {
					add(column, row, from)
				}
			}
		}
	}
	return u
}

// unpack spreads the packed buffer at an address over both triangles of a matrix.
func (g *gram) unpack(a *assembler, packed int, into *expr.Var) {
	var u unpacking
	m, lanes := a.Machine, a.Set.Lanes()
	m.fills = append(m.fills, func() { u = g.unpacking(into.Height, m.rowVectors(into.Width)*lanes, lanes) })
	m.codeBytes += 4 * m.matrixBytes(into) / m.Set.ElementBytes
	a.do(func() {
		from, to := m.arena.Bytes(packed, g.vectors*m.Set.VectorBytes), m.arena.Bytes(m.address[into], m.matrixBytes(into))
		if m.Set.ElementBytes == 4 {
			gatherNumbers(numbersIn[float32](to), numbersIn[float32](from), u)
		} else {
			gatherNumbers(numbersIn[float64](to), numbersIn[float64](from), u)
		}
	})
}

func numbersIn[T float32 | float64](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), len(bytes)/int(unsafe.Sizeof(T(0))))
}

func gatherNumbers[T float32 | float64](matrix, packed []T, u unpacking) {
	for i, from := range u.sources[:len(matrix)] {
		if uint(from) < uint(len(packed)) {
			matrix[i] = packed[from]
		} else {
			matrix[i] = 0
		}
	}
	for _, more := range u.more {
		matrix[more.to] += packed[more.from]
	}
}
