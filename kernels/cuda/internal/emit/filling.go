package emit

import (
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
)

// FillingRuns is [mapping.Mapping.FillingRuns] for the first of a recipe's [Candidates], or 0 if it has none.
func FillingRuns(recipe kernels.Recipe, runs int, card mapping.Card, only string) int {
	layout, err := layOut(recipe, kernels.Options{})
	if err != nil {
		return 0
	}
	mappings, err := mapping.Candidates(layout, runs, card, only)
	if err != nil {
		return 0
	}
	return mappings[0].FillingRuns(card)
}
