package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/stats"
	"github.com/myriad/myriad/sweep"
)

// A configuration drops out of a race because its runs did badly on validation rows. A run that is unlucky there tends to be
// unlucky on test rows too, and no fresh run follows, so any test of those runs would overstate the difference from the leader.
// Such entries therefore have only their means. Whatever sets all configurations side by side uses the replicates that
// they all have, which no cut has selected.

// readRace finds those replicates, if any configuration has dropped out.
func (p *Problem) readRace(index int) error {
	if countDroppedOut(p.all) == 0 {
		return nil
	}
	if p.Measure.Cost {
		return badinput.At("measure", "the race on %q went by %v, so it may have dropped the cheapest; run the sweep again with --set race=false", p.Name, p.folder.Criterion(index))
	}
	p.CommonSeeds = slices.MinFunc(p.all, func(a, b sweep.Summary) int { return a.Runs - b.Runs }).Runs
	return nil
}

func countDroppedOut(summaries []sweep.Summary) (count int) {
	for i := range summaries {
		if summaries[i].DroppedOut {
			count++
		}
	}
	return count
}

// contenders are the entries that have not dropped out. They come first.
func (p *Problem) contenders() []sweep.Summary { return p.order[:p.Len()-countDroppedOut(p.order)] }

// setDroppedOut gives entry i its mean, and nothing that claims more.
func (p *Problem) setDroppedOut(i int) {
	p.results[i].mean, p.results[i].difference, p.p[i] = stats.Mean(nil), stats.Mean(nil), math.NaN()
	if summary := &p.order[i]; summary.Diverged < summary.Runs {
		p.results[i].mean.Mean = p.meanOf(summary)
	}
}

// compareInRace orders two entries by how far they got, if either dropped out.
func (p *Problem) compareInRace(i, j int) int {
	reached := func(s *sweep.Summary) int {
		if s.DroppedOut {
			return s.Runs
		}
		return math.MaxInt
	}
	return cmp.Compare(reached(&p.order[j]), reached(&p.order[i]))
}

// CommonSummaries is [Problem.Summaries], but in a race they cover only the first [Problem.CommonSeeds] replicates, and go by those.
func (p *Problem) CommonSummaries() []sweep.Summary {
	if p.CommonSeeds == 0 {
		return p.all
	}
	return p.folder.LeadersByFirstSeeds(p.stored.Family(p.all[0].Configuration).Problem, p.CommonSeeds)
}

func (p *Problem) explainRace() {
	if dropped := countDroppedOut(p.all); dropped > 0 {
		p.note("%d of the %d configurations dropped out of the race, and come last. Their means are of fewer replicates, which may be easier or harder than the rest. "+
			"They have no tests, since they were dropped for those very runs; to test them, run the sweep again with --set race=false.", dropped, len(p.all))
	}
}
