package machine

import (
	"math/rand/v2"
	"testing"

	"github.com/myriad/myriad/internal/expr"
)

func randomLayers(random *rand.Rand, outputs int) (layers []*gramLayer, weights int) {
	for range 1 + random.IntN(5) {
		l := &gramLayer{lefts: make([]*expr.Node, outputs), units: 1 + random.IntN(12), inputs: 1 + random.IntN(12)}
		for range l.units * l.inputs {
			l.weights, weights = append(l.weights, int32(weights)), weights+1
		}
		layers = append(layers, l)
	}
	return layers, weights
}

// The plan depends on the lanes, so this covers the instruction sets that the machine running the test lacks.
func TestAGramPlanGivesEachElementOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 60 {
		lanes := 2 << (trial % 4)
		layers, weights := randomLayers(random, 1+trial%3)
		g := planGram(layers, lanes)
		u := g.unpacking(weights, lanes)
		if len(u.more) > 0 {
			t.Fatalf("trial %d: %d elements are given twice", trial, len(u.more))
		}
		for row, sources := range u.sources {
			for column, from := range sources[:row+1] {
				if int(from) >= g.vectors*lanes {
					t.Fatalf("trial %d: element (%d, %d) is not given", trial, row, column)
				}
			}
		}
	}
}
