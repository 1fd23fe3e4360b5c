package plan

import (
	"slices"

	"github.com/myriad/myriad/internal/store"
)

// planRaces gives each problem its rounds, and shrinks the cohorts to the share of their runs that a race trains.
func (s *Sweep) planRaces() {
	entrants := make([]int, len(s.Problems))
	for c := range s.Plan.Configurations {
		s.Plan.Configurations[c].RaceSeeds = s.seeds
		entrants[s.Plan.Family(c).Problem]++
	}
	for _, count := range entrants {
		s.Rounds = append(s.Rounds, Rounds(count, s.seeds))
	}
	share := float64(s.Runs()) / float64(s.Plan.Runs())
	for _, cohort := range s.Cohorts {
		cohort.Planned = max(1, int(share*float64(cohort.Planned)))
	}
}

// IsRace reports whether the spec asked for one.
func (s *Sweep) IsRace() bool { return s.Rounds != nil }

// Runs is the number of runs that the sweep trains in an empty folder.
func (s *Sweep) Runs() int { return s.runsBelow(s.seeds) }

// runsBelow counts the runs of the first so many replicates.
func (s *Sweep) runsBelow(seeds int) (runs int) {
	if !s.IsRace() {
		return seeds * len(s.Plan.Configurations)
	}
	for _, rounds := range s.Rounds {
		for _, round := range rounds {
			round.Seeds = min(round.Seeds, seeds)
			runs += max(round.Runs(), 0)
		}
	}
	return runs
}

// Races replays the spec's races on a folder. There are none unless the spec asked for them. A further call must be for
// a later state of the same folder, and goes on from the cuts that were made, unless another sweep has added configurations.
func (s *Sweep) Races(held *store.Snapshot, judge Judge) []*Race {
	if s.IsRace() && s.racedAmong != len(held.Configurations) {
		s.races, s.racedAmong = s.newRaces(held, judge), len(held.Configurations)
	}
	for _, race := range s.races {
		race.advance(held, judge)
	}
	return s.races
}

func (s *Sweep) newRaces(held *store.Snapshot, judge Judge) (races []*Race) {
	entrants := make([][]int, len(s.Problems))
	for c, configuration := range s.Plan.Configurations {
		position, _ := held.Position(configuration.Key)
		entrants[s.Plan.Family(c).Problem] = append(entrants[s.Plan.Family(c).Problem], position)
	}
	for _, ofProblem := range entrants {
		if len(ofProblem) > 0 {
			races = append(races, NewRace(held, ofProblem, s.seeds, judge))
		}
	}
	return races
}

// An assignment says which shard trains each run of some races. Each round is shared out by itself, so that shards differ
// by at most one run in it. A shard's number of runs in a round is thus known before the runs are.
type assignment struct {
	sweep  *Sweep
	shards int
	// shardPlusOne has an element for each configuration and seed, which is 0 unless a round that has begun has the run.
	shardPlusOne []int32
	// place is a configuration's rank, from 1, in the round that is under way, or 0 if it is not in one.
	place []int32
	// later[k] has the shard of each run that is k+1 rounds after the one under way in its race.
	later [][]int32
}

func (s *Sweep) assign(held *store.Snapshot, races []*Race, shards int) *assignment {
	a := &assignment{sweep: s, shards: shards}
	if !s.IsRace() {
		return a
	}
	a.shardPlusOne, a.place = make([]int32, s.Plan.Runs()), make([]int32, len(s.Plan.Configurations))
	inSpec := make([]int, len(held.Configurations))
	for c, configuration := range s.Plan.Configurations {
		position, _ := held.Position(configuration.Key)
		inSpec[position] = c
	}
	turns := map[int]int{} // by round
	next := func(round int) int32 {
		turns[round]++
		return int32(shuffledShard(turns[round]-1, shards))
	}
	for _, race := range races {
		for round := range race.Contenders {
			for position, seed := range race.Runs(round) {
				a.shardPlusOne[inSpec[position]*s.seeds+seed] = 1 + next(round)
			}
		}
		for k, round := range race.Later() {
			if k == len(a.later) {
				a.later = append(a.later, nil)
			}
			for range round.Runs() {
				a.later[k] = append(a.later[k], next(len(race.Contenders)+k))
			}
		}
		for i, position := range race.Contenders[race.Current()] {
			a.place[inSpec[position]] = int32(1 + i)
		}
	}
	return a
}

// shardOf returns a run's shard, unless the run is neither wanted by a race nor in the folder.
func (a *assignment) shardOf(r run, progress progress) (shard int, wanted bool) {
	if a.shardPlusOne == nil {
		return a.sweep.shardOf(r, a.shards), true
	}
	if shard := a.shardPlusOne[int(r.configuration)*a.sweep.seeds+int(r.seed)]; shard > 0 {
		return int(shard - 1), true
	}
	return a.sweep.shardOf(r, a.shards), progress != absent
}

// laterRuns counts a shard's runs in the rounds that have not begun.
func (a *assignment) laterRuns(shard int) (runs int) {
	for _, shards := range a.later {
		for _, other := range shards {
			if int(other) == shard {
				runs++
			}
		}
	}
	return runs
}

// laterShards lists, for each round that has not begun, the shards that will have runs in it.
func (a *assignment) laterShards() [][]int {
	lists := make([][]int, len(a.later))
	for k, shards := range a.later {
		for _, shard := range slices.Compact(slices.Sorted(slices.Values(shards))) {
			lists[k] = append(lists[k], int(shard))
		}
	}
	return lists
}
