package sweep

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"time"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels/cpu"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/sweep/internal/plan"
	"github.com/myriad/myriad/sweep/spec"
)

// A Forecast is what [Run] would do.
type Forecast struct {
	// Spec is the one that would be run, with all filled in that Auto leaves open.
	Spec                  *spec.Spec
	Configurations, Seeds int
	// Runs counts the whole spec's runs, Assigned those of the shard, and Missing those of them that the folder lacks.
	Runs, Assigned, Missing int
	// Rounds is the most that a problem's race has, or 0 if the spec asks for none.
	Rounds int
	// Device is the kind of device that would be tried first.
	Device string
	Shapes []Shape
	// WeightSeeds and CurveSeeds are how many replicates of each configuration keep their weights and learning curves.
	WeightSeeds, CurveSeeds int
	// Memory and Disk are estimates in bytes: of the peak memory in training on this CPU, and of the whole sweep's folder.
	Memory, Disk int64
	// Time is a rough estimate for the missing runs and any refit, on this CPU's threads, if no run stops early.
	Time time.Duration
}

// A Shape is one network on one problem, with the number of its runs.
type Shape = plan.Shape

// DryRun makes every check that [Run] makes before it trains, except opening the device. It writes nothing.
func DryRun(ctx context.Context, s *spec.Spec, dir string, options Options) (*Forecast, error) {
	job, err := prepare(ctx, s, dir, &options)
	if err != nil {
		return nil, err
	}
	kind := job.device.kind
	if kind == "cuda" && !cuda.Built {
		return nil, fmt.Errorf("cannot use a GPU: %w", cuda.ErrNotBuilt)
	}
	job.describe(&options)
	if kind == "auto" {
		if kind, _ = automatic(job.Sweep, store.Device(dir)); kind == "cuda" && !cuda.Built {
			kind = "cpu"
			options.note("device: cpu (a GPU would be chosen, but %v)", cuda.ErrNotBuilt)
		}
	}
	backlog := job.backlog(job.held, options.Shard)
	backend, err := cpu.New(cpu.Options{Threads: options.Threads})
	if err != nil {
		return nil, err
	}
	if kind != "cpu" {
		options.Note = nil // the waves are the CPU's
	}
	waves, err := planWaves(backlog, backend, &options)
	if err != nil {
		return nil, err
	}
	forecast := &Forecast{
		Configurations: len(job.Plan.Configurations), Seeds: job.spec.Replicates(), Spec: job.spec,
		Runs: job.Runs(), Assigned: backlog.Assigned, Missing: backlog.Runs + backlog.Later,
		Device: kind, Shapes: job.Shapes(),
		WeightSeeds: job.WeightSeeds, CurveSeeds: job.CurveSeeds,
		Memory: backlog.Memory(backend, waves), Disk: job.Disk(),
	}
	runs := float64(forecast.Missing)
	if runs > 0 { // an ensemble takes about two thirds of its candidates
		runs += float64(min(job.spec.Ensemble, forecast.Configurations)*forecast.Seeds) * 2 / 3
	}
	threads := min(float64(min(cmp.Or(options.Threads, MaxThreads), runtime.GOMAXPROCS(0))), max(runs, 1))
	seconds := job.Work() * runs / float64(forecast.Runs) / plan.CoreRate / threads
	forecast.Time = time.Duration(min(seconds, 1e9) * float64(time.Second))
	for _, rounds := range job.Rounds {
		forecast.Rounds = max(forecast.Rounds, len(rounds))
	}
	return forecast, nil
}
