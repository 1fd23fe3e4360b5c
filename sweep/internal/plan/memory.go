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
	configurationBytes = 350
	groupBytes         = 40 << 10
	runGarbage         = 600
)

// A view of a problem remembers its recent replicates, up to about these limits.
const viewReplicateBytes, viewReplicates = 128 << 20, 1024

// replicateBytes is what one replicate of a group's data takes: its own table or its row numbers, and its scaling.
func (s *Sweep) replicateBytes(g *group) int64 {
	problem := s.Problems[g.problem]
	rows, columns := int64(problem.Rows), int64(problem.Width()+g.view.Outputs)
	if problem.Fresh {
		return rows*columns*(8+g.realBytes()) + columns*store.ColumnBytes
	}
	return 4*rows + columns*store.ColumnBytes
}

// remembered is what the views would hold of their replicates, all together and the largest alone.
func (s *Sweep) remembered() (all, largest int64) {
	counted := map[*dataset.View]bool{}
	for _, g := range s.groups {
		if each := s.replicateBytes(g); !counted[g.view] {
			bytes := each * min(int64(s.seeds), viewReplicates, 1+viewReplicateBytes/each)
			counted[g.view], all, largest = true, all+bytes, max(largest, bytes)
		}
	}
	return all, largest
}

// releasesReplicates is true where the problems cannot all remember their replicates from one cohort to the next.
func (s *Sweep) releasesReplicates() bool {
	all, _ := s.remembered()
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
		add([2]any{g.view, g.recipe.Precision}, g.realBytes()*rows*int64(problem.Width()+g.view.Outputs))
	}
	return bytes
}

// A load is the missing runs of one cohort, as far as memory goes.
type load struct {
	engine.Footprint
	cohort *Cohort
	runs   int
	// replicate is the bytes of one run's data, and replicates how many different ones its runs have.
	replicate  int64
	replicates int
}

// loads lists the cohorts that have missing runs. Their footprints are bounds.
func (s *Backlog) loads(backend engine.CPU) (loads []load) {
	for i, runs := range s.missing {
		if len(runs) == 0 {
			continue
		}
		l, previous := load{Footprint: backend.FootprintBound(s.sweep.Cohorts[i].Recipe), cohort: s.sweep.Cohorts[i], runs: len(runs)}, membership{-1, -1}
		for _, r := range runs {
			if at := (membership{s.sweep.memberships[r.configuration].group, r.seed}); at != previous {
				l.replicate, l.replicates, previous = max(l.replicate, s.sweep.replicateBytes(s.sweep.groups[at.group])), l.replicates+1, at
			}
		}
		loads = append(loads, l)
	}
	return loads
}

// bytes is the memory of so many of the runs in flight.
func (l *load) bytes(runs int) int64 {
	threads := (runs + l.Runs - 1) / l.Runs
	return int64(threads)*l.Thread + int64(runs)*l.Run + int64(min(runs, l.replicates))*l.replicate
}

// perThread is the memory of one thread that is as full as the cohort can make it.
func (l *load) perThread() int64 { return l.bytes(min(l.Runs, l.runs)) }

// Waves say which cohorts are too large to train with the others, on every thread at once.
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
	// What was in flight last may not have been collected when the next is allocated.
	room, threads := memory.Limit()-base, min(backend.Threads(), s.Runs)
	remembered := s.sweep.rememberedAtOnce()
	fits := func(l *load) bool { return 2*int64(threads)*l.perThread()+remembered <= room }
	for _, l := range s.loads(backend) {
		if fits(&l) {
			continue
		}
		var err error
		if l.Footprint, err = backend.Footprint(l.cohort.Recipe); err != nil {
			return nil, err
		}
		if fits(&l) {
			continue
		}
		runs := min(l.runs, threads*l.Runs)
		for runs > 1 && l.bytes(runs) > room {
			runs--
		}
		if err := memory.Check(fmt.Sprintf("one run of %d weights on %d training rows", l.cohort.Model.Weights, l.cohort.Counts[kernels.Train]), base+l.bytes(runs)); err != nil {
			return nil, err
		}
		waves.runs[l.cohort.index], waves.Runs, waves.peak = runs, waves.Runs+l.runs, max(waves.peak, l.bytes(runs))
	}
	return waves, nil
}

func (s *Sweep) rememberedAtOnce() int64 {
	all, largest := s.remembered()
	if s.releasesReplicates() {
		return min(all, 2*largest)
	}
	return all
}

// Memory estimates the process's peak. The collector lets garbage grow until it equals what is in use, and keeps a tenth more mapped.
func (s *Backlog) Memory(backend engine.CPU, waves *Waves) int64 {
	const measured = 64 // cohorts; the smaller ones are taken to be like the last of these
	loads := slices.DeleteFunc(s.loads(backend), func(l load) bool { return waves.runs[l.cohort.index] > 0 })
	slices.SortFunc(loads, func(a, b load) int { return cmp.Compare(b.perThread(), a.perThread()) })
	var inFlight int64
	free, allocated := backend.Threads(), runGarbage*int64(s.Runs)
	for i := range loads {
		l := &loads[i]
		if i < measured {
			l.Footprint, _ = backend.Footprint(l.cohort.Recipe) // planning has compiled it before
		} else {
			l.Thread, l.Run = loads[measured-1].Thread, loads[measured-1].Run
		}
		// Making a machine or a replicate leaves as much garbage again, or twice as much.
		allocated += 2*l.Thread*int64(min(backend.Threads(), l.runs)) + 3*int64(l.replicates)*l.replicate
	}
	slices.SortFunc(loads, func(a, b load) int { return cmp.Compare(b.perThread(), a.perThread()) })
	for _, l := range loads {
		runs := min(l.runs, free*l.Runs)
		inFlight, free = inFlight+l.bytes(runs), free-(runs+l.Runs-1)/l.Runs
	}
	resident, remembered := s.sweep.resident(), s.sweep.rememberedAtOnce()
	live := resident + inFlight + remembered
	return min(programBytes+max(min(22*live/10, resident+allocated), resident+11*waves.peak/10), memory.Limit())
}
