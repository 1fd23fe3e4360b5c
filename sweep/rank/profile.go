package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/myriad/myriad/kernels"
)

// A Step is a corner of a cumulative distribution: Share of the values are at most At.
type Step struct {
	At    float64 `json:"at"`
	Share float64 `json:"share"`
}

// accumulate turns values with shares of their own into a cumulative distribution.
func accumulate(values []Step) (steps []Step) {
	slices.SortStableFunc(values, func(a, b Step) int { return cmp.Compare(a.At, b.At) })
	share := 0.0
	for i, value := range values {
		if share += value.Share; i+1 == len(values) || values[i+1].At != value.At {
			steps = append(steps, Step{value.At, min(share, 1)})
		}
	}
	return steps
}

// shareWithin reads a cumulative distribution.
func shareWithin(steps []Step, limit float64) (share float64) {
	for _, step := range steps {
		if step.At <= limit {
			share = step.Share
		}
	}
	return share
}

// outcomes has the measure of each of entry i's runs, where one that failed is infinite: it diverged, or under cost was not solved.
func (p *Problem) outcomes(i int) series {
	summary := &p.order[i]
	result := p.emptySeries(summary.Configuration)
	if p.Measure.Cost {
		result = p.costSeries(summary.Configuration)
	}
	for record := range p.stored.Replicates(summary.Configuration) {
		switch {
		case p.CommonSeeds > 0 && record.Seed >= p.CommonSeeds:
		case p.Measure.Cost && record.Status != kernels.Solved, !p.Measure.Cost && !summary.Counts(&record):
			result.seeds[record.Seed] = math.Inf(1)
		case !p.Measure.Cost:
			result.seeds[record.Seed] = p.Measure.Score(record.Loss, record.Error, record.ScaledLoss)
		}
	}
	return result
}

// leastOutcomes has the least measure of any entry on each replicate.
func (p *Problem) leastOutcomes() (least []float64) {
	for i := range p.Len() {
		for seed, value := range p.outcomes(i).seeds {
			if seed == len(least) {
				least = append(least, math.Inf(1))
			}
			if value < least[seed] {
				least[seed] = value
			}
		}
	}
	return least
}

// ratios are a's finite ratios to the least outcomes. Each run, with a ratio or not, has an equal part of share.
func (a series) ratios(least []float64, share float64) (ratios []Step) {
	runs := 0.0
	for seed, value := range a.seeds {
		if !math.IsNaN(value) {
			runs++
		}
		if value == 0 {
			ratios = append(ratios, Step{At: 1})
		} else if ratio := value / least[seed]; Number(ratio).Exists() {
			ratios = append(ratios, Step{At: ratio})
		}
	}
	for i := range ratios {
		ratios[i].Share = share / runs
	}
	return ratios
}

// beats is the share of their shared replicates on which a is less than b, with a tie as half. It is NaN if they share none.
func (a series) beats(b series) float64 {
	wins, pairs, limit := 0.0, 0.0, min(a.censoredAt, b.censoredAt)
	for seed := range min(len(a.seeds), len(b.seeds)) {
		switch x, y := a.seeds[seed], b.seeds[seed]; {
		case math.IsNaN(x) || math.IsNaN(y):
			continue
		case x == y || min(x, y) > limit && math.IsInf(max(x, y), 1): // the one that was cut off might yet have won
			wins += 0.5
		case x < y:
			wins++
		}
		pairs++
	}
	return wins / pairs
}

// compareRuns sets the standings' Beats and Profile, over the problems in some columns.
func (r *Ranking) compareRuns(standings []Standing, columns []int) {
	n := float64(len(columns))
	for i := range standings {
		standings[i].Beats = make([]Number, len(standings))
	}
	for _, column := range columns {
		p := r.Problems[column]
		least, outcomes := p.leastOutcomes(), make([]series, len(standings))
		for i, s := range standings {
			outcomes[i] = p.outcomes(s.entries[column])
		}
		for i, a := range outcomes {
			standings[i].Profile = append(standings[i].Profile, a.ratios(least, 1/n)...)
			for j, b := range outcomes {
				standings[i].Beats[j] += Number(a.beats(b) / n)
			}
		}
	}
	for i := range standings {
		standings[i].Profile = accumulate(standings[i].Profile)
	}
}
