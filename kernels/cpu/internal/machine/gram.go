package machine

import (
	"cmp"
	"iter"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// A gram compiles the sum Σ v·vᵀ of an [expr.Gram].
//
// Within a layer v[j, a] = δ[j]·x[a], for unit j and input a. So two layers' part of the matrix is a sum over rows and outputs of
// δ[j]·x[a]·δ'[k]·x'[b], and there are two ways to make that a matrix product over the rows of a tile:
//
//	by weights:  (δ[j]·x[a]) times (δ'[k]·x'[b]), once for each output
//	by pairs:    (Σ over outputs of δ[j]·δ'[k]) times (x[a]·x'[b])
//
// The first forms each weight's feature once for all layers. The second is one product however many outputs there are, and
// within one layer both its sides are symmetric, which leaves a quarter of the square. But it forms features for every two layers.
//
// The products go into a packed buffer, which unpack spreads over the matrix.
type gram struct {
	parts   []gramPart
	vectors int // of the packed buffer
}

// A gramPart is one of those products.
type gramPart interface {
	result() *staircase
	// cycles estimates its time for a vector of rows.
	cycles() float64
	// add adds a tile's rows to its result, in the packed buffer at an address.
	add(r *rows, packed int, fresh bool)
	entries() iter.Seq[gramEntry]
}

// A gramEntry is an element of a part's result, which belongs at two weights of the matrix.
// Unless it is a feature times itself, it also belongs at the mirror image.
type gramEntry struct {
	row, column int
	weights     [2]int32
	square      bool
}

// The cycles that a vector of a feature takes to form, and to transpose.
const formingCycles, transposingCycles = 2, 4

// A gramLayer is the factors that share their Lefts, such as a matrix of weights and its bias.
type gramLayer struct {
	lefts   []*expr.Node
	factors []expr.Factor
	// units and inputs count j and a, and weights gives the weight at (j, a).
	units, inputs int
	weights       []int32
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

func (m *Machine) planGrams() {
	m.grams = map[*expr.Node]*gram{}
	for statement := range program.All(slices.Concat(m.Program.Setup, m.Program.Epoch, m.Program.Finish)) {
		if pass, ok := statement.(*program.Pass); ok {
			for _, n := range program.Values(pass.Assignments) {
				if n.Op == expr.Gram {
					m.grams[n] = planGram(gramLayers(n.Factors()), m.Set.Lanes())
				}
			}
		}
	}
}

func planGram(layers []*gramLayer, lanes int) *gram {
	var apart []gramPart
	for i, layer := range layers {
		apart = append(apart, together(layers[i:i+1], lanes)...)
		for _, other := range layers[:i] {
			apart = append(apart, byPairs(layer, other, lanes))
		}
	}
	// The last layer's features need not be transposed, while the first layer's are padded to whole vectors for all the others.
	rising := slices.SortedStableFunc(slices.Values(layers), func(a, b *gramLayer) int { return len(a.weights) - len(b.weights) })
	falling := slices.Clone(rising)
	slices.Reverse(falling)
	g := &gram{parts: cheapest(together(rising, lanes), together(falling, lanes), apart)}
	for _, p := range g.parts {
		g.vectors = p.result().place(g.vectors)
	}
	return g
}

// together multiplies some layers by weights, except that a layer's own square goes by pairs where that is cheaper.
func together(layers []*gramLayer, lanes int) []gramPart {
	paired, squares := make([]bool, len(layers)), []gramPart{}
	whole := byWeights(layers, paired, lanes)
	for i, layer := range layers {
		paired[i] = true
		rest, square := byWeights(layers, paired, lanes), byPairs(layer, layer, lanes)
		if paired[i] = rest.cycles()+square.cycles() < whole.cycles(); paired[i] {
			whole, squares = rest, append(squares, square)
		}
	}
	if whole.width() == 0 {
		return squares
	}
	return append(squares, whole)
}

func cheapest(plans ...[]gramPart) []gramPart {
	cycles := func(plan []gramPart) (total float64) {
		for _, p := range plan {
			total += p.cycles()
		}
		return total
	}
	return slices.MinFunc(plans, func(a, b []gramPart) int { return cmp.Compare(cycles(a), cycles(b)) })
}
