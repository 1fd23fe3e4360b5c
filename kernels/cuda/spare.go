//go:build gpu

package cuda

import (
	"cmp"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels/cuda/internal/emit"
)

// Spare implements [engine.Lockstep]. The cohorts that train at the same time get equal shares of the cards.
func (b *Backend) Spare(cohorts ...*engine.Cohort) []int {
	spare := make([]int, len(cohorts))
	for i, cohort := range cohorts {
		filling := 0
		for _, c := range b.cards {
			filling += emit.FillingRuns(cohort.Recipe, cmp.Or(cohort.Planned, cohort.Runs), c.Limits(), b.mapping)
		}
		spare[i] = max(0, filling/min(len(cohorts), cohortsPerCard)-cohort.Runs)
	}
	return spare
}
