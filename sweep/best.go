package sweep

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
)

// A Criterion is what the configurations of a problem are chosen by. It never looks at test rows.
type Criterion struct {
	// Part is [kernels.Validation], or [kernels.Train] where there are no validation rows.
	Part kernels.Part
	// ByError is true where the configurations have different loss functions, whose losses cannot be compared.
	ByError bool
	// Scaled is true where the loss is that of several scaled targets, so that the unit of none outweighs the others.
	Scaled bool
}

func (c Criterion) String() string {
	if c.ByError {
		return c.Part.String() + " error"
	}
	if c.Scaled {
		return "scaled " + c.Part.String() + " loss"
	}
	return c.Part.String() + " loss"
}

// Score is the figure that the criterion minimises.
func (c Criterion) Score(loss, errors [3]float64, scaledLoss float64) float64 {
	score := loss[c.Part]
	if c.ByError {
		score = errors[c.Part]
	} else if c.Scaled {
		score = scaledLoss
	}
	if math.IsNaN(score) {
		return math.Inf(1)
	}
	return score
}

// Criterion returns the criterion for a problem, counted from 0 in the order of the spec.
func (f *Folder) Criterion(problem int) Criterion {
	criterion, first := Criterion{Part: kernels.Train}, -1
	if f.stored.Problems[problem].Rows[kernels.Validation] > 0 {
		criterion.Part = kernels.Validation
	}
	for c := range f.stored.OfProblem(problem) {
		if first < 0 {
			first = c
		}
		criterion.ByError = criterion.ByError || !f.stored.SameLoss(first, c)
	}
	if criterion.Part == kernels.Validation && len(f.stored.Problems[problem].Targets) > 1 {
		scaled, _ := f.scaled.LoadOrStore(problem, sync.OnceValue(func() bool { return f.hasScaledLosses(problem) }))
		criterion.Scaled = scaled.(func() bool)()
	}
	return criterion
}

// hasScaledLosses reports whether every run of a problem recorded one.
func (f *Folder) hasScaledLosses(problem int) bool {
	for c := range f.stored.OfProblem(problem) {
		for record := range f.stored.Replicates(c) {
			if record.ScaledLoss == 0 && record.Loss[kernels.Validation] != 0 {
				return false
			}
		}
	}
	return true
}

// onlyToFit holds for a generated problem with only training rows, such as parity. There is nothing beyond them to predict.
func onlyToFit(problem *store.Problem) bool {
	return problem.Source.Generator != "" && !problem.Fresh && problem.Rows[kernels.Validation]+problem.Rows[kernels.Test] == 0
}

// noChoice says why a plan's problem has no best configuration, or is empty if it has one. Training rows would choose the most overfit.
func noChoice(plan *store.Plan, problem int) string {
	if plan.Problems[problem].Rows[kernels.Validation] > 0 || onlyToFit(&plan.Problems[problem]) {
		return ""
	}
	configurations := 0
	for c := range plan.Configurations {
		if plan.Family(c).Problem == problem {
			configurations++
		}
	}
	if configurations < 2 {
		return ""
	}
	return fmt.Sprintf("%q has no validation rows to choose among its %d configurations, and the best on training rows is the most overfit. "+
		"Sweep into a new folder with validation rows, or with just one configuration; or give predict and export a run with --run",
		plan.Problems[problem].Name, configurations)
}

// A Summary gives the means over the finished runs of one configuration.
type Summary struct {
	// Configuration is the number that the methods of [Folder] take.
	Configuration int
	// Runs counts the finished runs. Diverged counts those of them that diverged or blew up, which the means leave out.
	Runs, Diverged    int
	Epochs, Gradients float64
	Loss, Error       [3]float64
	ScaledLoss        float64
	// DroppedOut is true if a race gave it no more runs, because those that it had did worse than others'. Its means are then of
	// fewer replicates than the leader's, and of ones that may have been unlucky.
	DroppedOut bool

	score       float64 // what Leaders orders by
	misfitLimit float64
	regression  bool
}

func (s *Summary) sound() int { return s.Runs - s.Diverged }

func (f *Folder) summarise(c int) Summary {
	s := Summary{Configuration: c, regression: f.stored.Problem(c).Task == dataset.Regression}
	s.misfitLimit = f.misfitLimit(c, s.regression)
	for record := range f.stored.Replicates(c) {
		if s.Runs++; !s.Counts(&record) {
			s.Diverged++
			continue
		}
		s.Epochs += float64(record.Epochs)
		s.Gradients += record.Gradients
		s.ScaledLoss += record.ScaledLoss
		for part := range s.Loss {
			s.Loss[part] += record.Loss[part]
			s.Error[part] += record.Error[part]
		}
	}
	sound := float64(s.sound())
	s.Epochs, s.Gradients, s.ScaledLoss = s.Epochs/sound, s.Gradients/sound, s.ScaledLoss/sound
	for part := range s.Loss {
		s.Loss[part], s.Error[part] = s.Loss[part]/sound, s.Error[part]/sound
	}
	return s
}

