package methods_test

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

func bayesian(more optim.Choices) optim.Choices {
	presets := methods.AllPresets()
	choices := maps.Clone(presets[slices.IndexFunc(presets, func(p methods.Preset) bool { return p.Name == "bayesian" })].Choices)
	maps.Copy(choices, more)
	return choices
}

// The wanted figures are 2·lambda_/(30·alpha_) and 3 − lambda_·trace(sigma_) of scikit-learn 1.9's BayesianRidge, with
// fit_intercept=False and a column of ones, its four priors at 0, and tol=1e-14.
func TestTheEvidenceFindsBayesianRidgesStrength(t *testing.T) {
	const strength, effective = 0.3425120342, 1.83121647
	var table [][]float64
	for i := range 30 {
		x := float64(i)
		a := math.Sin(x)
		b := a + 0.3*math.Cos(3*x)
		table = append(table, []float64{a, b, 0.5*a - 0.2*b + 0.1 + 0.5*math.Sin(x*x)})
	}
	for precision, tolerance := range map[string]float64{"float32": 1e-2, "float64": 1e-5} {
		for _, decay := range []float64{0, 0.01} {
			outcomes, results := train(t, network(nil, "linear"), rows(table...), bayesian(optim.Choices{"precision": precision, "decay": decay}), nil, 2)
			for seed, o := range outcomes {
				// At the minimum the loss's gradient is −λw.
				w, slope := results[seed].Weights, 0.0
				for _, row := range table {
					output := w[0]*row[0] + w[1]*row[1] + w[2]
					slope += 2 * (output - row[2]) * output / 30
				}
				conformance.Near(t, "λ in "+precision, []float64{-slope / floats.Dot(w, w)}, []float64{strength}, tolerance)
				conformance.Near(t, "γ in "+precision, []float64{o.EffectiveWeights}, []float64{effective}, tolerance)
				if o.Status != kernels.Converged {
					t.Errorf("in %s the run is %v after %d epochs", precision, o.Status, o.Epochs)
				}
			}
		}
	}
}

// In a logistic regression the evidence is greatest where rows·λ·w·w = γ, with H the mean of p(1 − p)·x·xᵀ.
func TestTheEvidenceSettlesOnClasses(t *testing.T) {
	const count = 40
	var table [][]float64
	for i := range count {
		a, b := math.Sin(float64(i)), math.Cos(float64(3*i))
		table = append(table, []float64{a, b, max(0, math.Copysign(1, a+math.Sin(float64(i*i))))})
	}
	p := network(nil, "sigmoid")
	p.Classes = true
	outcomes, results := train(t, p, rows(table...), bayesian(optim.Choices{"precision": "float64", "loss": "cross-entropy"}), nil, 1)
	w, slope, h := results[0].Weights, 0.0, mat.NewSymDense(3, nil)
	for _, row := range table {
		x := []float64{row[0], row[1], 1}
		probability := 1 / (1 + math.Exp(-floats.Dot(w, x)))
		slope += (probability - row[2]) * floats.Dot(w, x) / count
		h.SymRankOne(h, probability*(1-probability)/count, mat.NewVecDense(3, x))
	}
	var eigen mat.EigenSym
	eigen.Factorize(h, false)
	strength, effective := -slope/floats.Dot(w, w), 0.0
	for _, value := range eigen.Values(nil) {
		effective += value / (value + strength)
	}
	conformance.Near(t, "γ", []float64{outcomes[0].EffectiveWeights, count * strength * floats.Dot(w, w)}, []float64{effective, effective}, 1e-5)
}

