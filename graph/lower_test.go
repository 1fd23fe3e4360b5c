package graph_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
)

var must = G.Must

// through is a network that applies f to two positive hidden layers of three units.
func through(f func(b *graph.Builder, x, y *G.Node) *G.Node) graph.Definition {
	return graph.Definition{Inputs: 2, Outputs: 2, Output: "linear", Loss: "squared", Network: graph.NetworkFunc(func(b *graph.Builder, x *G.Node) *G.Node {
		return b.Dense(f(b, must(G.Exp(b.Dense(x, 3))), must(G.Exp(b.Dense(x, 3)))), 2)
	})}
}

func someWeights(n int) []float64 {
	w := make([]float64, n)
	for i := range w {
		w[i] = 0.4 * math.Sin(float64(i*i+1))
	}
	return w
}

// lowered is the loss and gradient of the lowered model.
func lowered(t *testing.T, d graph.Definition, data *engine.Data, weights func(int) []float64, precision kernels.Precision) engine.Result {
	t.Helper()
	model, err := graph.Lower(d)
	if err != nil {
		t.Fatal(err)
	}
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	method := conformance.Method(func(s *kernels.Step) func() {
		loss, gradient := s.Gradient(s.Constant("start", weights(model.Weights)))
		s.Weights().Set(gradient)
		s.Scalar("loss").Set(loss)
		s.Halt(kernels.Finished, kernels.Number(1))
		return func() { s.Output(s.Scalar("loss")) }
	})
	recipe := kernels.Recipe{Model: model, Method: method, Precision: precision, Counts: data.Counts()}
	return conformance.Train(t, backend, recipe, engine.Run{Data: data, Settings: program.Settings{"alpha": 1, program.BandSetting: 0, program.SmoothingSetting: 0}})[0]
}

