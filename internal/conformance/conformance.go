// Package conformance is the suite of tests that every backend passes.
//
// Expected values come from Gorgonia's tape machine, from finite differences of it, from the standard library, and from
// the recorded results of other programs under testdata.
package conformance

import (
	"math"
	"slices"
	"sync"
	"testing"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
)

// Options size the suite.
type Options struct {
	// Shapes is how many random networks are checked. The first few cover every activation, output unit and loss.
	Shapes int
	// Brief runs each case in one precision, taking them in turns, for backends that compile slowly.
	Brief bool
	// Seed chooses the random shapes.
	Seed uint64
}

type suite struct {
	Options
	backend engine.Backend
	turn    int
}

// Run tests a backend.
func Run(t *testing.T, backend engine.Backend, options Options) {
	s := &suite{Options: options, backend: backend}
	t.Run("arithmetic", s.arithmetic)
	t.Run("control", s.control)
	t.Run("derivatives", s.derivatives)
	t.Run("recorded", s.recorded)
	t.Run("training", s.training)
	t.Run("rows", s.rows)
	t.Run("weighted", s.weighted)
	t.Run("independence", s.independence)
	t.Run("matrices", s.matrices)
}

// each runs a case in both precisions, or in one.
func (s *suite) each(t *testing.T, name string, test func(t *testing.T, precision kernels.Precision)) {
	precisions := []kernels.Precision{kernels.Float64, kernels.Float32}
	if s.turn++; s.Brief {
		precisions = precisions[s.turn%2:][:1]
	}
	for _, precision := range precisions {
		t.Run(name+"/"+string(precision), func(t *testing.T) { test(t, precision) })
	}
}

// pick is the first of two values in float32 and the second in float64.
func pick(precision kernels.Precision, single, double float64) float64 {
	if precision == kernels.Float32 {
		return single
	}
	return double
}

// Method makes a function a [kernels.Method].
type Method func(s *kernels.Step) (finish func())

// Trace calls the function.
func (m Method) Trace(s *kernels.Step) func() { return m(s) }

// Cohort makes a cohort of some runs. Its results appear in the returned slice as they are done.
func Cohort(recipe kernels.Recipe, runs ...engine.Run) (*engine.Cohort, []engine.Result) {
	var lock sync.Mutex
	results := make([]engine.Result, len(runs))
	return &engine.Cohort{
		Recipe: recipe, Runs: len(runs), Planned: len(runs),
		Run: func(i int) engine.Run { return runs[i] },
		Done: func(i int, r *engine.Result) error {
			lock.Lock()
			defer lock.Unlock()
			results[i] = engine.Result{
				Status: r.Status, Epochs: r.Epochs,
				Outputs: slices.Clone(r.Outputs), Weights: slices.Clone(r.Weights), Log: append([]float64(nil), r.Log...),
			}
			return nil
		},
	}, results
}

// Train runs a cohort to its end.
func Train(t testing.TB, backend engine.Backend, recipe kernels.Recipe, runs ...engine.Run) []engine.Result {
	t.Helper()
	cohort, results := Cohort(recipe, runs...)
	if err := backend.Train(t.Context(), cohort); err != nil {
		t.Fatalf("%s: %v", backend.Name(), err)
	}
	return results
}

// Near fails the test unless each number is within tolerance of the one wanted, relative to the largest of those.
func Near(t testing.TB, what string, got, want []float64, tolerance float64) {
	t.Helper()
	if len(got) != len(want) {
		t.Errorf("%s: got %d numbers, want %d", what, len(got), len(want))
		return
	}
	scale := 0.0
	for _, w := range want {
		if !math.IsNaN(w) {
			scale = max(scale, math.Abs(w))
		}
	}
	for i := range want {
		if bothMissing := math.IsNaN(got[i]) && math.IsNaN(want[i]); !bothMissing && !(math.Abs(got[i]-want[i]) <= tolerance*scale) {
			t.Errorf("%s[%d] = %v, want %v within %v of the scale %v", what, i, got[i], want[i], tolerance, scale)
			return
		}
	}
}
