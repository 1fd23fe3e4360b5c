package rank

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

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
}

// minus pairs the replicates and the rows of two series.
func (a series) minus(b series) series {
	n := min(len(a.seeds), len(b.seeds))
	difference := series{seeds: floats.SubTo(make([]float64, n), a.seeds[:n], b.seeds[:n])}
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
	// sharesRows is true where all replicates have the same test rows.
	sharesRows bool
	// replicates is the most whose weights make the rows of a series.
	replicates int
	// groups numbers the test rows' groups from 0. It is nil where rows are independent.
	groups     []int
	predictors predictors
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
	stored := p.stored.Problem(p.order[0].Configuration)
	s := &scorer{Problem: p, data: data, sharesRows: p.Measure.Part == kernels.Test && !stored.Fresh}
	cost := 0.0
	for _, summary := range p.order {
		cost += predictionOverhead + float64(stored.Rows[kernels.Test])*float64(p.stored.Family(summary.Configuration).Weights)
	}
	s.replicates = int(min(max(predictionBudget/cost, leastReplicates), mostReplicates))
	return s, s.findGroups()
}

// estimate adds the two variances, as in Clark's min F′ test. What differs for each pair of a row and a replicate is
// counted in both, so the result errs on the side of caution.
func (s *scorer) estimate(a series) stats.Estimate {
	e := a.acrossSeeds()
	if a.rows != nil {
		e.Spread = e.Plus(stats.GroupedSpread(a.rows, s.groups))
	} else if s.sharesRows {
		e.Variance = math.NaN() // the seeds' alone would find differences that are accidents of the test rows
	}
	return e
}

func (s *scorer) series(summary *sweep.Summary) (result series, err error) {
	c := summary.Configuration
	result.seeds = slices.Repeat([]float64{math.NaN()}, s.stored.Configurations[c].Seeds)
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

// findGroups numbers the groups of the test rows.
func (s *scorer) findGroups() error {
	if !s.sharesRows || s.data == nil || s.data.Groups() == nil {
		return nil
	}
	view, err := s.data.View("")
	if err != nil {
		return err
	}
	groups, numbers := s.data.Groups(), map[int32]int{}
	for _, row := range view.Replicate(0).Rows[kernels.Test] {
		if _, known := numbers[groups[row]]; !known {
			numbers[groups[row]] = len(numbers)
		}
		s.groups = append(s.groups, numbers[groups[row]])
	}
	return nil
}

// independentRows counts the test rows, or their groups.
func (s *scorer) independentRows() int {
	if s.groups != nil {
		return 1 + slices.Max(s.groups)
	}
	return s.data.Counts(0)[kernels.Test]
}
