package study

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/rank"
)

func isAdditive(p dataset.Process) bool {
	return strings.HasPrefix(p.Name, "id_") || strings.HasPrefix(p.Name, "sin_")
}

// A removal is the share of some inputs' weights that pruning removed, and the share of those inputs that lost them all.
type removal struct{ weights, inputs float64 }

// removals compares the decoys with the relevant inputs, for a method that prunes.
func removals(p *rank.Problem, method string, isRelevant []bool) (decoys, relevant removal, err error) {
	entry := slices.IndexFunc(p.Best(p.Len()), func(e rank.Entry) bool { return e.Method == method })
	inputs, err := p.Survival(entry)
	mean := func(kind bool) (r removal) {
		n := 0.0
		for i, input := range inputs {
			if isRelevant[i] == kind {
				n, r.weights, r.inputs = n+1, r.weights+float64(input.Weights), r.inputs+float64(input.Runs)
			}
		}
		return removal{1 - r.weights/n, 1 - r.inputs/n}
	}
	return mean(false), mean(true), err
}

func pruningPresets() []methods.Preset {
	return slices.DeleteFunc(methods.Presets(), func(p methods.Preset) bool { return p.Choices["prune"] == nil })
}

func decoyTable(folder *sweep.Folder, ranking *rank.Ranking) (Table, error) {
	t := Table{
		Title: "What pruning removed on the additive processes, in per cent: decoys / relevant inputs",
		Rows:  [][]string{{"process", "removed"}},
	}
	for _, preset := range pruningPresets() {
		t.Rows[0] = append(t.Rows[0], preset.Paper)
	}
	for index, p := range ranking.Problems {
		if !slices.Contains(processes(isAdditive), p.Name) {
			continue
		}
		weights, inputs := []string{p.Name, "weights"}, []string{p.Name, "whole inputs"}
		for _, preset := range pruningPresets() {
			decoys, relevant, err := removals(p, preset.Name, store.Of(folder).Problems[index].Relevant)
			if err != nil {
				return t, err
			}
			weights = append(weights, fmt.Sprintf("%.0f / %.0f", 100*decoys.weights, 100*relevant.weights))
			inputs = append(inputs, fmt.Sprintf("%.0f / %.0f", 100*decoys.inputs, 100*relevant.inputs))
		}
		t.Rows = append(t.Rows, weights, inputs)
	}
	return t, nil
}
