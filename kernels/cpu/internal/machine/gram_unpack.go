package machine

import (
	"slices"
	"unsafe"

	"github.com/myriad/myriad/internal/expr"
)

// An unpacking says which numbers of the packed buffer add up to each number of the matrix, as far as the vector
// in each row that holds the diagonal.
type unpacking struct {
	// sources has the first for each, or the zero that follows the buffer. more has the rest, which only weights that are used twice have.
	sources [][]int32
	more    []struct{ row, column, from int32 }
}

func (g *gram) unpacking(size, lanes int) (u unpacking) {
	zero := int32(g.vectors * lanes)
	for row := range size {
		u.sources = append(u.sources, slices.Repeat([]int32{zero}, (row/lanes+1)*lanes))
	}
	add := func(row, column, from int32) {
		switch sources := u.sources[row]; {
		case int(column) >= len(sources):
		case sources[column] == zero:
			sources[column] = from
		default:
			u.more = append(u.more, struct{ row, column, from int32 }{row, column, from})
		}
	}
	for _, p := range g.parts {
		result := p.result()
		for e := range p.entries() {
			from := int32(result.position(e.row, e.column))
			if add(e.weights[0], e.weights[1], from); !e.square {
				add(e.weights[1], e.weights[0], from)
			}
		}
	}
	return u
}

// unpack spreads the packed buffer at an address over the lower triangle of a matrix, and transposes that into the upper one.
// It needs room for one more vector after the buffer.
func (g *gram) unpack(a *assembler, packed int, into *expr.Var) {
	var u unpacking
	m, lanes, size := a.Machine, a.Set.Lanes(), into.Height
	m.fills = append(m.fills, func() { u = g.unpacking(size, lanes) })
	m.codeBytes += 4 * size * (size/2 + lanes)
	a.fill(packed+g.vectors*m.Set.VectorBytes, 1, 0)
	a.do(func() {
		from, to := m.arena.Bytes(packed, (g.vectors+1)*m.Set.VectorBytes), m.arena.Bytes(m.address[into], m.matrixBytes(into))
		if m.Set.ElementBytes == 4 {
			gatherNumbers(numbersIn[float32](to), numbersIn[float32](from), u)
		} else {
			gatherNumbers(numbersIn[float64](to), numbersIn[float64](from), u)
		}
	})
	vectors := a.inVectors(a.padded(m.address[into], size))
	for row := lanes; row < size; row += lanes {
		a.transpose(vectors.at(row, 0), vectors.down, min(lanes, size-row), row, vectors.from(0, row/lanes))
	}
}

func numbersIn[T float32 | float64](bytes []byte) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(&bytes[0])), len(bytes)/int(unsafe.Sizeof(T(0))))
}

func gatherNumbers[T float32 | float64](matrix, packed []T, u unpacking) {
	stride := len(matrix) / len(u.sources)
	for i, sources := range u.sources {
		gatherRow(matrix[i*stride:], packed, sources)
	}
	for _, more := range u.more {
		matrix[int(more.row)*stride+int(more.column)] += packed[more.from]
	}
}

// gatherRow takes two numbers at a time, since no vector has fewer. Inlined, it runs short of registers.
//
//go:noinline
func gatherRow[T float32 | float64](row, packed []T, sources []int32) {
	row = row[:len(sources)]
	for i := 1; i < len(sources); i += 2 {
		row[i-1], row[i] = packed[sources[i-1]], packed[sources[i]]
	}
}
