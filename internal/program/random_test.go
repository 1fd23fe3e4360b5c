package program_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/myriad/myriad/internal/program"
)

// uniform fails the test if counts that should be equal are too unequal for chance.
func uniform(t *testing.T, what string, counts []float64) {
	t.Helper()
	expected := slices.Repeat([]float64{stat.Mean(counts, nil)}, len(counts))
	if p := (distuv.ChiSquared{K: float64(len(counts) - 1)}).Survival(stat.ChiSquare(counts, expected)); p < 1e-4 {
		t.Errorf("%s is not uniform: p = %g", what, p)
	}
}

func TestDrawsAreUniformAndExactInFloat32(t *testing.T) {
	counts := make([]float64, 20)
	for seed := range 100 {
		for i := range 200 {
			x := program.Uniform(program.DrawKey(uint64(seed), 0), i)
			if x != float64(float32(x)) || x == program.Uniform(program.DrawKey(uint64(seed), 1), i) {
				t.Fatalf("draw %d of seed %d is %v", i, seed, x)
			}
			counts[int(math.Floor(10*x))+10]++
		}
	}
	uniform(t, "a draw", counts)
}

func TestOrdersArePermutationsThatMixWell(t *testing.T) {
	for _, n := range []int{1, 2, 3, 16, 37, 400, 3001} {
		rows, order := make([]int32, n), make([]int32, n)
		for i := range rows {
			rows[i] = int32(i)
		}
		shuffler := program.NewShuffler(n)
		first, gaps := make([]float64, n), make([]float64, n)
		for epoch := 1; epoch <= 300; epoch++ {
			shuffler.Order(order, rows, 7, epoch)
			if !slices.Equal(slices.Sorted(slices.Values(order)), rows) {
				t.Fatalf("epoch %d of %d rows is no permutation: %v", epoch, n, order)
			}
			first[order[0]]++
			gaps[(int(order[n/2]-order[max(n/2-1, 0)])+n)%n]++
		}
		if 3 <= n && n <= 37 {
			uniform(t, "the first row", first)
			uniform(t, "the distance between neighbours", gaps[1:])
		}
		other := make([]int32, n)
		if shuffler.Order(other, rows, 8, 300); n > 3 && slices.Equal(other, order) {
			t.Errorf("two seeds give %d rows one order", n)
		}
	}
}