func TestSingularProblemsEndFinite(t *testing.T) {
	var twins, noise, smooth [][]float64
	for i := range 40 {
		x := math.Sin(float64(i))
		twins, noise = append(twins, []float64{x, x, x * x}), append(noise, []float64{x, 7, math.Sin(float64(i * i))})
		smooth = append(smooth, []float64{x, math.Cos(float64(3 * i)), math.Sin(x + math.Cos(float64(3*i)))})
	}
	xor := rows([]float64{-1, -1, -1}, []float64{-1, 1, 1}, []float64{1, -1, 1}, []float64{1, 1, -1})
	classes := network([]int{4}, "tanh")
	classes.Classes = true
	for _, c := range []struct {
		name    string
		problem conformance.Problem
		data    *engine.Data
		start   []float64
		loss    float64 // that plain lm must not exceed
		ends    bool    // plain lm must converge before its last epoch
	}{
		{"at a minimum", network(nil, "linear"), rows([]float64{0, 0, 1}, []float64{1, 0, 3}, []float64{0, 1, 0}), []float64{2, -1, 1}, 0, true},
		{"all zero", network([]int{2}, "linear"), xor, make([]float64, 9), 1, true},
		{"more weights than rows", network([]int{12}, "linear"), xor, nil, 1e-10, true},
		{"duplicate columns", network([]int{4}, "linear"), rows(twins...), nil, 1e-4, false},
		{"duplicate columns of a linear model", network(nil, "linear"), rows(twins...), nil, 0.13, true},
		{"no noise", network([]int{10}, "linear"), rows(smooth...), nil, 1e-4, false},
		{"a constant column and noise", network([]int{3}, "linear"), rows(noise...), nil, 0.5, false},
		{"saturated", network([]int{2}, "tanh"), xor, slices.Repeat([]float64{1000}, 9), 2, true},
		{"separable classes", classes, xor, nil, 1e-6, false},
	} {
		for _, precision := range []string{"float32", "float64"} {
			plain := optim.Choices{"optimizer": "lm", "precision": precision, "epochs": 1000}
			if c.problem.Classes {
				plain["loss"] = "cross-entropy"
			}
			for _, choices := range []optim.Choices{plain, bayesian(plain)} {
				outcomes, results := train(t, c.problem, c.data, choices, c.start, 4)
				for seed, o := range outcomes {
					sound := o.Status != kernels.Diverged && floats.Norm(results[seed].Weights, 1) < math.Inf(1) && o.Loss[0] <= 2 &&
						o.EffectiveWeights >= 0 && o.EffectiveWeights <= float64(o.Weights)
					if choices["penalty"] == nil {
						sound = sound && o.Loss[0] <= c.loss && (!c.ends || o.Status == kernels.Converged)
					}
					if !sound {
						t.Errorf("%s, %v, seed %d: %v after %d epochs, with loss %v and γ = %v", c.name, choices, seed, o.Status, o.Epochs, o.Loss[0], o.EffectiveWeights)
					}
				}
			}
		}
	}
}

func TestLMPaysForAMatrixOnlyAfterItHasMoved(t *testing.T) {
	// On 50 rows a gradient of 13 weights takes 50·39 multiplications. A trial is a solve and a loss; a move brings a gradient and a matrix.
	const trial, move = 0.5 + 13*13*(13+6)/6/(50*39.0), 1 + 2.0/3 + 13*14/2/39.0
	p := network([]int{3}, "linear")
	p.Counts = [3]int{50}
	choices := optim.Choices{"optimizer": "lm", "precision": "float64", "damping": 1e-9, "epochs": 0}
	var spent, loss float64
	moved, refusals := true, 0
	for epochs := range 12 {
		choices["epochs"] = epochs
		outcomes, _ := train(t, p, p.Data(0), choices, nil, 1)
		if epochs > 0 {
			if spent += trial; moved {
				spent += move
			} else {
				refusals++
			}
			moved = outcomes[0].Loss[0] < loss
		}
		if loss = outcomes[0].Loss[0]; math.Abs(outcomes[0].Gradients-spent) > 1e-9 {
			t.Errorf("%d epochs cost %v, want %v", epochs, outcomes[0].Gradients, spent)
		}
	}
	if refusals == 0 || refusals > 9 {
		t.Errorf("%d trials were refused, so only one kind of epoch is tested", refusals)
	}
}

func TestMatrixMethodsRefuseWhatTheyCannotDo(t *testing.T) {
	for _, change := range []optim.Choices{{"optimizer": "scg"}, {"penalty": "elimination"}, {"loss": "huber"}} {
		if _, err := methods.Configure(bayesian(change), methods.Context{}); err == nil || !strings.Contains(err.Error(), `needs optimizer = "lm"`) {
			t.Errorf("the evidence with %v gives %v", change, err)
		}
	}
	large := conformance.Problem{Layers: mlp.Layers{Inputs: 784, Hidden: []int{256}, Outputs: 1, Activation: "tanh", Output: "linear"}, Counts: [3]int{9}}
	_, recipe := large.Configure(t, optim.Choices{"optimizer": "lm"}, nil)
	if _, err := kernels.Compile(recipe, kernels.Options{}); err == nil || !strings.Contains(err.Error(), "scg or lbfgs") {
		t.Errorf("lm on %d weights gives %v", large.Weights(), err)
	}
}
