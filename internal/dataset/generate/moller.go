package generate

import (
	"iter"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
)

// spirals is Lang and Witbrock's problem: 97 points that wind three times around the origin, each followed by its mirror image.
func spirals() *Generator {
	return &Generator{Inputs: 2, Relevant: 2, Rows: [3]int{194}, Signed: true, Fill: func(rows iter.Seq[[]float64], _ *rand.Rand) {
		n := 0
		for row := range rows {
			i, side := float64(n/2), float64(1-2*(n%2))
			sin, cos := math.Sincos(i * math.Pi / 16)
			radius := 6.5 * (104 - i) / 104
			row[0], row[1], row[2] = side*radius*sin, side*radius*cos, side
			n++
		}
	}}
}

// parity is every pattern of n bits, with target 1 where an odd number are set.
func parity(n int) *Generator {
	return &Generator{Inputs: n, Relevant: n, Rows: [3]int{1 << n}, Signed: true, Fill: func(rows iter.Seq[[]float64], _ *rand.Rand) {
		var pattern uint64
		for row := range rows {
			writeBits(row, pattern, bits.OnesCount64(pattern)%2 == 1)
			pattern++
		}
	}}
}

// writeBits writes a pattern and its class as ±1.
func writeBits(row []float64, pattern uint64, class bool) {
	target := len(row) - 1
	for i := range target {
		row[i] = float64(pattern>>i&1)*2 - 1
	}
	if row[target] = -1; class {
		row[target] = 1
	}
}

const (
	centresPerBit = 4
	copies        = 9
	// flipChance is the chance of each bit of a noisy copy to differ from its centre's.
	flipChance = 0.15
)

type centre struct {
	pattern uint64
	class   bool
}

// artificial is Møller and Fahlman's classification problem: 4n different random n-bit centres, each with a random
// class. The first rows are the centres; all later ones are noisy copies of each centre in turn, nine of each for training.
func artificial(n int) *Generator {
	size := centresPerBit * n
	train := (1 + copies) * size
	fill := func(rows iter.Seq[[]float64], random *rand.Rand) {
		centres := make([]centre, 0, size)
		for len(centres) < size {
			pattern := random.Uint64() >> (64 - n)
			if !slices.ContainsFunc(centres, func(c centre) bool { return c.pattern == pattern }) {
				centres = append(centres, centre{pattern, random.IntN(2) == 1})
			}
		}
		i := 0
		for row := range rows {
			c := centres[i%size]
			if i >= size {
				c.pattern = noisyCopy(c, centres, n, random)
			}
			writeBits(row, c.pattern, c.class)
			i++
		}
	}
	return &Generator{Inputs: n, Relevant: n, Rows: [3]int{train, train / 2, train}, Signed: true, Fresh: true, Fill: fill}
}

// noisyCopy redraws a copy that is as near to a centre of the other class as to its own. So no pattern has
// two classes, and a run can solve the problem.
func noisyCopy(of centre, centres []centre, n int, random *rand.Rand) uint64 {
	for {
		var flips uint64
		for bit := range n {
			if random.Float64() < flipChance {
				flips |= 1 << bit
			}
		}
		pattern := of.pattern ^ flips
		contested := func(c centre) bool {
			return c.class != of.class && bits.OnesCount64(c.pattern^pattern) <= bits.OnesCount64(flips)
		}
		if !slices.ContainsFunc(centres, contested) {
			return pattern
		}
	}
}
