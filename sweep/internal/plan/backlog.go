package plan

import (
	"slices"

	"github.com/myriad/myriad/internal/store"
)

// A Backlog is the runs of one shard that a folder lacks.
type Backlog struct {
	// Assigned counts the shard's runs, and Runs those of them that are missing.
	Assigned, Runs int

	sweep *Sweep
	// missing has a list for each cohort, in which the runs of one replicate are adjacent.
	missing [][]run
	// recorded has the outcomes of the runs that are trained again only for details that their records lack.
	recorded map[run]store.Outcome
}

type run struct{ configuration, seed int32 }

// shardOf assigns runs to shards round-robin, which gives each shard its share of every configuration. With fewer seeds
// than shards, each round starts at a shard picked by a hash, so that no shard gets only one value of an axis.
func (s *Sweep) shardOf(r run, shards int) int {
	turn := int(r.configuration)*s.seeds + int(r.seed)
	if s.seeds < shards {
		turn += int(uint64(store.Key(0).Run(turn/shards)) % uint64(shards))
	}
	return turn % shards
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

// Backlog finds the missing runs of a shard. The snapshot comes from [store.ReadAs] with the sweep's plan.
func (s *Sweep) Backlog(held *store.Snapshot, shard, shards int) *Backlog {
	backlog := &Backlog{sweep: s, missing: make([][]run, len(s.Cohorts)), recorded: map[run]store.Outcome{}}
	s.eachRun(held, func(r run, cohort *Cohort, position int, progress progress) {
		if s.shardOf(r, shards) != shard {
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
	part := &Backlog{Assigned: s.Assigned, sweep: s.sweep, recorded: s.recorded}
	for _, runs := range s.missing {
		runs = slices.DeleteFunc(slices.Clone(runs), func(r run) bool {
			record, found := s.recorded[r]
			return found && (record.Device != hardware.Device || record.Instructions != "" && record.Instructions != hardware.Instructions)
		})
		part.missing, part.Runs = append(part.missing, runs), part.Runs+len(runs)
	}
	return part
}

// UnfinishedShards lists, in order, the shards that have a missing run. It also counts those that have no runs at all.
func (s *Sweep) UnfinishedShards(held *store.Snapshot, shards int) (unfinished []int, empty int) {
	assigned, missing := make([]bool, shards), make([]bool, shards)
	s.eachRun(held, func(r run, _ *Cohort, _ int, progress progress) {
		shard := s.shardOf(r, shards)
		assigned[shard], missing[shard] = true, missing[shard] || progress != complete
	})
	for shard := range shards {
		if missing[shard] {
			unfinished = append(unfinished, shard)
		} else if !assigned[shard] {
			empty++
		}
	}
	return unfinished, empty
}
