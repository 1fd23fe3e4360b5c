package bench

import (
	"cmp"
	"context"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
)

// A mapper is a backend that has several ways of laying runs onto threads.
type mapper interface {
	Mappings(ctx context.Context, recipe kernels.Recipe, runs int) (all []string, chosen string, err error)
	WithMapping(name string) engine.Backend
}

// A MappingResult is the speed of one workload under one mapping.
type MappingResult struct {
	Workload  string            `json:"workload"`
	Precision kernels.Precision `json:"precision"`
	Runs      int               `json:"runs"`
	Mapping   string            `json:"mapping"`
	// Chosen marks the mapping that a sweep of so many runs gets.
	Chosen bool `json:"chosen"`
	// Seconds is what one more epoch of one run takes. The cost of starting and ending a run is left out.
	Seconds float64 `json:"seconds_per_run_epoch"`
}

// MeasureMappings times workloads under every mapping that can hold them, with few, more and many runs, or with options.Runs.
// All the kernels are compiled first, in parallel. The results for a workload and a number of runs are reported together, the fastest first.
func MeasureMappings(ctx context.Context, backend engine.Backend, workloads []Workload, options Options, report func([]MappingResult) error) error {
	device, ok := backend.(mapper)
	if !ok {
		return badinput.Errorf("the device %s has no mappings to compare; a GPU has", backend.Name())
	}
	if err := options.check(); err != nil {
		return err
	}
	var contests []*contest
	for _, w := range workloads {
		j, err := w.prepare(ctx)
		if err != nil {
			return err
		}
		for _, runs := range j.sweepSizes(options.Runs) {
			contests = append(contests, &contest{job: j, workload: w.Name, runs: runs})
		}
	}
	compiling, compilingCtx := errgroup.WithContext(ctx)
	for _, c := range contests {
		compiling.Go(func() error { return c.compile(compilingCtx, device) })
	}
	if err := compiling.Wait(); err != nil {
		return err
	}
	for _, c := range contests {
		results, err := c.time(ctx, device, options)
		if err == nil {
			err = report(results)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// A contest is between the mappings of one workload with one number of runs.
type contest struct {
	*job
	workload string
	runs     int
	mappings []string
	chosen   string
}

func (c *contest) compile(ctx context.Context, device mapper) (err error) {
	if c.mappings, c.chosen, err = device.Mappings(ctx, c.recipe, c.runs); err != nil {
		return err
	}
	var group errgroup.Group
	for _, name := range c.mappings {
		group.Go(func() error { return compile(ctx, device.WithMapping(name), c.cohort(c.recipe, c.runs, c.Epochs)) })
	}
	return group.Wait()
}

func (c *contest) time(ctx context.Context, device mapper, options Options) ([]MappingResult, error) {
	var results []MappingResult
	for _, name := range c.mappings {
		seconds, err := c.marginalSeconds(ctx, device.WithMapping(name), c.runs, options)
		if err != nil {
			return nil, err
		}
		results = append(results, MappingResult{c.workload, c.Precision, c.runs, name, name == c.chosen, seconds})
	}
	slices.SortFunc(results, func(a, b MappingResult) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return results, nil
}

// sweepSizes is the given runs, or else 16, as many as fill a large GPU several times over, and the geometric mean of the two.
func (j *job) sweepSizes(given int) []int {
	if given > 0 {
		return []int{given}
	}
	const few, most, epochWork = 4, 16, 1 << 36 // powers of two; epochWork is the weights × rows of all runs together
	many := min(max(bits.Len(uint(epochWork/(j.recipe.Model.Weights*j.recipe.Counts[kernels.Train])))-1, few+2), most)
	return []int{1 << few, 1 << ((few + many) / 2), 1 << many}
}

// marginalSeconds is the slope of time against run-epochs, between runs of one epoch and runs that last about options.Duration longer.
func (j *job) marginalSeconds(ctx context.Context, backend engine.Backend, runs int, options Options) (float64, error) {
	fastest := func(epochs int) (best outcome, err error) {
		for i := range options.Samples {
			o, err := j.train(ctx, backend, j.recipe, runs, epochs)
			if err != nil {
				return o, err
			}
			if i == 0 || o.seconds < best.seconds {
				best = o
			}
		}
		return best, nil
	}
	wanted, longest := options.Duration.Seconds(), max(5*j.Epochs, 2)
	short, err := fastest(1)
	if err != nil || short.seconds > 8*wanted { // so slow that the ends of a run hardly count
		return short.seconds / max(sum(short.epochs), 1), err
	}
	for epochs, added := 1, short.seconds; ; {
		epochs = min(max(int(min(float64(epochs)*wanted/added, 16*float64(epochs))), 2*epochs), longest)
		long, err := fastest(epochs)
		if added = max(long.seconds-short.seconds, 1e-6); err != nil || added > wanted/2 || epochs == longest {
			return added / max(sum(long.epochs)-sum(short.epochs), 1), err
		}
	}
}
