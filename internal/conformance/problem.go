package conformance

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// A Problem is a network with noisy synthetic data.
type Problem struct {
	mlp.Layers
	Counts [3]int
	// Classes makes the targets one-of-n, or two-valued for one output.
	Classes bool
}

// Targets describes the targets.
func (p Problem) Targets() methods.Targets {
	if p.Output == "tanh" {
		return methods.Targets{Classes: p.Classes, Low: -1, High: 1}
	}
	return methods.Targets{Classes: p.Classes, High: 1}
}

// Data draws a table, a split and a scaling. The inputs lie far from zero, and a few are missing.
func (p Problem) Data(seed uint64) *engine.Data {
	random := rand.New(rand.NewPCG(seed, 1))
	rows := p.Counts[0] + p.Counts[1] + p.Counts[2]
	table := &engine.Table{Inputs: p.Inputs, Targets: p.Outputs}
	data := &engine.Data{Table: table}
	for column := range table.Columns() {
		affine := engine.Affine{Shift: 1000 * random.Float64(), Scale: 0.5 + random.Float64(), Fill: random.Float64()}
		if p.Classes && column >= p.Inputs {
			affine = engine.Affine{Scale: 1}
		}
		data.Columns, table.Origin = append(data.Columns, affine), append(table.Origin, math.Round(affine.Shift))
	}
	for range rows {
		for column, value := range p.row(random) {
			if column < p.Inputs && random.IntN(50) == 0 {
				value = math.NaN()
			}
			table.Values = append(table.Values, value/data.Columns[column].Scale+data.Columns[column].Shift)
		}
	}
	order := random.Perm(rows)
	for part, count := range p.Counts {
		for _, row := range order[:count] {
			data.Rows[part] = append(data.Rows[part], int32(row))
		}
		order = order[count:]
	}
	return data
}

func (p Problem) row(random *rand.Rand) []float64 {
	row := make([]float64, p.Inputs+p.Outputs)
	x, y := row[:p.Inputs], row[p.Inputs:]
	for i := range x {
		x[i] = 2*random.Float64() - 1
	}
	best := 0
	for j := range y {
		if y[j] = 0.7*math.Sin(2*x[j%len(x)]+x[(j+1)%len(x)]) + 0.3*random.NormFloat64(); y[j] > y[best] {
			best = j
		}
	}
	if targets := p.Targets(); p.Classes {
		for j := range y {
			high := j == best && (len(y) > 1 || y[j] > 0)
			if y[j] = targets.Low; high {
				y[j] = targets.High
			}
		}
	}
	return row
}

// Configure returns a configuration for the problem, and its recipe.
func (p Problem) Configure(t testing.TB, choices optim.Choices, start []float64) (*methods.Configuration, kernels.Recipe) {
	t.Helper()
	context := methods.Context{Targets: p.Targets(), HasValidation: p.Counts[kernels.Validation] > 0, Start: start, Curve: true}
	configuration, err := methods.Configure(choices, context)
	if err != nil {
		t.Fatal(err)
	}
	return configuration, configuration.Recipe(lower(t, p.Definition(configuration.Loss)), p.Counts)
}

func lower(t testing.TB, definition graph.Definition) *program.Model {
	t.Helper()
	model, err := graph.Lower(definition)
	if err != nil {
		t.Fatal(err)
	}
	return model
}
