package model

import (
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/sweep/model/internal/onnx"
)

// An onnxNetwork translates a lowered graph, with one member's weights, node by node. Each node becomes a matrix with
// a column for each feature. It has a row for each example or, if it does not depend on the inputs, one row, which ONNX broadcasts.
type onnxNetwork struct {
	*onnx.Graph
	real     onnx.Type
	inputs   onnx.Value
	weights  []float64
	settings program.Settings

	values map[*expr.Node]onnx.Value
	perRow map[*expr.Node]bool
}

// The operations that ONNX has as they are. Its comparisons give truth values, where myriad's give 1 and 0.
var (
	onnxArithmetic = map[expr.Op]string{
		expr.Add: "Add", expr.Sub: "Sub", expr.Mul: "Mul", expr.Div: "Div",
		expr.Abs: "Abs", expr.Sqrt: "Sqrt", expr.Floor: "Floor", expr.Tanh: "Tanh", expr.Exp: "Exp", expr.Log: "Log",
	}
	onnxComparisons = map[expr.Op]string{expr.Less: "Less", expr.LessEqual: "LessOrEqual", expr.Equal: "Equal"}
)

// translate gives the matrix of an expression, with a row for each example.
func (o *onnxNetwork) translate(root *expr.Node) (onnx.Value, error) {
	o.values, o.perRow = map[*expr.Node]onnx.Value{}, map[*expr.Node]bool{}
	for _, n := range expr.Order(root) {
		if n.Op == expr.Placeholder && n.Domain == expr.Vector { // the weights, of which each product takes its own block
			continue
		}
		args := make([]onnx.Value, len(n.Args))
		o.perRow[n] = n.Op == expr.Input
		for i, arg := range n.Args {
			args[i], o.perRow[n] = o.values[arg], o.perRow[n] || o.perRow[arg]
		}
		if o.values[n] = o.node(n, args); o.values[n] == "" {
			return "", badinput.Errorf("the network uses the operation %q, which has no ONNX form; export it as JSON", n.Op)
		}
	}
	return o.forEachRow(root), nil
}

// node is empty where the operation has no ONNX form.
func (o *onnxNetwork) node(n *expr.Node, args []onnx.Value) onnx.Value {
	if operator, ok := onnxArithmetic[n.Op]; ok {
		return o.Op(operator, args...)
	}
	if operator, ok := onnxComparisons[n.Op]; ok {
		return o.Cast(o.Op(operator, args...), o.real)
	}
	switch n.Op {
	case expr.Input:
		return o.inputs
	case expr.Const:
		return o.scalar(n.Value)
	case expr.Placeholder:
		return o.scalar(o.settings[n.Name])
	case expr.Min:
		return o.Op("Where", o.Op("Less", args...), args[0], args[1])
	case expr.Max:
		return o.Op("Where", o.Op("Greater", args...), args[0], args[1])
	case expr.Select:
		return o.Op("Where", o.Op("Equal", args[0], o.scalar(0)), args[2], args[1])
	case expr.Expm1: // eˣ − 1 = tanh(x/2)·(eˣ + 1), which keeps its digits near 0
		return o.Op("Mul", o.Op("Tanh", o.Op("Mul", args[0], o.scalar(0.5))), o.Op("Add", o.Op("Exp", args[0]), o.scalar(1)))
	case expr.Product:
		return o.Op("MatMul", args[1], o.matrix(n.Blocks[0]))
	case expr.Spread:
		return o.Op("Expand", args[0], o.Ints([]int{1, n.Width}))
	case expr.Concat:
		for i, arg := range n.Args {
			if o.perRow[n] {
				args[i] = o.forEachRow(arg)
			}
		}
		return o.OpWith("Concat", onnx.Attributes{"axis": 1}, args...)
	case expr.Slice:
		return o.features(args[0], n.Offset, n.Width)
	case expr.FeatureSum:
		return o.Op("ReduceSum", args[0], o.Ints([]int{1}))
	case expr.FeatureMax:
		return o.OpWith("ReduceMax", onnx.Attributes{"axes": []int{1}}, args[0])
	}
	return ""
}

func (o *onnxNetwork) scalar(value float64) onnx.Value {
	return o.Numbers(o.real, []float64{value}, 1, 1)
}

// matrix has a row for each of a block's inputs.
func (o *onnxNetwork) matrix(block expr.Block) onnx.Value {
	values := make([]float64, 0, block.In*block.Out)
	for k := range block.In {
		for j := range block.Out {
			values = append(values, o.weights[block.At(j, k)])
		}
	}
	return o.Numbers(o.real, values, block.In, block.Out)
}

func (o *onnxNetwork) features(matrix onnx.Value, offset, width int) onnx.Value {
	return o.Op("Slice", matrix, o.Ints([]int{offset}), o.Ints([]int{offset + width}), o.Ints([]int{1}))
}

// forEachRow repeats a node's one row, where broadcasting would not.
func (o *onnxNetwork) forEachRow(n *expr.Node) onnx.Value {
	if o.perRow[n] {
		return o.values[n]
	}
	return o.Op("Expand", o.values[n], o.Op("Shape", o.features(o.inputs, 0, 1)))
}
