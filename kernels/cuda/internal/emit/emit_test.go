package emit_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/emit"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
	"github.com/myriad/myriad/optim"
)

func recipeOf(t *testing.T, sizes []int, rows int, choices optim.Choices) kernels.Recipe {
	last := len(sizes) - 1
	layers := mlp.Layers{Inputs: sizes[0], Hidden: sizes[1:last], Outputs: sizes[last], Activation: "tanh", Output: "linear"}
	_, recipe := conformance.Problem{Layers: layers, Counts: [3]int{rows}}.Configure(t, choices, nil)
	return recipe
}

func printAll(t *testing.T, recipe kernels.Recipe, runs int, card mapping.Card) []*emit.Kernel {
	candidates, err := emit.Candidates(recipe, runs, card, "")
	if err != nil || len(candidates) == 0 {
		t.Fatalf("%d candidates, %v", len(candidates), err)
	}
	printed := make([]*emit.Kernel, len(candidates))
	for i, print := range candidates {
		if printed[i], err = print(); err != nil {
			t.Fatal(err)
		}
	}
	return printed
}

func TestMappingFollowsShapeAndRuns(t *testing.T) {
	byRows, adam := optim.Choices{"optimizer": "sgd", "batch": 1}, optim.Choices{"optimizer": "adam", "batch": 64}
	for _, c := range []struct {
		sizes      []int
		rows, runs int
		choices    optim.Choices
		want       string
	}{
		{[]int{10, 10, 1}, 400, 1e5, nil, "lane:4x2"},
		{[]int{10, 10, 1}, 400, 32, nil, "lane:32x2"},
		{[]int{10, 10, 1}, 400, 1e5, optim.Choices{"precision": "float64"}, "tile:64x"},
		{[]int{10, 10, 1}, 400, 1e5, byRows, "lane:1"},
		{[]int{50, 10, 1}, 400, 1e5, byRows, "unit:4"},
		{[]int{50, 10, 1}, 400, 32, byRows, "unit:32"},
		{[]int{784, 4, 1}, 400, 1e5, byRows, "unit:32"},
		{[]int{64, 64, 64, 10}, 400, 1e5, byRows, "tile"},
		{[]int{50, 10, 1}, 400, 1e5, nil, "tile:32x"},
		{[]int{64, 64, 64, 10}, 1792, 8192, adam, "tile:128x64"},
		{[]int{784, 256, 10}, 10000, 64, nil, "grid:512"},
		{[]int{10, 10, 1}, 1e6, 1, nil, "grid:33792"},
	} {
		got := printAll(t, recipeOf(t, c.sizes, c.rows, c.choices), c.runs, mapping.H100)[0].Mapping.String()
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v is mapped to %s", c, got)
		}
	}
}

// Whatever the size, every candidate keeps within the card's limits, and is printed the same way each time.
func TestEverySizeFitsEveryCard(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...int) int { return from[random.IntN(len(from))] }
	for range 30 {
		shared := pick(64, 99, 163, 227) << 10
		card := mapping.Card{
			Multiprocessors: pick(2, 40, 132), SharedPerBlock: shared, SharedPerMultiprocessor: shared + 1024, SharedReserved: 1024, Memory: 8 << 30,
			Cooperative: true,
		}
		choices := optim.Choices{
			"optimizer": []string{"scg", "sgd", "adam", "lbfgs"}[random.IntN(4)], "batch": pick(1, 3, 32, 1000),
			"precision": []string{"float32", "float64"}[random.IntN(2)],
		}
		sizes, rows, runs := []int{pick(1, 5, 30, 200, 20000), pick(1, 7, 12), pick(1, 3, 500)}, pick(1, 50, 3000, 5e5), pick(1, 100, 1e6)
		recipe := recipeOf(t, sizes, rows, choices)
		again := printAll(t, recipe, runs, card)
		for i, k := range printAll(t, recipe, runs, card) {
			if k.Shared > shared || k.Mapping.Blocks > card.Multiprocessors || k.Scratch%16 != 0 || k.Source != again[i].Source {
				t.Errorf("%v on %d rows with %v and %+v: %+v takes %d bytes of shared memory", sizes, rows, choices, card, k.Mapping, k.Shared)
			}
		}
	}
}

func TestNamesCannotBecomeCode(t *testing.T) {
	recipe := recipeOf(t, []int{1, 1}, 1, nil)
	recipe.Method = conformance.Method(func(s *kernels.Step) func() {
		s.Scalar("a; exit(%d)\n").Set(s.Scalar("a; exit(%d)\n").Add(s.Setting("*/ b")))
		s.Halt(kernels.Finished, s.Scalar("a; exit(%d)\n"))
		return nil
	})
	source := printAll(t, recipe, 1, mapping.H100)[0].Source
	if !strings.Contains(source, "_aexitd") || strings.Contains(source, "exit(") || strings.Contains(source, "*/ b") {
		t.Error("a variable's name is printed as it is")
	}
}
