package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/reference"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/sweep/internal/plan"
)

// A device is a parsed [Options.Device].
type device struct {
	kind string
	gpus []int
}

func parseDevice(name string) (device, error) {
	kind, list, listed := strings.Cut(name, ":")
	d := device{kind: cmp.Or(kind, "auto")}
	valid := slices.Contains([]string{"auto", "cpu", "cuda", "reference"}, d.kind) && (!listed || kind == "cuda")
	for item := range strings.SplitSeq(list, ",") {
		if gpu, err := strconv.Atoi(item); listed {
			valid = valid && err == nil && gpu >= 0 && !slices.Contains(d.gpus, gpu)
			d.gpus = append(d.gpus, gpu)
		}
	}
	if !valid {
		return d, badinput.At("device", "%q is not auto, cpu, cuda, cuda:0,1 (each GPU once) or reference", name)
	}
	return d, nil
}

// OpenBackend opens "cpu", "cuda", "cuda:0,1" or "reference", with threads as in [Options]. With no sweep to judge by,
// "auto" is a GPU if one can be used. The caller must call release when it is done.
func OpenBackend(name string, threads int) (backend engine.Backend, release func(), err error) {
	d, err := parseDevice(name)
	if err != nil {
		return nil, nil, err
	}
	if d.kind == "auto" {
		if backend, release, err = (device{kind: "cuda"}).open(threads); err == nil {
			return backend, release, nil
		}
	}
	return d.open(threads)
}

func (d device) open(threads int) (backend engine.Backend, release func(), err error) {
	switch d.kind {
	case "reference":
		return reference.Backend{}, func() {}, nil
	case "cuda":
		gpu, err := cuda.Open(cuda.Options{Devices: d.gpus})
		if err != nil {
			return nil, nil, fmt.Errorf("cannot use a GPU: %w", err)
		}
		return gpu, func() { _ = gpu.Close() }, nil // every result is already on the host
	}
	backend, err = cpu.New(cpu.Options{Threads: threads})
	return backend, func() {}, err
}

// check refuses what the device cannot train.
func (d device) check(sweep *plan.Sweep) error {
	if d.kind == "reference" {
		for _, cohort := range sweep.Cohorts {
			if err := reference.Check(cohort.Recipe); err != nil {
				return badinput.At("device reference", "%w", err)
			}
		}
	}
	return nil
}

// automatic is the kind of device that "auto" wants, and why. It follows from the whole spec and the folder, so that all shards agree.
func automatic(sweep *plan.Sweep, earlier string) (kind, reason string) {
	if earlier == "cpu" || earlier == "cuda" {
		return earlier, "as earlier in this folder"
	}
	work := make([]cuda.Work, len(sweep.Cohorts))
	for i, cohort := range sweep.Cohorts {
		work[i] = cuda.Work{
			Runs: cohort.Planned, Weights: cohort.Model.Weights, Rows: cohort.Counts[kernels.Train], Batch: cohort.Batch,
			Epochs: int(float64(cohort.Epochs) * max(cohort.MatrixCost, 1)), // as epochs of a gradient method
		}
	}
	if cuda.Repays(work...) {
		return "cuda", "the work repays a GPU"
	}
	return "cpu", "the work is too small to repay a GPU"
}

// openFor opens the device for a sweep in a folder that was begun on earlier, and says which it took.
func (d device) openFor(sweep *plan.Sweep, earlier string, options *Options) (backend engine.Backend, release func(), err error) {
	if options.Backend != nil {
		return options.Backend, func() {}, nil
	}
	if d.kind != "auto" {
		return d.openAccepting(sweep, options.Threads)
	}
	kind, reason := automatic(sweep, earlier)
	if backend, release, err = (device{kind: kind}).openAccepting(sweep, options.Threads); err != nil {
		reason = err.Error()
		backend, release, err = (device{kind: "cpu"}).open(options.Threads)
	}
	if err == nil {
		options.note("device: %s (%s)", backend.Name(), reason)
	}
	return backend, release, err
}

// openAccepting opens the device unless it would refuse one of the sweep's cohorts.
func (d device) openAccepting(sweep *plan.Sweep, threads int) (backend engine.Backend, release func(), err error) {
	backend, release, err = d.open(threads)
	if gpu, ok := backend.(*cuda.Backend); ok {
		for _, cohort := range sweep.Cohorts {
			if err := gpu.Accepts(cohort.Recipe, cohort.Planned); err != nil {
				release()
				return nil, nil, err
			}
		}
	}
	return backend, release, err
}

// outgrown is the growth of a cohort past which the user is told that its mapping may be slow.
const outgrown = 16

// keepMappings plans each cohort at the size that it first had in the folder. A GPU's mapping follows from that, and with it the rounding.
func keepMappings(sweep *plan.Sweep, dir string, options *Options) error {
	sizes := map[string]int{}
	for _, cohort := range sweep.Cohorts {
		sizes[cohort.Name] = max(sizes[cohort.Name], cohort.Planned)
	}
	kept, err := store.KeepSizes(dir, sizes)
	if err != nil {
		return err
	}
	growth := 0
	for _, cohort := range sweep.Cohorts {
		size := max(kept[cohort.Name], 1)
		growth, cohort.Planned = max(growth, cohort.Planned/size), size
	}
	if growth >= outgrown {
		options.note("%s was begun with %d times fewer runs, and keeps the GPU's mapping for those; a new folder may be faster", dir, growth)
	}
	return nil
}
