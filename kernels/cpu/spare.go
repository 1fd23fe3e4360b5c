package cpu

import "github.com/myriad/myriad/internal/engine"

// Spare implements [engine.Lockstep]. With a run in each lane, an epoch costs the same however many lanes are empty.
func (b *backend) Spare(cohorts ...*engine.Cohort) []int {
	spare := make([]int, len(cohorts))
	for i, cohort := range cohorts {
		if set := b.sets[cohort.Precision]; wantsRunsInLanes(cohort.Recipe, set) {
			spare[i] = (set.Lanes() - cohort.Runs%set.Lanes()) % set.Lanes()
		}
	}
	return spare
}
