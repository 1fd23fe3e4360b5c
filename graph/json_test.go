package graph_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
)

// storedModels are lowered models with every kind of node between them, as JSON.
func storedModels(t testing.TB) (models []*program.Model, texts [][]byte) {
	t.Helper()
	definitions := []graph.Definition{through(func(b *graph.Builder, x, y *G.Node) *G.Node {
		mixed := must(G.Mul(must(G.Softplus(x)), b.Weights(3, 3)))
		return must(G.Tanh(must(G.Concat(1, must(G.Slice(mixed, nil, G.S(1, 3))), y))))
	})}
	for i, loss := range graph.Losses() {
		activation := graph.Activations()[i%len(graph.Activations())]
		layers := mlp.Layers{Inputs: 2, Hidden: []int{3, 1}, Outputs: 2, Activation: activation, Output: "softmax", Shortcuts: i%2 == 0}
		definitions = append(definitions, layers.Definition(loss))
	}
	for _, definition := range definitions {
		model, err := graph.Lower(definition)
		if err != nil {
			t.Fatal(err)
		}
		text, err := json.Marshal(model)
		if err != nil {
			t.Fatal(err)
		}
		models, texts = append(models, model), append(texts, text)
	}
	return models, texts
}

func predict(model *program.Model) ([]float64, error) {
	predictor, err := cpu.NewPredictor(model, kernels.Float64)
	if err != nil {
		return nil, err
	}
	data := conformance.Problem{Layers: mlp.Layers{Inputs: model.Inputs, Outputs: model.Outputs}, Counts: [3]int{5}}.Data(0)
	return predictor.Predict(someWeights(model.Weights), data)
}

func TestAModelIsReadBackWhole(t *testing.T) {
	models, texts := storedModels(t)
	for i, model := range models {
		read := &program.Model{}
		if err := json.Unmarshal(texts[i], read); err != nil {
			t.Fatal(err)
		}
		again, _ := json.Marshal(read)
		want, _ := predict(model)
		got, err := predict(read)
		if err != nil || string(again) != string(texts[i]) || !slices.Equal(got, want) || !slices.Equal(read.FanIn, model.FanIn) {
			t.Errorf("%s\nwas read as\n%s\nand predicts %v, not %v (%v)", texts[i], again, got, want, err)
		}
	}
}

func TestADamagedModelIsRefused(t *testing.T) {
	_, texts := storedModels(t)
	for _, edit := range [][2]string{
		{`"weights":39`, `"weights":38`}, {`"inputs":2`, `"inputs":3`}, {`"outputs":2`, `"outputs":1`}, {`"op":"exp"`, `"op":"erf"`},
		{`"op":"exp"`, `"op":"add"`}, {`"args":[0,2]`, `"args":[0,9]`}, {`"offset":1}`, `"offset":2}`}, {`"(rows)"`, `"other"`},
	} {
		damaged := strings.Replace(string(texts[0]), edit[0], edit[1], 1)
		if err := json.Unmarshal([]byte(damaged), &program.Model{}); err == nil {
			t.Errorf("%s in place of %s is accepted in %s", edit[1], edit[0], texts[0])
		}
	}
}

// FuzzModel checks that whatever is read without an error can predict.
func FuzzModel(f *testing.F) {
	_, texts := storedModels(f)
	for _, text := range texts {
		f.Add(text)
	}
	f.Fuzz(func(_ *testing.T, text []byte) {
		if model := (&program.Model{}); model.UnmarshalJSON(text) == nil && model.Weights < 1000 {
			_, _ = predict(model)
		}
	})
}
