package graph

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// anyRows is the number of rows that a graph is built with for lowering. No layer is this wide,
// so a dimension of this size is the rows.
const anyRows = 1_000_000_007

func (d Definition) buildForLowering() (*Graph, error) {
	g, err := d.Build(anyRows, kernels.Float64)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), fmt.Sprint(anyRows), "rows"))
	}
	return g, nil
}

// Lower builds a definition's graph and translates it, node by node, into a model.
func Lower(d Definition) (model *program.Model, err error) {
	g, err := d.buildForLowering()
	if err != nil {
		return nil, err
	}
	defer expr.Recover(&err)
	model = &program.Model{Inputs: d.Inputs, Outputs: d.Outputs, Starts: g.starts, Source: d}
	l := &lowering{graph: g, weights: expr.Named(expr.WeightsPlaceholder, expr.Vector, 1), done: map[*G.Node]lowered{
		g.X:      {node: expr.Columns(expr.Input, d.Inputs)},
		g.Target: {node: expr.Columns(expr.Target, d.Outputs)},
	}}
	for _, p := range g.Parameters {
		rows, columns := p.Shape()[0], p.Shape()[1]
		l.done[p] = lowered{block: &expr.Block{Offset: model.Weights, Out: rows, In: columns, OutStride: columns, InStride: 1}}
		model.Weights += rows * columns
	}
	for _, setting := range g.Settings {
		l.done[setting] = lowered{node: expr.Named(setting.Name(), expr.Scalar, 1)}
		model.Settings = append(model.Settings, setting.Name())
	}
	model.Net, model.Output, model.Loss = l.value(g.Net), l.value(g.Output), l.value(g.Loss)
	model.Layers = l.layers
	if model.Loss.Domain == expr.Rows { // it was made from sums over the rows, so every row holds the same value
		model.Loss = div(expr.SumRows(model.Loss), expr.Named(expr.RowsPlaceholder, expr.Scalar, 1))
	}
	return model, model.Complete()
}

// A lowered node is an expression or, for weights and their transposes, a block.
type lowered struct {
	node  *expr.Node
	block *expr.Block
}

type lowering struct {
	graph   *Graph
	weights *expr.Node
	done    map[*G.Node]lowered
	layers  []expr.Block
}

// value lowers n to an expression. A single row of weights becomes a bias, the same for each example.
func (l *lowering) value(n *G.Node) *expr.Node {
	result := l.lower(n)
	if result.block == nil {
		return result.node
	}
	if result.block.Out != 1 {
		expr.Fail("cannot lower a %v matrix of weights that is used other than in a product", n.Shape())
	}
	return expr.Multiply(l.weights, result.block.Transposed(), expr.Ones())
}

func (l *lowering) lower(n *G.Node) lowered {
	if _, ok := l.done[n]; !ok {
		if n.Op() == nil {
			expr.Fail("cannot lower the input %q: take weights, constants and settings from the Builder", n.Name())
		}
		operands := l.graph.operands(n)
		result, ok := l.translate(n, operands)
		if !ok || (result.node != nil && !isRowShaped(n.Shape())) {
			expr.Fail("myriad cannot train a graph with the operation %q on %s; docs/library.md lists those that it can", strings.ReplaceAll(n.Op().String(), fmt.Sprint(anyRows), "rows"), describe(operands))
		}
		l.done[n] = result
	}
	return l.done[n]
}

func (g *Graph) operands(n *G.Node) (operands G.Nodes) {
	for children := g.From(n.ID()); children != nil && children.Next(); {
		operands = append(operands, children.Node().(*G.Node))
	}
	return operands
}

// describe gives the shapes of some nodes, as in "(rows, 3) and (3, 4)".
func describe(nodes G.Nodes) string {
	var shapes []string
	for _, n := range nodes {
		shapes = append(shapes, strings.ReplaceAll(fmt.Sprint(n.Shape()), fmt.Sprint(anyRows), "rows"))
	}
	return cmp.Or(strings.Join(shapes, " and "), "no operands")
}

// perRow reports whether a tensor has a row for each example.
func perRow(shape tensor.Shape) bool { return len(shape) > 0 && shape[0] == anyRows }

// isRowShaped reports whether a tensor is one row of features, or such a row for each example.
func isRowShaped(shape tensor.Shape) bool {
	return len(shape) < 2 || (len(shape) == 2 && (shape[0] == 1 || perRow(shape)) && shape[1] != anyRows)
}

// widthOf is the features in a row of a row-shaped tensor.
func widthOf(shape tensor.Shape) int {
	if len(shape) == 0 || shape[len(shape)-1] == anyRows {
		return 1
	}
	return shape[len(shape)-1]
}
