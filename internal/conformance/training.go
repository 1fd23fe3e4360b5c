package conformance

import (
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

func layers(inputs, hidden, outputs int, output string) mlp.Layers {
	return mlp.Layers{Inputs: inputs, Hidden: []int{hidden}, Outputs: outputs, Activation: "tanh", Output: output}
}

var (
	regression = Problem{Layers: layers(7, 3, 2, "linear"), Counts: [3]int{43, 11, 5}}
	classes    = Problem{Layers: layers(3, 4, 3, "softmax"), Counts: [3]int{37, 19, 17}, Classes: true}
	signs      = Problem{Layers: layers(2, 5, 1, "tanh"), Counts: [3]int{6, 0, 3}, Classes: true}
	tiny       = Problem{Layers: layers(4, 3, 1, "linear"), Counts: [3]int{9, 7, 2}}
)

// hasty makes events come within a few epochs.
var hasty = optim.Choices{"epochs": 9, "check_every": 1, "overtraining": "up:1", "prune_wait": 3, "breakdown": 1000}

func with(all ...optim.Choices) optim.Choices {
	merged := optim.Choices{}
	for _, choices := range all {
		maps.Copy(merged, choices)
	}
	return merged
}

// Between them the cases use every optimizer, loss and policy. Probes are long, because float32 is compared with float64.
var trainingCases = []struct {
	name    string
	problem Problem
	choices optim.Choices
}{
	{"scg", regression, optim.Choices{"epochs": 6, "sigma": 0.05, "decay": 0.01}},
	{"scg on classes", classes, optim.Choices{"epochs": 6, "sigma": 0.05, "loss": "cross-entropy", "stop": "gl:1", "check_every": 1}},
	{"scg minimum variance", regression, optim.Choices{"epochs": 4, "sigma": 0.05, "loss": "minimum-variance", "stop": "pq:0.1", "check_every": 2}},
	{"quickprop", regression, optim.Choices{"optimizer": "quickprop", "epochs": 5, "stop": "up:1", "check_every": 1}},
	{"rprop until solved", signs, optim.Choices{"optimizer": "rprop", "epochs": 25, "loss": "exponential", "stop": "solved"}},
	{"lbfgs", classes, optim.Choices{"optimizer": "lbfgs", "epochs": 7, "stop": "converged", "check_every": 2}},
	{"quickprop until a loss", tiny, optim.Choices{"optimizer": "quickprop", "epochs": 9, "budget": 8.5, "schedule": "cosine", "stop": "loss:0.2"}},
	{"sgd by rows", tiny, optim.Choices{"optimizer": "sgd", "batch": 1, "rate": 0.2, "epochs": 9, "stop": "patience:2", "check_every": 1}},
	{"sgd with momentum", regression, optim.Choices{"optimizer": "sgd", "batch": 8, "momentum": 0.8, "epochs": 3, "loss": "minimum-variance"}},
	{"adam", classes, optim.Choices{"optimizer": "adam", "batch": 35, "rate": 0.05, "epochs": 5, "loss": "cross-entropy", "decay": 0.001, "label_smoothing": 0.1}},
	{"late decay", tiny, with(hasty, optim.Choices{
		"optimizer": "sgd", "batch": 1, "rate": 0.2, "rate_factor": 0.5, "penalty": "decay", "penalty_schedule": "late", "penalty_strength": 0.1,
	})},
	{"pruning with decay", tiny, with(hasty, optim.Choices{"optimizer": "sgd", "batch": 2, "rate": 0.2, "decay": 0.05, "prune": "magnitude", "stop": "none"})},
	{"adaptive elimination", regression, with(hasty, optim.Choices{
		"sigma": 0.05, "penalty": "elimination", "penalty_schedule": "adaptive", "penalty_step": 0.01, "stop": "none",
	})},
	{"magnitude", regression, with(hasty, optim.Choices{"sigma": 0.05, "prune": "magnitude", "stop": "none"})},
	{"statistical with restarts", tiny, with(hasty, optim.Choices{"optimizer": "sgd", "batch": 1, "rate": 0.1, "prune": "statistical", "restart": true})},
	{"epsi", tiny, with(hasty, optim.Choices{"optimizer": "adam", "batch": 4, "rate": 0.05, "prune": "epsi", "epsi_scale": 0.5, "stop": "none"})},
}

func (s *suite) training(t *testing.T) {
	for _, c := range trainingCases {
		configuration, recipe := c.problem.Configure(t, with(c.choices, optim.Choices{"precision": "float64"}), nil)
		s.compareTraining(t, c.name, c.problem, recipe, configuration.Settings)
	}
	s.clippedInputs(t)
	s.ownStep(t)
}

// clippedInputs trains networks whose first products are of a function of the inputs.
func (s *suite) clippedInputs(t *testing.T) {
	for _, c := range []struct {
		encoding dataset.Encoding
		choices  optim.Choices
	}{
		{dataset.Robust, optim.Choices{"epochs": 6, "sigma": 0.05}},
		{dataset.Piecewise, optim.Choices{"optimizer": "sgd", "batch": 1, "rate": 0.1, "epochs": 4}},
	} {
		configuration, recipe := regression.Configure(t, with(c.choices, optim.Choices{"precision": "float64"}), nil)
		doubled := func(z *expr.Node) *expr.Node { return c.encoding.Clip()(expr.Map(expr.Add, z, z)) } // the data lie within ±1
		if err := recipe.Model.ClipInputs(doubled); err != nil {
			t.Fatal(err)
		}
		s.compareTraining(t, string(c.encoding)+" inputs", regression, recipe, configuration.Settings)
	}
}

// compareTraining compares whole runs with the reference backend's, in float64. The runs of a cohort differ in data, seed and length.
func (s *suite) compareTraining(t *testing.T, name string, problem Problem, recipe kernels.Recipe, settings program.Settings) {
	var runs []engine.Run
	for i := range 3 {
		runs = append(runs, engine.Run{Seed: uint64(i), Data: problem.Data(uint64(i / 2)), Settings: maps.Clone(settings)})
		runs[i].Settings["epochs"] -= float64(i)
	}
	want := referenceResults(t, name, recipe, runs)
	s.each(t, name, func(t *testing.T, precision kernels.Precision) {
		recipe.Precision = precision
		for i, got := range Train(t, s.backend, recipe, runs...) {
			if got.Status != want[i].Status || got.Epochs != want[i].Epochs {
				t.Fatalf("run %d is %v after %d epochs, want %v after %d", i, got.Status, got.Epochs, want[i].Status, want[i].Epochs)
			}
			tolerance := pick(precision, 2e-3, 1e-9)
			Near(t, "weights", got.Weights, want[i].Weights, tolerance)
			gotNumbers, wantNumbers := slices.Concat(got.Outputs, got.Log), slices.Concat(want[i].Outputs, want[i].Log)
			if len(gotNumbers) != len(wantNumbers) {
				t.Fatalf("run %d reports %v, want %v", i, gotNumbers, wantNumbers)
			}
			for j := range wantNumbers {
				Near(t, "a reported number", gotNumbers[j:j+1], wantNumbers[j:j+1], tolerance)
			}
		}
	})
}

// known keeps the slow reference from repeating itself for each backend that a test binary checks.
var known sync.Map

func referenceResults(t *testing.T, name string, recipe kernels.Recipe, runs []engine.Run) []engine.Result {
	results, ok := known.Load(name)
	if !ok {
		results, _ = known.LoadOrStore(name, Train(t, reference.Backend{}, recipe, runs...))
	}
	return results.([]engine.Result)
}
