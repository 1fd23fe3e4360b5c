package plan

import (
	"iter"
	"slices"

	"github.com/myriad/myriad/internal/store"
)

// A race is successive halving over seeds. Every configuration of a problem gets one replicate, the best third get two,
// their best third four, and so on. Once two are left, they get all the rest.
const (
	cutFactor       = 3
	fewestFinalists = 2
)

// A Round of a race gives each of so many Configurations its replicates from FirstSeed up to, and not including, Seeds.
type Round struct{ Configurations, FirstSeed, Seeds int }

// Runs counts the runs that the round adds.
func (r Round) Runs() int { return r.Configurations * (r.Seeds - r.FirstSeed) }

// Rounds returns those of a race whose finalists get so many seeds. A race to more seeds makes the same cuts, and
// perhaps further ones, so it has all the runs of this one.
func Rounds(configurations, seeds int) (rounds []Round) {
	for round := (Round{configurations, 0, 1}); round.FirstSeed < seeds; {
		if round.Configurations <= fewestFinalists {
			round.Seeds = seeds
		}
		rounds = append(rounds, round)
		round = Round{max((round.Configurations+cutFactor-1)/cutFactor, fewestFinalists), round.Seeds, min(2*round.Seeds, seeds)}
	}
	return rounds
}

// A Race is as far as a folder's records decide it. Nothing else is stored of it, so every reader finds the same.
type Race struct {
	Rounds []Round
	// Contenders lists the configurations of each round that has begun, by their index in the folder's plan.
	// After the first round they are in order, the best first.
	Contenders [][]int
	// Finished is true once the last round has all its runs.
	Finished bool

	// commonSeeds are those that a sweep without a race has given to all the entrants. No cut ignores them.
	commonSeeds int
}

// A Judge sorts configurations of one problem, the best first, by the first so many replicates of each.
type Judge func(configurations []int, seeds int)

// NewRace replays a race on a folder's records, up to the first round that lacks a run.
func NewRace(held *store.Snapshot, entrants []int, seeds int, judge Judge) *Race {
	common := seeds
	for _, c := range entrants {
		common = min(common, held.Configurations[c].AssuredSeeds())
	}
	if !haveRuns(held, entrants, 0, common) {
		common = 0
	}
	race := &Race{Rounds: Rounds(len(entrants), seeds), Contenders: [][]int{entrants}, commonSeeds: common}
	race.advance(held, judge)
	return race
}

// advance makes the cuts that the records now allow.
func (r *Race) advance(held *store.Snapshot, judge Judge) {
	for !r.Finished {
		round, contenders := r.Rounds[r.Current()], r.Contenders[r.Current()]
		if !haveRuns(held, contenders, round.FirstSeed, round.Seeds) {
			return
		}
		if r.Finished = len(r.Later()) == 0; !r.Finished {
			contenders = slices.Clone(contenders)
			judge(contenders, max(round.Seeds, r.commonSeeds))
			r.Contenders = append(r.Contenders, contenders[:r.Later()[0].Configurations])
		}
	}
}

func haveRuns(held *store.Snapshot, configurations []int, firstSeed, seeds int) bool {
	for _, c := range configurations {
		for seed := firstSeed; seed < seeds; seed++ {
			if _, finished := held.Kept(c, seed); !finished {
				return false
			}
		}
	}
	return true
}

// Current is the number, from 0, of the last round that has begun.
func (r *Race) Current() int { return len(r.Contenders) - 1 }

// Later returns the rounds whose contenders are not known yet.
func (r *Race) Later() []Round { return r.Rounds[len(r.Contenders):] }

// Runs yields the configuration and the seed of each run of a round that has begun.
func (r *Race) Runs(round int) iter.Seq2[int, int] {
	return func(yield func(c, seed int) bool) {
		for _, c := range r.Contenders[round] {
			for seed := r.Rounds[round].FirstSeed; seed < r.Rounds[round].Seeds; seed++ {
				if !yield(c, seed) {
					return
				}
			}
		}
	}
}
