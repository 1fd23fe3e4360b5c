package methods_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
	"github.com/myriad/myriad/optim"
)

// train takes some seeds through a configuration, and returns their outcomes and weights.
func train(t *testing.T, p conformance.Problem, data *engine.Data, choices optim.Choices, start []float64, seeds int) ([]methods.Outcome, []engine.Result) {
	t.Helper()
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	p.Counts = data.Counts()
	configuration, recipe := p.Configure(t, choices, start)
	var runs []engine.Run
	for seed := range seeds {
		runs = append(runs, engine.Run{Seed: uint64(seed), Data: data, Settings: configuration.Settings})
	}
	results := conformance.Train(t, backend, recipe, runs...)
	outcomes := make([]methods.Outcome, seeds)
	for i := range results {
		outcomes[i] = configuration.Outcome(&results[i])
	}
	return outcomes, results
}

// rows makes training data of rows whose last column is the target.
func rows(values ...[]float64) *engine.Data {
	data := &engine.Data{Table: &engine.Table{Inputs: len(values[0]) - 1, Targets: 1, Values: slices.Concat(values...)}}
	for i := range values {
		data.Rows[kernels.Train] = append(data.Rows[kernels.Train], int32(i))
	}
	return data
}

func network(hidden []int, output string) conformance.Problem {
	return conformance.Problem{Layers: mlp.Layers{Inputs: 2, Hidden: hidden, Outputs: 1, Activation: "tanh", Output: output}}
}

// variants is every optimizer in both precisions.
func variants(t *testing.T, test func(t *testing.T, choices optim.Choices)) {
	for _, name := range append(methods.Optimizers(), "scg exact") {
		for _, precision := range []string{"float32", "float64"} {
			choices := optim.Choices{"optimizer": name, "precision": precision}
			if name == "scg exact" {
				choices["optimizer"], choices["curvature"] = "scg", "exact"
			}
			t.Run(name+"/"+precision, func(t *testing.T) { test(t, choices) })
		}
	}
}

func TestHardStartsAndLongRunsStayFinite(t *testing.T) {
	xor := rows([]float64{-1, -1, -1}, []float64{-1, 1, 1}, []float64{1, -1, 1}, []float64{1, 1, -1})
	plane := rows([]float64{0, 0, 1}, []float64{1, 0, 3}, []float64{0, 1, 0}, []float64{1, 1, 2})
	noisy := rows([]float64{0, 0, 1.1}, []float64{1, 0, 3}, []float64{0, 1, 0}, []float64{1, 1, 2.3}, []float64{-1, 0.5, -1})
	for _, c := range []struct {
		name    string
		problem conformance.Problem
		data    *engine.Data
		start   []float64
		epochs  int
		loss    float64 // that must not be exceeded
	}{
		{"at a minimum", network(nil, "linear"), plane, []float64{2, -1, 1}, 300, 0},
		{"all zero", network([]int{2}, "linear"), xor, make([]float64, 9), 300, 1},
		{"saturated", network([]int{2}, "tanh"), xor, slices.Repeat([]float64{1000}, 9), 300, 2},
		{"constant columns", network([]int{3}, "linear"), rows([]float64{5, 0, 1}, []float64{5, 0, 2}), nil, 5000, 0.26},
		{"one row", network([]int{3}, "linear"), rows([]float64{0.3, -0.2, 0.7}), nil, 3000, 1e-3},
		{"long after an exact fit", network([]int{4}, "linear"), xor, nil, 100_000, 0.01},
		{"long after an inexact fit", network(nil, "linear"), noisy, nil, 100_000, 0.05},
		{"long while saturating", network([]int{4}, "tanh"), xor, nil, 100_000, 2},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			variants(t, func(t *testing.T, choices optim.Choices) {
				choices["epochs"] = c.epochs
				if choices["optimizer"] == "lion" { // it moves by its rate in each step, so its default could not go the distance
					choices["rate"] = 0.001
				}
				outcomes, results := train(t, c.problem, c.data, choices, c.start, 4)
				for seed, o := range outcomes {
					size := 0.0
					for _, w := range results[seed].Weights {
						size += math.Abs(w)
					}
					if o.Status == kernels.Diverged || !(o.Loss[kernels.Train] <= c.loss) || !(size < math.Inf(1)) {
						t.Errorf("seed %d is %v after %d epochs, with loss %v and weights %v", seed, o.Status, o.Epochs, o.Loss[0], results[seed].Weights)
					}
				}
			})
		})
	}
}

