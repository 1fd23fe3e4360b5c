package plan

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
	"github.com/myriad/myriad/sweep/spec"
)

// A source stands for a user's program: each number, from 0 to 2, decides one thing in what the code below computes.
type source []int

// reader hands out a source's numbers in turn.
func (c source) reader() func() int {
	return func() int {
		next := c[0]
		c = c[1:]
		return next
	}
}

// nudged differs from 1 only in its last digits.
func nudged(choice int) float64 { return 1 + float64(choice)*0x1p-50 }

var must = G.Must

func randomLayer(b *graph.Builder, x *G.Node, next func() int) *G.Node {
	const width = 3
	start := next()
	x = must(G.Slice(b.Starting(0, nudged(next())).Dense(x, 2*width), nil, G.S(start, start+width)))
	// The transpose of a square matrix has its shape, and other strides.
	matrices := []*G.Node{b.Weights(width, width), b.Weights(width, width)}
	x = must(G.Mul(x, append(matrices, must(G.Transpose(matrices[0])))[next()]))
	row := []float64{1, 1, 1}
	row[next()] = nudged(1 + next())
	x = must(G.BroadcastHadamardProd(x, x.Graph().AddNode(G.NewConstant(tensor.New(tensor.WithShape(1, width), tensor.WithBacking(row)))), nil, []byte{0}))
	return randomFunction(b, x, next)
}

func randomFunction(b *graph.Builder, x *G.Node, next func() int) *G.Node {
	y := must([]func(*G.Node) (*G.Node, error){G.Tanh, G.Sigmoid, G.Sin}[next()](must(G.Mul(x, b.Number(2*nudged(next()))))))
	switch next() {
	case 0:
		return must(G.Sub(x, y))
	case 1:
		return must(G.Sub(y, x))
	}
	return must(G.HadamardProd(y, must(G.Gt(x, y, true))))
}

func (c source) Build(b *graph.Builder, x *G.Node) *G.Node {
	next := c.reader()
	return b.Dense(randomLayer(b, randomLayer(b, x, next), next), b.Outputs())
}

func (c source) loss(b *graph.Builder, output, target *G.Node) *G.Node {
	next := c.reader()
	return randomFunction(b, randomFunction(b, must(G.Sub(output, target)), next), next)
}

func (c source) Step(s *kernels.Step) {
	next, w := c.reader(), s.Weights()
	for round := range 2 {
		history := s.History(fmt.Sprint("history", round), 3)
		scales := slices.Repeat([]float64{1}, s.Model().Weights)
		scales[next()] = nudged(1 + next())
		before := w.Now()
		w.Set(w.Scale(nudged(next()) / 2))
		_, g := s.Gradient([]kernels.Value{w, before, history[2]}[next()])
		g = []func(kernels.Value) kernels.Value{g.Add, g.Min, g.Max}[next()](history[next()]).Mul(s.Constant("scales", scales))
		s.When(s.Every(2+next()), func() {
			kernels.Push(history, g.Clamp(-1, nudged(next())))
			line := s.Line(w, s.Draw(kernels.Number(float64(next()))))
			line.MoveIf(line.Slope(kernels.Number(float64(next()))).Less(s.Loss(w, kernels.Part(next()))), s.Setting([]string{"a", "b", "c"}[next()]))
		})
		s.Halt([]kernels.Status{kernels.Converged, kernels.Stopped, kernels.Solved}[next()], g.Sum().Finite().Not())
	}
}

func keyOf(t *testing.T, component string, c source) store.Key {
	t.Helper()
	s := &spec.Spec{
		Data:       []dataset.Spec{{Generator: "finnoff:id_7_n", Rows: []int{8, 4, 4}}},
		Methods:    []spec.Choices{{component: "own"}},
		Graphs:     map[string]graph.Network{"own": c},
		Losses:     map[string]graph.Loss{"own": {Build: c.loss}},
		Optimizers: []optim.Kind{optim.Define("own", c, optim.Choices{"a": 0.1, "b": 0.2, "c": 0.3})},
	}
	sweep, err := Build(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return sweep.Plan.Configurations[0].Key
}

// sourceLengths is how many numbers each component reads.
var sourceLengths = map[string]int{"graph": 16, "loss": 6, "optimizer": 26}

func TestEveryEditOfOwnCodeChangesTheID(t *testing.T) {
	for component, length := range sourceLengths {
		random := rand.New(rand.NewPCG(14, uint64(length)))
		for range 3 {
			original := make(source, length)
			for i := range original {
				original[i] = random.IntN(3)
			}
			key := keyOf(t, component, original)
			if keyOf(t, component, slices.Clone(original)) != key {
				t.Errorf("the same %s has two ids", component)
			}
			for i := range original {
				edited := slices.Clone(original)
				edited[i] = (edited[i] + 1 + random.IntN(2)) % 3
				if keyOf(t, component, edited) == key {
					t.Errorf("the %s %v has the id of %v", component, edited, original)
				}
			}
		}
	}
}

// A matrixSource is a source for an optimizer with matrices.
type matrixSource source

func (c matrixSource) Step(s *kernels.Step) {
	next, w := source(c).reader(), s.Weights()
	_, g := s.Gradient(w)
	layer, state := s.Layers()[0], s.Matrix("state", 3, 3)
	x, before := layer.Of([]kernels.Value{g, w, s.FanIn()}[next()]), state.Scale(nudged(next()))
	square := x.Mul(x.T())
	state.Set([]kernels.Matrix{square, square.T(), square.Mul(square)}[next()].Add(before))
	y, _ := []kernels.Matrix{state, before, square}[next()].Solve(kernels.Number(nudged(next())), x)
	h := s.GaussNewton(w.Scale(nudged(next())))
	diagonal, _ := h.InverseDiagonal(s.PenaltyCurvature(w).Add(kernels.Number(nudged(next()))))
	w.Set(layer.Replace(diagonal.Vector(), y.Times(y.Dot([]kernels.Matrix{x, y, layer.Of(w)}[next()]))))
}

func TestEveryEditOfAMatrixStepChangesTheID(t *testing.T) {
	const length = 8
	seen := map[store.Key]bool{}
	for edit := range 2*length + 1 {
		c := make(matrixSource, length+1)
		c[edit/2] = 1 + edit%2
		sweep, err := Build(t.Context(), &spec.Spec{
			Data: []dataset.Spec{{Generator: "finnoff:id_7_n", Rows: []int{8, 4, 4}}}, Network: spec.Choices{"hidden": "3"},
			Train: spec.Choices{"optimizer": "own"}, Optimizers: []optim.Kind{optim.Define("own", c, nil)},
		})
		if err != nil {
			t.Fatal(err)
		}
		seen[sweep.Plan.Configurations[0].Key] = true
	}
	if len(seen) != 2*length+1 {
		t.Errorf("%d steps have %d ids", 2*length+1, len(seen))
	}
}

// These ids are in users' folders. They follow from the calls and nodes above, so no rewrite of myriad's tracing or lowering may move them.
func TestIDsOfOwnCodeStay(t *testing.T) {
	for component, want := range map[string]store.Key{"graph": 0xebd01232ce7f4a5e, "loss": 0x2e45a77fd59c8126, "optimizer": 0xb97a0d7cd2830a9e} {
		if got := keyOf(t, component, make(source, sourceLengths[component])); got != want {
			t.Errorf("the %s has the key %#x, and had %#x", component, got, want)
		}
	}
}
