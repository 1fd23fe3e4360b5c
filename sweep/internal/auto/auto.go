// Package auto fills in what a spec with Auto leaves open. Its rules see only a table's size and task.
package auto

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/sweep/spec"
)

// The rows outside the test part are cut into folds, and each finalist has a network for each.
const (
	folds     = 6
	testShare = 0.15
)

// Resolve returns a spec without Auto, and its data if it had to load that. A limit of time other than 0 can make the search smaller.
func Resolve(ctx context.Context, given *spec.Spec, limit time.Duration) (*spec.Spec, []*dataset.Problem, error) {
	if !given.Auto {
		return given, nil, nil
	}
	g, err := given.Grid()
	if err != nil {
		return nil, nil, err
	}
	s := *given
	s.Auto, s.Data = false, slices.Clone(s.Data)
	source := &s.Data[0]
	switch {
	case source.Generator != "" || source.Split != nil || source.SplitColumn != "":
	case source.Folds == 0 && source.TimeColumn+source.GroupColumn != "": // time has no folds, and there may be too few groups for them
		source.Split = []float64{0.7, testShare, testShare}
	default:
		source.Split, source.Folds = []float64{1 - testShare, 0, testShare}, cmp.Or(source.Folds, folds)
	}
	located := *source
	located.Path = s.Path(source.Path)
	problem, err := dataset.Load(ctx, located)
	if err != nil {
		return nil, nil, g.LocateData(0, err)
	}
	if round := max(source.Folds, 1); s.Seeds == 0 {
		s.Seeds = (folds + round - 1) / round * round
	}
	validates := problem.Counts(0)[1] > 0
	if s.Race = s.Race && validates; !validates || source.Generator != "" || s.Keep.Weights == spec.None {
		s.Ensemble = 0
	}
	if len(s.Network)+len(s.Train)+len(s.Methods) == 0 && validates {
		s.Methods = methods(problem, limit)
	} else {
		// The methods of the full search have keys of their own, which would hide those given here or conflict with them.
		s.Network = withDefault(s.Network, "hidden", []string{"", "8", "32"})
		s.Train = withDefault(s.Train, "decay", []float64{0, 1e-4, 1e-3, 1e-2})
	}
	return &s, []*dataset.Problem{problem}, nil
}

func withDefault(given spec.Choices, name string, value any) spec.Choices {
	choices := spec.Choices{name: value}
	maps.Copy(choices, given)
	return choices
}
