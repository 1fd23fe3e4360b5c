package plan

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/memory"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
)

// Measured sizes, in bytes.
const (
	programBytes       = 30 << 20 // of the process before it has any work
	runBytes           = 70       // in the lists of a backlog, and among a folder's records
	raceRunBytes       = 45       // more for each run that a race might want, since the records are read between its rounds
	configurationBytes = 350
	groupBytes         = 40 << 10
	runGarbage         = 600
)

// A view of a problem caches its recent replicates, up to about these limits.
const viewReplicateBytes, viewReplicates = 128 << 20, 1024

// replicateBytes is what one replicate of a group's data takes: its own table or its row numbers, and its scaling.
func (s *Sweep) replicateBytes(g *group) int64 {
	problem := s.Problems[g.problem]
	rows, columns := int64(problem.Rows), int64(g.recipe.Model.Inputs+g.recipe.Model.Targets())
	if problem.Fresh {
		return rows*columns*(8+g.realBytes()) + columns*store.ColumnBytes
	}
	return 4*rows + columns*store.ColumnBytes
}

// cached is the bytes of replicates that the views would cache: all views together, and the largest alone.
func (s *Sweep) cached() (all, largest int64) {
	counted := map[*dataset.View]bool{}
	for _, g := range s.groups {
		if each := s.replicateBytes(g); !counted[g.view] {
			bytes := each * min(int64(s.seeds), viewReplicates, 1+viewReplicateBytes/each)
			counted[g.view], all, largest = true, all+bytes, max(largest, bytes)
		}
	}
	return all, largest
}

// releasesReplicates is true where the problems cannot all cache their replicates from one cohort to the next.
func (s *Sweep) releasesReplicates() bool {
	all, _ := s.cached()
	return all > min(1<<30, memory.Limit()/4)
}

func (s *Sweep) freeMemory() {
	for _, problem := range s.Problems {
		problem.Release()
	}
	runtime.GC() // so that the next wave takes the place of the last
}

// resident is the heap that stays throughout: the plan, the lists of runs, the models and the shared tables.
func (s *Sweep) resident() int64 {
	bytes := runBytes*int64(s.Plan.Runs()) + configurationBytes*int64(len(s.Plan.Configurations)) + groupBytes*int64(len(s.groups))
	if s.IsRace() {
		bytes += raceRunBytes * int64(s.Plan.Runs())
	}
	counted := map[any]bool{}
	add := func(key any, more int64) {
		if !counted[key] {
			counted[key], bytes = true, bytes+more
		}
	}
	for _, g := range s.groups {
		add(g.recipe.Model, 8*int64(g.recipe.Model.Weights))
		problem := s.Problems[g.problem]
		rows := int64(problem.Rows)
		if add(problem, 8*rows); problem.Fresh {
			continue
		}
		// The table as loaded, again for any other coding of its classes, and a backend's copy of each in its own precision.
		loaded, _ := problem.Coding("")
		if problem.Task == dataset.Regression {
			loaded = g.view.Coding
		}
		for _, coding := range []dataset.Coding{loaded, g.view.Coding} {
			add([2]any{problem, coding}, 8*rows*int64(problem.Width()+coding.Outputs))
		}
		if g.view.Inputs() > problem.Width() { // the table with a column for each bin
			add([2]any{g.view, "repeated"}, 8*rows*int64(g.recipe.Model.Inputs+g.recipe.Model.Targets()))
		}
		add([2]any{g.view, g.recipe.Precision}, g.realBytes()*rows*int64(g.recipe.Model.Inputs+g.recipe.Model.Targets()))
	}
	return bytes
}

// A demand is the memory that the missing runs of one cohort need.
type demand struct {
	engine.Footprint
	cohort *Cohort
	runs   int
	// replicate is the bytes of one run's data, and replicates how many different ones its runs have.
	replicate  int64
	replicates int
}

// demands has an entry for each cohort with missing runs. The footprints are upper bounds, which need no compiling.
func (s *Backlog) demands(backend engine.CPU) (demands []demand) {
	for i, runs := range s.missing {
		if len(runs) == 0 {
			continue
		}
		d, previous := demand{Footprint: backend.FootprintBound(s.sweep.Cohorts[i].Recipe), cohort: s.sweep.Cohorts[i], runs: len(runs)}, membership{-1, -1}
		for _, r := range runs {
			if at := (membership{s.sweep.memberships[r.configuration].group, r.seed}); at != previous {
				d.replicate, d.replicates, previous = max(d.replicate, s.sweep.replicateBytes(s.sweep.groups[at.group])), d.replicates+1, at
			}
		}
		demands = append(demands, d)
	}
	return demands
}

