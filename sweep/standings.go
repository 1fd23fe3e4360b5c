package sweep

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/myriad/myriad/sweep/internal/plan"
)

// firstSeeds is the folder as if it had no race, and only the first so many replicates had been trained.
func (f *Folder) firstSeeds(seeds int) *Folder {
	view := newFolder(f.stored.FirstSeeds(seeds))
	view.standings = func() standings { return standings{} }
	return view
}

// LeadersByFirstSeeds is all of a problem's [Folder.Leaders], had only the first so many replicates been trained, and no race.
func (f *Folder) LeadersByFirstSeeds(problem, seeds int) []Summary {
	return f.firstSeeds(seeds).Leaders(problem, math.MaxInt)
}

// sortByFirstSeeds is the [plan.Judge] of every race. It orders as [Folder.Leaders] does, but sees no later replicate,
// so a cut stays as it was made. Ties go by the configurations' hashes, which the order of a spec does not change.
func (f *Folder) sortByFirstSeeds(configurations []int, seeds int) {
	problem := f.stored.Family(configurations[0]).Problem
	then := f.firstSeeds(seeds)
	mean := then.PairedMean(problem, f.Criterion(problem))
	type judged struct {
		configuration, diverged int
		score                   float64
	}
	all := make([]judged, len(configurations))
	for i, c := range configurations {
		summary := then.summarise(c)
		all[i] = judged{c, summary.Diverged, mean(&summary)}
	}
	slices.SortFunc(all, func(a, b judged) int {
		return cmp.Or(cmp.Compare(a.score, b.score), a.diverged-b.diverged,
			cmp.Compare(f.stored.Configurations[a.configuration].Key, f.stored.Configurations[b.configuration].Key))
	})
	for i := range all {
		configurations[i] = all[i].configuration
	}
}

// standings are what follows from a folder's races. They are zero if it has none.
type standings struct {
	// droppedOut has an element for each configuration.
	droppedOut []bool
	// missing counts the runs that the folder lacks. Of rounds that have not begun it counts all.
	missing int
	// unfinished is the first race that lacks runs, or nil.
	unfinished *plan.Race
}

func (f *Folder) findStandings() (s standings) {
	type run struct{ configuration, seed int }
	wanted := map[run]bool{} // missing, and not assured
	for problem := range f.stored.Problems {
		races := f.races(problem)
		if len(races) == 0 {
			continue
		}
		if s.droppedOut == nil {
			s.droppedOut = make([]bool, len(f.stored.Configurations))
		}
		// One that has a finalist's replicates from another sweep into this folder is as well known as any finalist.
		widest := races[0]
		for _, c := range widest.Contenders[0] {
			s.droppedOut[c] = f.lacking(c, widest.Rounds[len(widest.Rounds)-1].Seeds) > 0
		}
		for _, race := range races {
			for _, c := range race.Contenders[race.Current()] {
				s.droppedOut[c] = false
			}
			for c, seed := range race.Runs(race.Current()) {
				if _, finished := f.stored.Kept(c, seed); !finished && seed >= f.stored.Configurations[c].AssuredSeeds() {
					wanted[run{c, seed}] = true
				}
			}
			for _, round := range race.Later() {
				round.FirstSeed = min(max(round.FirstSeed, f.leastAssured(race)), round.Seeds) // those are counted below
				s.missing += round.Runs()
			}
			if !race.Finished {
				s.unfinished = cmp.Or(s.unfinished, race)
			}
		}
	}
	if s.droppedOut != nil {
		s.missing += len(wanted)
		for c := range f.stored.Configurations {
			s.missing += f.lacking(c, f.stored.Configurations[c].AssuredSeeds())
		}
	}
	return s
}

// races replays those of a problem, from the fewest seeds up. It has several only where some of the configurations
// were raced to more seeds than the others.
func (f *Folder) races(problem int) (races []*plan.Race) {
	lengths := map[int]bool{}
	for c := range f.stored.OfProblem(problem) {
		if seeds := f.stored.Configurations[c].RaceSeeds; seeds > 0 {
			lengths[seeds] = true
		}
	}
	for _, seeds := range slices.Sorted(maps.Keys(lengths)) {
		entrants := slices.DeleteFunc(slices.Collect(f.stored.OfProblem(problem)), func(c int) bool { return f.stored.Configurations[c].RaceSeeds < seeds })
		races = append(races, plan.NewRace(f.stored, entrants, seeds, f.sortByFirstSeeds))
	}
	return races
}

// leastAssured is the number of replicates that all who are still in a race get, whatever comes of it.
func (f *Folder) leastAssured(race *plan.Race) int {
	assured := func(c int) int { return f.stored.Configurations[c].AssuredSeeds() }
	return assured(slices.MinFunc(race.Contenders[race.Current()], func(a, b int) int { return assured(a) - assured(b) }))
}

// lacking counts those of configuration c's first replicates that have no record.
func (f *Folder) lacking(c, seeds int) (runs int) {
	for seed := range seeds {
		if _, finished := f.stored.Kept(c, seed); !finished {
			runs++
		}
	}
	return runs
}

func (f *Folder) hasDroppedOut(c int) bool {
	droppedOut := f.standings().droppedOut
	return droppedOut != nil && droppedOut[c]
}

// compareInRace puts those that dropped out last, and the earlier they did the later they come.
func compareInRace(a, b *Summary) int {
	switch {
	case a.DroppedOut && b.DroppedOut:
		return b.Runs - a.Runs
	case a.DroppedOut:
		return 1
	case b.DroppedOut:
		return -1
	}
	return 0
}

// raceProgress ends the sentence that says that a sweep is incomplete.
func (f *Folder) raceProgress() string {
	race := f.standings().unfinished
	if race == nil || len(race.Rounds) == 1 {
		return ""
	}
	name := f.ProblemName(race.Contenders[0][0])
	return fmt.Sprintf(", and the race on %s is in round %d of %d", name, race.Current()+1, len(race.Rounds))
}