// This also pins the strings by which Gorgonia's operations are recognised.
func TestEveryOperationMatchesGorgonia(t *testing.T) {
	type build = func(b *graph.Builder, x, y *G.Node) *G.Node
	cases := map[string]build{
		"whole power":    func(b *graph.Builder, x, y *G.Node) *G.Node { return must(G.Pow(must(G.Sub(x, y)), b.Number(3))) },
		"negative power": func(b *graph.Builder, x, _ *G.Node) *G.Node { return must(G.Pow(x, b.Number(-2))) },
		"power of zeros": func(b *graph.Builder, x, y *G.Node) *G.Node {
			return must(G.Pow(must(G.Rectify(must(G.Sub(x, y)))), b.Number(1.5)))
		},
		"many turns": func(b *graph.Builder, x, y *G.Node) *G.Node {
			return must(G.Cos(must(G.Mul(must(G.Sub(x, y)), b.Number(20)))))
		},
		"rectify": func(_ *graph.Builder, x, y *G.Node) *G.Node { return must(G.Rectify(must(G.Sub(x, y)))) },
		"row mean": func(_ *graph.Builder, x, y *G.Node) *G.Node {
			return must(G.BroadcastSub(x, must(G.Mean(y, 1)), nil, []byte{1}))
		},
		"softmax":    func(_ *graph.Builder, x, _ *G.Node) *G.Node { return must(G.SoftMax(x)) },
		"softmax, 1": func(_ *graph.Builder, x, _ *G.Node) *G.Node { return must(G.SoftMax(x, 1)) },
		"one column": func(_ *graph.Builder, x, y *G.Node) *G.Node {
			return must(G.BroadcastHadamardProd(x, must(G.Slice(y, nil, G.S(1))), nil, []byte{1}))
		},
		"constant row": func(_ *graph.Builder, x, _ *G.Node) *G.Node {
			row := G.NewConstant(tensor.New(tensor.WithShape(1, 3), tensor.WithBacking([]float64{1, -2, 3})))
			return must(G.BroadcastHadamardProd(x, x.Graph().AddNode(row), nil, []byte{0}))
		},
	}
	for name, f := range map[string]func(*G.Node) (*G.Node, error){
		"abs": G.Abs, "sign": G.Sign, "ceil": G.Ceil, "floor": G.Floor, "exp": G.Exp, "log": G.Log, "log2": G.Log2, "neg": G.Neg,
		"square": G.Square, "sqrt": G.Sqrt, "inverse": G.Inverse, "inverse sqrt": G.InverseSqrt, "cube": G.Cube, "tanh": G.Tanh,
		"sigmoid": G.Sigmoid, "log1p": G.Log1p, "expm1": G.Expm1, "softplus": G.Softplus, "sin": G.Sin, "cos": G.Cos,
	} {
		cases[name] = func(_ *graph.Builder, x, _ *G.Node) *G.Node {
			return must(G.Add(must(f(x)), must(G.Mul(x, G.NewConstant(0.5)))))
		}
	}
	for name, f := range map[string]func(a, b *G.Node) (*G.Node, error){"add": G.Add, "sub": G.Sub, "product": G.HadamardProd, "quotient": G.HadamardDiv, "power": G.Pow} {
		cases[name] = func(_ *graph.Builder, x, y *G.Node) *G.Node { return must(f(x, y)) }
	}
	for name, f := range map[string]func(a, b *G.Node, same bool) (*G.Node, error){"<": G.Lt, "<=": G.Lte, ">": G.Gt, ">=": G.Gte, "==": G.Eq, "!=": G.Ne} {
		cases[name] = func(_ *graph.Builder, x, y *G.Node) *G.Node { return must(G.HadamardProd(x, must(f(x, y, true)))) }
	}
	data := conformance.Problem{Layers: mlp.Layers{Inputs: 2, Outputs: 2}, Counts: [3]int{21}}.Data(0)
	for name, f := range cases {
		t.Run(name, func(t *testing.T) {
			// Every weight must reach the loss, or Gorgonia refuses to differentiate.
			d := through(func(b *graph.Builder, x, y *G.Node) *G.Node { return must(G.Add(f(b, x, y), y)) })
			got := lowered(t, d, data, someWeights, kernels.Float64)
			oracle, w := reference.NewOracle(d, kernels.Float64), someWeights(len(got.Weights))
			loss := func(i int, by float64) float64 {
				moved := slices.Clone(w)
				moved[i] += by
				values, err := oracle.At(data, data.Rows[0], moved, nil)
				if err != nil {
					t.Fatal(err)
				}
				return values.Loss
			}
			conformance.Near(t, "loss", got.Outputs, []float64{loss(0, 0)}, 1e-13)
			want := make([]float64, len(w))
			for i := range w {
				want[i] = (loss(i, 1e-6) - loss(i, -1e-6)) / 2e-6
			}
			conformance.Near(t, "gradient", got.Weights, want, 1e-7)
		})
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for want, f := range map[string]func(b *graph.Builder, x, y *G.Node) *G.Node{
		`operation "MaxAlong[1]"`: func(_ *graph.Builder, x, _ *G.Node) *G.Node {
			return must(G.BroadcastSub(x, must(G.Max(x, 1)), nil, []byte{1}))
		},
		"a sum or a mean over rows": func(_ *graph.Builder, x, _ *G.Node) *G.Node {
			return must(G.BroadcastSub(x, must(G.Sum(x, 0)), nil, []byte{0}))
		},
		"depend on other rows":    func(_ *graph.Builder, x, _ *G.Node) *G.Node { return must(G.Sub(x, must(G.Mean(x)))) },
		"other than in a product": func(b *graph.Builder, x, _ *G.Node) *G.Node { return must(G.Mul(x, must(G.Tanh(b.Weights(3, 3))))) },
		`input "mine"`: func(_ *graph.Builder, x, _ *G.Node) *G.Node {
			return must(G.Mul(x, G.NewMatrix(x.Graph(), x.Dtype(), G.WithShape(3, 3), G.WithName("mine"))))
		},
		"shape": func(b *graph.Builder, x, _ *G.Node) *G.Node { return must(G.Mul(x, b.Weights(4, 4))) },
	} {
		if _, err := graph.Lower(through(f)); err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(want)) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestLossesAreFiniteOnLargeOutputs(t *testing.T) {
	// One row with x = 1 and the first class, so the net inputs are the first two weights.
	data := &engine.Data{Table: &engine.Table{Inputs: 1, Targets: 2, Values: []float64{1, 1, 0}}, Rows: [3][]int32{{0}}}
	weights := func(int) []float64 { return []float64{-3e4, 5e4, 0, 0} }
	line := func(e float64) float64 { return math.Expm1(20) + math.Exp(20)*(e*e-20) }
	for _, c := range []struct {
		output, loss string
		want         []float64 // the loss, and its gradient in those weights
	}{
		{"softmax", "cross-entropy", []float64{8e4, -1, 1}},
		{"sigmoid", "cross-entropy", []float64{8e4, -1, 1}},
		{"linear", "exponential", []float64{(line(3e4+1) + line(5e4)) / 2, -math.Exp(20) * (3e4 + 1), math.Exp(20) * 5e4}},
	} {
		d := mlp.Layers{Inputs: 1, Outputs: 2, Output: c.output}.Definition(c.loss)
		got := lowered(t, d, data, weights, kernels.Float32)
		oracle, err := reference.NewOracle(d, kernels.Float64).At(data, data.Rows[0], weights(4), program.Settings{"alpha": 1})
		if err != nil {
			t.Fatal(err)
		}
		conformance.Near(t, c.output+" loss", []float64{got.Outputs[0], oracle.Loss}, []float64{c.want[0], c.want[0]}, 1e-6)
		conformance.Near(t, c.output+" gradient", slices.Concat(got.Weights[:2], oracle.Gradient[:2]), slices.Repeat(c.want[1:], 2), 1e-6)
	}
}
