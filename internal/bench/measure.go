package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// Options say how long to measure.
type Options struct {
	// Samples is how many times the runs are timed.
	Samples int
	// Duration is about how long a sample lasts. The number of runs is fitted to it, unless Runs gives it.
	Duration time.Duration
	Runs     int
	// Target is the training loss to reach, or 0 for a tenth above the median at which the runs end.
	Target float64
}

func (o Options) check() error {
	if o.Samples < 1 || o.Runs < 0 || o.Runs > MaxRuns || !(0 <= o.Target && o.Target <= math.MaxFloat32) {
		return badinput.Errorf("a benchmark needs at least one sample, at most %d runs, and a target from 0 to 3e38", MaxRuns)
	}
	return nil
}

// MaxRuns limits the runs in a sample.
const MaxRuns = 1 << 24

// A Result is the speed of one workload on one device.
type Result struct {
	Workload  string            `json:"workload"`
	Device    string            `json:"device"`
	Precision kernels.Precision `json:"precision"`
	// Work spells out the network, rows, training keys and threads. Only results of the same work compare.
	Work string `json:"work"`
	Runs int    `json:"runs"`
	// StartUp is the seconds that one epoch of one run takes the first time, compiling included.
	StartUp float64 `json:"start_up_seconds"`
	// Samples holds the seconds for one epoch of one run, in each sample, and Seconds their median.
	Samples []float64 `json:"samples"`
	Seconds float64   `json:"seconds_per_run_epoch"`
	// Spread is half the range of the samples, as a share of the median.
	Spread             float64 `json:"spread"`
	RunEpochsPerSecond float64 `json:"run_epochs_per_second"`
	GradientsPerSecond float64 `json:"gradients_per_second"`
	// GFLOPS counts the multiplications and additions of the matrix products that every epoch executes.
	// It is 0 for a method that works on matrices, since devices differ in how many operations they spend on those.
	GFLOPS float64 `json:"gflops,omitempty"`
	// PeakShare is GFLOPS over the device's measured peak, or 0 if it gives none.
	PeakShare float64 `json:"peak_share,omitempty"`
	// Loss is the median training loss at the end.
	Loss   float64 `json:"loss"`
	Target float64 `json:"target_loss"`
	// Reached is the share of the runs that reach the target. TimeToTarget is their median epochs until then times
	// Seconds, or 0 unless more than half do.
	Reached      float64 `json:"reached"`
	TimeToTarget float64 `json:"seconds_to_target,omitempty"`
}

// Measure times a workload.
func Measure(ctx context.Context, backend engine.Backend, w Workload, options Options) (Result, error) {
	if err := options.check(); err != nil {
		return Result{}, err
	}
	j, err := w.prepare(ctx)
	if err != nil {
		return Result{}, err
	}
	r := Result{Workload: w.Name, Device: backend.Name(), Precision: j.Precision, Runs: options.Runs}
	r.Work = fmt.Sprintf("%+v rows %v %v", j.recipe.Model.Source.(graph.Definition).Network, j.recipe.Counts, j.Choices)
	if processor, ok := backend.(engine.CPU); ok {
		r.Work += fmt.Sprintf(" %s on %d threads", processor.Instructions(), processor.Threads())
	}
	first, err := j.train(ctx, backend, j.recipe, 1, 1)
	if refusal := expr.Error(""); errors.As(err, &refusal) {
		return r, badinput.At(w.Name, "%w", err)
	}
	if r.StartUp = first.seconds; err == nil {
		err = compile(ctx, backend, j.cohortsToTime(r.Runs)...)
	}
	if err == nil && r.Runs == 0 {
		r.Runs, err = j.fitRuns(ctx, backend, options.Duration.Seconds())
	}
	var last outcome
	for i := 0; i < options.Samples && err == nil; i++ {
		last, err = j.train(ctx, backend, j.recipe, r.Runs, j.Epochs)
		r.Samples = append(r.Samples, last.seconds/max(1, sum(last.epochs)))
	}
	if err != nil {
		return r, err
	}
	r.Seconds, r.Loss = median(r.Samples), min(median(last.losses), math.MaxFloat64)
	r.Spread = (slices.Max(r.Samples) - slices.Min(r.Samples)) / 2 / r.Seconds
	r.RunEpochsPerSecond, r.GradientsPerSecond = 1/r.Seconds, last.gradients/max(1, sum(last.epochs))/r.Seconds
	if err := j.addArithmetic(ctx, backend, &r); err != nil {
		return r, err
	}
	if r.Target = options.Target; r.Target == 0 {
		r.Target = min(1.1*r.Loss, math.MaxFloat32)
	}
	return r, j.addTarget(ctx, backend, &r)
}

// cohortsToTime lists a cohort for each kernel that a measurement may need. On a GPU that depends on the number of runs,
// which is a power of two unless it is given.
func (j *job) cohortsToTime(runs int) []*engine.Cohort {
	cohorts := []*engine.Cohort{j.cohort(j.untilTarget(), min(cmp.Or(runs, MaxRuns), targetRuns), j.Epochs)}
	if runs > 0 {
		return append(cohorts, j.cohort(j.recipe, runs, j.Epochs))
	}
	for runs = 1; runs <= MaxRuns; runs *= 2 {
		cohorts = append(cohorts, j.cohort(j.recipe, runs, j.Epochs))
	}
	return cohorts
}

