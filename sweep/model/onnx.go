package model

import (
	"encoding/json"
	"io"
	"math"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/model/internal/onnx"
)

// WriteONNX writes a graph from raw inputs to raw predictions.
//
// It takes the matrix "numbers" and, where the model has categories, the string matrix "categories". It gives
// "prediction": a matrix with a column for each target or, beside the matrix "probabilities", a string for each row.
// Numbers are floats, unless [Model.ONNXDoubles] says otherwise.
// The metadata keys "numbers", "categories", "targets" and "classes" name the columns, each as a JSON array.
func (m *Model) WriteONNX(w io.Writer) error {
	parts, err := m.parts()
	if err != nil {
		return err
	}
	doubleInputs, doubleTargets := m.ONNXDoubles()
	g, inside := &onnx.Graph{}, realType(m.Precision == kernels.Float64)
	in, out := realType(doubleInputs != nil), realType(doubleTargets != nil)
	raw := m.onnxInputs(g, in)
	var sum onnx.Value
	for _, part := range parts {
		repeated, inputs := raw, part.lowered.Inputs
		if inputs > m.Schema.Width() {
			repeated = g.OpWith("Gather", onnx.Attributes{"axis": 1}, raw, g.Ints(m.Schema.Sources(part.Encoding)))
		}
		for _, member := range part.Members {
			network := onnxNetwork{Graph: g, real: inside, weights: member.Weights, settings: m.Settings}
			network.inputs = onnxScale(g, repeated, in, inside, member.Columns[:inputs])
			output, err := network.translate(part.lowered.Output)
			if err != nil {
				return err
			}
			if output = onnxUnscale(g, convert(g, output, inside, out), out, member.Columns[inputs:]); member.share() != 1 {
				output = g.Op("Mul", output, g.Number(out, member.Share))
			}
			if sum != "" {
				output = g.Op("Add", sum, output)
			}
			sum = output
		}
	}
	mean := sum
	if total := m.totalShare(); total != 1 {
		mean = g.Op("Div", sum, g.Number(out, total))
	}
	if m.NonNegative != nil {
		least := make([]float64, m.Coding.Outputs)
		for j := range least {
			least[j] = m.least(j)
		}
		floor := g.Numbers(out, least, len(least))
		mean = g.Op("Where", g.Op("Less", mean, floor), floor, mean)
	}
	if m.classifies() {
		m.onnxClassify(g, mean)
	} else {
		g.Output("prediction", mean, out, onnx.AnyRows, m.Coding.Outputs)
	}
	describe(g, "targets", m.Schema.Targets)
	describe(g, "classes", m.Schema.Classes)
	file := g.Marshal("myriad")
	if len(file) > math.MaxInt32 {
		return badinput.Errorf("the model takes %d bytes, and an ONNX file is limited to 2 GiB", len(file))
	}
	_, err = w.Write(file)
	return err
}

// ONNXDoubles names the inputs and the targets that float32 cannot serve, because they vary only in their last digits
// or are too small. With any such input, "numbers" holds doubles; with any such target, "prediction" does.
func (m *Model) ONNXDoubles() (inputs, targets []string) {
	parts, _ := m.parts()
	add := func(names, more []string) []string {
		return append(names, slices.DeleteFunc(more, func(name string) bool { return slices.Contains(names, name) })...)
	}
	for _, part := range parts {
		ownInputs, ownTargets := part.doubles()
		inputs, targets = add(inputs, ownInputs), add(targets, ownTargets)
	}
	return inputs, targets
}

func (m part) doubles() (inputs, targets []string) {
	// needsDoubles is true where rounding to float32 would move a scaled value by more than about 3e-5.
	needsDoubles := func(first, columns int, size float64, exact bool) bool {
		return slices.ContainsFunc(m.Members, func(member Member) bool {
			return slices.ContainsFunc(member.Columns[first:][:columns], func(c engine.Affine) bool {
				return !exact && max(size, math.Abs(c.Shift))*math.Abs(c.Scale) > 1<<9 || math.Abs(c.Scale) > 0x1p90
			})
		})
	}
	column := 0
	for _, input := range m.Schema.Inputs {
		size := 0.0
		if input.Range != nil {
			size = max(-input.Range[0], input.Range[1])
		}
		exact := input.Whole && size <= 1<<24
		if m.Precision == kernels.Float32 { // a prediction too rounds what is left after the shift
			size = 0
		}
		if input.Categories == nil && (needsDoubles(column, m.Encoding.Width(input), size, exact) || slices.ContainsFunc(m.Schema.MissingNumbers(), hidesAmong(input.Range))) {
			inputs = append(inputs, input.Name)
		}
		column += m.Encoding.Width(input)
	}
	for j, target := range m.Schema.Targets {
		if !m.classifies() && needsDoubles(column+j, 1, 0, false) {
			targets = append(targets, target)
		}
	}
	return inputs, targets
}

// hidesAmong returns a test for a missing code, such as 99999999, that float32 cannot tell from the whole numbers of a range.
func hidesAmong(span *[2]float64) func(code float64) bool {
	return func(code float64) bool {
		return span != nil && math.Abs(code) >= 1<<24 && float32(span[0]) <= float32(code) && float32(code) <= float32(span[1])
	}
}

func realType(double bool) onnx.Type {
	if double {
		return onnx.Double
	}
	return onnx.Float
}

func convert(g *onnx.Graph, value onnx.Value, from, to onnx.Type) onnx.Value {
	if from == to {
		return value
	}
	return g.Cast(value, to)
}

func describe(g *onnx.Graph, key string, names []string) {
	text, _ := json.Marshal(append([]string{}, names...))
	g.Metadata(key, string(text))
}

