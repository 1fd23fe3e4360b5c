package model_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"gonum.org/v1/gonum/floats"
	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/model"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t testing.TB, got, want any, tolerance float64) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateApprox(tolerance, tolerance), cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func expectBadInput(t testing.TB, err error, message string) {
	t.Helper()
	if !badinput.Is(err) || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want bad input with %q", err, message)
	}
}

func write(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// sample is a table with categories between its numbers, gaps in both, and a column far from zero.
func sample(rows int) []dataset.Column {
	random := rand.New(rand.NewPCG(3, 4))
	numbers := func(name string, mean float64, gaps bool) dataset.Column {
		column := dataset.Column{Name: name}
		for i := range rows {
			value := float64(float32(mean + 3*random.NormFloat64()))
			if gaps && i%7 == 0 {
				value = []float64{math.NaN(), -999}[i%2]
			}
			column.Numbers = append(column.Numbers, value)
		}
		return column
	}
	words := func(name string, choices ...string) dataset.Column {
		column := dataset.Column{Name: name}
		for range rows {
			column.Text = append(column.Text, choices[random.IntN(len(choices))])
		}
		return column
	}
	return []dataset.Column{
		words("colour", "red", "Red", "grün", "blue", "", "NA"), numbers("size", 0, true), words("ticked", "x", ""), numbers("far", 1e6, false),
		words("two", "no", "yes"), words("three", "a", "b", "ç"), numbers("y", 50, false), numbers("z", -2, false),
	}
}

// A variant is a model with random weights, and the table of raw inputs that it was fitted to.
type variant struct {
	name  string
	model *model.Model
	rows  [][]float64
}

// variants covers every pair of activation and output unit, and takes turns at all else.
func variants(t testing.TB, columns []dataset.Column) []variant {
	random := rand.New(rand.NewPCG(5, 6))
	var all []variant
	for _, activation := range graph.Activations() {
		for _, output := range graph.OutputUnits() {
			for _, targets := range [][]string{{"two"}, {"three"}, {"y"}, {"y", "z"}} {
				if output == "softmax" && targets[0] == "y" {
					continue
				}
				ignore := slices.DeleteFunc([]string{"two", "three", "y", "z"}, func(name string) bool { return slices.Contains(targets, name) })
				ignore = append(ignore, [][]string{nil, nil, {"colour", "ticked"}, {"size", "far"}}[random.IntN(4)]...)
				spec := dataset.Spec{Columns: columns, Target: targets, Ignore: ignore, Missing: []string{"-999"}}
				if random.IntN(4) == 0 {
					spec.Scale, spec.Ignore = "none", append(ignore, "far")
				}
				layers := mlp.Layers{Hidden: [][]int{{5}, {4, 3}, {1, 17, 2}, nil}[random.IntN(4)], Activation: activation, Output: output, Shortcuts: random.IntN(2) == 0}
				v := newVariant(t, spec, layers, 1+2*random.IntN(2), random)
				v.name = fmt.Sprint(targets, spec.Scale, v.model.Network, len(v.model.Members))
				all = append(all, v)
			}
		}
	}
	for i, encoding := range slices.Repeat([]dataset.Encoding{dataset.Robust, dataset.Piecewise}, 2) {
		spec := dataset.Spec{Columns: columns, Target: []string{"y"}, Ignore: []string{"z"}, Missing: []string{"-999"}}
		layers := mlp.Layers{Hidden: []int{4}, Activation: "tanh", Output: "linear", Shortcuts: i > 1}
		all = append(all, newEncodedVariant(t, spec, layers, encoding, 1+i, random))
		all[len(all)-1].name = fmt.Sprint(encoding, i)
	}
	for _, target := range []string{"z", "three"} {
		all = append(all, newMixedVariant(t, dataset.Spec{Columns: columns, Target: []string{target}, Missing: []string{"-999"}}, random))
	}
	return all
}

// newMixedVariant has members of three designs, with unequal shares.
func newMixedVariant(t testing.TB, spec dataset.Spec, random *rand.Rand) (mixed variant) {
	output := map[string]string{"z": "linear", "three": "softmax"}[spec.Target[0]]
	var members []model.Member
	for i, encoding := range dataset.Encodings {
		layers := mlp.Layers{Hidden: [][]int{{4}, {3, 2}, nil}[i], Activation: graph.Activations()[i], Output: output, Shortcuts: i == 1}
		v := newEncodedVariant(t, spec, layers, encoding, 2, random)
		for _, member := range v.model.Members {
			member.Share, member.Network, member.Encoding = 0.1+random.Float64(), v.model.Network, encoding
			members = append(members, member)
		}
		if i == 0 {
			mixed = v
		}
	}
	if mixed.name, mixed.model.Members = "mixed "+output, members; output == "linear" {
		mixed.model.NonNegative, mixed.model.Errors = []bool{true}, [][]float64{{1, 2}}
	}
	return mixed
}

func newVariant(t testing.TB, spec dataset.Spec, layers mlp.Layers, members int, random *rand.Rand) variant {
	return newEncodedVariant(t, spec, layers, "", members, random)
}

func newEncodedVariant(t testing.TB, spec dataset.Spec, layers mlp.Layers, encoding dataset.Encoding, members int, random *rand.Rand) variant {
	p, err := dataset.Load(t.Context(), spec)
	check(t, err)
	view, err := p.View(layers.Output)
	check(t, err)
	encoded, err := view.Encoded(encoding)
	check(t, err)
	layers.Inputs, layers.Outputs = encoded.Inputs(), view.Outputs
	v := variant{model: &model.Model{Schema: p.Schema, Coding: view.Coding, Encoding: encoding, Network: layers, Output: layers.Output, Precision: kernels.Float32}}
	pruned := 0.4 * float64(random.IntN(2))
	for k := range members {
		weights := make([]float64, layers.Weights())
		for i := range weights {
			if random.Float64() >= pruned {
				weights[i] = 0.6 * random.NormFloat64()
			}
		}
		v.model.Members = append(v.model.Members, model.Member{Run: fmt.Sprint("r", k), Columns: encoded.Replicate(k).Columns, Weights: weights})
	}
	table := view.Replicate(0).Table
	for row := range slices.Chunk(table.Values, table.Columns()) {
		v.rows = append(v.rows, row[:table.Inputs])
	}
	return v
}

var units = map[string]func(float64) float64{
	"tanh":     math.Tanh,
	"sigmoid":  func(x float64) float64 { return 1 / (1 + math.Exp(-x)) },
	"relu":     func(x float64) float64 { return max(x, 0) },
	"softsign": func(x float64) float64 { return x / (1 + math.Abs(x)) },
	"silu":     func(x float64) float64 { return x / (1 + math.Exp(-x)) },
	"gelu":     func(x float64) float64 { return x / (1 + math.Exp(-math.Sqrt(8/math.Pi)*(x+0.044715*x*x*x))) },
	"linear":   func(x float64) float64 { return x },
	"softmax":  math.Exp,
}

// outputsByHand is the mean of the members' outputs for one row, as the manual describes it.
func outputsByHand(m *model.Model, row []float64) []float64 {
	mean, total := make([]float64, m.Coding.Outputs), 0.0
	for _, member := range m.Members {
		network, encoding, share := m.Network.(mlp.Layers), m.Encoding, 1.0
		if member.Network != nil {
			network, encoding, share = member.Network.(mlp.Layers), member.Encoding, member.Share
		}
		total += share
		row := repeatByHand(m.Schema.Inputs, encoding, row)
		var x, y []float64
		for j, value := range row {
			if column := member.Columns[j]; math.IsNaN(value) {
				x = append(x, column.Fill)
			} else {
				x = append(x, (value-column.Shift)*column.Scale)
			}
			switch encoding {
			case dataset.Robust:
				x[j] /= math.Sqrt(1 + x[j]*x[j]/9)
			case dataset.Piecewise:
				x[j] = min(max(x[j], -1), 1)
			}
		}
		for i, layer := range network.Split(member.Weights) {
			unit := units[network.Activation]
			if y = nil; i == len(network.Hidden) {
				unit = units[m.Output]
			}
			for j, weights := range layer.Weights {
				y = append(y, unit(floats.Dot(weights, x)+layer.Bias[j]))
			}
			if !network.Shortcuts {
				x = nil
			}
			x = append(x, y...)
		}
		if m.Output == "softmax" {
			floats.Scale(1/floats.Sum(y), y)
		}
		for j, column := range member.Columns[len(row):] {
			mean[j] += (y[j]/column.Scale + column.Shift) * share
		}
	}
	if floats.Scale(1/total, mean); m.NonNegative != nil {
		mean[0] = max(mean[0], 0)
	}
	return mean
}

func repeatByHand(inputs []dataset.Input, encoding dataset.Encoding, raw []float64) (row []float64) {
	for _, input := range inputs {
		if input.Categories != nil {
			row, raw = append(row, raw[:len(input.Categories)]...), raw[len(input.Categories):]
			continue
		}
		times := map[dataset.Encoding]int{dataset.Robust: 1, dataset.Piecewise: 8}[encoding] // the sample has no column of whole numbers
		if times == 0 || input.Gaps {
			times++
		}
		row, raw = append(row, slices.Repeat(raw[:1], times)...), raw[1:]
	}
	return row
}

// expectAnswers compares predictions with the calculation by hand. It passes over the labels of near ties, and the
// probabilities of rows whose outputs are all at their low value, where dividing by the sum magnifies rounding.
func expectAnswers(t *testing.T, v variant, got *model.Predictions, tolerance float64) {
	t.Helper()
	m := v.model
	expect(t, len(got.Values)+len(got.Labels), len(v.rows), 0)
	for i, row := range v.rows {
		want := outputsByHand(m, row)
		if m.Schema.Task == dataset.Regression {
			expect(t, got.Values[i], want, tolerance)
			continue
		}
		floats.AddConst(-m.Coding.Low, want)
		if floats.Scale(1/(m.Coding.High-m.Coding.Low), want); len(want) == 1 {
			want = []float64{1 - want[0], want[0]}
		}
		if best := want[slices.Index(m.Schema.Classes, got.Labels[i])]; best < floats.Max(want)-tolerance {
			t.Errorf("row %d: %q is not the best of %v", i, got.Labels[i], want)
		}
		for j := range want {
			want[j] = min(1, max(0, want[j]))
		}
		expect(t, floats.Sum(got.Probabilities[i]), 1.0, tolerance)
		if sum := floats.Sum(want); sum > 0.1 {
			expect(t, got.Probabilities[i], floats.ScaleTo(want, 1/sum, want), tolerance)
		}
	}
}

func TestPredictionsMatchACalculationByHand(t *testing.T) {
	columns := sample(30)
	for _, v := range variants(t, columns) {
		t.Run(v.name, func(t *testing.T) {
			fromRows, err := v.model.Predict(t.Context(), v.rows)
			check(t, err)
			expectAnswers(t, v, fromRows, 2e-5)

			v.model.Precision = kernels.Float64
			path := filepath.Join(t.TempDir(), "model.json")
			check(t, v.model.Save(path, ""))
			read, err := model.Read(path)
			check(t, err)
			expect(t, read, v.model, 0)
			byName, err := read.PredictTable(t.Context(), dataset.Source{Columns: columns})
			check(t, err)
			expectAnswers(t, v, byName, 1e-12)
		})
	}
}

// rule is y = 100 + (size − 1) + 10·[red] + 20·[blue], where a missing size is 1.5 and a missing colour half of each.
const rule = `{"format_version": 1, "task": "regression", "targets": ["y"],
 "inputs": [{"name": "size"}, {"name": "colour", "categories": ["red", "007"]}],
 "coding": {"outputs": 1}, "output": "linear", "precision": "float32",
 "input_scaling": [{"shift": 1, "scale": 2, "fill": 1}, {"scale": 1, "fill": 0.5}, {"scale": 1, "fill": 0.5}],
 "output_scaling": [{"shift": 100, "scale": 0.5}],
 "layers": [{"weights": [[0.25, 5, 10]], "bias": [0]}]}`

func predictCSV(t *testing.T, document, table string, keep ...string) (string, []string, error) {
	m, err := model.Read(write(t, document))
	check(t, err)
	var out bytes.Buffer
	summary, err := m.WriteCSV(t.Context(), &out, dataset.Source{Reader: strings.NewReader(table), Keep: keep})
	return out.String(), summary, err
}

func TestCSV(t *testing.T) {
	got, summary, err := predictCSV(t, rule, "Title\nColour;id;SIZE\nRED;=1+1;2,5\n7;-3;1\ngreen;\"a,b\";1\nNA;;-\n", "id")
	check(t, err)
	expect(t, got, "id,prediction\n'=1+1,111.5\n-3,120\n\"a,b\",100\n,115.5\n", 0)
	expect(t, summary[2:], []string{
		`column "colour" has 1 row with an unknown category, such as "green", taken as none of the known ones`,
		`filled 2 missing values from the training rows, in "size", "colour"`,
	}, 0)

	classifier := strings.NewReplacer(`"regression"`, `"classification", "classes": ["-1", "@b"]`, `"outputs": 1`, `"outputs": 1, "low": 0, "high": 1`,
		`"shift": 100, "scale": 0.5`, `"scale": 1`).Replace(rule)
	got, _, err = predictCSV(t, classifier, "size,colour\n1.5,x\n2.5,x\n")
	check(t, err)
	expect(t, got, "prediction,probability_-1,probability_@b\n-1,0.75,0.25\n'@b,0.25,0.75\n", 0)

	got, _, err = predictCSV(t, strings.Replace(rule, `"shift": 100`, `"shift": 1e9`, 1), "size,colour\n1.125,x\n")
	check(t, err)
	expect(t, got, "prediction\n1000000000.125\n", 0)

	got, _, err = predictCSV(t, rule, "size,colour\n")
	check(t, err)
	expect(t, got, "prediction\n", 0)

	for table, message := range map[string]string{
		"size,color\n1,red\n":           `there is no column "colour"`,
		"size,colour\n1,red\nbig,red\n": `line 3, column "size": "big" is not a number`,
		"size,colour\n1e99,red\n":       "out of range",
	} {
		got, _, err := predictCSV(t, rule, table)
		expectBadInput(t, err, message)
		expect(t, got, "", 0)
	}
}

func TestManyBatchesKeepTheirOrder(t *testing.T) {
	var table, want strings.Builder
	for i := range 40_000 {
		fmt.Fprintf(&table, "%d,red\n", i)
		fmt.Fprintf(&want, "%d,%d\n", i, 109+i)
	}
	got, _, err := predictCSV(t, rule, "size,colour\n"+table.String(), "size")
	if check(t, err); got != "size,prediction\n"+want.String() {
		t.Error("the predictions are not those of the rule, in order")
	}
}

func TestCancellation(t *testing.T) {
	m, err := model.Read(write(t, rule))
	check(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := m.PredictTable(ctx, dataset.Source{Reader: strings.NewReader("size,colour\n1,red\n")}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestOwnGraphPredictsAndIsExported(t *testing.T) {
	m, err := model.Read(write(t, rule))
	check(t, err)
	m.Network = graph.NetworkFunc(func(b *graph.Builder, x *G.Node) *G.Node { return G.Must(G.Square(b.Dense(x, 1))) })
	path := filepath.Join(t.TempDir(), "model.json")
	check(t, m.Save(path, ""))
	read, err := model.Read(path)
	check(t, err)
	for _, m := range []*model.Model{m, read} {
		got, err := m.Predict(t.Context(), [][]float64{{3, 1, 0}})
		check(t, err)
		expect(t, got.Values, [][]float64{{172}}, 0)
	}
	_, err = m.Predict(t.Context(), [][]float64{{3, math.Inf(1), 0}})
	expectBadInput(t, err, "row 1, input 2: +Inf is out of range")

	read.Graph.Output = expr.Map(expr.Mul, read.Graph.Output, expr.Columns(expr.Unit, 1))
	expectBadInput(t, read.WriteONNX(&bytes.Buffer{}), `the operation "unit", which has no ONNX form`)
}

func TestONNXTakesDoublesOnlyWhereFloatsCannotServe(t *testing.T) {
	for _, c := range []struct {
		centre, step float64
		doubles      bool
	}{{0, 0.1, false}, {1013.25, 0.5, false}, {1e6, 1, false}, {1e6, 0.1, true}, {1e9, 1, true}, {0, 1e-40, true}} {
		x, y := dataset.Column{Name: "x"}, dataset.Column{Name: "y"}
		for i := range 40 {
			x.Numbers, y.Numbers = append(x.Numbers, c.centre+c.step*float64(i*7%40)), append(y.Numbers, float64(i)/3)
		}
		spec := dataset.Spec{Columns: []dataset.Column{x, y}, Target: []string{"y"}, Numeric: []string{"x"}}
		inputs, targets := newVariant(t, spec, mlp.Layers{Output: "linear"}, 1, rand.New(rand.NewPCG(1, 2))).model.ONNXDoubles()
		expect(t, []any{inputs != nil, targets != nil}, []any{c.doubles, false}, 0)
	}
}

func TestONNXTakesDoublesWhereAFloatWouldBeTheMissingCode(t *testing.T) {
	columns := []dataset.Column{{Name: "x", Numbers: []float64{0, 1e8, 99999999, 3e7, 5e6, 8e7}}, {Name: "y", Numbers: []float64{1, 2, 3, 4, 5, 6.5}}}
	for code, want := range map[string][]string{"99999999": {"x"}, "-99999999": nil} {
		spec := dataset.Spec{Columns: columns, Target: []string{"y"}, Missing: []string{code}, Split: []float64{1, 0, 0}}
		inputs, _ := newVariant(t, spec, mlp.Layers{Output: "linear"}, 1, rand.New(rand.NewPCG(1, 2))).model.ONNXDoubles()
		expect(t, inputs, want, 0)
	}
}

func TestStartReadsEitherForm(t *testing.T) {
	for _, document := range []string{rule, `{"layers": [{"weights": [[0.25, 5, 10]], "bias": [0]}]}`} {
		start, err := model.ReadStart(write(t, document))
		check(t, err)
		expect(t, start.Layers, []mlp.Layer{{Weights: [][]float64{{0.25, 5, 10}}, Bias: []float64{0}}}, 0)
	}
	_, err := model.ReadStart(write(t, `{"members": [{}, {}]}`))
	expectBadInput(t, err, "an ensemble of 2")
}

func TestBadModels(t *testing.T) {
	for _, c := range [][3]string{
		{`"format_version": 1, "task": "regression"`, `"format_version": 3, "task": 7`, "format version is 3"},
		{`"format_version": 1,`, "", `no "format_version"`},
		{`"coding"`, `coding`, "line 3: this is not JSON"},
		{`[0.25, 5, 10]`, `[0.25, "5", 10]`, "line 6: a model has no string"},
		{`[0.25, 5, 10]`, `[0.25, 5]`, "has 2 weights, but 3 inputs"},
		{`"scale": 0.5`, `"scale": 0`, "scale is 0"},
		{`{"shift": 1, "scale": 2, "fill": 1}, `, "", "the scaling has 3 columns"},
		{`"linear"`, `"cubic"`, `the output "cubic"`},
		{`["y"]`, `[]`, "1 outputs for 0 targets"},
	} {
		_, err := model.Read(write(t, strings.Replace(rule, c[0], c[1], 1)))
		expectBadInput(t, err, c[2])
	}
}

func FuzzRead(f *testing.F) {
	f.Add(rule)
	own, err := os.ReadFile("testdata/format-2-graph.json")
	check(f, err)
	f.Add(string(own))
	path := filepath.Join(f.TempDir(), "model.json")
	f.Fuzz(func(t *testing.T, document string) {
		check(t, os.WriteFile(path, []byte(document), 0o600))
		m, err := model.Read(path)
		if err != nil {
			expectBadInput(t, err, path)
			return
		}
		check(t, m.WriteONNX(&bytes.Buffer{}))
		if _, err := m.WriteCSV(t.Context(), &bytes.Buffer{}, dataset.Source{Reader: strings.NewReader("size,colour\n1,red\n,\n")}); err != nil {
			expectBadInput(t, err, "")
		}
	})
}

func BenchmarkPredict(b *testing.B) {
	spec := dataset.Spec{Columns: sample(100_000), Target: []string{"three"}}
	v := newVariant(b, spec, mlp.Layers{Hidden: []int{32}, Activation: "tanh", Output: "softmax"}, 1, rand.New(rand.NewPCG(1, 2)))
	for b.Loop() {
		_, err := v.model.Predict(b.Context(), v.rows)
		check(b, err)
	}
	b.ReportMetric(float64(b.N*len(v.rows))/b.Elapsed().Seconds(), "rows/s")
}