// compile has a backend compile the kernels of some cohorts in parallel, if it needs to, so that no timing includes that.
func compile(ctx context.Context, backend engine.Backend, cohorts ...*engine.Cohort) error {
	if device, ok := backend.(preparer); ok {
		return device.Prepare(ctx, cohorts...)
	}
	return nil
}

// fitRuns finds a number of runs that takes about the given time, or as many more as it takes to fill the device:
// until it is full, twice the runs take no longer.
func (j *job) fitRuns(ctx context.Context, backend engine.Backend, seconds float64) (int, error) {
	half := math.Inf(1) // the seconds of half as many runs
	for runs := 1; ; runs *= 2 {
		trial, err := j.train(ctx, backend, j.recipe, runs, j.Epochs)
		if err != nil || (trial.seconds > 0.7*seconds && trial.seconds > 1.6*half) || runs >= MaxRuns {
			return runs, err
		}
		for half = trial.seconds; half < seconds/8 && runs < MaxRuns/2; half *= 2 {
			runs *= 2
		}
	}
}

// An outcome has the totals of some runs, and an entry for each.
type outcome struct {
	seconds, gradients float64
	epochs, losses     []float64
	solved             []float64 // the epochs of the runs that were
}

// cohort returns some runs of the workload, with no Done.
func (j *job) cohort(recipe kernels.Recipe, runs, epochs int) *engine.Cohort {
	settings := maps.Clone(j.Settings)
	settings["epochs"], settings[methods.TargetSetting] = float64(epochs), j.target
	return &engine.Cohort{Recipe: recipe, Runs: runs, Planned: runs, Run: func(i int) engine.Run {
		return engine.Run{Seed: uint64(i), Data: j.view.Replicate(i), Settings: settings}
	}}
}

func (j *job) train(ctx context.Context, backend engine.Backend, recipe kernels.Recipe, runs, epochs int) (outcome, error) {
	o := outcome{epochs: make([]float64, runs), losses: make([]float64, runs)}
	var lock sync.Mutex
	cohort := j.cohort(recipe, runs, epochs)
	cohort.Done = func(i int, result *engine.Result) error {
		run := j.Outcome(result)
		if o.epochs[i], o.losses[i] = float64(result.Epochs), run.Loss[kernels.Train]; math.IsNaN(o.losses[i]) {
			o.losses[i] = math.Inf(1)
		}
		lock.Lock()
		defer lock.Unlock()
		if o.gradients += run.Gradients; result.Status == kernels.Solved {
			o.solved = append(o.solved, o.epochs[i])
		}
		return nil
	}
	began := time.Now()
	err := backend.Train(ctx, cohort)
	o.seconds = time.Since(began).Seconds()
	return o, err
}

const targetRuns = 64

// untilTarget is the workload as if it also had stop = "loss:X". X is a setting, so the kernel can be compiled before the target is known.
func (j *job) untilTarget() kernels.Recipe {
	recipe, method := j.recipe, j.Method
	method.UntilLoss = true
	recipe.Method = method
	return recipe
}

// addTarget counts epochs in runs of their own, since looking at the loss in every epoch takes time.
func (j *job) addTarget(ctx context.Context, backend engine.Backend, r *Result) error {
	runs := min(r.Runs, targetRuns)
	j.target = r.Target
	o, err := j.train(ctx, backend, j.untilTarget(), runs, j.Epochs)
	if r.Reached = float64(len(o.solved)) / float64(runs); r.Reached > 0.5 {
		slices.Sort(o.solved)
		r.TimeToTarget = o.solved[runs/2] * r.Seconds
	}
	return err
}

// Backends may offer these.
type (
	peaker interface {
		// Peak measures the most floating-point operations that the device does in a second.
		Peak(ctx context.Context, precision kernels.Precision) (float64, error)
	}
	preparer interface {
		// Prepare compiles what training the cohorts would.
		Prepare(ctx context.Context, cohorts ...*engine.Cohort) error
	}
	compiler interface {
		// Program is what the backend executes for a recipe.
		Program(recipe kernels.Recipe) (*program.Program, error)
	}
)

func (j *job) addArithmetic(ctx context.Context, backend engine.Backend, r *Result) error {
	programOf := func(recipe kernels.Recipe) (*program.Program, error) {
		return kernels.Compile(recipe, kernels.Options{})
	}
	if c, ok := backend.(compiler); ok {
		programOf = c.Program
	}
	p, err := programOf(j.recipe)
	if err != nil || p.UsesMatrices() {
		return err
	}
	flops := 2 * float64(productsPerRow(p.Epoch)) * float64(j.recipe.Counts[kernels.Train]) / r.Seconds
	r.GFLOPS = flops / 1e9
	if device, ok := backend.(peaker); ok {
		peak, err := device.Peak(ctx, j.Precision)
		if err != nil {
			return err
		}
		r.PeakShare = flops / peak
	}
	return nil
}

// productsPerRow counts the multiplications in the matrix products that are not under a condition.
func productsPerRow(statements []program.Statement) (total int) {
	for _, statement := range statements {
		switch s := statement.(type) {
		case *program.Batches:
			total += productsPerRow(s.Body)
		case *program.Pass:
			total += s.Multiplications()
		}
	}
	return total
}

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}