// onnxInputs gives the unscaled columns of the table's inputs, as [dataset.Stream] does.
func (m *Model) onnxInputs(g *onnx.Graph, of onnx.Type) onnx.Value {
	var numeric, categorical []string
	for _, input := range m.Schema.Inputs {
		if len(input.Categories) == 0 {
			numeric = append(numeric, input.Name)
		} else {
			categorical = append(categorical, input.Name)
		}
	}
	describe(g, "numbers", numeric)
	describe(g, "categories", categorical)

	var blocks []onnx.Value
	if numeric != nil {
		numbers := g.Input("numbers", of, onnx.AnyRows, len(numeric))
		for _, code := range m.Schema.MissingNumbers() {
			numbers = g.Op("Where", g.Op("Equal", numbers, g.Number(of, code)), g.Number(of, math.NaN()), numbers)
		}
		if blocks = append(blocks, numbers); categorical == nil {
			return numbers
		}
	}
	// The blocks are the numbers and then each input's categories. order puts their columns in the schema's order.
	categories := g.Input("categories", onnx.String, onnx.AnyRows, len(categorical))
	var order []int
	nextNumber, nextCategory, column := 0, len(numeric), 0
	for _, input := range m.Schema.Inputs {
		if len(input.Categories) == 0 {
			order, nextNumber = append(order, nextNumber), nextNumber+1
			continue
		}
		text := g.OpWith("Gather", onnx.Attributes{"axis": 1}, categories, g.Ints([]int{column}))
		blocks, column = append(blocks, m.onnxCategory(g, of, input, text)), column+1
		for range input.Categories {
			order, nextCategory = append(order, nextCategory), nextCategory+1
		}
	}
	return g.OpWith("Gather", onnx.Attributes{"axis": 1}, g.OpWith("Concat", onnx.Attributes{"axis": 1}, blocks...), g.Ints(order))
}

func (m *Model) onnxCategory(g *onnx.Graph, of onnx.Type, input dataset.Input, text onnx.Value) onnx.Value {
	const missing, unseen = -1, -2
	spellings, codes := m.Schema.Spellings(input)
	code := g.OpWith("ai.onnx.ml:LabelEncoder", onnx.Attributes{"keys_strings": spellings, "values_int64s": codes, "default_int64": unseen}, text)
	each := make([]int, len(input.Categories))
	for i := range each {
		each[i] = i
	}
	indicators := g.Cast(g.Op("Equal", code, g.Ints(each)), of)
	return g.Op("Where", g.Op("Equal", code, g.Ints([]int{missing})), g.Number(of, math.NaN()), indicators)
}

// onnxScale applies each column's map. Floats have the shift subtracted in two parts, as one may not hold all its digits.
func onnxScale(g *onnx.Graph, raw onnx.Value, from, to onnx.Type, columns []engine.Affine) onnx.Value {
	shifted := g.Op("Sub", raw, perColumn(g, from, columns, func(c engine.Affine) float64 { return c.Shift }))
	if from == onnx.Float {
		shifted = g.Op("Sub", shifted, perColumn(g, from, columns, func(c engine.Affine) float64 { return c.Shift - float64(float32(c.Shift)) }))
	}
	scaled := convert(g, g.Op("Mul", shifted, perColumn(g, from, columns, func(c engine.Affine) float64 { return c.Scale })), from, to)
	// Some runtimes have IsNaN only for floats, and NaN stays NaN as one.
	missing := g.Op("IsNaN", convert(g, raw, from, onnx.Float))
	return g.Op("Where", missing, perColumn(g, to, columns, func(c engine.Affine) float64 { return c.Fill }), scaled)
}

func onnxUnscale(g *onnx.Graph, output onnx.Value, of onnx.Type, columns []engine.Affine) onnx.Value {
	if !slices.ContainsFunc(columns, func(c engine.Affine) bool { return c.Shift != 0 || c.Scale != 1 }) {
		return output
	}
	scale := perColumn(g, of, columns, func(c engine.Affine) float64 { return c.Scale })
	return g.Op("Add", g.Op("Div", output, scale), perColumn(g, of, columns, func(c engine.Affine) float64 { return c.Shift }))
}

func perColumn(g *onnx.Graph, of onnx.Type, columns []engine.Affine, field func(engine.Affine) float64) onnx.Value {
	values := make([]float64, len(columns))
	for i, column := range columns {
		values[i] = field(column)
	}
	return g.Numbers(of, values, len(values))
}

// onnxClassify is [Model.classify].
func (m *Model) onnxClassify(g *onnx.Graph, outputs onnx.Value) {
	scores := g.Op("Div", g.Op("Sub", outputs, g.Number(onnx.Float, m.Coding.Low)), g.Number(onnx.Float, m.Coding.High-m.Coding.Low))
	if m.Coding.Outputs == 1 {
		scores = g.OpWith("Concat", onnx.Attributes{"axis": 1}, g.Op("Sub", g.Number(onnx.Float, 1), scores), scores)
	}
	class := g.OpWith("ArgMax", onnx.Attributes{"axis": 1, "keepdims": 0}, scores)
	g.Output("prediction", g.Op("Gather", g.Strings(m.Schema.Classes), class), onnx.String, onnx.AnyRows)
	scores = g.Op("Clip", scores, g.Number(onnx.Float, leastScore), g.Number(onnx.Float, 1))
	g.Output("probabilities", g.Op("Div", scores, g.Op("ReduceSum", scores, g.Ints([]int{1}))), onnx.Float, onnx.AnyRows, len(m.Schema.Classes))
}
