package conformance

import (
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// ownComponents is a network with a setting and Gorgonia's softmax, under a loss that centres each output's errors over the rows.
// Both borrow the names of settings that checkShape gives values.
var ownComponents = graph.Definition{
	Inputs: 3, Outputs: 2, Output: "linear", Loss: "centred",
	Network: graph.Tunable{Keys: graph.Keys{"alpha": 1.0}, Network: graph.NetworkFunc(func(b *graph.Builder, x *G.Node) *G.Node {
		h := b.Dense(x, 4)
		attention := G.Must(G.SoftMax(G.Must(G.Mul(b.Dense(x, 4), b.Setting("alpha")))))
		return b.Dense(G.Must(G.HadamardProd(h, attention)), b.Outputs())
	})},
	OwnLosses: map[string]graph.Loss{"centred": {
		Keys: graph.Keys{"variance_weight": 1.0},
		Build: func(b *graph.Builder, output, target *G.Node) *G.Node {
			errors := G.Must(G.Sub(output, target))
			means := G.Must(G.Mul(G.Must(G.Mean(errors, 0)), b.Setting("variance_weight")))
			return G.Must(G.Square(G.Must(G.BroadcastSub(errors, means, nil, []byte{0}))))
		},
	}},
}

// doubting is descent whose work varies. Its rate follows the step's number, and it takes a second gradient after a bad step.
type doubting struct{}

func (doubting) Step(s *kernels.Step) {
	w, t := s.Weights(), s.StepNumber()
	rate := s.Setting("rate").Mul(t.Pow(kernels.Number(-0.3))).Mul(t.Cos().Add(kernels.Number(1.5)))
	before, g := s.Gradient(w)
	w.Set(w.Sub(g.Mul(rate)))
	s.When(s.Loss(w, kernels.Batch).Greater(before.Scale(0.6)), func() {
		_, g := s.Gradient(w)
		w.Set(w.Sub(g.Mul(rate)))
	})
}

// ownStep trains it to a budget, which ends the longest run.
func (s *suite) ownStep(t *testing.T) {
	choices := optim.Choices{"optimizer": "sgd", "batch": 4, "rate": 0.1, "epochs": 7, "budget": 13, "schedule": "linear", "precision": "float64"}
	configuration, recipe := tiny.Configure(t, choices, nil)
	configuration.Method.Optimizer, configuration.Method.Own = doubting{}, true
	recipe.Method = configuration.Method
	s.compareTraining(t, "own step with a budget", tiny, recipe, configuration.Settings)
}
