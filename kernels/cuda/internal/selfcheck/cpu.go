package selfcheck

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
)

// failingRuns is how many runs must disagree to fail a kernel. It passes as soon as most have agreed,
// since rounding can flip a comparison and send the odd run another way.
const failingRuns = 5

// A tolerance is how far the two devices may differ. The difference that is allowed in the weights is
//
//	change·‖w − w after one epoch‖ + size·‖w‖ + noise·‖w − w with other rounding‖
//
// and in an output y it is change·|y| + floor + noise·|y − y with other rounding|.
type tolerance struct{ change, size, floor, noise float64 }

var tolerances = map[kernels.Precision]tolerance{
	kernels.Float32: {change: 0.02, size: 1e-3, floor: 1e-5, noise: 10}, // size covers SCG's differenced curvature
	kernels.Float64: {change: 1e-7, size: 1e-9, floor: 1e-10, noise: 100},
}

// checkAgainstCPU describes how the kernel differs from the CPU on most runs like this one, or returns "".
func checkAgainstCPU(ctx context.Context, kernel Kernel, run engine.Run, epochs int) (fault string, err error) {
	host, err := cpu.New(cpu.Options{})
	if err != nil {
		return "", err
	}
	c := comparison{ctx, host, kernel, epochs}
	for agreed, disagreed := 0, 0; agreed <= disagreed; {
		if fault, err = c.compare(run); err != nil {
			return "", err
		}
		if fault == "" {
			agreed++
		} else if disagreed++; disagreed == failingRuns {
			return fmt.Sprintf("after %d epochs %s", epochs, fault), nil
		}
		// The inputs change as well as the seed, since a run may start from given weights.
		run = scaledInputs(run, 1.03)
		run.Seed++
	}
	return "", nil
}

func scaledInputs(run engine.Run, factor float64) engine.Run {
	data := *run.Data
	data.Columns = slices.Clone(data.Columns)
	if data.Columns == nil {
		data.Columns = slices.Repeat([]engine.Affine{{Scale: 1}}, data.Table.Columns())
	}
	for input := range data.Table.Inputs {
		data.Columns[input].Scale *= factor
	}
	run.Data = &data
	return run
}

type comparison struct {
	ctx    context.Context
	host   engine.Backend
	kernel Kernel
	epochs int
}

// compare describes how the devices differ on a run, or returns "". Each further run on the CPU widens
// the tolerance, and is made only if it is needed.
func (c comparison) compare(run engine.Run) (string, error) {
	precision := c.kernel.Recipe.Precision
	cohort, results := cohortOf(c.kernel.Recipe, run)
	if err := c.kernel.Train(cohort, c.epochs, 0); err != nil {
		return "", err
	}
	got, limit := &results[0], tolerances[precision]
	want, err := c.onCPU(run, precision, c.epochs)
	if err != nil || limit.exceeded(got, want, want, want) == "" {
		return "", err
	}
	early, err := c.onCPU(run, precision, 1)
	if err != nil || limit.exceeded(got, want, early, want) == "" {
		return "", err
	}
	// Measure how sensitive this run is to rounding. A float32 run is repeated in float64, and a float64 run with inputs changed by 1e-12.
	if precision == kernels.Float64 {
		run = scaledInputs(run, 1+1e-12)
	}
	rounded, err := c.onCPU(run, kernels.Float64, c.epochs)
	if err != nil {
		return "", err
	}
	return limit.exceeded(got, want, early, rounded), nil
}

func (c comparison) onCPU(run engine.Run, precision kernels.Precision, epochs int) (*engine.Result, error) {
	recipe := c.kernel.Recipe
	recipe.Method, recipe.Precision = cutShort{recipe.Method, epochs}, precision
	cohort, results := cohortOf(recipe, run)
	return &results[0], c.host.Train(c.ctx, cohort)
}

// cutShort is a method that finishes at an epoch.
type cutShort struct {
	kernels.Method
	epochs int
}

func (m cutShort) Trace(s *kernels.Step) (finish func()) {
	finish = m.Method.Trace(s)
	s.Halt(kernels.Finished, s.Epoch().AtLeast(kernels.Number(float64(m.epochs))))
	return finish
}

// exceeded describes how got differs too much from want, or returns "". early is want after one epoch, and rounded is want with other rounding.
func (t tolerance) exceeded(got, want, early, rounded *engine.Result) string {
	ending := fmt.Sprintf("the run is %v at epoch %d on the GPU, and %v at epoch %d on the CPU", got.Status, got.Epochs, want.Status, want.Epochs)
	if want.Status == kernels.Diverged || rounded.Status == kernels.Diverged {
		if got.Status == want.Status || got.Status == rounded.Status {
			return ""
		}
		return ending
	}
	distance := func(other *engine.Result) float64 { return floats.Distance(other.Weights, want.Weights, 2) }
	size := floats.Norm(want.Weights, 2)
	allowed := t.change*distance(early) + t.size*size + t.noise*distance(rounded)
	if math.IsNaN(distance(got)) && !math.IsNaN(allowed) || distance(got) > allowed {
		return fmt.Sprintf("its weights differ from the CPU's by %.3g, and rounding explains %.3g", distance(got), allowed)
	}
	if distance(rounded) > t.change*size {
		return "" // the run is chaotic, so its outputs may be anything
	}
	// Rounding decides the epoch at which a run converges or stops, but not that at which it reaches its limit.
	if got.Status == kernels.Finished && want.Status == kernels.Finished && got.Epochs != want.Epochs {
		return ending
	}
	if fault := t.exceededBy("output", got.Outputs, want.Outputs, rounded.Outputs); fault != "" {
		return fault
	}
	if got.Epochs != want.Epochs || len(rounded.Log) != len(want.Log) {
		return ""
	}
	return t.exceededBy("logged value", got.Log, want.Log, rounded.Log)
}

func (t tolerance) exceededBy(what string, got, want, rounded []float64) string {
	if len(got) != len(want) {
		return fmt.Sprintf("there are %d %ss on the GPU and %d on the CPU", len(got), what, len(want))
	}
	for i, expected := range want {
		allowed := t.change*math.Abs(expected) + t.floor + t.noise*math.Abs(rounded[i]-expected)
		if math.IsNaN(got[i]) && !math.IsNaN(allowed) || math.Abs(got[i]-expected) > allowed {
			return fmt.Sprintf("%s %d is %.9g on the GPU and %.9g on the CPU", what, i, got[i], expected)
		}
	}
	return ""
}
