package rank

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/floats/scalar"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/stats"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/internal/plan"
)

// A Problem is the ranking on one data set.
type Problem struct {
	Name string
	// ChosenBy puts the entries in order. Measure is what their means, tiers and differences are of.
	ChosenBy, Measure Measure
	// RowError is true where the intervals and tests include the sampling error of test rows that all replicates share.
	RowError bool
	// Baseline is the constant predictor, or nil under the measure cost or if the data could not be loaded.
	Baseline *Entry
	// CommonSeeds is the number of replicates that all configurations have, where some dropped out of a race, and otherwise 0.
	CommonSeeds int
	// Notes say, in sentences, how far the ranking can be trusted.
	Notes []string

	folder  *sweep.Folder
	stored  *store.Snapshot
	source  *store.Problem
	graphs  *plan.Graphs
	options Options
	// unseenShare is the greatest share misclassified under which the test rows could plausibly show no error
	// (Clopper and Pearson's bound), or 0 where that does not apply.
	unseenShare float64
	// horizon is what a run that is not solved costs: the most gradients that any run was allowed.
	horizon float64
	// noneSolved is true under the measure cost if every run has just that cost, so that no difference is known.
	noneSolved bool
	// A sweep can have a million configurations, so these hold just the numbers that an Entry is made from.
	// all has every configuration with a finished run, and order those of them that are entries.
	all, order []sweep.Summary
	results    []result
	p          []float64 // Holm-corrected; the baseline's follows the others
	tunings    []*Tuning
}

type result struct {
	mean, difference stats.Estimate
	tier             int
	// place counts the entries that are better by the measure.
	place   int32
	failure failure
}

// Len is the number of entries: the configurations, or methods, that have a finished run.
func (p *Problem) Len() int { return len(p.order) }

func newProblem(ctx context.Context, folder *sweep.Folder, index int, options Options) (*Problem, error) {
	stored := &store.Of(folder).Problems[index]
	p := &Problem{Name: stored.Name, ChosenBy: Measure{Criterion: folder.Criterion(index), Task: stored.Task}, folder: folder, stored: store.Of(folder), source: stored, options: options}
	p.graphs = &plan.Graphs{Folder: p.stored, Own: options.Graphs}
	var loss any
	for c := range store.Of(folder).OfProblem(index) {
		loss = store.Of(folder).Choice(c, "loss")
		break
	}
	var err error
	if p.Measure, err = chooseMeasure(p.ChosenBy, p.Name, stored.Rows[kernels.Test] > 0, loss, options.Measure); err != nil {
		return nil, err
	}
	if p.ChosenBy.Cost = p.Measure.Cost; p.Measure.Cost {
		p.ChosenBy.ByError = false
		if err := p.checkTarget(index); err != nil {
			return nil, err
		}
	}
	if p.all = folder.Leaders(index, math.MaxInt); len(p.all) == 0 {
		p.Notes = []string{"No run has finished yet."}
		return p, nil
	}
	if err := p.readRace(index); err != nil {
		return nil, err
	}
	if p.Measure.Cost {
		p.orderByCost()
	}
	if p.order = p.all; options.ByMethod {
		p.keepBestOfEachMethod()
	}
	return p, p.test(ctx, index)
}

