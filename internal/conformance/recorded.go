package conformance

import (
	"bytes"
	"embed"
	"encoding/csv"
	"encoding/json"
	"maps"
	"strconv"
	"testing"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

//go:embed testdata/*.json testdata/*.csv
var testdata embed.FS

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func decode[T any](name string) (value T) {
	err := json.Unmarshal(must(testdata.ReadFile("testdata/"+name)), &value)
	return must(value, err)
}

// recordedProblem is the data and starting weights of all the recorded results: a 3-4-1 network on 40 rows.
func recordedProblem(activation, output string) (Problem, *engine.Data, []float64) {
	data := &engine.Data{Table: &engine.Table{Inputs: 3, Targets: 1}}
	for i, row := range must(csv.NewReader(bytes.NewReader(must(testdata.ReadFile("testdata/snns.csv")))).ReadAll())[1:] {
		for _, cell := range row {
			data.Table.Values = append(data.Table.Values, must(strconv.ParseFloat(cell, 64)))
		}
		data.Rows[kernels.Train] = append(data.Rows[kernels.Train], int32(i))
	}
	p := Problem{Layers: layers(3, 4, 1, output), Counts: data.Counts(), Classes: output == "sigmoid"}
	for i := 3; p.Classes && i < len(data.Table.Values); i += 4 { // the class is the target's sign
		data.Table.Values[i] = indicator(data.Table.Values[i] > 0)
	}
	p.Activation = activation
	return p, data, must(p.Join(decode[struct{ Layers []mlp.Layer }]("snns.json").Layers))
}

// SNNS checks SCG against the training losses of the SNNS simulator (RSNNS 0.4-17, in float32). Its fifth step is rejected.
func SNNS(t *testing.T, backend engine.Backend) {
	epochs := []float64{1, 2, 3, 5, 8, 12}
	losses := []float64{0.4930314, 0.4133568, 0.3165075, 0.2857092, 0.1820043, 0.1699360}
	p, data, start := recordedProblem("tanh", "linear")
	configuration, recipe := p.Configure(t, optim.Choices{"sigma": 1e-4, "precision": "float64"}, start)
	var runs []engine.Run
	for _, limit := range epochs {
		runs = append(runs, engine.Run{Data: data, Settings: maps.Clone(configuration.Settings)})
		runs[len(runs)-1].Settings["epochs"] = limit
	}
	for i, result := range Train(t, backend, recipe, runs...) {
		Near(t, "training loss", []float64{configuration.Outcome(&result).Loss[kernels.Train]}, losses[i:i+1], 0.003)
	}
}

// recorded follows the trajectories that testdata/trajectories.py has computed with PyTorch and optax.
func (s *suite) recorded(t *testing.T) {
	t.Run("snns", func(t *testing.T) { SNNS(t, s.backend) })
	for _, c := range decode[[]struct {
		Name, Activation, Output string
		Choices                  optim.Choices
		Weights                  map[int][]float64 // by epoch
	}]("trajectories.json") {
		s.each(t, c.Name, func(t *testing.T, precision kernels.Precision) {
			p, data, start := recordedProblem(c.Activation, c.Output)
			configuration, recipe := p.Configure(t, with(c.Choices, optim.Choices{"precision": string(precision)}), start)
			var runs []engine.Run
			for epoch := range c.Weights {
				// Rounding grows along a trajectory, so float32 follows only its start.
				if precision == kernels.Float64 || epoch <= 4 {
					runs = append(runs, engine.Run{Data: data, Settings: maps.Clone(configuration.Settings)})
					runs[len(runs)-1].Settings["epochs"] = float64(epoch)
				}
			}
			for i, result := range Train(t, s.backend, recipe, runs...) {
				epoch := int(runs[i].Settings["epochs"])
				Near(t, "weights after epoch "+strconv.Itoa(epoch), result.Weights, c.Weights[epoch], pick(precision, 1e-3, 1e-8))
			}
		})
	}
}