// PairedMean returns a function that gives a configuration's mean score, such that those of a problem can be compared.
// Some replicates are easier than others, so one that lacks a few takes the mean of the configuration with the most runs,
// plus their paired difference. Runs that diverged raise the mean of the others.
func (f *Folder) PairedMean(problem int, criterion Criterion) func(*Summary) float64 {
	var fullest Summary
	for c := range f.stored.OfProblem(problem) {
		if f.stored.Configurations[c].Seeds > fullest.sound() {
			if other := f.summarise(c); other.sound() > fullest.sound() {
				fullest = other
			}
		}
	}
	mean := func(s *Summary) float64 {
		own := criterion.Score(s.Loss, s.Error, s.ScaledLoss)
		if seeds := f.stored.Configurations[fullest.Configuration].Seeds; s.sound() == seeds && f.stored.Configurations[s.Configuration].Seeds == seeds {
			return own
		}
		sum, pairs := 0.0, 0
		for a := range f.stored.Replicates(s.Configuration) {
			if b, ran := f.stored.Record(fullest.Configuration, a.Seed); ran && s.Counts(&a) && fullest.Counts(&b) {
				sum, pairs = sum+criterion.Score(a.Loss, a.Error, a.ScaledLoss)-criterion.Score(b.Loss, b.Error, b.ScaledLoss), pairs+1
			}
		}
		paired := criterion.Score(fullest.Loss, fullest.Error, fullest.ScaledLoss) + sum/float64(pairs)
		if pairs == fullest.sound() || math.IsNaN(paired) || math.IsInf(paired, 0) {
			return own
		}
		return paired
	}
	return func(s *Summary) float64 { return mean(s) + f.penalty(s, criterion) }
}

// Leaders returns up to limit configurations of a problem, the best first: by the [Folder.PairedMean] of the
// problem's [Folder.Criterion], then by the share of their runs that diverged. Those that dropped out of a race come
// last, and those with no finished run are left out.
func (f *Folder) Leaders(problem, limit int) []Summary {
	mean := f.PairedMean(problem, f.Criterion(problem))
	compare := func(a, b Summary) int {
		return cmp.Or(
			compareInRace(&a, &b),
			cmp.Compare(a.score, b.score),
			cmp.Compare(a.Diverged*b.Runs, b.Diverged*a.Runs),
			cmp.Compare(a.Configuration, b.Configuration),
		)
	}
	var leaders []Summary
	trim := func() {
		slices.SortFunc(leaders, compare)
		leaders = leaders[:min(len(leaders), max(limit, 0))]
	}
	for c := range f.stored.OfProblem(problem) {
		if summary := f.summarise(c); summary.Runs > 0 {
			summary.score, summary.DroppedOut = mean(&summary), f.hasDroppedOut(c)
			leaders = append(leaders, summary)
		}
		if len(leaders)/2 > limit {
			trim()
		}
	}
	trim()
	return leaders
}

// KeptRuns returns the runs of a configuration that have their weights and did not diverge. The first is the one
// to predict with. Where all replicates are judged on the same rows, that is the one with the least loss. Otherwise it
// has the median loss, since the least only marks the replicate that drew the easiest validation rows, or that overfits most.
func (f *Folder) KeptRuns(c int) []store.Record {
	var records []store.Record
	summary := f.summarise(c)
	for record := range f.stored.Replicates(c) {
		if record.Kept.Has(store.KeptWeights) && summary.Counts(&record) {
			records = append(records, record)
		}
	}
	criterion := f.Criterion(f.stored.Family(c).Problem)
	criterion.ByError = false // they share one loss function
	slices.SortStableFunc(records, func(a, b store.Record) int {
		return cmp.Compare(criterion.Score(a.Loss, a.Error, a.ScaledLoss), criterion.Score(b.Loss, b.Error, b.ScaledLoss))
	})
	source := &f.stored.Problem(c).Source
	sameValidationRows := criterion.Part == kernels.Validation && (source.SplitColumn != "" || source.TimeColumn != "")
	if !sameValidationRows && !onlyToFit(f.stored.Problem(c)) && len(records) > 0 {
		median := (len(records) - 1) / 2
		records[0], records[median] = records[median], records[0]
	}
	return records
}
