package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/sweep/internal/plan"
	"github.com/myriad/myriad/sweep/store"
)

// A Survival says how one of the user's columns fared under pruning.
type Survival struct {
	Input string `json:"input"`
	// Runs is the share of runs in which it kept any weight.
	Runs Number `json:"runs"`
	// Weights is the share of its weights that were left, over the runs whose weights are in the folder.
	// It does not exist if there are none, or for a network written in Go.
	Weights Number `json:"weights"`
}

// Survival lists the inputs in the data's order, for the runs of entry i that did not diverge. It is nil if they do not prune.
func (p *Problem) Survival(i int) ([]Survival, error) {
	c := p.order[i].Configuration
	if p.order[i].Diverged == p.order[i].Runs || p.folder.Choice(c, "prune") == "none" {
		return nil, nil
	}
	network, err := p.network(c)
	if err != nil {
		return nil, err
	}
	layers, layered := network.(graph.Layers)
	inputs := p.folder.Problem(c).Inputs
	survival := make([]Survival, len(inputs))
	var runs, weighed Number
	for record := range p.folder.Replicates(c) {
		if !p.order[i].Counts(&record) || !record.Kept.Has(store.KeptInputs) {
			continue
		}
		details, err := p.folder.Details(record)
		if err != nil {
			return nil, err
		}
		var units [][]float64
		if runs++; layered && details.Weights != nil {
			units = unitsOnInputs(layers, details.Weights)
			weighed++
		}
		first := 0
		for i, input := range inputs {
			if slices.Contains(details.Inputs[first:][:input.Width()], true) {
				survival[i].Runs++
			}
			survival[i].Weights += shareNotZero(units, first, input.Width())
			first += input.Width()
		}
	}
	for i, s := range survival {
		survival[i] = Survival{inputs[i].Name, s.Runs / runs, s.Weights / weighed}
	}
	return survival, nil
}

// unitsOnInputs gives the weights of each unit that the inputs feed. The inputs' come first.
func unitsOnInputs(layers graph.Layers, weights []float64) (units [][]float64) {
	for i, layer := range layers.Split(weights) {
		if i == 0 || layers.Shortcuts {
			units = append(units, layer.Weights...)
		}
	}
	return units
}

func shareNotZero(units [][]float64, first, width int) Number {
	left := 0.0
	for _, unit := range units {
		for _, weight := range unit[first:][:width] {
			if weight != 0 {
				left++
			}
		}
	}
	return Number(left / math.Max(1, float64(len(units)*width)))
}

// network is nil for one written in Go that the options lack.
func (p *Problem) network(c int) (graph.Network, error) {
	if name, own := p.folder.Choice(c, "graph").(string); own {
		return p.options.Graphs[name], nil
	}
	layers, err := plan.Layers(p.folder.Choices(c), p.folder.Problem(c).Width(), p.folder.Family(c).Coding.Outputs)
	if err != nil {
		return nil, err
	}
	return layers, nil
}

// MostUsedFirst sorts inputs by the runs that keep them, then by their weights left, and returns them.
func MostUsedFirst(inputs []Survival) []Survival {
	slices.SortStableFunc(inputs, func(a, b Survival) int { return cmp.Or(cmp.Compare(b.Runs, a.Runs), cmp.Compare(b.Weights, a.Weights)) })
	return inputs
}