func TestNoHiddenLayerReachesLeastSquares(t *testing.T) {
	const count = 60
	x, y := mat.NewDense(count, 3, nil), mat.NewVecDense(count, nil)
	var table [][]float64
	for i := range count {
		a := math.Sin(float64(i))
		b := a + 0.1*math.Cos(float64(3*i)) // nearly collinear
		table = append(table, []float64{a, b, 2*a - b + 0.5*math.Sin(float64(i*i))})
		x.SetRow(i, []float64{a, b, 1})
		y.SetVec(i, table[i][2])
	}
	var want mat.VecDense
	if err := want.SolveVec(x, y); err != nil {
		t.Fatal(err)
	}
	for _, optimizer := range []string{"scg", "lbfgs"} {
		for precision, tolerance := range map[string]float64{"float32": 2e-5, "float64": 1e-12} {
			choices := optim.Choices{"optimizer": optimizer, "precision": precision, "epochs": 200}
			_, results := train(t, network(nil, "linear"), rows(table...), choices, nil, 3)
			for _, result := range results {
				conformance.Near(t, optimizer+" in "+precision, result.Weights, want.RawVector().Data, tolerance)
			}
		}
	}
}

func TestPrunedWeightsStayZero(t *testing.T) {
	p := conformance.Problem{Layers: mlp.Layers{Inputs: 5, Hidden: []int{4}, Outputs: 1, Activation: "tanh", Output: "linear"}, Counts: [3]int{50, 20, 0}}
	data := p.Data(1)
	variants(t, func(t *testing.T, choices optim.Choices) {
		// The only prunings are at epochs 20 and 40, each of a fifth: 29 − 6 − 5 weights are left.
		for key, value := range (optim.Choices{
			"prune": "magnitude", "prune_share": 0.2, "prune_wait": 20, "overtraining": "up:1000", "stop": "none", "epochs": 59,
			"momentum": 0.9, "decay": 0.01, "batch": 7,
		}) {
			choices[key] = value
		}
		outcomes, results := train(t, p, data, choices, nil, 3)
		choices["epochs"] = 41
		_, earlier := train(t, p, data, choices, nil, 3)
		for seed, o := range outcomes {
			// Decay can take a weight that is not pruned to zero too, so the count is of those that are zero at both times.
			stayed := 0
			for i, w := range results[seed].Weights {
				if w == 0 && earlier[seed].Weights[i] == 0 {
					stayed++
				}
			}
			// Where lm converges between those times, that brings a pruning too.
			if early := choices["optimizer"] == "lm" && o.Weights < 18; (!early && o.Weights != 18) || stayed < 11 || stayed > 29-o.Weights {
				t.Errorf("seed %d reports %d weights, and %d have stayed zero; want 18 and the other 11", seed, o.Weights, stayed)
			}
		}
	})
}

func TestEveryPresetWorksWithEveryOptimizer(t *testing.T) {
	p := conformance.Problem{Layers: mlp.Layers{Inputs: 4, Hidden: []int{6}, Outputs: 1, Activation: "tanh", Output: "linear"}, Counts: [3]int{80, 40, 0}}
	data := p.Data(2)
	untrained, _ := train(t, p, data, optim.Choices{"epochs": 0}, nil, 2)
	if len(methods.Presets()) != 16 {
		t.Errorf("there are %d presets", len(methods.Presets()))
	}
	for _, preset := range methods.Presets() {
		for _, optimizer := range methods.Optimizers() {
			choices := optim.Choices{"optimizer": optimizer, "epochs": 320, "batch": 4}
			for key, value := range preset.Choices {
				choices[key] = value
			}
			outcomes, _ := train(t, p, data, choices, nil, 2)
			for seed, o := range outcomes {
				pruned := slices.ContainsFunc(o.Curve, func(point methods.Point) bool { return point.Weights < p.Weights() })
				if by := choices["prune"]; by != "epsi" && pruned != (by != nil) {
					t.Errorf("%s with %s, seed %d: pruned is %t", preset.Name, optimizer, seed, pruned)
				}
				if o.Status == kernels.Diverged || !(o.Loss[kernels.Train] < 0.7*untrained[seed].Loss[kernels.Train]) {
					t.Errorf("%s with %s, seed %d: %v, and the loss went from %v to %v", preset.Name, optimizer, seed, o.Status, untrained[seed].Loss[0], o.Loss[0])
				}
			}
		}
	}
}

func TestAGradientThatIsNotFiniteIsDivergence(t *testing.T) {
	// In float32 the loss is 1e12, but its slope in the first weight overflows.
	data := rows([]float64{1e33, 0, 1e6})
	for _, optimizer := range methods.Optimizers() {
		outcomes, _ := train(t, network(nil, "linear"), data, optim.Choices{"optimizer": optimizer}, []float64{0, 0, 0}, 1)
		if o := outcomes[0]; o.Status != kernels.Diverged || o.Epochs != 1 {
			t.Errorf("%s is %v after %d epochs", optimizer, o.Status, o.Epochs)
		}
	}
}

func TestDivergenceIsAStatus(t *testing.T) {
	outcomes, _ := train(t, network(nil, "linear"), rows([]float64{3, 1, 2}, []float64{1, 2, 0}), optim.Choices{"optimizer": "sgd", "rate": 10}, nil, 1)
	if o := outcomes[0]; o.Status != kernels.Diverged || o.Epochs >= 500 {
		t.Errorf("the run is %v after %d epochs", o.Status, o.Epochs)
	}
}
