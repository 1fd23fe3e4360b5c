package plan

import (
	"slices"

	"github.com/myriad/myriad/internal/store"
)

// A Backlog is the runs of one shard that a folder lacks.
type Backlog struct {
	// Assigned counts the shard's runs, and Runs those of them that are missing. In a race, Runs are those that can be
	// trained now, and Later counts those of the rounds that have not begun.
	Assigned, Runs, Later int

	sweep *Sweep
	// missing has a list for each cohort, in which the runs of one replicate are adjacent.
	missing [][]run
	// recorded has the outcomes of the runs that are trained again only for details that their records lack.
	recorded map[run]store.Outcome
	// candidates has, for each cohort, the runs that later rounds of a race may want. place is that of an [assignment].
	candidates [][]run
	place      []int32
	lookahead  *Lookahead
}

// AddsRecords reports whether any run is missing whole, and not just its details.
func (s *Backlog) AddsRecords() bool { return s.Runs > len(s.recorded) }

type run struct{ configuration, seed int32 }

// shardOf assigns runs to shards in turn, which gives each shard its share of every configuration if there are enough seeds.
func (s *Sweep) shardOf(r run, shards int) int {
	turn := int(r.configuration)*s.seeds + int(r.seed)
	if s.seeds < shards {
		return shuffledShard(turn, shards)
	}
	return turn % shards
}

// shuffledShard starts each cycle through the shards at one picked by a hash, so that no shard gets only one value of an axis.
func shuffledShard(turn, shards int) int {
	return (turn + int(uint64(store.Key(0).Run(turn/shards))%uint64(shards))) % shards
}

// keeps is the details that a run should leave, other than the inputs in use.
func (s *Sweep) keeps(seed int32) (kept store.Kept) {
	if int(seed) < s.WeightSeeds {
		kept |= store.KeptWeights
	}
	if int(seed) < s.CurveSeeds {
		kept |= store.KeptCurve
	}
	return kept
}

// progress is how much of a run a folder has.
type progress int

const (
	absent     progress = iota
	incomplete          // it has a record, which lacks details that the spec keeps
	complete
)

// eachRun visits every run, with the index in held of its configuration.
func (s *Sweep) eachRun(held *store.Snapshot, visit func(r run, cohort *Cohort, position int, progress progress)) {
	for _, g := range s.groups {
		positions := make([]int, len(g.members))
		for i, member := range g.members {
			positions[i], _ = held.Position(s.Plan.Configurations[member.configuration].Key)
		}
		for seed, cohort := range s.cohortOfEachSeed(g, func(counts [3]int) *Cohort { return g.cohorts[counts] }) {
			for i, member := range g.members {
				progress := absent
				if kept, finished := held.Kept(positions[i], seed); finished && kept.Has(s.keeps(int32(seed))) {
					progress = complete
				} else if finished {
					progress = incomplete
				}
				visit(run{member.configuration, int32(seed)}, cohort, positions[i], progress)
			}
		}
	}
}

// Backlog finds the missing runs of a shard. The snapshot comes from [store.ReadAs] with the sweep's plan,
// and the races from [Sweep.Races].
func (s *Sweep) Backlog(held *store.Snapshot, races []*Race, shard, shards int) *Backlog {
	backlog := &Backlog{sweep: s, missing: make([][]run, len(s.Cohorts)), recorded: map[run]store.Outcome{}}
	assignment := s.assign(held, races, shards)
	backlog.Later, backlog.candidates, backlog.place = assignment.laterRuns(shard), make([][]run, len(s.Cohorts)), assignment.place
	backlog.Assigned = backlog.Later
	s.eachRun(held, func(r run, cohort *Cohort, position int, progress progress) {
		assignee, wanted := assignment.shardOf(r, progress)
		if !wanted && assignment.place[r.configuration] > 0 {
			backlog.candidates[cohort.index] = append(backlog.candidates[cohort.index], r)
		}
		if !wanted || assignee != shard {
			return
		}
		if backlog.Assigned++; progress != complete {
			backlog.missing[cohort.index] = append(backlog.missing[cohort.index], r)
			backlog.Runs++
		}
		if progress == incomplete {
			record, _ := held.Record(position, int(r.seed))
			backlog.recorded[r] = record.Outcome
		}
	})
	return backlog
}

// For leaves out the runs whose records are known to come from other hardware, since details must match a record's bits.
func (s *Backlog) For(hardware store.Hardware) *Backlog {
	if len(s.recorded) == 0 {
		return s
	}
	return s.without(func(r run) bool {
		record, found := s.recorded[r]
		return found && (record.Device != hardware.Device || record.Instructions != "" && record.Instructions != hardware.Instructions)
	})
}

// OnlyDetails leaves out the runs that have no record, such as those of a race's next round.
func (s *Backlog) OnlyDetails() *Backlog {
	return s.without(func(r run) bool {
		_, found := s.recorded[r]
		return !found
	})
}

// FirstSeedsFirst puts off the other runs to Later, as long as some configuration lacks its first.
func (s *Backlog) FirstSeedsFirst() *Backlog {
	first := s.without(func(r run) bool { return r.seed > 0 })
	if first.Runs == 0 || len(s.recorded) > 0 {
		return s
	}
	first.Later += s.Runs - first.Runs
	return first
}

func (s *Backlog) without(unwanted func(run) bool) *Backlog {
	part := new(*s)
	part.missing, part.Runs = nil, 0
	for _, runs := range s.missing {
		runs = slices.DeleteFunc(slices.Clone(runs), unwanted)
		part.missing, part.Runs = append(part.missing, runs), part.Runs+len(runs)
	}
	return part
}

// UnfinishedShards lists, in order, the shards that have a missing run. In a race those are of the round under way, and
// later has a list for each further round. It also counts the shards that have no runs at all.
func (s *Sweep) UnfinishedShards(held *store.Snapshot, races []*Race, shards int) (unfinished []int, later [][]int, empty int) {
	assignment := s.assign(held, races, shards)
	assigned, missing := make([]bool, shards), make([]bool, shards)
	s.eachRun(held, func(r run, _ *Cohort, _ int, progress progress) {
		if shard, wanted := assignment.shardOf(r, progress); wanted {
			assigned[shard], missing[shard] = true, missing[shard] || progress != complete
		}
	})
	later = assignment.laterShards()
	for _, shard := range slices.Concat(later...) {
		assigned[shard] = true
	}
	for shard := range shards {
		if missing[shard] {
			unfinished = append(unfinished, shard)
		} else if !assigned[shard] {
			empty++
		}
	}
	return unfinished, later, empty
}