// bytes is the memory for training that many runs at once.
func (d *demand) bytes(runs int) int64 {
	threads := (runs + d.Runs - 1) / d.Runs
	return int64(threads)*d.Thread + int64(runs)*d.Run + int64(min(runs, d.replicates))*d.replicate
}

// perThread is the memory of one thread that is as full as the cohort can make it.
func (d *demand) perThread() int64 { return d.bytes(min(d.Runs, d.runs)) }

// Waves lists the cohorts that would not fit in memory on every thread at once. Each trains alone, a few runs at a time.
type Waves struct {
	// Runs counts the runs of those cohorts.
	Runs int
	// runs gives, by cohort, how many go in one wave. peak is the most bytes that a wave has in flight.
	runs map[int]int
	peak int64
}

// Waves fits the missing runs into [memory.Limit], or refuses them if even one does not fit. It changes no result.
// Backends other than the CPU's keep the runs in memory of their own.
func (s *Backlog) Waves(on engine.Backend) (*Waves, error) {
	waves, base := &Waves{runs: map[int]int{}}, programBytes+s.sweep.resident()
	backend, isCPU := on.(engine.CPU)
	if err := memory.Check("the sweep", base); err != nil || !isCPU {
		return waves, err
	}
	room, threads := memory.Limit()-base, min(backend.Threads(), s.Runs)
	cached := s.sweep.cachedAtOnce()
	// The factor 2 allows for the previous runs, which may not have been garbage-collected when the next are allocated.
	fits := func(d *demand) bool { return 2*int64(threads)*d.perThread()+cached <= room }
	for _, d := range s.demands(backend) {
		if fits(&d) && d.cohort.MatrixCost == 0 { // the bound leaves out matrices
			continue
		}
		var err error
		if d.Footprint, err = backend.Footprint(d.cohort.Recipe); err != nil {
			return nil, err
		}
		if fits(&d) {
			continue
		}
		runs := min(d.runs, threads*d.Runs)
		for runs > 1 && d.bytes(runs) > room {
			runs--
		}
		if err := memory.Check(fmt.Sprintf("one run of %d weights on %d training rows", d.cohort.Model.Weights, d.cohort.Counts[kernels.Train]), base+d.bytes(runs)); err != nil {
			return nil, err
		}
		waves.runs[d.cohort.index], waves.Runs, waves.peak = runs, waves.Runs+d.runs, max(waves.peak, d.bytes(runs))
	}
	return waves, nil
}

func (s *Sweep) cachedAtOnce() int64 {
	all, largest := s.cached()
	if s.releasesReplicates() {
		return min(all, 2*largest)
	}
	return all
}

// Memory estimates the process's peak. Go's collector lets the heap grow to twice what is live, and keeps a tenth more mapped: 2.2 times in all.
func (s *Backlog) Memory(backend engine.CPU, waves *Waves) int64 {
	const measured = 64 // only the largest cohorts are compiled; the rest take the footprint of the last of those
	demands := slices.DeleteFunc(s.demands(backend), func(d demand) bool { return waves.runs[d.cohort.index] > 0 })
	slices.SortFunc(demands, func(a, b demand) int { return cmp.Compare(b.perThread(), a.perThread()) })
	var inFlight int64
	free, allocated := backend.Threads(), runGarbage*int64(s.Runs)
	for i := range demands {
		d := &demands[i]
		if i < measured {
			d.Footprint, _ = backend.Footprint(d.cohort.Recipe) // planning has compiled it before
		} else {
			d.Thread, d.Run = demands[measured-1].Thread, demands[measured-1].Run
		}
		// With the garbage from making them, a thread's machine allocates twice its size, and a replicate three times.
		allocated += 2*d.Thread*int64(min(backend.Threads(), d.runs)) + 3*int64(d.replicates)*d.replicate
	}
	slices.SortFunc(demands, func(a, b demand) int { return cmp.Compare(b.perThread(), a.perThread()) })
	for _, d := range demands {
		runs := min(d.runs, free*d.Runs)
		inFlight, free = inFlight+d.bytes(runs), free-(runs+d.Runs-1)/d.Runs
	}
	resident, cached := s.sweep.resident(), s.sweep.cachedAtOnce()
	if s.Later > 0 { // each round reads the records again, and leaves them as garbage
		allocated += 2 * resident
	}
	live := resident + inFlight + cached
	return min(programBytes+max(min(22*live/10, resident+allocated), resident+11*waves.peak/10), memory.Limit())
}
