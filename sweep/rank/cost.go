package rank

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
)

// checkTarget makes sure that all of a problem's configurations end at one and the same target.
func (p *Problem) checkTarget(problem int) error {
	first := -1
	for c := range p.stored.OfProblem(problem) {
		if first < 0 {
			first = c
		}
		stop, _ := p.stored.Choice(c, "stop").(string)
		switch onLoss := strings.HasPrefix(stop, "loss:"); {
		case !onLoss && stop != "solved":
			return badinput.At("measure", `cost is the work to reach a target, and %s has none; sweep with stop = "loss:X" or "solved"`, p.folder.Label(c))
		case stop != p.stored.Choice(first, "stop") || onLoss && !p.stored.SameLoss(first, c):
			return badinput.At("measure", "the costs of %s and %s cannot be compared: they need the same stop, and for a loss the same loss function and output",
				p.folder.Label(first), p.folder.Label(c))
		}
	}
	return nil
}

// orderByCost sets the horizon, and puts first the configurations with the least restricted mean cost.
func (p *Problem) orderByCost() {
	p.noneSolved = true
	for _, summary := range p.all {
		for record := range p.stored.Replicates(summary.Configuration) {
			p.horizon = max(p.horizon, record.Gradients, p.allowance(&record))
			p.noneSolved = p.noneSolved && record.Status != kernels.Solved
		}
	}
	costs := make([]float64, len(p.stored.Configurations))
	for i := range p.all {
		costs[p.all[i].Configuration] = p.meanCost(&p.all[i])
	}
	slices.SortStableFunc(p.all, func(a, b sweep.Summary) int { return cmp.Compare(costs[a.Configuration], costs[b.Configuration]) })
}

// allowance is the most gradients that a run could have spent, had its epochs gone on costing what they did.
func (p *Problem) allowance(record *store.Record) float64 {
	epochs, _ := p.stored.Choice(record.Configuration, "epochs").(float64)
	allowed := math.Round(epochs * record.Gradients / float64(max(record.Epochs, 1)))
	if budget, _ := p.stored.Choice(record.Configuration, "budget").(float64); budget > 0 {
		return min(allowed, budget)
	}
	return allowed
}

// cost is a run's gradients if it was solved, and otherwise the horizon. A run that gave up early is thus no cheaper than one that went on.
func (p *Problem) cost(record *store.Record) float64 {
	if record.Status == kernels.Solved {
		return record.Gradients
	}
	return p.horizon
}

// meanCost is the area under the curve of the share unsolved, up to the horizon: the restricted mean of survival analysis.
func (p *Problem) meanCost(s *sweep.Summary) (sum float64) {
	for record := range p.stored.Replicates(s.Configuration) {
		sum += p.cost(&record)
	}
	return sum / float64(s.Runs)
}

// costSeries has a value for every finished run, diverged or not.
func (p *Problem) costSeries(c int) series {
	result := p.emptySeries(c)
	for record := range p.stored.Replicates(c) {
		if result.seeds[record.Seed] = p.cost(&record); record.Status == kernels.Finished {
			result.censoredAt = min(result.censoredAt, record.Gradients)
		}
	}
	return result
}

// solvedCosts lists the gradients of configuration c's solved runs, the least first.
func (p *Problem) solvedCosts(c int) (costs []float64) {
	for record := range p.stored.Replicates(c) {
		if record.Status == kernels.Solved {
			costs = append(costs, record.Gradients)
		}
	}
	slices.Sort(costs)
	return costs
}

// setCost fills in what only a ranking by cost has.
func (p *Problem) setCost(e *Entry) {
	costs := p.solvedCosts(e.Configuration)
	e.Cost = &Cost{Solved: len(costs), Median: Number(math.NaN())}
	if len(costs) > e.Runs/2 {
		e.Cost.Median = Number(costs[(e.Runs-1)/2]+costs[e.Runs/2]) / 2
	}
	if len(costs) == 0 { // the mean is just the horizon
		e.Measure.Margin = Number(math.NaN())
	}
}

// A Cost says how an entry's runs fared against their target.
type Cost struct {
	// Solved counts the runs that reached it.
	Solved int `json:"solved"`
	// Median is of the gradients that all the runs needed. It exists if more than half were solved.
	Median Number `json:"median"`
}

// Solved is the share of entry i's runs that were solved within some gradients, under the measure cost.
// Its last step is where the runs were cut off, if any were.
func (p *Problem) Solved(i int) []Step {
	c := p.order[i].Configuration
	var steps []Step
	for _, cost := range p.solvedCosts(c) {
		steps = append(steps, Step{cost, 1 / float64(p.order[i].Runs)})
	}
	if end := p.costSeries(c).censoredAt; !math.IsInf(end, 1) {
		steps = append(steps, Step{At: end})
	}
	return accumulate(steps)
}

// explainCost says how the runs that were not solved are counted.
func (p *Problem) explainCost() {
	runs, solved, earliest := 0, 0, p.horizon
	for _, s := range p.order {
		runs, solved = runs+s.Runs, solved+len(p.solvedCosts(s.Configuration))
		earliest = min(earliest, p.costSeries(s.Configuration).censoredAt)
	}
	if solved < runs {
		p.note("%d of the %d runs never reached the target. Each counts as %s gradients, the most allowed, so a mean with such runs is a lower bound.",
			runs-solved, runs, p.Measure.Format(Number(p.horizon)))
		if earliest < 0.95*p.horizon { // a budget is rarely spent to the last gradient
			p.note("Some were cut off after only %s gradients, so differences from their configurations count the work only up to there. Give all one budget.",
				p.Measure.Format(Number(earliest)))
		}
	}
	if len(p.all) > 1 {
		p.note("These same runs chose the order, which flatters the leader, so p is corrected for every pair of the %d configurations.", len(p.all))
	}
}
