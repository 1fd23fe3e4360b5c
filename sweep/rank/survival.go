package rank

import (
	"cmp"
	"errors"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/internal/plan"
)

// A Survival says how one of the user's columns fared under pruning.
type Survival struct {
	Input string `json:"input"`
	// Runs is the share of runs in which it kept any weight.
	Runs Number `json:"runs"`
	// Weights is the share of its weights that were left, over the runs whose weights are in the folder.
	// It does not exist if there are none, or if the network takes its inputs only in slices.
	Weights Number `json:"weights"`
}

// Survival lists the inputs in the data's order, for the runs of entry i that did not diverge. It is nil if they do not prune.
func (p *Problem) Survival(i int) ([]Survival, error) {
	c := p.order[i].Configuration
	if p.order[i].Diverged == p.order[i].Runs || p.stored.Choice(c, "prune") == "none" {
		return nil, nil
	}
	var blocks []expr.Block
	if model, _, err := p.graphs.Of(c); err == nil {
		blocks = blocksOnInputs(model)
	} else if !errors.Is(err, plan.ErrNoGraph) {
		return nil, err
	}
	inputs, encoding := p.stored.Problem(c).Inputs, plan.Encoding(p.stored, c)
	survival := make([]Survival, len(inputs))
	var runs, weighed Number
	for record := range p.stored.Replicates(c) {
		if !p.order[i].Counts(&record) || !record.Kept.Has(store.KeptInputs) {
			continue
		}
		details, err := p.folder.Details(record)
		if err != nil {
			return nil, err
		}
		weigh := blocks != nil && details.Weights != nil
		if runs++; weigh {
			weighed++
		}
		first := 0
		for i, input := range inputs {
			if slices.Contains(details.Inputs[first:][:encoding.Width(input)], true) {
				survival[i].Runs++
			}
			if weigh {
				survival[i].Weights += shareNotZero(details.Weights, blocks, first, encoding.Width(input))
			}
			first += encoding.Width(input)
		}
	}
	for i, s := range survival {
		survival[i] = Survival{inputs[i].Name, s.Runs / runs, s.Weights / weighed}
	}
	return survival, nil
}

// blocksOnInputs lists the matrices of weights that multiply the whole row of inputs.
func blocksOnInputs(model *program.Model) (blocks []expr.Block) {
	inputs := model.InputNodes()
	for _, n := range expr.Order(model.Net) {
		if n.Op == expr.Product && inputs[n.Args[1]] {
			blocks = append(blocks, n.Blocks[0])
		}
	}
	return blocks
}

// shareNotZero is over the weights that leave width inputs, from first on.
func shareNotZero(weights []float64, blocks []expr.Block, first, width int) Number {
	var left, all Number
	for _, block := range blocks {
		for unit := range block.Out {
			for input := first; input < first+width; input++ {
				if all++; weights[block.At(unit, input)] != 0 {
					left++
				}
			}
		}
	}
	return left / max(1, all)
}

// MostUsedFirst sorts inputs by the runs that keep them, then by their weights left, and returns them.
func MostUsedFirst(inputs []Survival) []Survival {
	slices.SortStableFunc(inputs, func(a, b Survival) int { return cmp.Or(cmp.Compare(b.Runs, a.Runs), cmp.Compare(b.Weights, a.Weights)) })
	return inputs
}
