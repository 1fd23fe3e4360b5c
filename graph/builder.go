package graph

import (
	"fmt"
	"math"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/program"
)

// A Builder gives a [Network] or a [Loss] its weights, constants and keys.
type Builder struct {
	graph      *Graph
	dtype      tensor.Dtype
	definition Definition
	// keys are those of the network or loss being built.
	keys Keys
	// start, if not nil, has the Centre and Spread of the weights that this builder makes.
	start *program.Start
}

// Outputs is the number of columns that the network must give.
func (b *Builder) Outputs() int { return b.definition.Outputs }

// Weights is a new trainable matrix.
func (b *Builder) Weights(rows, columns int) *G.Node {
	// Gorgonia merges inputs of one name and shape.
	weights := b.input(fmt.Sprintf("(weights %d)", len(b.graph.Parameters)), rows, columns)
	if b.start != nil {
		b.graph.starts = append(b.graph.starts, program.Start{Offset: b.graph.weights, Count: rows * columns, Centre: b.start.Centre, Spread: b.start.Spread})
	}
	b.graph.Parameters = append(b.graph.Parameters, weights)
	b.graph.weights += rows * columns
	return weights
}

// Starting returns a builder whose weights start uniform in centre ± spread, whatever the key init says.
// For example, b.Starting(1, 0).Weights(1, n) is a row of gains that start at 1.
func (b *Builder) Starting(centre, spread float64) *Builder {
	if !(math.Abs(centre) <= key.Huge && 0 <= spread && spread <= key.Huge) {
		panic(fmt.Sprintf("weights cannot start in %v ± %v: both must be finite, and the spread not negative", centre, spread))
	}
	starting := *b
	starting.start = &program.Start{Centre: centre, Spread: spread}
	return &starting
}

// Logits is the network's outputs before the output units squash them. It is for a loss.
func (b *Builder) Logits() *G.Node {
	if b.graph.Net == nil {
		panic("only a loss can use Logits")
	}
	return b.graph.Net
}

// Dense is x·Wᵀ + bias, with new weights W that have a row for each unit, followed by a new bias.
func (b *Builder) Dense(x *G.Node, units int) *G.Node {
	net := G.Must(G.Mul(x, G.Must(G.Transpose(b.Weights(units, x.Shape()[1])))))
	return G.Must(G.BroadcastAdd(net, b.Weights(1, units), nil, []byte{0}))
}

// Activate applies one of the [Activations] to each element.
func (b *Builder) Activate(name string, x *G.Node) *G.Node {
	unit, known := activations[name]
	if !known {
		panic(fmt.Sprintf("the activation %q is not one of %q", name, Activations()))
	}
	return unit.apply(b, x)
}

// Number is a constant in the graph's precision.
func (b *Builder) Number(value float64) *G.Node {
	if b.dtype == tensor.Float32 {
		return G.NewConstant(float32(value))
	}
	return G.NewConstant(value)
}

// setting is a scalar that each run gives a value.
func (b *Builder) setting(name string) *G.Node {
	for _, setting := range b.graph.Settings {
		if setting.Name() == name {
			return setting
		}
	}
	setting := G.NewScalar(b.graph.ExprGraph, b.dtype, G.WithName(name))
	b.graph.Settings = append(b.graph.Settings, setting)
	return setting
}

func (b *Builder) input(name string, rows, columns int) *G.Node {
	if rows < 1 || columns < 1 {
		panic(fmt.Sprintf("a matrix of %d×%d has no elements", rows, columns))
	}
	return G.NewMatrix(b.graph.ExprGraph, b.dtype, G.WithShape(rows, columns), G.WithName(name))
}
