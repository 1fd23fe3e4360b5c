package expr

import "slices"

// A Block is a matrix inside a vector: element (j, k) is at Offset + j·OutStride + k·InStride.
type Block struct {
	Offset              int
	Out, In             int
	OutStride, InStride int
}

// At is the position of element (j, k).
func (b Block) At(j, k int) int { return b.Offset + j*b.OutStride + k*b.InStride }

// Transposed is the same elements with the roles of j and k exchanged.
func (b Block) Transposed() Block {
	return Block{Offset: b.Offset, Out: b.In, In: b.Out, OutStride: b.InStride, InStride: b.OutStride}
}

// Same reports whether two blocks have every element (j, k) in the same place.
func (b Block) Same(other Block) bool {
	return b.Offset == other.Offset && b.Out == other.Out && b.In == other.In &&
		(b.Out == 1 || b.OutStride == other.OutStride) && (b.In == 1 || b.InStride == other.InStride)
}

// A Cover says how often some blocks hold each element of a vector.
type Cover uint8

// The covers.
const (
	Exactly Cover = iota // once
	Partly               // at most once
	Twice                // some more than once
)

// CoverOf is how some blocks cover a vector of a length.
func CoverOf(blocks []Block, length int) Cover {
	held := make([]bool, length)
	for _, block := range blocks {
		for j := range block.Out {
			for k := range block.In {
				if held[block.At(j, k)] {
					return Twice
				}
				held[block.At(j, k)] = true
			}
		}
	}
	if slices.Contains(held, false) {
		return Partly
	}
	return Exactly
}
