package cpu_test

import (
	"context"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
	"github.com/myriad/myriad/optim"
)

func problem(inputs, hidden, rows int) conformance.Problem {
	return conformance.Problem{
		Layers: mlp.Layers{Inputs: inputs, Hidden: []int{hidden}, Outputs: 2, Activation: "tanh", Output: "linear"}, Counts: [3]int{rows, 30, 0},
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	for name, c := range map[string]struct {
		problem conformance.Problem
		choices optim.Choices
		runs    int
	}{
		"one run shared in segments": {problem(60, 50, 13001), optim.Choices{"epochs": 3}, 1},
		"a Gram shared in segments":  {problem(7, 9, 6001), optim.Choices{"optimizer": "lm", "epochs": 3}, 1},
		"products of matrices":       {problem(7, 9, 90), optim.Choices{"optimizer": "muon", "epochs": 3}, 5},
		"rows in the lanes":          {problem(7, 5, 90), optim.Choices{"stop": "up:1"}, 9},
		"runs in the lanes":          {problem(7, 5, 90), optim.Choices{"optimizer": "adam", "batch": 2, "rate": 0.05, "stop": "up:1"}, 50},
	} {
		configuration, recipe := c.problem.Configure(t, c.choices, nil)
		var runs []engine.Run
		for i := range c.runs {
			runs = append(runs, engine.Run{Seed: uint64(i), Data: c.problem.Data(uint64(i)), Settings: configuration.Settings})
		}
		want := conformance.Train(t, newBackend(t, cpu.Options{Threads: 1}), recipe, runs...)
		// So many threads also leave no room to keep gathered rows.
		for _, threads := range []int{2, 3, 64} {
			got := conformance.Train(t, newBackend(t, cpu.Options{Threads: threads}), recipe, runs...)
			if !cmp.Equal(got, want, cmpopts.EquateNaNs()) {
				t.Errorf("%s: %d threads give other results than one", name, threads)
			}
		}
	}
}

func TestLongSumsKeepTheirDigits(t *testing.T) {
	p := problem(2, 2, 300_000)
	configuration, recipe := p.Configure(t, optim.Choices{"epochs": 0, "stop": "none"}, nil)
	run := engine.Run{Data: p.Data(0), Settings: configuration.Settings}
	backend := newBackend(t, cpu.Options{})
	single := conformance.Train(t, backend, recipe, run)[0]
	recipe.Precision = kernels.Float64
	double := conformance.Train(t, backend, recipe, run)[0]
	conformance.Near(t, "the loss in float32", single.Outputs[1:2], double.Outputs[1:2], 3e-7)
}

func TestEpochsDoNotAllocate(t *testing.T) {
	p, backend := problem(8, 4, 100), newBackend(t, cpu.Options{Threads: 1})
	for _, choices := range []optim.Choices{{}, {"optimizer": "sgd", "batch": 1}, {"optimizer": "lbfgs", "prune": "statistical", "prune_share": 0.0, "breakdown": 1e9}} {
		choices["stop"] = "patience:100000"
		configuration, recipe := p.Configure(t, choices, nil)
		run := engine.Run{Data: p.Data(0), Settings: configuration.Settings}
		allocations := func(epochs float64) float64 {
			run.Settings["epochs"] = epochs
			return testing.AllocsPerRun(3, func() { conformance.Train(t, backend, recipe, run) })
		}
		// Compiling varies by a few allocations, and the curve grows a few times.
		if short, long := allocations(100), allocations(2100); long > short+100 {
			t.Errorf("%v: 2,000 more epochs make %v more allocations", choices, long-short)
		}
	}
}

func TestCancellingEndsAnEndlessRun(t *testing.T) {
	p := problem(8, 4, 100)
	configuration, recipe := p.Configure(t, optim.Choices{"optimizer": "sgd", "epochs": methods.MaxEpochs, "stop": "none"}, nil)
	ctx, cancel := context.WithCancel(t.Context())
	cohort, _ := conformance.Cohort(recipe, engine.Run{Data: p.Data(0), Settings: configuration.Settings})
	cohort.Checkpoint = func(int, []float64) error { cancel(); return nil }
	cohort.Done = func(int, *engine.Result) error { return errors.New("a run that was cut short is reported") }
	if err := newBackend(t, cpu.Options{}).Train(ctx, cohort); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestBadRunsAreErrors(t *testing.T) {
	p := problem(3, 2, 50)
	configuration, recipe := p.Configure(t, nil, nil)
	outside := p.Data(0)
	outside.Rows[kernels.Validation][3] = 80
	for want, run := range map[string]engine.Run{
		"not among its table's": {Data: outside, Settings: configuration.Settings},
		"data with 4 inputs":    {Data: problem(4, 2, 50).Data(0), Settings: configuration.Settings},
		"has no value":          {Data: p.Data(0)},
		"checkpoint":            {Data: p.Data(0), Settings: configuration.Settings, Resume: []float64{1}},
	} {
		cohort, _ := conformance.Cohort(recipe, run)
		if err := newBackend(t, cpu.Options{}).Train(t.Context(), cohort); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := cpu.New(cpu.Options{Instructions: "mmx"}); !badinput.Is(err) {
		t.Errorf("an unknown instruction set gives %v", err)
	}
}

func TestPredictorMatchesGorgonia(t *testing.T) {
	p := problem(5, 7, 2001)
	_, recipe := p.Configure(t, nil, nil)
	data, weights := p.Data(0), make([]float64, p.Weights())
	for i := range weights {
		weights[i] = math.Sin(float64(i))
	}
	want, err := reference.NewOracle(p.Definition("squared"), kernels.Float64).At(data, data.Rows[0], weights, nil)
	if err != nil {
		t.Fatal(err)
	}
	for precision, tolerance := range map[kernels.Precision]float64{kernels.Float32: 2e-6, kernels.Float64: 1e-12} {
		predictor, err := cpu.NewPredictor(recipe.Model, precision)
		if err != nil {
			t.Fatal(err)
		}
		got, err := predictor.Predict(weights, data)
		if err != nil {
			t.Fatal(err)
		}
		conformance.Near(t, string(precision), got, want.Net, tolerance)
	}
}
