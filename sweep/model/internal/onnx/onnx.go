// Package onnx writes ONNX graphs. The field numbers are those of onnx.proto.
package onnx

import (
	"encoding/binary"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"
)

// Old versions, which have all that is needed, are the ones that every runtime reads.
const (
	irVersion = 7
	opset     = 13
	mlDomain  = "ai.onnx.ml"
	mlOpset   = 2
)

// A Type is a TensorProto.DataType.
type Type int

// The types.
const (
	Float  Type = 1
	Int64  Type = 7
	String Type = 8
	Double Type = 11
)

// AnyRows is the dimension that the caller of a graph chooses.
const AnyRows = -1

// A Value is the name of a tensor.
type Value string

// Attributes holds values of the types int, []int and []string.
type Attributes map[string]any

// A Graph is built in the order of its computation. The zero Graph is empty.
type Graph struct {
	nodes, constants, inputs, outputs, metadata message
	names                                       int
	usesML                                      bool
}

// A message is encoded fields.
type message []byte

func (m message) number(field protowire.Number, value int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(value))
}

func (m message) bytes(field protowire.Number, value []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), value)
}

func (m message) text(field protowire.Number, value string) message {
	return m.bytes(field, []byte(value))
}

func (g *Graph) name(kind string) string {
	g.names++
	return fmt.Sprintf("%s_%d", strings.ToLower(kind), g.names)
}

// Input declares an input.
func (g *Graph) Input(name string, of Type, shape ...int) Value {
	g.inputs = g.inputs.bytes(11, valueInfo(name, of, shape))
	return Value(name)
}

// Output gives a value a name, and declares it an output.
func (g *Graph) Output(name string, value Value, of Type, shape ...int) {
	g.node("Identity", name, nil, []Value{value})
	g.outputs = g.outputs.bytes(12, valueInfo(name, of, shape))
}

func valueInfo(name string, of Type, shape []int) message {
	var dimensions message
	for _, size := range shape {
		if size == AnyRows {
			dimensions = dimensions.bytes(1, message{}.text(2, "rows"))
		} else {
			dimensions = dimensions.bytes(1, message{}.number(1, size))
		}
	}
	tensorType := message{}.number(1, int(of)).bytes(2, dimensions)
	return message{}.text(1, name).bytes(2, message{}.bytes(1, tensorType))
}

// Op applies an operator with its default attributes.
func (g *Graph) Op(operator string, inputs ...Value) Value { return g.OpWith(operator, nil, inputs...) }

// OpWith applies an operator. One from the machine-learning domain is written "ai.onnx.ml:Name".
func (g *Graph) OpWith(operator string, attributes Attributes, inputs ...Value) Value {
	output := g.name(strings.TrimPrefix(operator, mlDomain+":"))
	g.node(operator, output, attributes, inputs)
	return Value(output)
}

func (g *Graph) node(operator, output string, attributes Attributes, inputs []Value) {
	var node message
	for _, input := range inputs {
		node = node.text(1, string(input))
	}
	operator, ml := strings.CutPrefix(operator, mlDomain+":")
	node = node.text(2, output).text(3, output).text(4, operator)
	for _, name := range slices.Sorted(maps.Keys(attributes)) {
		node = node.bytes(5, attribute(name, attributes[name]))
	}
	if ml {
		node, g.usesML = node.text(7, mlDomain), true
	}
	g.nodes = g.nodes.bytes(1, node)
}

func attribute(name string, value any) message {
	const typeField, isInt, isInts, isStrings = 20, 2, 7, 8
	m := message{}.text(1, name)
	switch value := value.(type) {
	case int:
		return m.number(3, value).number(typeField, isInt)
	case []int:
		for _, element := range value {
			m = m.number(8, element)
		}
		return m.number(typeField, isInts)
	case []string:
		for _, element := range value {
			m = m.text(9, element)
		}
		return m.number(typeField, isStrings)
	}
	panic(fmt.Sprintf("onnx: attribute %s has type %T", name, value))
}

// Number is a scalar of the type Float or Double.
func (g *Graph) Number(of Type, value float64) Value { return g.Numbers(of, []float64{value}) }

// Numbers is a tensor of the type Float or Double, in row-major order.
func (g *Graph) Numbers(of Type, values []float64, shape ...int) Value {
	var raw []byte
	for _, value := range values {
		if of == Double {
			raw = binary.LittleEndian.AppendUint64(raw, math.Float64bits(value))
		} else {
			raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(value)))
		}
	}
	return g.constant(of, shape, message{}.bytes(9, raw))
}

// Cast converts a tensor to a type.
func (g *Graph) Cast(value Value, to Type) Value {
	return g.OpWith("Cast", Attributes{"to": int(to)}, value)
}

// Ints is an int64 vector.
func (g *Graph) Ints(values []int) Value {
	var raw []byte
	for _, value := range values {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(value))
	}
	return g.constant(Int64, []int{len(values)}, message{}.bytes(9, raw))
}

// Strings is a string vector.
func (g *Graph) Strings(values []string) Value {
	var data message
	for _, value := range values {
		data = data.text(6, value)
	}
	return g.constant(String, []int{len(values)}, data)
}

func (g *Graph) constant(of Type, shape []int, data message) Value {
	name := g.name("constant")
	var tensor message
	for _, size := range shape {
		tensor = tensor.number(1, size)
	}
	g.constants = g.constants.bytes(5, append(tensor.number(2, int(of)).text(8, name), data...))
	return Value(name)
}

// Metadata adds a property to the model.
func (g *Graph) Metadata(key, value string) {
	g.metadata = g.metadata.bytes(14, message{}.text(1, key).text(2, value))
}

// Marshal is the content of an ONNX file, a ModelProto.
func (g *Graph) Marshal(producer string) []byte {
	graph := slices.Concat(g.nodes, message{}.text(2, producer), g.constants, g.inputs, g.outputs)
	model := message{}.number(1, irVersion).text(2, producer).bytes(7, graph).bytes(8, message{}.text(1, "").number(2, opset))
	if g.usesML {
		model = model.bytes(8, message{}.text(1, mlDomain).number(2, mlOpset))
	}
	return append(model, g.metadata...)
}
