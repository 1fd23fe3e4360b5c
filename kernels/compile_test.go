package kernels_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
	"github.com/myriad/myriad/optim"
)

var update = flag.Bool("update", false, "rewrite the listings under testdata")

var number = kernels.Number

func problem(rows int) conformance.Problem {
	return conformance.Problem{Layers: mlp.Layers{Inputs: 6, Hidden: []int{4}, Outputs: 1, Activation: "tanh", Output: "linear"}, Counts: [3]int{rows}}
}

// The listings let a change to tracing or scheduling be reviewed as a change to programs.
func TestListings(t *testing.T) {
	for name, choices := range map[string]optim.Choices{"scg": {}, "sgd": {"optimizer": "sgd", "batch": 1}} {
		_, recipe := problem(40).Configure(t, choices, nil)
		program, err := kernels.Compile(recipe, kernels.Options{KeepProducts: true})
		if err != nil {
			t.Fatal(err)
		}
		path := "testdata/" + name + ".txt"
		if *update {
			err = os.WriteFile(path, []byte(program.String()), 0o644)
		}
		want, readErr := os.ReadFile(path)
		if err != nil || readErr != nil {
			t.Fatal(err, readErr)
		}
		if difference := cmp.Diff(string(want), program.String()); difference != "" {
			t.Errorf("%s has changed; if that is meant, run the tests with -update:\n%s", path, difference)
		}
	}
}

// randomMethod reads and writes a few states in a tangled order, with sums, gradients, old values and conditions between.
func randomMethod(seed uint64) conformance.Method {
	return func(s *kernels.Step) func() {
		random := rand.New(rand.NewPCG(seed, 0))
		vectorStates := []kernels.Value{s.Weights(), s.Vector("a"), s.Vector("b")}
		scalarStates := []kernels.Value{s.Scalar("x"), s.Scalar("y"), s.Scalar("z")}
		s.When(s.Epoch().Equal(number(1)), func() {
			for i, state := range vectorStates {
				state.Set(s.Draw(number(float64(i))))
				scalarStates[i].Set(state.Sum().Tanh())
			}
		})
		pick := func(values []kernels.Value) kernels.Value { return values[random.IntN(len(values))] }
		var statements func(vectors, scalars []kernels.Value, count int)
		statements = func(vectors, scalars []kernels.Value, count int) {
			for range count {
				u, v, x, y := pick(vectors), pick(vectors), pick(scalars), pick(scalars)
				switch random.IntN(10) {
				case 0, 1:
					pick(vectorStates).Set(pick([]kernels.Value{u, u, u, x}))
				case 2:
					pick(scalarStates).Set(x)
				case 3:
					vectors = append(vectors, u.Mul(x).Sub(v.Mul(u)).Add(y).Tanh())
				case 4:
					vectors, scalars = append(vectors, u.Now(), u.Max(v).Sub(v.Scale(0.5))), append(scalars, x.Now())
				case 5:
					scalars = append(scalars, u.Dot(v).Scale(0.1).Tanh(), x.Mul(y).Sub(s.Setting("rate").Square()))
				case 6:
					loss, gradient := s.Gradient(u)
					vectors, scalars = append(vectors, gradient.Tanh()), append(scalars, loss.Tanh())
				case 7:
					s.When(x.Greater(number(0.123)), func() { statements(slices.Clip(vectors), slices.Clip(scalars), count/3) })
				case 8:
					s.Internals().EachBatch(func() { statements(slices.Clip(vectors), slices.Clip(scalars), count/4) })
				default:
					line := s.Line(s.Weights(), u)
					scalars = append(scalars, line.Slope(x).Tanh())
					if random.IntN(2) == 0 { // the line outlives another, or a change of the weights
						pick([]kernels.Value{s.Weights(), vectorStates[1]}).Set(v)
						scalars = append(scalars, s.Line(s.Weights(), v).Slope(y).Tanh(), line.Slope(y).Tanh())
					}
					line.MoveIf(y.Less(number(0.321)), x.Scale(0.1))
				}
			}
		}
		statements(slices.Clone(vectorStates), slices.Clone(scalarStates), 20)
		s.Halt(kernels.Finished, s.Epoch().AtLeast(number(2)))
		return func() {
			s.Output(scalarStates...)
			s.Output(vectorStates[1].Sum(), vectorStates[2].Sum())
		}
	}
}

