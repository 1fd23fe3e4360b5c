// Package reference is the slow backend that the others are checked against. Gorgonia's tape machine computes the
// network, the loss and the gradient, and the rest of a traced program is interpreted as it stands, unscheduled.
package reference

import (
	"context"
	"errors"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// Backend trains one run at a time. It makes no checkpoints.
type Backend struct{}

// Name is "reference".
func (Backend) Name() string { return "reference" }

// Check says why a recipe cannot run here, if it needs a derivative that Gorgonia does not give.
func Check(recipe kernels.Recipe) error {
	_, err := compile(recipe)
	return err
}

func compile(recipe kernels.Recipe) (*program.Program, error) {
	if _, ok := recipe.Model.Source.(graph.Definition); !ok {
		return nil, errors.New("the reference device needs a model made by graph.Lower")
	}
	if recipe.Model.Weighted {
		return nil, errors.New("the reference device cannot weigh rows")
	}
	return kernels.Compile(recipe, kernels.Options{Oracle: true})
}

// Train implements [engine.Backend].
func (Backend) Train(ctx context.Context, cohorts ...*engine.Cohort) error {
	for _, cohort := range cohorts {
		compiled, err := compile(cohort.Recipe)
		if err != nil {
			return err
		}
		tapes := NewOracle(cohort.Model.Source.(graph.Definition), cohort.Precision)
		tapes.clip = cohort.Model.Clip
		for i := range cohort.Runs {
			result, err := (&interpreter{recipe: cohort.Recipe, program: compiled, tapes: tapes, run: cohort.Run(i)}).train(ctx)
			if err == nil {
				err = cohort.Done(i, result)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
