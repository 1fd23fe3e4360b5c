package policy_test

import (
	"maps"
	"math"
	"slices"
	"testing"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/policy"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
)

var number = kernels.Number

// problem has ten weights.
var problem = conformance.Problem{Layers: mlp.Layers{Inputs: 1, Hidden: []int{3}, Outputs: 1, Activation: "tanh", Output: "linear"}, Counts: [3]int{30}}

func execute(t *testing.T, data *engine.Data, method conformance.Method, settings program.Settings) engine.Result {
	t.Helper()
	backend, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	model, err := graph.Lower(problem.Definition("squared"))
	if err != nil {
		t.Fatal(err)
	}
	recipe := kernels.Recipe{Model: model, Method: method, Precision: kernels.Float64, Counts: problem.Counts}
	return conformance.Train(t, backend, recipe, engine.Run{Data: data, Settings: settings})[0]
}

// A script stands in for training. In epoch e the losses are its e-th, and weight i becomes e + (i + 1)/100.
type script struct {
	validation, training []float64
	convergesAt          int
	s                    *kernels.Step
}

func (sc *script) Loss(part kernels.Part) kernels.Value {
	curve := sc.training
	if part == kernels.Validation {
		curve = sc.validation
	}
	loss := number(1)
	for i, value := range curve {
		loss = sc.s.Epoch().Equal(number(float64(i+1))).Select(number(value), loss)
	}
	return loss
}

func (sc *script) ObjectiveChanged(condition kernels.Value) {
	sc.s.Scalar("changed").SetIf(condition, number(1))
}
func (sc *script) Reinitialize(stream kernels.Value) { sc.s.Scalar("stream").Set(stream) }

// A story is what a policy did, with an entry for each epoch.
type story struct {
	engine.Result
	rate, strength, left, changed, stream []float64
}

func play(t *testing.T, p policy.Policy, sc script, settings program.Settings) story {
	t.Helper()
	const columns = 5
	epochs := max(len(sc.validation), len(sc.training))
	all := program.Settings{"epochs": float64(epochs), "rate": 1, "overtraining": 2, "stop": 1000, "prune_wait": 1000, "breakdown": 1000, "prune_share": 0.2}
	maps.Copy(all, settings)
	p.CheckEvery = max(p.CheckEvery, 1)
	st := story{Result: execute(t, problem.Data(0), func(s *kernels.Step) func() {
		sc.s = s
		p.Install(s)
		s.Scalar("changed").Set(number(0))
		s.Weights().Set(s.Constant("ramp", []float64{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}).Scale(0.01).Add(s.Epoch()))
		// The strength in force shows as the penalty's part of the objective, for decay.
		objective, _ := s.Gradient(s.Weights())
		strength := s.Scalar("strength")
		strength.Set(objective.Sub(s.Loss(s.Weights(), kernels.Train)).Div(s.Weights().Square().Sum()).Scale(2))
		s.Halt(kernels.Converged, s.Epoch().Equal(number(float64(sc.convergesAt))))
		s.Halt(kernels.Finished, s.Epoch().AtLeast(s.Setting("epochs")))
		p.AfterEpoch(s, &sc)
		s.Log(epochs, s.Setting("rate"), strength, p.WeightsLeft(s), s.Scalar("changed"), s.Scalar("stream"))
		return func() {
			p.Restore(s)
			s.Output(p.WeightsLeft(s))
		}
	}, all)}
	for entry := range slices.Chunk(st.Log, columns) {
		for i, column := range []*[]float64{&st.rate, &st.strength, &st.left, &st.changed, &st.stream} {
			*column = append(*column, math.Round(entry[i]*1e9)/1e9)
		}
	}
	return st
}

// ends checks how a story ends, and from which epoch its weights are.
func (st story) ends(t *testing.T, status kernels.Status, epochs, kept int) {
	t.Helper()
	if got := int(st.Weights[9]); st.Status != status || st.Epochs != epochs || got != kept {
		t.Errorf("%v after %d epochs with the weights of epoch %d, want %v after %d with those of %d", st.Status, st.Epochs, got, status, epochs, kept)
	}
}

func equal(t *testing.T, what string, got []float64, want ...float64) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
