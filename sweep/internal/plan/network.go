package plan

import (
	"fmt"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/internal/network"
)

// maxAllWeights is the limit on the weights of all the different networks of a sweep together.
const maxAllWeights = 200_000_000

// A problemNetwork is a network with the inputs and outputs of one problem.
type problemNetwork struct {
	network.Shape
	// definition lacks its loss. name is equal for equal definitions.
	definition graph.Definition
	name       string
	view       *dataset.View
	weighted   bool
	// start is the first weights, if a file gives them, and startHash their hash.
	start     []float64
	startHash string
}

type networkKey struct {
	startKey
	shape network.Shape
}

// network reads the [network] keys of a point. Its errors are of type [*key.Error].
func (b *builder) network(problem int, r *key.Resolver) (*problemNetwork, error) {
	from := startKey{problem, network.Start.Read(r)}
	start, err := b.start(from)
	if err != nil {
		return nil, &key.Error{Key: network.Start.Name, Err: err}
	}
	shape := b.grid.Networks.Read(r, start.shape)
	if n := b.networks[networkKey{from, shape}]; n != nil || r.Err() != nil {
		return n, r.Err()
	}
	data := b.Problems[problem]
	view, err := data.View(shape.Output)
	if err != nil {
		return nil, &key.Error{Key: "output", Err: err}
	}
	if view, err = view.Encoded(shape.Inputs); err != nil {
		return nil, &key.Error{Key: network.Inputs.Name, Err: err}
	}
	n := &problemNetwork{
		Shape: shape, view: view, weighted: data.Weighted(), name: shape.Describe(view.Inputs(), view.Outputs),
		definition: b.grid.Networks.Definition(shape, view.Inputs(), view.Outputs),
	}
	if n.weighted {
		n.name += ", weighted rows"
	}
	if shape.Graph == "" {
		if err := b.countWeights(shape.Layers(view.Inputs(), view.Outputs).Weights()); err != nil {
			return nil, &key.Error{Key: "hidden", Err: err}
		}
	}
	if from.path != "" {
		if n.start, err = start.weightsFor(shape, view.Inputs(), view.Outputs); err != nil {
			return nil, &key.Error{Key: network.Start.Name, Err: err}
		}
		n.startHash = store.ContentName(fmt.Append(nil, n.start))
	}
	b.networks[networkKey{from, shape}] = n
	return n, nil
}

// countWeights refuses layers that are too large, before anything of their size is made.
func (b *builder) countWeights(weights int) error {
	b.allWeights, b.mostWeights = b.allWeights+weights, max(b.mostWeights, weights)
	switch {
	case weights > program.MaxWeights:
		return fmt.Errorf("the network would have %d weights, and the limit is %d", weights, program.MaxWeights)
	case b.allWeights > maxAllWeights:
		return fmt.Errorf("the different networks of a sweep may have at most %d weights together", maxAllWeights)
	}
	return nil
}

// Layers is the network that a plan's choices describe.
func Layers(choices map[string]any, inputs, outputs int) (mlp.Layers, error) {
	r := key.NewResolver(choices)
	return network.ReadLayers(r, network.DefaultShape("")).Layers(inputs, outputs), r.Err()
}

// Encoding is the value of the key inputs in configuration c of a folder. It is empty for the standard one.
func Encoding(folder *store.Snapshot, c int) dataset.Encoding {
	if name, _ := folder.Choice(c, network.Inputs.Name).(string); name != string(dataset.Standard) {
		return dataset.Encoding(name)
	}
	return ""
}

// Inputs is the number of inputs of the network of configuration c.
func Inputs(folder *store.Snapshot, c int) int {
	return folder.Problem(c).EncodedWidth(Encoding(folder, c))
}

// defaultLoss is cross-entropy where the outputs are probabilities of classes.
func (n *problemNetwork) defaultLoss(task dataset.Task) string {
	if task == dataset.Classification && (n.Output == "softmax" || n.Output == "sigmoid") {
		return "cross-entropy"
	}
	return "squared"
}
