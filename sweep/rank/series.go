package rank

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/stats"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
)

// A series is one configuration's measure, seen from both of its sources of chance.
type series struct {
	// seeds has the measure of each replicate, or NaN if it is missing or diverged.
	seeds []float64
	// rows has each test row's part in the measure, averaged over some replicates. It is nil where that is not known,
	// or where replicates have test rows of their own.
	rows []float64
	// censoredAt is the least cost at which a run was cut off unsolved, and otherwise infinite. What the run would have needed beyond it is unknown.
	censoredAt float64
}

// emptySeries has configuration c's replicates all missing.
func (p *Problem) emptySeries(c int) series {
	return series{seeds: slices.Repeat([]float64{math.NaN()}, p.stored.Configurations[c].Seeds), censoredAt: math.Inf(1)}
}

// minus pairs the replicates and the rows of two series. Costs count only as far as both are known.
func (a series) minus(b series) series {
	difference, limit := series{seeds: make([]float64, min(len(a.seeds), len(b.seeds)))}, min(a.censoredAt, b.censoredAt)
	for seed := range difference.seeds {
		x, y := a.seeds[seed], b.seeds[seed]
		if x > limit || y > limit {
			x, y = min(x, limit), min(y, limit)
		}
		difference.seeds[seed] = x - y
	}
	if a.rows != nil && b.rows != nil {
		difference.rows = floats.SubTo(make([]float64, len(a.rows)), a.rows, b.rows)
	}
	return difference
}

func (a series) acrossSeeds() stats.Estimate {
	return stats.Mean(slices.DeleteFunc(slices.Clone(a.seeds), math.IsNaN))
}

// A scorer makes the series of one problem.
type scorer struct {
	*Problem
	// data is nil if it could not be loaded.
	data *dataset.Problem
	// sharesRows is true where the measure is of test rows, and all replicates have the same.
	sharesRows bool
	// replicates is the most whose weights make the rows of a series.
	replicates int
	// groups numbers the test rows' groups from 0, and times their times in order. Both are nil where rows are independent.
	groups, times []int
	predictors    predictors
	// scored counts the series that have rows, and unscored those that lack the weights for them.
	scored, unscored int
	// noGraph is why a configuration could not be scored although it has weights.
	noGraph error
}

// The rows of a series come from as many replicates as fit a budget of multiplications, within bounds.
// Fewer replicates can only widen an interval.
const (
	leastReplicates, mostReplicates = 4, 32
	predictionBudget                = 2e10
	predictionOverhead              = 5e5 // of reading a run's weights
)

func newScorer(p *Problem, data *dataset.Problem) (*scorer, error) {
	s := &scorer{Problem: p, data: data, sharesRows: p.Measure.Part == kernels.Test && !p.Measure.Cost && !p.source.Fresh}
	cost := 0.0
	for _, summary := range p.contenders() {
		cost += predictionOverhead + float64(p.source.Rows[kernels.Test])*float64(p.stored.Family(summary.Configuration).Weights)
	}
	s.replicates = int(min(max(predictionBudget/cost, leastReplicates), mostReplicates))
	return s, s.findDependence()
}

// mean adds the variances between replicates and between test rows, as in Clark's min F′ test. What differs for each
// pair of a row and a replicate is counted in both, so the result errs on the side of caution.
func (s *scorer) mean(a series) stats.Estimate {
	e := a.acrossSeeds()
	e.Spread = e.Plus(s.ofTestRows(a.rows))
	return e
}

// difference is the mean of a − b on paired replicates and rows, with its p-value.
func (s *scorer) difference(a, b series) (e stats.Estimate, p float64) {
	paired := a.minus(b)
	seeds := paired.acrossSeeds()
	e = stats.Estimate{Mean: seeds.Mean, Spread: seeds.Plus(s.ofTable(paired.rows))}
	if s.times == nil || paired.rows == nil {
		return e, e.P()
	}
	// A short series holds only a few independent values, and a difference varies with its own size. So however much better
	// one side is, t stays small. The ratio of the means has no such bound, but its test is too bold near 1.
	// Bonferroni's inequality lets the two share the level, of which the ratio gets a tenth.
	const ratioShare = 0.1
	p = e.P() / (1 - ratioShare)
	if ofRatio := (stats.Estimate{Mean: seeds.Mean, Spread: seeds.Plus(s.ofTable(logRatioRows(a, b)))}).P() / ratioShare; ofRatio < p {
		p = ofRatio
	}
	return e, min(p, 1)
}