// test gives the entries their intervals, tiers and differences, and writes the notes.
func (p *Problem) test(ctx context.Context, index int) error {
	var data *dataset.Problem
	var loadErr error
	if !p.Measure.Cost {
		data, loadErr = p.folder.Data(ctx, index)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	s, err := newScorer(p, data)
	if err != nil {
		return err
	}
	leader, err := s.series(&p.order[0])
	if err != nil {
		return err
	}
	if err := p.compare(ctx, s, leader); err != nil {
		return err
	}
	if p.RowError = s.scored > 0 && s.unscored == 0; p.RowError && p.Measure.IsShare() {
		p.unseenShare = 1 - math.Pow((1-p.options.Level)/2, 1/s.effectiveRows())
	}
	if err := p.addBaseline(s, leader); err != nil {
		return err
	}
	return p.explain(s, leader, loadErr)
}

// compare fills in the results by Finnoff, Hergert and Zimmermann's procedure: in the order of the measure, the first
// entry opens tier 1, and the first clearly worse than a tier's opener opens the next. It holds three series at a time.
func (p *Problem) compare(ctx context.Context, s *scorer, leader series) error {
	p.results, p.p = make([]result, p.Len()), make([]float64, p.Len(), p.Len()+1)
	for i := range p.results {
		p.results[i].failure = p.failureOf(i)
	}
	var opener series
	var tier, openedBy int
	for _, i := range p.inOrderOfMeasure() {
		if p.order[i].DroppedOut {
			p.setDroppedOut(i)
			continue
		}
		current, err := s.series(&p.order[i])
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		r := &p.results[i]
		r.mean, r.difference, p.p[i] = s.mean(current), stats.Mean(nil), math.NaN()
		if p.noneSolved {
			continue
		}
		// A mean over the runs that survived would flatter a configuration that often diverges.
		if i > 0 && r.failure != divergesOften {
			r.difference, p.p[i] = s.difference(current, leader)
		}
		if p.order[i].Runs < 2 || s.sharesRows && current.rows == nil && (tier == 0 || r.failure == noFailure) {
			continue
		}
		opens := tier == 0 || r.failure != p.results[openedBy].failure
		if !opens {
			gap, gapP := r.difference, p.p[i]
			if openedBy != 0 || r.failure != noFailure {
				gap, gapP = s.difference(current, opener)
			}
			if math.IsNaN(gapP) && r.failure == noFailure {
				continue // having no test is not a tie
			}
			opens = gap.Mean > 0 && gapP < 1-p.options.Level
		}
		if opens {
			tier, openedBy, opener = tier+1, i, current
		}
		r.tier = tier
	}
	return nil
}

// inOrderOfMeasure lists the entries, and sets their places.
func (p *Problem) inOrderOfMeasure() []int {
	mean := p.meanCost
	if !p.Measure.Cost {
		mean = p.folder.PairedMean(p.stored.Family(p.order[0].Configuration).Problem, p.Measure.Criterion)
	}
	positions, means := make([]int, p.Len()), make([]float64, p.Len())
	for i := range positions {
		positions[i], means[i] = i, mean(&p.order[i])
	}
	slices.SortFunc(positions, func(i, j int) int {
		return cmp.Or(p.compareInRace(i, j), cmp.Compare(p.results[i].failure, p.results[j].failure), cmp.Compare(means[i], means[j]), i-j)
	})
	for place := 1; place < len(positions); place++ {
		// Equal counts of errors give means that differ by the order of their sums.
		i, before := positions[place], positions[place-1]
		tied := p.results[i].failure == p.results[before].failure && (scalar.Same(means[i], means[before]) || scalar.EqualWithinRel(means[i], means[before], 1e-12))
		if p.results[i].place = int32(place); tied && p.compareInRace(i, before) == 0 {
			p.results[i].place = p.results[before].place
		}
	}
	return positions
}

// meanOf is a configuration's mean of the measure. It is infinite if that is a loss or an error, and every run diverged.
func (p *Problem) meanOf(s *sweep.Summary) float64 {
	if p.Measure.Cost {
		return p.meanCost(s)
	}
	return p.Measure.Score(s.Loss, s.Error, s.ScaledLoss)
}

// divergesMore reports whether entry i diverges clearly more often than entry j, by McNemar's test on their shared replicates.
func (p *Problem) divergesMore(i, j int) bool {
	a, b := &p.order[i], &p.order[j]
	if a.Diverged == 0 {
		return false
	}
	onlyA, onlyB := 0, 0
	for first := range p.stored.Replicates(a.Configuration) {
		switch second, ran := p.stored.Record(b.Configuration, first.Seed); {
		case !ran || a.Counts(&first) == b.Counts(&second):
		case b.Counts(&second):
			onlyA++
		default:
			onlyB++
		}
	}
	return onlyA > onlyB && stats.SignP(onlyA, onlyB) < 1-p.options.Level
}

// A failure is what puts an entry in a later tier whatever its mean, from the mildest up.
type failure uint8

const (
	noFailure     failure = iota
	divergesOften         // clearly more often than the leader
	overflows
	alwaysDiverges
)

func (p *Problem) failureOf(i int) failure {
	switch {
	case p.Measure.Cost: // a run that diverged is just not solved
	case p.order[i].Diverged == p.order[i].Runs:
		return alwaysDiverges
	case math.IsInf(p.meanOf(&p.order[i]), 1):
		return overflows
	case p.divergesMore(i, 0):
		return divergesOften
	}
	return noFailure
}

// addBaseline also corrects the p-values, since the constant predictor's is the last of their family.
func (p *Problem) addBaseline(s *scorer, leader series) error {
	if s.data == nil {
		untested := s.unscored
		if !p.source.Fresh && !p.Measure.Cost {
			untested++ // a table's constant predictor
		}
		p.correct(untested)
		return nil
	}
	constant, entry, err := s.baseline(p.order[0])
	if err != nil {
		return err
	}
	difference, pValue := s.difference(constant, leader)
	p.p = append(p.p, pValue)
	p.correct(s.unscored)
	p.setResult(entry, result{mean: s.mean(constant), difference: difference}, p.p[p.Len()])
	p.Baseline = entry
	return nil
}

// correct applies Holm's method. Comparisons that lack their data or weights count as p = 1, so that losing those never adds a star.
// So do those that a race has left out.
func (p *Problem) correct(untested int) {
	untested += countDroppedOut(p.order)
	// A leader that was chosen on the very figures that are tested is the luckier of a pair, which could have been any pair.
	if n := len(p.all); p.Measure.Cost || p.Measure.Part == p.ChosenBy.Part {
		untested += n*(n-1)/2 - (p.Len() - 1)
	}
	stats.HolmAmong(p.p, untested)
}

// hasFixedTrainingRows reports whether all replicates train on the same rows of a table, and so differ only in their random numbers.
func (p *Problem) hasFixedTrainingRows() bool {
	return !p.source.Fresh && (p.source.Source.SplitColumn != "" || p.source.Source.TimeColumn != "" || p.source.Rows[kernels.Validation] == 0)
}

// rowsEverTrainedOn counts the rows that some replicate could train on.
func (p *Problem) rowsEverTrainedOn() int {
	if p.hasFixedTrainingRows() {
		return p.source.Rows[kernels.Train]
	}
	return p.source.Rows[kernels.Train] + p.source.Rows[kernels.Validation]
}

// name is what configuration c is called across problems.
func (p *Problem) name(c int) string {
	if p.options.ByMethod {
		return p.folder.Method(c)
	}
	return p.folder.Label(c)
}

// appendIdentity adds name without its rounding of numbers.
func (p *Problem) appendIdentity(b []byte, c int) []byte {
	b = strconv.AppendQuote(b, p.folder.Method(c))
	if p.options.ByMethod {
		return b
	}
	for _, value := range p.stored.Configurations[c].Values {
		if number, isNumber := value.(float64); isNumber {
			b = strconv.AppendUint(append(b, ' '), math.Float64bits(number), 16)
		} else {
			b = fmt.Appendf(b, " %#v", value)
		}
	}
	return b
}
