//go:build onnx

package model_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/model"
)

// TestONNXRuntime gives raw columns to each exported variant. `make test-onnx` runs it.
func TestONNXRuntime(t *testing.T) {
	columns := sample(60)
	all := variants(t, columns)
	var models []*model.Model
	// The last two rows are new: one with categories that training never saw, and one in capitals.
	colours := &columns[slices.IndexFunc(columns, func(c dataset.Column) bool { return c.Name == "colour" })]
	colours.Text[58], colours.Text[59] = "mauve", "GRÜN"
	for i, v := range all {
		if i%3 == 0 {
			v.model.Precision = kernels.Float64
		}
		models = append(models, v.model)
		if names := v.model.Schema.ColumnNames(); names[0] == "colour=blue" {
			copy(v.rows[58], []float64{0, 0, 0})
			copy(v.rows[59], []float64{0, 1, 0})
		}
	}
	for i, answers := range runONNX(t, models, slices.Repeat([][]dataset.Column{columns}, len(models))) {
		t.Run(all[i].name, func(t *testing.T) { expectAnswers(t, all[i], answers, 2e-5) })
	}
}

func TestONNXRuntimeOnUntidyTables(t *testing.T) {
	var models []*model.Model
	var tables [][]dataset.Column
	var want []*model.Predictions
	for seed := range untidyTables {
		u := newUntidyTable(seed)
		for _, path := range u.save(t) {
			m := u.train(t, path)
			answers, err := m.PredictTable(t.Context(), dataset.Source{Path: path})
			check(t, err)
			models, tables, want = append(models, m), append(tables, u.rawColumns(path)), append(want, answers)
		}
	}
	for i, got := range runONNX(t, models, tables) {
		t.Run(fmt.Sprint("table ", i/3, " format ", i%3), func(t *testing.T) { expectAgreement(t, models[i], got, want[i], 1e-4) })
	}
}

// Each operation that a network can have is applied to the outputs of two layers, beside a setting.
func TestONNXRuntimeOnEachOperation(t *testing.T) {
	columns := sample(60)
	spec := dataset.Spec{Columns: columns, Target: []string{"y", "z"}, Ignore: []string{"two", "three"}, Missing: []string{"-999"}}
	var models []*model.Model
	var names []string
	add := func(name string, operation func(a, b *expr.Node) *expr.Node) {
		for _, precision := range []kernels.Precision{kernels.Float32, kernels.Float64} {
			m := newVariant(t, spec, mlp.Layers{Hidden: []int{4}, Activation: "tanh", Output: "linear"}, 2, rand.New(rand.NewPCG(1, 2))).model
			lowered, err := graph.Lower(m.Network.(mlp.Layers).Definition("squared"))
			check(t, err)
			a, b := expr.Features(lowered.Output, 0, 1), expr.Features(lowered.Output, 1, 1)
			lowered.Net = expr.Join(operation(a, b), expr.SpreadTo(expr.Named("gain", expr.Scalar, 1), 1))
			lowered.Output, lowered.Settings = lowered.Net, []string{"gain"}
			m.Network, m.Graph, m.Settings, m.Precision = nil, lowered, program.Settings{"gain": 0.7}, precision
			models, names = append(models, m), append(names, fmt.Sprint(name, " ", precision))
		}
	}
	for op := expr.Add; op.Elementwise(); op++ {
		add(op.String(), func(a, b *expr.Node) *expr.Node {
			positive := expr.Map(expr.Add, expr.Map(expr.Abs, b), expr.Number(0.1))
			switch {
			case op == expr.Select:
				return expr.Map(op, expr.Map(expr.Less, a, b), a, positive)
			case op == expr.Equal:
				return expr.Map(op, expr.Map(expr.Floor, a), expr.Map(expr.Floor, b))
			case op == expr.Sqrt, op == expr.Log:
				return expr.Map(op, positive)
			case op >= expr.Abs:
				return expr.Map(op, a)
			}
			return expr.Map(op, a, positive)
		})
	}
	for _, op := range []expr.Op{expr.FeatureSum, expr.FeatureMax} {
		add(op.String(), func(a, b *expr.Node) *expr.Node {
			return expr.Across(op, expr.Join(a, expr.SpreadTo(b, 3), expr.Ones()))
		})
	}
	for i, got := range runONNX(t, models, slices.Repeat([][]dataset.Column{columns}, len(models))) {
		want, err := models[i].PredictTable(t.Context(), dataset.Source{Columns: columns})
		check(t, err)
		t.Run(names[i], func(t *testing.T) { expectAgreement(t, models[i], got, want, 1e-4) })
	}
}

// runONNX exports each model, and gives it its table's raw columns.
func runONNX(t *testing.T, models []*model.Model, tables [][]dataset.Column) (answers []*model.Predictions) {
	type job struct {
		Model   string           `json:"model"`
		Columns map[string][]any `json:"columns"`
	}
	var jobs []job
	for i, m := range models {
		j := job{filepath.Join(t.TempDir(), "model.onnx"), map[string][]any{}}
		check(t, m.Save(j.Model, "onnx"))
		for _, column := range tables[i] {
			for _, text := range column.Text {
				j.Columns[column.Name] = append(j.Columns[column.Name], text)
			}
			for _, number := range column.Numbers {
				var value any
				if !math.IsNaN(number) {
					value = number
				}
				j.Columns[column.Name] = append(j.Columns[column.Name], value)
			}
		}
		jobs = append(jobs, j)
	}
	request, err := json.Marshal(jobs)
	check(t, err)
	python := exec.CommandContext(t.Context(), os.Getenv("ONNX_PYTHON"), "testdata/run_onnx.py")
	python.Stdin, python.Stderr = bytes.NewReader(request), os.Stderr
	reply, err := python.Output()
	check(t, err)
	check(t, json.Unmarshal(reply, &answers))
	expect(t, len(answers), len(models), 0)
	return answers
}