// logRatioRows has each row's part in log(A/B), where A and B are the means of two series' rows. It is scaled by
// (A − B)/log(A/B), so that the difference has the same t against these rows as the logarithm would.
func logRatioRows(a, b series) []float64 {
	meanA, meanB := stat.Mean(a.rows, nil), stat.Mean(b.rows, nil)
	scale := (meanA - meanB) / math.Log(meanA/meanB)
	rows := floats.ScaleTo(make([]float64, len(a.rows)), scale/meanA, a.rows)
	floats.AddScaled(rows, -scale/meanB, b.rows)
	return rows
}

// ofTestRows is what another sample of test rows would change in a mean.
func (s *scorer) ofTestRows(rows []float64) stats.Spread {
	switch {
	case !s.sharesRows:
		return stats.Spread{}
	case rows == nil: // the seeds' variance alone would find differences that are accidents of the rows
		return stats.Spread{Variance: math.NaN()}
	case s.times != nil:
		return stats.SerialSpread(rows, s.times)
	}
	return stats.GroupedSpread(rows, s.groups)
}

// ofTable is what another table would change in a paired difference: its test rows, and its n training rows.
//
// No replicate has other training rows than the table's, so their part is inferred. Where two models that are fitted by
// likelihood differ in k weights that do nothing, their difference in expected loss is χ²(k)/2n, with variance k/2n².
// Their difference on one row has variance k/n. So the training rows add the rows' variance over 2n.
func (s *scorer) ofTable(differences []float64) stats.Spread {
	spread := s.ofTestRows(differences)
	spread.Variance *= 1 + float64(len(differences))/float64(2*s.rowsEverTrainedOn())
	return spread
}

func (s *scorer) series(summary *sweep.Summary) (result series, err error) {
	c := summary.Configuration
	if s.Measure.Cost {
		return s.costSeries(c), nil
	}
	result = s.emptySeries(c)
	var kept []store.Record
	sound := 0
	for record := range s.stored.Replicates(c) {
		if !summary.Counts(&record) {
			continue
		}
		sound++
		result.seeds[record.Seed] = s.Measure.Score(record.Loss, record.Error, record.ScaledLoss)
		if record.Kept.Has(store.KeptWeights) && len(kept) < s.replicates {
			kept = append(kept, record)
		}
	}
	if sound < 2 || !s.sharesRows || s.data == nil {
		return result, nil
	}
	if result.rows, err = s.testRows(c, kept); result.rows == nil {
		s.unscored++
	} else {
		s.scored++
	}
	return result, err
}

// findDependence numbers the groups or the times of the test rows.
func (s *scorer) findDependence() error {
	if !s.sharesRows || s.data == nil || s.data.Groups() == nil && s.data.Times() == nil {
		return nil
	}
	view, err := s.data.View("")
	if err != nil {
		return err
	}
	rows := view.Replicate(0).Rows[kernels.Test]
	if s.data.Groups() != nil {
		s.groups = ordinals(s.data.Groups(), rows)
	} else if times := ordinals(s.data.Times(), rows); slices.Max(times) > 0 {
		s.times = times
	}
	return nil
}

// ordinals numbers the values that some rows have in a column, from 0 for the least.
func ordinals[T cmp.Ordered](column []T, rows []int32) []int {
	distinct, numbers := make([]T, len(rows)), make([]int, len(rows))
	for i, row := range rows {
		distinct[i] = column[row]
	}
	slices.Sort(distinct)
	distinct = slices.Compact(distinct)
	for i, row := range rows {
		numbers[i], _ = slices.BinarySearch(distinct, column[row])
	}
	return numbers
}

// effectiveRows is how many rows of equal weight would tell as much as the test rows: Kish's (Σw)²/Σw².
func (s *scorer) effectiveRows() float64 {
	rows := float64(s.independentRows())
	if view, err := s.data.View(""); err == nil && s.data.Weighted() {
		first := view.Replicate(0)
		weights := first.Table.RowWeights(first.Rows[kernels.Test])
		return min(rows, math.Pow(floats.Sum(weights)/floats.Norm(weights, 2), 2))
	}
	return rows
}

// independentRows counts the test rows, or their groups.
func (s *scorer) independentRows() int {
	if s.groups != nil {
		return 1 + slices.Max(s.groups)
	}
	return s.data.Counts(0)[kernels.Test]
}