// The reference backend interprets a trace as it stands, so it checks the scheduler and the CPU's compiler together.
func TestSchedulingKeepsTheMeaningOfRandomMethods(t *testing.T) {
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for seed := range 150 {
		p := problem([]int{5, 40, 40}[seed%3])
		_, recipe := p.Configure(t, optim.Choices{"precision": "float64"}, nil)
		recipe.Method, recipe.Batch = randomMethod(uint64(seed)), []int{3, 0, 25}[seed%3]
		runs := []engine.Run{
			{Seed: 1, Data: p.Data(1), Settings: program.Settings{"rate": 0.3}}, {Seed: 2, Data: p.Data(2), Settings: program.Settings{"rate": 0.7}},
		}
		want := conformance.Train(t, reference.Backend{}, recipe, runs...)
		for i, got := range conformance.Train(t, backend, recipe, runs...) {
			conformance.Near(t, fmt.Sprint("method ", seed), append(got.Weights, got.Outputs...), append(want[i].Weights, want[i].Outputs...), 1e-10)
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	for want, trace := range map[string]func(s *kernels.Step){
		"not state":                  func(s *kernels.Step) { s.Setting("rate").Set(number(1)) },
		"is set to a vector":         func(s *kernels.Step) { s.Scalar("x").Set(s.Weights()) },
		"both a scalar":              func(s *kernels.Step) { s.Vector("x"); s.Scalar("x") },
		"where a scalar is":          func(s *kernels.Step) { s.When(s.Weights(), func() {}) },
		"a value for each row":       func(s *kernels.Step) { s.Weights().Add(s.Internals().Targets()) },
		"needs validation rows":      func(s *kernels.Step) { s.Loss(s.Weights(), kernels.Validation) },
		"used before it is made":     func(s *kernels.Step) { s.Weights().Set(kernels.Value{}) },
		"1 numbers for 33 weights":   func(s *kernels.Step) { s.Constant("c", []float64{1}) },
		"both a scalar and a matrix": func(s *kernels.Step) { s.Scalar("x"); s.Matrix("x", 1, 1) },
		"both 2×3 and 3×2":           func(s *kernels.Step) { s.Matrix("x", 2, 3); s.Matrix("x", 3, 2) },
		"must have from 1":           func(s *kernels.Step) { s.Matrix("x", 5000, 5000) },
		"a matrix that is not state": func(s *kernels.Step) { s.Matrix("x", 2, 2).T().Set(s.Matrix("y", 2, 2)) },
		"multiplied by a 2×3":        func(s *kernels.Step) { s.Matrix("x", 2, 3).Mul(s.Matrix("x", 2, 3)) },
		"takes a 4×6 matrix":         func(s *kernels.Step) { s.Layers()[0].Replace(s.Weights(), s.Matrix("x", 6, 4)) },
		"must be square":             func(s *kernels.Step) { s.Matrix("x", 2, 3).Solve(number(1), s.Matrix("y", 2, 1)) },
		"must be a scalar":           func(s *kernels.Step) { s.Matrix("x", 2, 2).InverseDiagonal(s.Weights()) },
		"Times takes a scalar":       func(s *kernels.Step) { s.Matrix("x", 2, 2).Times(s.Weights()) },
		"Matrix is used before":      func(*kernels.Step) { kernels.Matrix{}.T() },
		"keep it in a state": func(s *kernels.Step) {
			var leaked kernels.Value
			s.When(s.Every(2), func() { leaked = s.Weights().Sum() })
			s.Scalar("x").Set(leaked)
		},
	} {
		_, recipe := problem(5).Configure(t, nil, nil)
		recipe.Method = conformance.Method(func(s *kernels.Step) func() { trace(s); return nil })
		if _, err := kernels.Compile(recipe, kernels.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
