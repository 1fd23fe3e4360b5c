package spec

import "github.com/myriad/myriad/dataset"

// Default is the sweep of `myriad train`: a race among methods that suit the table's size, and a final model made of the best.
func Default(data dataset.Spec) *Spec {
	return &Spec{Auto: true, Race: true, Ensemble: 5, Data: []dataset.Spec{data}, Network: Choices{}, Train: Choices{}}
}
