package sweep

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/internal/plan"
)

const (
	// A run can blow up and still end with finite numbers. It counts as diverged if it fits its training rows
	// blowUpFactor times worse than both a constant and the best run of its configuration.
	blowUpFactor = 10
	// divergencePenalty is how many standard deviations of its configuration's other runs a diverged run adds to their sum.
	divergencePenalty = 3
)

// misfit is a run's training loss, or for a regression its mean squared error there, whatever the loss function.
func misfit(regression bool, record *store.Record) float64 {
	if regression {
		return record.Error[kernels.Train] * record.Error[kernels.Train]
	}
	return record.Loss[kernels.Train]
}

// constantMisfit is about the [misfit] of a constant answer to configuration c's problem, or +Inf if the folder does not tell.
func (f *Folder) constantMisfit(c int) float64 {
	if f.stored.Problem(c).Task != dataset.Regression {
		return max(1, math.Log(float64(f.stored.Family(c).Coding.Outputs)))
	}
	problem := f.stored.Family(c).Problem
	variance, _ := f.variances.LoadOrStore(problem, sync.OnceValue(func() float64 { return f.targetVariance(problem) }))
	return variance.(func() float64)()
}

// targetVariance is the greatest variance of a regression's targets in any replicate's training rows, from the scaling that is
// kept with a run's weights. An outlier makes it far greater in some replicates than in others, and their runs have not blown up.
func (f *Folder) targetVariance(problem int) float64 {
	const replicates = 32
	for c := range f.stored.OfProblem(problem) {
		variance := 0.0
		for seed := range replicates {
			record, _ := f.stored.Record(c, seed)
			details, err := f.Details(record)
			if !record.Kept.Has(store.KeptWeights) || err != nil {
				continue
			}
			scaling := engine.Data{Columns: details.Columns}
			for target := range f.stored.Family(c).Coding.Outputs {
				variance = max(variance, math.Pow(scaling.Affine(plan.Inputs(f.stored, c)+target).Scale, -2))
			}
		}
		if variance > 0 {
			return variance
		}
	}
	return math.Inf(1)
}

// misfitLimit is the [misfit] past which a run of configuration c has blown up.
func (f *Folder) misfitLimit(c int, regression bool) float64 {
	least, most := math.Inf(1), 0.0
	for record := range f.stored.Replicates(c) {
		if value := misfit(regression, &record); record.Status != kernels.Diverged && !math.IsNaN(value) {
			least, most = min(least, value), max(most, value)
		}
	}
	if most <= blowUpFactor*least {
		return math.Inf(1)
	}
	return blowUpFactor * max(least, f.constantMisfit(c))
}

// Counts reports whether a run of the summary's configuration is among those of its means, which is so unless it diverged.
func (s *Summary) Counts(record *store.Record) bool {
	return record.Status != kernels.Diverged && !(misfit(s.regression, record) > s.misfitLimit)
}

// penalty is what a configuration's diverged runs add to its mean score. A rare one thus decides only between
// configurations that are close, and many outweigh any likely lead. With one run left, its own score stands in for the spread.
func (f *Folder) penalty(s *Summary, criterion Criterion) float64 {
	if s.Diverged == 0 {
		return 0
	}
	var scores []float64
	for record := range f.stored.Replicates(s.Configuration) {
		if s.Counts(&record) {
			scores = append(scores, criterion.Score(record.Loss, record.Error, record.ScaledLoss))
		}
	}
	each := divergencePenalty * stat.StdDev(scores, nil)
	if math.IsNaN(each) {
		each = criterion.Score(s.Loss, s.Error, s.ScaledLoss)
	}
	return each * float64(s.Diverged) / float64(len(scores))
}
