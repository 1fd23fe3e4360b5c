package plan

import "github.com/myriad/myriad/kernels"

// CoreRate is about how many floating-point operations a CPU core does in a second of training.
const CoreRate = 4e10

// GradientWork is about the operations of one gradient: six for each weight and row, and some for the units and the loss.
func GradientWork(weights, rows int) float64 { return (6*float64(weights) + 300) * float64(rows) }

// Work is about the operations of the whole sweep, if every run takes all its epochs.
func (s *Sweep) Work() (work float64) {
	for _, cohort := range s.Cohorts {
		work += float64(cohort.Planned) * float64(cohort.Epochs) * max(cohort.MatrixCost, 1) * GradientWork(cohort.Model.Weights, cohort.Counts[kernels.Train])
	}
	return work
}
