package graph

import (
	"fmt"
	"slices"
	"strings"

	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/internal/expr"
)

// translate lowers one operation, if it can. Gorgonia's operation types are unexported, so they are known by their strings.
func (l *lowering) translate(n *G.Node, operands G.Nodes) (result lowered, ok bool) {
	name := n.Op().String()
	switch {
	case name == "Aᵀ{1, 0}":
		result.block = l.transposed(operands[0])
	case strings.HasPrefix(name, "Reshape"):
		result = l.reshape(operands[0], n)
	case name == "A × B" || name == "A × b":
		result.node = l.product(operands[0], operands[1])
	case isConstant(n):
		result.node = constant(n)
	case strings.HasPrefix(name, "SizeOf="):
		result.node = size(name)
	default:
		result.node = l.onRows(name, n, operands)
	}
	return result, result != lowered{}
}

func (l *lowering) transposed(weights *G.Node) *expr.Block {
	if block := l.lower(weights).block; block != nil {
		return new(block.Transposed())
	}
	return nil
}

// reshape allows what leaves each example's features as they are.
func (l *lowering) reshape(from, to *G.Node) lowered {
	source := l.lower(from)
	if source.block != nil && source.block.In == 1 {
		source.block = l.transposed(from)
	}
	switch {
	case source.block != nil && source.block.Out == 1 && isRowShaped(to.Shape()):
		return source
	case source.block != nil || perRow(from.Shape()) != perRow(to.Shape()):
		return lowered{}
	}
	return source
}

// product is x·W, for a matrix W with a column for each unit, or a vector.
func (l *lowering) product(x, weights *G.Node) *expr.Node {
	block := l.lower(weights).block
	if block == nil || !perRow(x.Shape()) {
		return nil
	}
	if weights.Dims() == 2 {
		block = l.transposed(weights)
	}
	inputs := expr.SpreadTo(l.value(x), block.In)
	if !slices.ContainsFunc(l.layers, func(layer expr.Block) bool { return layer.Offset == block.Offset }) {
		l.layers = append(l.layers, *block)
	}
	return expr.Multiply(l.weights, *block, inputs)
}

func isConstant(n *G.Node) bool { return strings.HasPrefix(n.Op().String(), "const") }

func constant(n *G.Node) *expr.Node {
	switch data := n.Value().Data().(type) {
	case float64:
		return expr.Number(data)
	case []float64:
		parts := make([]*expr.Node, len(data))
		for i, value := range data {
			parts[i] = expr.SpreadTo(expr.Number(value), 1)
		}
		return expr.Join(parts...)
	}
	return nil
}

func size(name string) *expr.Node {
	var count int
	if _, err := fmt.Sscanf(name, "SizeOf=%d", &count); err != nil {
		return nil
	}
	if count == anyRows {
		return expr.Named(expr.RowsPlaceholder, expr.Scalar, 1)
	}
	return expr.Number(float64(count))
}

// onRows lowers the operations whose operands are all expressions.
func (l *lowering) onRows(name string, n *G.Node, operands G.Nodes) *expr.Node {
	args := func() []*expr.Node {
		values := make([]*expr.Node, len(operands))
		for i, operand := range operands {
			values[i] = l.value(operand)
		}
		return values
	}
	// A binary operation's string ends in whether a comparison gives numbers.
	symbol, _, _ := strings.Cut(name, " ")
	switch {
	case unary[name] != nil:
		return unary[name](args()[0])
	case binary[symbol] != nil && n.Dtype() == operands[0].Dtype():
		return binary[symbol](args()[0], args()[1])
	case name == "Repeat0" && perRow(n.Shape()) && operands[0].Shape()[0] == 1,
		name == "Repeat1" && widthOf(operands[0].Shape()) == 1:
		return expr.SpreadTo(args()[0], widthOf(n.Shape()))
	case name == "T[:...]", strings.HasPrefix(name, "Repeat") && n.Shape().Eq(operands[0].Shape()):
		return args()[0]
	case strings.HasPrefix(name, "Σ") && n.IsScalar() && !perRow(operands[0].Shape()):
		return expr.Across(expr.FeatureSum, expr.SpreadTo(args()[0], widthOf(operands[0].Shape())))
	case len(operands) == 0 || !perRow(operands[0].Shape()):
		return nil
	case name == "Concat(axis=1)":
		return expr.Join(args()...)
	case name == heldMaximumName:
		return expr.Across(expr.FeatureMax, args()[0])
	case name == "Σ[1]":
		return expr.Across(expr.FeatureSum, args()[0])
	case name == "Σ[0 1]", name == "Σ[0]" && widthOf(operands[0].Shape()) == 1:
		return expr.SumRows(args()[0])
	case name == "Σ[0]":
		return columnSums(args()[0])
	// On a single column, Gorgonia's default axis is that of the rows.
	case strings.HasPrefix(name, "Softmax{1,"), strings.HasPrefix(name, "Softmax{-1,") && widthOf(n.Shape()) > 1:
		return lowerSoftmax(args()[0], strings.Contains(name, "true"))
	}
	var start, end, step int
	if _, err := fmt.Sscanf(name, "T[:, %d:%d:%d...]", &start, &end, &step); err == nil && step <= 1 {
		return expr.Features(args()[0], start, widthOf(n.Shape()))
	}
	return nil
}

// columnSums adds up each feature of x over the rows. Every row of the result holds those sums.
func columnSums(x *expr.Node) *expr.Node {
	sums := make([]*expr.Node, x.Width)
	for j := range sums {
		sums[j] = expr.SpreadTo(expr.SumRows(expr.Features(x, j, 1)), 1)
	}
	return expr.Join(sums...)
}

// lowerSoftmax is each row's softmax, or its logarithm. Subtracting the row's maximum keeps exp from overflowing.
func lowerSoftmax(x *expr.Node, logarithm bool) *expr.Node {
	shifted := sub(x, expr.Across(expr.FeatureMax, x))
	powers := exp(shifted)
	sum := expr.Across(expr.FeatureSum, powers)
	if logarithm {
		return sub(shifted, ln(sum))
	}
	return div(powers, sum)
}
