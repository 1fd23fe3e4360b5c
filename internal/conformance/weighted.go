package conformance

import (
	"slices"
	"testing"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// weigh gives the rows of some data the weights 1 to 3, and also returns the data with each row repeated so often.
func weigh(data *engine.Data) (weighted, repeated *engine.Data) {
	from := data.Table
	table := &engine.Table{Inputs: from.Inputs, Targets: from.Targets + 1, Weighted: true, Origin: append(slices.Clone(from.Origin), 0)}
	for row := range int32(from.Rows()) {
		table.Values = append(append(table.Values, from.Row(row)...), float64(1+row*row%5%3))
	}
	repeated = &engine.Data{Table: from, Columns: data.Columns}
	for part, rows := range data.Rows {
		for _, row := range rows {
			repeated.Rows[part] = append(repeated.Rows[part], slices.Repeat([]int32{row}, int(table.RowWeight(row)))...)
		}
	}
	toMeanOne := engine.Affine{Scale: float64(len(data.Rows[kernels.Train])) / float64(len(repeated.Rows[kernels.Train]))}
	return &engine.Data{Table: table, Rows: data.Rows, Columns: append(slices.Clone(data.Columns), toMeanOne)}, repeated
}

// weighted compares training on weighted rows with the reference's training on repeated ones.
func (s *suite) weighted(t *testing.T) {
	for _, c := range []struct {
		name    string
		problem Problem
		choices optim.Choices
	}{
		{"weighted classes", classes, optim.Choices{"epochs": 6, "sigma": 0.05, "loss": "cross-entropy"}},
		{"weighted pruning", regression, with(hasty, optim.Choices{"optimizer": "rprop", "prune": "epsi", "epsi_scale": 0.5, "stop": "none"})},
	} {
		weighted, repeated := weigh(c.problem.Data(1))
		configuration, recipe := c.problem.Configure(t, with(c.choices, optim.Choices{"precision": "float64"}), nil)
		recipe.Counts = repeated.Counts()
		want := configuration.Outcome(&referenceResults(t, c.name, recipe, []engine.Run{{Data: repeated, Settings: configuration.Settings}})[0])
		if recipe.Counts = weighted.Counts(); recipe.Model.WeighRows() != nil {
			t.Fatal("the rows cannot be weighed")
		}
		s.each(t, c.name, func(t *testing.T, precision kernels.Precision) {
			recipe.Precision = precision
			got := configuration.Outcome(&Train(t, s.backend, recipe, engine.Run{Data: weighted, Settings: configuration.Settings})[0])
			Near(t, "losses", got.Loss[:], want.Loss[:], pick(precision, 2e-3, 1e-9))
			Near(t, "errors", got.Error[:], want.Error[:], pick(precision, 2e-3, 1e-9))
			Near(t, "weights left", []float64{float64(got.Weights)}, []float64{float64(want.Weights)}, 0)
		})
	}
	s.each(t, "row by row", s.weightedRowByRow)
}

// weightedRowByRow follows one epoch of SGD on a line a·x + b, in which each row's step is in proportion to its weight.
func (s *suite) weightedRowByRow(t *testing.T, precision kernels.Precision) {
	const rate = 0.1
	problem, line := Problem{Layers: mlp.Layers{Inputs: 1, Outputs: 1, Output: "linear"}, Counts: [3]int{9}}, []float64{0.5, -0.25}
	choices := optim.Choices{"optimizer": "sgd", "batch": 1, "shuffle": false, "rate": rate, "epochs": 1, "precision": string(precision)}
	configuration, recipe := problem.Configure(t, choices, slices.Clone(line))
	if err := recipe.Model.WeighRows(); err != nil {
		t.Fatal(err)
	}
	data, _ := weigh(problem.Data(2))
	for _, row := range data.Rows[kernels.Train] {
		scaled := slices.Clone(data.Table.Row(row))
		for j, column := range data.Columns {
			scaled[j] = column.Apply(scaled[j])
		}
		x, y, weight := scaled[0], scaled[1], scaled[2]
		step := rate * weight * 2 * (line[0]*x + line[1] - y)
		line[0], line[1] = line[0]-step*x, line[1]-step
	}
	got := Train(t, s.backend, recipe, engine.Run{Data: data, Settings: configuration.Settings})[0]
	Near(t, "weights", got.Weights, line, pick(precision, 1e-4, 1e-11))
}
