package mlp_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
)

// The layout of Split is the one that users read, so it is checked against a forward pass written from its description.
func TestLayersComputeWhatTheirSplitWeightsSay(t *testing.T) {
	activations := map[string]func(float64) float64{
		"tanh": math.Tanh, "relu": func(x float64) float64 { return max(x, 0) },
		"sigmoid": func(x float64) float64 { return 1 / (1 + math.Exp(-x)) }, "softsign": func(x float64) float64 { return x / (1 + math.Abs(x)) },
		"silu": func(x float64) float64 { return x / (1 + math.Exp(-x)) },
		"gelu": func(x float64) float64 { return x / (1 + math.Exp(-math.Sqrt(8/math.Pi)*(x+0.044715*x*x*x))) },
	}
	network := rapid.Custom(func(t *rapid.T) mlp.Layers {
		width := rapid.IntRange(1, 9)
		return mlp.Layers{
			Inputs: width.Draw(t, "inputs"), Hidden: rapid.SliceOfN(width, 0, 3).Draw(t, "hidden"), Outputs: width.Draw(t, "outputs"),
			Activation: rapid.SampledFrom(graph.Activations()).Draw(t, "activation"), Output: "linear", Shortcuts: rapid.Bool().Draw(t, "shortcuts"),
		}
	})
	for seed := range 60 {
		l := network.Example(seed)
		numbers := func(n int) []float64 { return rapid.SliceOfN(rapid.Float64Range(-1, 1), n, n).Example(seed) }
		flat, x := numbers(l.Weights()), numbers(l.Inputs)
		var want, fanIn []float64
		seen := x
		for _, layer := range l.Split(flat) {
			want = slices.Clone(layer.Bias)
			hidden := make([]float64, len(want))
			for j, row := range layer.Weights {
				for k, w := range row {
					want[j] += w * seen[k]
				}
				hidden[j] = activations[l.Activation](want[j])
			}
			fanIn = append(fanIn, slices.Repeat([]float64{float64(len(seen) + 1)}, len(want)*(len(seen)+1))...)
			if !l.Shortcuts {
				seen = nil
			}
			seen = slices.Concat(seen, hidden)
		}

		model, err := graph.Lower(l.Definition("squared"))
		if err != nil {
			t.Fatal(err)
		}
		predictor, err := cpu.NewPredictor(model, kernels.Float64)
		if err != nil {
			t.Fatal(err)
		}
		got, err := predictor.Predict(flat, &engine.Data{Table: &engine.Table{Inputs: l.Inputs, Values: x}, Rows: [3][]int32{{0}}})
		if err != nil || !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-13 }) {
			t.Errorf("%+v gives %v, %v, want %v", l, got, err, want)
		}
		if joined, err := l.Join(l.Split(flat)); err != nil || !slices.Equal(joined, flat) || !slices.Equal(model.FanIn, fanIn) {
			t.Errorf("%+v: Join gives %v, and the fan-in is %v", l, err, model.FanIn)
		}
	}
}

func TestTheSpiralsNetworkHas138Weights(t *testing.T) {
	if got := (mlp.Layers{Inputs: 2, Hidden: []int{5, 5, 5}, Outputs: 1, Shortcuts: true}).Weights(); got != 138 {
		t.Errorf("got %d", got)
	}
}

func TestJoinRefusesAnotherShape(t *testing.T) {
	l := mlp.Layers{Inputs: 2, Hidden: []int{3}, Outputs: 1}
	for _, other := range []mlp.Layers{{Inputs: 2, Outputs: 1}, {Inputs: 2, Hidden: []int{4}, Outputs: 1}, {Inputs: 3, Hidden: []int{3}, Outputs: 1}} {
		if _, err := l.Join(other.Split(make([]float64, other.Weights()))); err == nil {
			t.Errorf("%+v is accepted", other)
		}
	}
}
