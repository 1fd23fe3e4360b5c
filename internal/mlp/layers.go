// Package mlp is the built-in network, a multilayer perceptron, and the layout of its weights.
package mlp

import (
	"fmt"
	"slices"

	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/graph"
)

// Layers is a feed-forward network of fully connected layers.
type Layers struct {
	Inputs  int
	Hidden  []int
	Outputs int
	// Activation is one of [graph.Activations], and Output one of [graph.OutputUnits].
	Activation, Output string
	// Shortcuts feeds each layer from the inputs and all earlier layers, in that order.
	Shortcuts bool
}

// A Layer is the weights into one layer, with a row for each unit.
type Layer struct {
	Weights [][]float64 `json:"weights"`
	Bias    []float64   `json:"bias"`
}

// Definition is the network with a loss.
func (l Layers) Definition(loss string) graph.Definition {
	return graph.Definition{Network: l, Inputs: l.Inputs, Outputs: l.Outputs, Output: l.Output, Loss: loss}
}

// Build makes Layers a [graph.Network].
func (l Layers) Build(b *graph.Builder, x *G.Node) *G.Node {
	seen := G.Nodes{x}
	for _, units := range l.Hidden {
		x = b.Activate(l.Activation, b.Dense(x, units))
		if l.Shortcuts {
			seen = append(seen, x)
			x = G.Must(G.Concat(1, seen...))
		}
	}
	return b.Dense(x, l.Outputs)
}

// sizes gives the units of each layer, the outputs last, and the connections into each of its units, the bias apart.
func (l Layers) sizes() (units, sources []int) {
	units = append(slices.Clone(l.Hidden), l.Outputs)
	width := l.Inputs
	for _, n := range units {
		sources = append(sources, width)
		if !l.Shortcuts {
			width = 0
		}
		width += n
	}
	return units, sources
}

// Weights is the number of weights and biases.
func (l Layers) Weights() int {
	units, sources := l.sizes()
	total := 0
	for i := range units {
		total += units[i] * (sources[i] + 1)
	}
	return total
}

// Split views a flat vector of [Layers.Weights] numbers as layers. Each layer's matrix is followed by its bias.
func (l Layers) Split(flat []float64) []Layer {
	take := func(n int) []float64 {
		taken := flat[:n:n]
		flat = flat[n:]
		return taken
	}
	units, sources := l.sizes()
	layers := make([]Layer, len(units))
	for i := range layers {
		for range units[i] {
			layers[i].Weights = append(layers[i].Weights, take(sources[i]))
		}
		layers[i].Bias = take(units[i])
	}
	return layers
}

// Join is the inverse of [Layers.Split]. It fails if the layers have another shape.
func (l Layers) Join(layers []Layer) ([]float64, error) {
	units, sources := l.sizes()
	if len(layers) != len(units) {
		return nil, fmt.Errorf("there are weights for %d layers, but the network has %d", len(layers), len(units))
	}
	var flat []float64
	for i, layer := range layers {
		if len(layer.Weights) != units[i] || len(layer.Bias) != units[i] {
			return nil, fmt.Errorf("layer %d has %d rows of weights and %d biases, but %d units in the network",
				i+1, len(layer.Weights), len(layer.Bias), units[i])
		}
		for j, row := range layer.Weights {
			if len(row) != sources[i] {
				return nil, fmt.Errorf("unit %d of layer %d has %d weights, but %d inputs in the network", j+1, i+1, len(row), sources[i])
			}
			flat = append(flat, row...)
		}
		flat = append(flat, layer.Bias...)
	}
	return flat, nil
}
