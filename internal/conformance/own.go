package conformance

import (
	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/graph"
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
