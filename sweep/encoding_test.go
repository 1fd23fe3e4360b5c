package sweep_test

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"testing"

	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/model"
	"github.com/myriad/myriad/sweep/rank"
	"github.com/myriad/myriad/sweep/spec"
)

// heavyTailed gives a table whose target rises steadily with the rank of its first column, and that table's test rows.
func heavyTailed() (data dataset.Spec, test dataset.Source) {
	random := rand.New(rand.NewPCG(8, 9))
	columns := []dataset.Column{{Name: "a"}, {Name: "b"}, {Name: "y"}, {Name: "part"}}
	for i := range 300 {
		z := random.NormFloat64()
		for j, value := range []float64{math.Exp(2 * z), random.NormFloat64(), z + 0.1*random.NormFloat64()} {
			columns[j].Numbers = append(columns[j].Numbers, value)
		}
		columns[3].Text = append(columns[3].Text, []string{"train", "train", "train", "validation", "test"}[i/60])
	}
	for _, column := range columns[:3] {
		test.Columns = append(test.Columns, dataset.Column{Name: column.Name, Numbers: column.Numbers[240:]})
	}
	return dataset.Spec{Columns: columns, Target: []string{"y"}, SplitColumn: "part"}, test
}

func TestEncodedModelsPredictAsTheyWereTrained(t *testing.T) {
	data, test := heavyTailed()
	s := &spec.Spec{
		Seeds: 2, Data: []dataset.Spec{data}, Network: spec.Choices{"inputs": []string{"standard", "robust", "piecewise"}}, Train: spec.Choices{"epochs": 40},
		Methods: []spec.Choices{{"hidden": ""}, {"graph": "own"}, {"hidden": "2", "prune": "magnitude", "prune_wait": 3}},
		Graphs:  map[string]graph.Network{"own": graph.NetworkFunc(func(b *graph.Builder, x *G.Node) *G.Node { return b.Dense(x, 1) })},
	}
	folder := run(t, s, t.TempDir(), sweep.Options{})
	var errors [9]float64
	for record := range folder.Records() {
		m, err := folder.Model(sweep.ModelChoice{Run: record.ID.String()})
		must(t, err)
		path := filepath.Join(t.TempDir(), "model.json")
		must(t, m.Save(path, "json"))
		m, err = model.Read(path)
		must(t, err)
		scores, err := m.Evaluate(t.Context(), test, model.EvaluateOptions{})
		must(t, err)
		conformance.Near(t, folder.Label(record.Configuration), []float64{scores.RMSE}, record.Error[kernels.Test:], 1e-4)
		errors[record.Configuration] = scores.RMSE
	}
	// A straight line cannot follow a logarithm, a clipped one does better, and bins can.
	if standard, robust, piecewise := errors[0], errors[1], errors[2]; !(piecewise < robust && robust < standard) {
		t.Errorf("the linear networks have the errors %v", errors[:3])
	}
	ranking, err := rank.New(t.Context(), folder, rank.Options{})
	must(t, err)
	p := ranking.Problems[0]
	for i := range p.Len() {
		survival, err := p.Survival(i)
		must(t, err)
		if !p.RowError || survival != nil && (len(survival) != 2 || survival[0].Runs != 1 || !(survival[0].Weights > 0)) {
			t.Errorf("%s: rows scored: %t; survival: %+v", p.Entry(i).Name, p.RowError, survival)
		}
	}
}

func TestStartTakesItsEncodingFromTheFile(t *testing.T) {
	data, test := heavyTailed()
	first, err := sweep.Train(t.Context(), &spec.Spec{
		Seeds: 1, Data: []dataset.Spec{data}, Network: spec.Choices{"inputs": "piecewise", "hidden": "2"}, Train: spec.Choices{"epochs": 10},
	}, sweep.Options{})
	must(t, err)
	path := filepath.Join(t.TempDir(), "model.json")
	must(t, first.Save(path, "json"))
	again := &spec.Spec{Seeds: 1, Data: []dataset.Spec{data}, Network: spec.Choices{"start": path}, Train: spec.Choices{"epochs": 0}}
	want, err := first.Evaluate(t.Context(), test, model.EvaluateOptions{})
	must(t, err)
	for record := range run(t, again, t.TempDir(), sweep.Options{}).Records() {
		conformance.Near(t, "test error", record.Error[kernels.Test:], []float64{want.RMSE}, 1e-4)
	}
}
