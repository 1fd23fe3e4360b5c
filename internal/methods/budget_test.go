package methods_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
	"github.com/myriad/myriad/optim"
)

var number = kernels.Number

type stepFunc func(s *kernels.Step)

func (f stepFunc) Step(s *kernels.Step) { f(s) }

// trainOwn takes one run on 40 training and 10 validation rows, with a step in place of sgd's.
func trainOwn(t *testing.T, backend engine.Backend, step stepFunc, choices optim.Choices) (methods.Outcome, []float64) {
	t.Helper()
	p := network([]int{2}, "linear")
	p.Counts, choices["optimizer"], choices["stop"] = [3]int{40, 10}, "sgd", "none"
	configuration, recipe := p.Configure(t, choices, nil)
	configuration.Method.Optimizer, configuration.Method.Own = step, true
	recipe.Method = configuration.Method
	result := conformance.Train(t, backend, recipe, engine.Run{Data: p.Data(0), Settings: configuration.Settings})[0]
	return configuration.Outcome(&result), result.Weights
}

func processor(t *testing.T) engine.Backend {
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return backend
}

func descend(s *kernels.Step) {
	_, g := s.Gradient(s.Weights())
	s.Weights().Set(s.Weights().Sub(g.Scale(0.01)))
}

func everyThird(s *kernels.Step) {
	descend(s)
	s.When(s.Every(3), func() { descend(s) })
}

func TestWorkIsCountedFromTheStep(t *testing.T) {
	keep := func(s *kernels.Step, v kernels.Value) { s.Weights().Set(s.Weights().Add(v.Scale(1e-3))) }
	for _, c := range []struct {
		name        string
		step        stepFunc
		batch       int
		inSixEpochs float64
	}{
		{"two gradients", func(s *kernels.Step) { descend(s); descend(s) }, 16, 12},
		{"a gradient that is not used", func(s *kernels.Step) { s.Gradient(s.Weights()); descend(s) }, 40, 6},
		{"only a gradient's objective", func(s *kernels.Step) { objective, _ := s.Gradient(s.Weights()); keep(s, objective) }, 40, 3},
		{"a quarter as many rows in each of three steps", func(s *kernels.Step) { keep(s, s.Loss(s.Weights(), kernels.Validation)) }, 16, 6 * 3 * 0.25 * 0.5},
		{"a line", func(s *kernels.Step) {
			line := s.Line(s.Weights(), s.FanIn())
			objective, _ := line.Gradient(number(0.1))
			line.MoveIf(objective.Greater(line.Slope(number(0.2))), number(0.01))
		}, 40, 9},
		{"every third epoch", everyThird, 40, 8},
		{"the short third batch", func(s *kernels.Step) { s.When(s.StepNumber().Equal(number(3)), func() { descend(s) }) }, 15, 0.25},
		{"nested conditions", func(s *kernels.Step) {
			s.When(s.Every(2), func() { everyThird(s) })
		}, 1, 4},
	} {
		for _, backend := range []engine.Backend{processor(t), reference.Backend{}} {
			if got, _ := trainOwn(t, backend, c.step, optim.Choices{"epochs": 6, "batch": c.batch}); got.Gradients != c.inSixEpochs {
				t.Errorf("%s costs %v on the %s, want %v", c.name, got.Gradients, backend.Name(), c.inSixEpochs)
			}
		}
	}
}

func TestAGaussNewtonMatrixCostsAFractionOfGradients(t *testing.T) {
	step := func(s *kernels.Step) {
		s.Weights().Set(s.GaussNewton(s.Weights()).Mul(s.Column(s.FanIn())).Vector().Scale(1e-3))
	}
	// A row's gradient takes 27 multiplications. The matrix takes two passes of 9 and a triangle of 45 for each of 40 rows, and the product 81.
	const each = (40*(2*9+45) + 81) / (40 * 27.0)
	if got, _ := trainOwn(t, processor(t), step, optim.Choices{"budget": 8, "batch": 40}); got.Epochs != 3 || math.Abs(got.Gradients-3*each) > 1e-6 {
		t.Errorf("nine weights cost %v in %d epochs", got.Gradients, got.Epochs)
	}
}

