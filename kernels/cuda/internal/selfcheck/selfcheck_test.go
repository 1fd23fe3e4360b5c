package selfcheck

import (
	"errors"
	"math"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/optim"
)

// The reference backend, which rounds in its own way, plays the GPU.
func TestRoundingPassesAndFaultsDoNot(t *testing.T) {
	layers := mlp.Layers{Inputs: 4, Hidden: []int{5}, Outputs: 1, Activation: "tanh", Output: "linear"}
	problem := conformance.Problem{Layers: layers, Counts: [3]int{30, 10, 10}}
	faults := map[string]func(*engine.Result){
		"":           func(*engine.Result) {},
		"one weight": func(r *engine.Result) { r.Weights[3] += 0.2 },
		"NaN":        func(r *engine.Result) { r.Weights[3] = math.NaN() },
		"outputs": func(r *engine.Result) {
			for i := range r.Outputs {
				r.Outputs[i] *= 2
			}
		},
	}
	for _, choices := range []optim.Choices{nil, {"epochs": 1}, {"optimizer": "rprop"}, {"optimizer": "adam", "batch": 15}} {
		configuration, recipe := problem.Configure(t, choices, nil)
		run := engine.Run{Data: problem.Data(0), Settings: configuration.Settings}
		for name, fault := range faults {
			_, err := Check(t.Context(), Kernel{Recipe: recipe, Strip: 5, Period: 1, RunsPerBlock: 2, Train: func(cohort *engine.Cohort, lastEpoch, _ int) error {
				cohort.Method = cutShort{cohort.Method, lastEpoch}
				done := cohort.Done
				cohort.Done = func(i int, result *engine.Result) error {
					fault(result)
					return done(i, result)
				}
				return reference.Backend{}.Train(t.Context(), cohort)
			}}, run)
			if (name == "" && err != nil) || (name != "" && !errors.Is(err, ErrMismatch)) {
				t.Errorf("%v with the fault %q: %v", choices, name, err)
			}
		}
	}
}
