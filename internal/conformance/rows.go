package conformance

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// Between them these use every optimizer that takes single rows, and every penalty and pruning test that the reference has.
var rowMethods = []optim.Choices{
	{"optimizer": "sgd", "prune": "statistical", "restart": true, "decay": 0.01},
	{"optimizer": "sgd", "momentum": 0.5, "stop": "gl:1"},
	{"optimizer": "sgd", "prune": "epsi", "epsi_scale": 0.5, "stop": "none"},
	{"optimizer": "sgd", "penalty": "elimination", "penalty_schedule": "adaptive", "penalty_step": 0.01, "stop": "none"},
	{"optimizer": "adam", "rate": 0.005, "prune": "magnitude", "stop": "none"},
	{"optimizer": "sgd", "rate_factor": 0.5, "penalty": "decay", "penalty_schedule": "late", "penalty_strength": 0.1},
	{"optimizer": "sgd", "shuffle": false, "stop": "pq:0.1", "schedule": "cosine", "warmup": 1.5},
}

// rows trains random networks row by row, for which backends have layouts of their own.
func (s *suite) rows(t *testing.T) {
	random, counts := rand.New(rand.NewPCG(s.Seed, 4)), [3]int{7, 5, 2}
	for i := range max(s.Shapes, len(rowMethods)) {
		sh := randomShape(i, random)
		if sh.Counts = counts; sh.definition.Loss == "minimum-variance" { // one row has no variance
			sh.definition.Loss = "squared"
		}
		// Each round pairs the methods with other losses.
		method := rowMethods[(i+i/len(rowMethods))%len(rowMethods)]
		choices := with(hasty, optim.Choices{"batch": 1, "rate": 0.05, "epochs": 6, "loss": sh.definition.Loss, "precision": "float64"}, method)
		configuration, recipe := sh.Configure(t, choices, nil)
		s.compareTraining(t, fmt.Sprintf("%d:%v_seed=%d", i, sh, s.Seed), sh.Problem, recipe, configuration.Settings)
	}

	custom := Problem{Layers: mlp.Layers{Inputs: 3, Outputs: 2}, Counts: counts}
	for i, network := range []graph.NetworkFunc{tiedTwice, unusual} {
		definition := graph.Definition{Network: network, Inputs: 3, Outputs: 2, Output: "linear", Loss: "squared"}
		recipe := kernels.Recipe{
			Model: lower(t, definition), Method: Method(restless), Precision: kernels.Float64, Batch: 1, Shuffle: true, Counts: counts,
		}
		s.compareTraining(t, fmt.Sprint("restless ", i), custom, recipe, program.Settings{"epochs": 4})
	}
}

// restless does in a step what the built-in optimizers do not: two gradients, a sum over the weights, and a branch.
func restless(s *kernels.Step) func() {
	w, average, taken := s.Weights(), s.Vector("average"), s.Scalar("taken")
	s.When(s.Epoch().Equal(kernels.Number(1)), func() { w.Set(s.Draw(kernels.Number(0)).Scale(0.5)) })
	s.Internals().EachBatch(func() {
		loss, g := s.Gradient(w)
		_, ahead := s.Gradient(w.Sub(g.Scale(0.05).Div(s.FanIn())))
		w.Set(w.Sub(ahead.Scale(0.1).Div(ahead.Dot(ahead).Add(kernels.Number(1)).Sqrt())))
		s.When(loss.Less(kernels.Number(0.4)), func() {
			average.Set(average.Add(w).Scale(0.5))
			taken.Set(taken.Add(kernels.Number(1)))
		})
	})
	s.Halt(kernels.Finished, s.Epoch().Equal(s.Setting("epochs")))
	return func() { s.Output(taken, average.Dot(average)) }
}
