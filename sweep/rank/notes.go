package rank

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
)

// enoughSeeds is the fewest runs that draw no note. With four, a 95% interval is over 60% wider than with a known variance.
const enoughSeeds = 5

func (p *Problem) note(format string, args ...any) {
	p.Notes = append(p.Notes, fmt.Sprintf(format, args...))
}

// explain writes the notes.
func (p *Problem) explain(s *scorer, leader series, loadErr error) error {
	p.explainRace()
	if p.noneSolved {
		p.note("No run reached the target, so there is nothing to compare. Ease the target, or raise the budget.")
		return nil
	}
	p.explainSeeds()
	if p.Measure.Cost {
		p.explainCost()
	} else {
		p.explainRows(s, loadErr)
	}
	p.explainScope(s)
	if !p.Measure.Cost && slices.ContainsFunc(p.order, func(s sweep.Summary) bool { return s.Diverged > 0 }) {
		p.note("Means cover only the runs that did not diverge. Each run that did counts against its configuration in the order.")
	}
	switch b := p.Baseline; {
	case b == nil || !b.P.Exists():
	case b.Differs && b.Difference.Mean < 0:
		p.note("The leader is clearly worse than a constant predictor.")
	case b.Difference.Mean < 0:
		p.note("The leader did worse than a constant predictor, though not clearly.")
	case !b.Differs:
		p.note("The leader is not clearly better than a constant predictor.")
	}
	return p.explainTies(s, leader)
}

func (p *Problem) explainSeeds() {
	fewest := slices.MinFunc(p.contenders(), func(a, b sweep.Summary) int { return a.Runs - b.Runs }).Runs
	switch {
	case fewest == 1:
		p.note("Too few seeds: a configuration with one run has no interval, tier or test. Use at least %d.", enoughSeeds)
	case fewest < enoughSeeds:
		p.note("Too few seeds: with %d runs of a configuration, only large differences can show. Use at least %d.", fewest, enoughSeeds)
	}
}

func (p *Problem) explainRows(s *scorer, loadErr error) {
	const unknown = "intervals, tiers or tests, since these need the test rows' own sampling error"
	switch {
	case p.Measure.Part == kernels.Validation:
		p.note("There are no test rows. The figures are from the rows that chose the order, so they flatter the leader, and the intervals cover only the seeds.")
	case p.Measure.Part == kernels.Train:
		p.note("There are only training rows, so the figures say how well each configuration fits, not how well it predicts.")
	case p.ChosenBy.Part == kernels.Train:
		p.note("There are no validation rows, so the order is by training rows, which favours overfitting: go by the tiers, which are by test rows.")
	}
	if s.data != nil && s.data.SplitCopies > 0 {
		p.note("%d rows equal others, and this sweep let them fall on both sides of the split. If they are copies, every figure is flattered: sweep into a new folder, without split_copies.", s.data.SplitCopies)
	}
	switch {
	case loadErr != nil && s.sharesRows:
		p.note("Without the data there is no constant predictor, and no %s: %v. %s", unknown, loadErr, p.dataRemedy())
	case loadErr != nil:
		p.note("Without the data there is no constant predictor: %v.", loadErr)
	case s.noGraph != nil:
		p.note("Some configurations have no %s: %v.", unknown, s.noGraph)
	case s.unscored > 0:
		p.note("Some configurations have no kept weights of a run that did not diverge, so no %s. "+
			"Run the sweep again with --set keep.weights=%s.", unknown, p.weightsRemedy())
	case s.scored > 0 && s.independentRows() < 2:
		p.note("The test part is a single row or group, so there are no intervals or tests.")
	}
}

// explainScope says which rows the figures are bound to.
func (p *Problem) explainScope(s *scorer) {
	if p.hasFixedTrainingRows() && (p.Measure.Cost || p.Measure.Part != kernels.Train) {
		text := fmt.Sprintf("The training rows are fixed: every run has the same %d, so what is claimed here is for those rows.", p.source.Rows[kernels.Train])
		if p.RowError {
			text += " Differences have an allowance for what other rows would give, which is inferred and not measured."
		}
		p.note("%s", text)
	}
	for i, r := range p.results {
		if s.times != nil && p.p[i] < 1-p.options.Level && math.Abs(r.difference.Mean) < r.difference.Margin(p.options.Level) {
			p.note("A starred difference whose interval covers 0 is real by the ratio of the two means. The test period is too short to tell its size.")
			break
		}
	}
	if p.RowError && s.data.Times() != nil && s.times == nil {
		p.note("The test rows are all of one time, so they say nothing of how the figures vary between times.")
	}
}