func TestABudgetIsSpentAndNeverPassed(t *testing.T) {
	p := network([]int{3}, "linear")
	p.Counts = [3]int{50}
	variants(t, func(t *testing.T, choices optim.Choices) {
		// A gradient on these rows takes 1,950 multiplications, and muon's two steps each take five times 32 + 7. None of lm's trials fails.
		perEpoch := cmp.Or(map[any]float64{"scg": 2, "muon": 1 + 2*5*((2*2*3+2*2*2+2*2*3)+(3+1+3))/1950.0, "lm": 4.5 + 535/1950.0}[choices["optimizer"]], 1)
		epochs := math.Floor(15 / perEpoch)
		choices["budget"] = 15
		got, budgeted := train(t, p, p.Data(0), choices, nil, 1)
		delete(choices, "budget")
		choices["epochs"] = int(epochs)
		_, limited := train(t, p, p.Data(0), choices, nil, 1)
		if math.Abs(got[0].Gradients-epochs*perEpoch) > 1e-5 || got[0].Status != kernels.Finished || !slices.Equal(budgeted[0].Weights, limited[0].Weights) {
			t.Errorf("got %+v", got[0])
		}
	})
	// Epochs cost 1, 1, 2, 1, 1, 2..., and one is begun only if 2 are left.
	for _, c := range []struct {
		choices   optim.Choices
		epochs    int
		gradients float64
	}{
		{optim.Choices{"budget": 8}, 6, 8}, {optim.Choices{"budget": 7.5}, 5, 6},
		{optim.Choices{"budget": 1000}, 750, 1000}, {optim.Choices{"budget": 1000, "epochs": 4}, 4, 5},
	} {
		if got, _ := trainOwn(t, processor(t), everyThird, c.choices); got.Epochs != c.epochs || got.Gradients != c.gradients {
			t.Errorf("%v spends %v in %d epochs, want %v in %d", c.choices, got.Gradients, got.Epochs, c.gradients, c.epochs)
		}
	}
}

func TestAScheduleEndsWithTheBudget(t *testing.T) {
	// The weights end as the last step's rate, and its number.
	for want, last := range map[float64]func(s *kernels.Step) kernels.Value{
		1.0 / 16: func(s *kernels.Step) kernels.Value { return s.Setting("rate") },
		20:       (*kernels.Step).StepNumber,
	} {
		step := func(s *kernels.Step) {
			descend(s)
			descend(s)
			s.Weights().Set(s.Weights().Scale(1e-30).Add(last(s)))
		}
		// Five epochs of four steps, of which 16 follow the warm-up.
		_, weights := trainOwn(t, processor(t), step, optim.Choices{"budget": 11, "batch": 10, "rate": 1, "schedule": "linear", "warmup": 1})
		if weights[0] != want {
			t.Errorf("got %v, want %v", weights[0], want)
		}
	}
}

func TestATargetEndsARunAtTheFirstEpochThatReachesIt(t *testing.T) {
	p := network([]int{3}, "linear")
	p.Counts = [3]int{50}
	const target = 0.2
	for _, optimizer := range []string{"scg", "rprop"} {
		choices := optim.Choices{"optimizer": optimizer, "stop": "loss:0.2"}
		reached, _ := train(t, p, p.Data(0), choices, nil, 1)
		choices["epochs"] = reached[0].Epochs - 1
		before, _ := train(t, p, p.Data(0), choices, nil, 1)
		if reached[0].Status != kernels.Solved || reached[0].Loss[0] > target || before[0].Status != kernels.Finished || before[0].Loss[0] <= target {
			t.Errorf("%s ends with %+v, and an epoch sooner with %+v", optimizer, reached[0], before[0])
		}
	}
}

func TestPowersAndCosines(t *testing.T) {
	for name, c := range map[string]struct {
		traced func(t kernels.Value) kernels.Value
		want   float64
	}{
		"a running exponent": {number(0.9).Pow, math.Pow(0.9, 7)},
		"a root":             {func(t kernels.Value) kernels.Value { return t.Pow(number(-0.5)) }, 1 / math.Sqrt(7)},
		"a negative base":    {func(t kernels.Value) kernels.Value { return t.Neg().Pow(number(3)) }, -343},
		"an exponent of 0":   {func(t kernels.Value) kernels.Value { return t.Pow(number(0)) }, 1},
		"cos":                {kernels.Value.Cos, math.Cos(7)},
		"sin":                {kernels.Value.Sin, math.Sin(7)},
	} {
		step := func(s *kernels.Step) { s.Weights().Set(s.Weights().Scale(0).Add(c.traced(s.StepNumber()))) }
		_, weights := trainOwn(t, processor(t), step, optim.Choices{"epochs": 7, "batch": 40, "precision": "float64"})
		conformance.Near(t, name, weights[:1], []float64{c.want}, 1e-14)
	}
}

func TestSmoothingLeavesTheReportedLossAlone(t *testing.T) {
	p := network([]int{3}, "sigmoid")
	p.Counts, p.Classes = [3]int{50}, true
	loss := func(smoothing float64) float64 {
		outcomes, _ := train(t, p, p.Data(0), optim.Choices{"loss": "cross-entropy", "epochs": 0, "label_smoothing": smoothing}, nil, 1)
		return outcomes[0].Loss[kernels.Train]
	}
	if loss(0.5) != loss(0) {
		t.Errorf("the same weights have the losses %v and %v", loss(0.5), loss(0))
	}
}
