// Package graph defines networks and losses as Gorgonia expression graphs, and lowers them to the models that
// backends train.
//
// A graph takes a matrix with a row for each example. It may use matrix products with weights, sums and differences,
// elementwise functions and comparisons, concatenation and slices of columns, broadcasts, and sums or means along
// a row, and softmax; weights may be used more than once. A loss may also take sums and means over the rows.
// [Lower] refuses any other operation by name.
package graph

import (
	"errors"
	"fmt"
	"sync"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// A Network builds the outputs, before any squashing, from the inputs x. Both have a row for each example.
// It may be called several times, for different numbers of rows, and may panic as gorgonia.Must does.
type Network interface {
	Build(b *Builder, x *G.Node) *G.Node
}

// NetworkFunc makes a function a [Network].
type NetworkFunc func(b *Builder, x *G.Node) *G.Node

// Build calls f.
func (f NetworkFunc) Build(b *Builder, x *G.Node) *G.Node { return f(b, x) }

// A Definition is a network with its output units and its loss.
type Definition struct {
	Network         Network
	Inputs, Outputs int
	// Output is one of [OutputUnits], and Loss one of [Losses] or of OwnLosses.
	Output, Loss string
	OwnLosses    map[string]Loss
	// Choices holds values for the [Keys] of the network and the loss. Their settings get theirs with each run.
	Choices map[string]any
}

// A Graph is a definition built for a number of rows.
type Graph struct {
	*G.ExprGraph
	X, Target, Net, Output, Loss *G.Node
	// Parameters lie one after another, each row by row, in the flat vector of weights.
	Parameters G.Nodes
	// Settings are scalar inputs, known by their names.
	Settings G.Nodes

	weights int
	starts  []program.Start
}

// Gorgonia keeps global state while it builds and compiles graphs.
var building sync.Mutex

// Exclusively calls f while no other graph is being built, and turns a panic in it into an error.
func Exclusively(f func() error) (err error) {
	building.Lock()
	defer building.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	return f()
}

// Build makes the Gorgonia graph.
func (d Definition) Build(rows int, precision kernels.Precision) (*Graph, error) {
	squash, loss := outputUnits[d.Output].apply, FindLoss(d.Loss, d.OwnLosses)
	switch {
	case squash == nil:
		return nil, fmt.Errorf("unknown output unit %q", d.Output)
	case loss.Build == nil:
		return nil, fmt.Errorf("unknown loss %q", d.Loss)
	case d.Network == nil || d.Inputs < 1 || d.Outputs < 1:
		return nil, errors.New("a network with at least one input and one output is needed")
	}
	g := &Graph{ExprGraph: G.NewGraph()}
	b := &Builder{graph: g, dtype: tensor.Float32, definition: d}
	if precision == kernels.Float64 {
		b.dtype = tensor.Float64
	}
	return g, Exclusively(func() error {
		g.X, g.Target = b.input("(inputs)", rows, d.Inputs), b.input("(targets)", rows, d.Outputs)
		g.Net = d.Network.Build(b, g.X)
		if g.Net == nil {
			return errors.New("the network gives no outputs")
		}
		if shape := g.Net.Shape(); len(shape) != 2 || shape[0] != rows || shape[1] != d.Outputs {
			return fmt.Errorf("the network must give a matrix with a row for each example and %d columns, not %v for %d examples",
				d.Outputs, shape, rows)
		}
		g.Output = squash(b, g.Net)
		networkWeights := g.weights
		switch g.Loss = loss.Build(b.withKeys(loss.Keys), g.Output, g.Target); {
		case g.Loss == nil:
			return fmt.Errorf("the loss %q gives no value", d.Loss)
		case g.weights != networkWeights:
			return fmt.Errorf("the loss %q makes weights, which only a network may", d.Loss)
		case !g.Loss.IsScalar():
			g.Loss = mean(g.Loss)
		}
		return nil
	})
}