// dataRemedy says how to let rank find the data.
func (p *Problem) dataRemedy() string {
	path := p.source.Source.Path
	if path == "" {
		return "Rank the folder that sweep.Run returns."
	}
	return fmt.Sprintf("Put the table as it was at %s.", filepath.Join(p.folder.Dir, filepath.Base(path)))
}

// weightsRemedy is a value of keep.weights that gives every configuration some weights to predict with.
func (p *Problem) weightsRemedy() string {
	most := slices.MaxFunc(p.order, func(a, b sweep.Summary) int { return a.Diverged - b.Diverged }).Diverged
	return strconv.Itoa(most + leastReplicates)
}

// explainTies counts the entries that the leader does not clearly beat, and says for the first of them whether more
// seeds could settle it.
func (p *Problem) explainTies(s *scorer, leader series) error {
	ties, first, better := 0, 0, 0
	for i := 1; i < p.Len(); i++ {
		switch difference := p.results[i].difference.Mean; {
		case p.p[i] < 1-p.options.Level && difference < 0:
			better++
		case p.p[i] >= 1-p.options.Level:
			ties, first = ties+1, cmp.Or(first, i)
		}
	}
	if better > 0 && p.Measure.Cost {
		p.note("%d of the others did clearly better than the leader up to where runs were cut off.", better)
	} else if better > 0 {
		p.note("%d of the others did clearly better than the leader on %v, though not on %v.", better, p.Measure, p.ChosenBy)
	}
	if ties == 0 {
		return nil
	}
	rivals := "the other one"
	if others := len(p.contenders()) - 1; others > 1 {
		rivals = fmt.Sprintf("%d of the %d others", ties, others)
	}
	if p.CommonSeeds > 0 {
		rivals += " that stayed in the race"
	}
	p.note("The leader cannot be told from %s.", rivals)
	rival, err := s.series(&p.order[first])
	if err != nil {
		return err
	}
	difference := rival.minus(leader)
	seeds, rows := difference.acrossSeeds().Spread, s.ofTable(difference.rows)
	switch name, margin := p.folder.Label(p.order[first].Configuration), Number(rows.Margin(p.options.Level)); {
	case rows.Variance > seeds.Variance:
		_, text := p.Measure.formatBeside(margin, margin)
		p.note("More seeds would help little with %s: the table's rows alone leave ±%s on its difference.", name, text)
	case seeds.Variance > 0:
		p.note("More seeds would help with %s: most of the doubt about its difference comes from them.", name)
	}
	return nil
}

// explainRanks words the Friedman test.
func (r *Ranking) explainRanks() {
	note := func(format string, args ...any) { r.Notes = append(r.Notes, fmt.Sprintf(format, args...)) }
	switch f := r.Friedman; {
	case f == nil:
	case float64(f.P) < 1-r.Level:
		note("On problems like these, the %d are not all equally good: a Friedman test gives p %s.", f.Ranked, relationOfP(f.P))
		note("Two differ if their mean ranks are more than %.2f apart (Nemenyi test), and * marks those that far behind the first.", f.CriticalDifference)
	default:
		note("On problems like these, the %d could all be equally good: a Friedman test gives p %s. Its sample is the problems, so add more.", f.Ranked, relationOfP(f.P))
	}
	if slices.ContainsFunc(r.Problems, func(p *Problem) bool { return p.CommonSeeds > 0 }) {
		note("Those that dropped out of a race rank by how far they got, and single runs are compared only on the replicates that all have.")
	}
	if n := len(r.Overall); n > 0 && !r.Overall[n-1].MeanRank.Exists() {
		note("Those with no runs on some problem have no ranks.")
	}
}

// relationOfP is "= 0.012" or "< 0.001".
func relationOfP(p Number) string { return strings.Replace("= "+FormatP(p), "= <", "< ", 1) }
