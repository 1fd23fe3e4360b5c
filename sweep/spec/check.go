package spec

import (
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/internal/grid"
	"github.com/myriad/myriad/sweep/internal/network"
)

// maxEntries is the most [[method]] tables, and the most [[data]] tables.
const maxEntries = 10_000

// Check finds the faults that show without reading any data. Its errors are bad input, and name the key and its line.
func (s *Spec) Check() error {
	_, err := s.Grid()
	return err
}

// Grid checks the spec, and returns it in the form that package sweep plans from.
func (s *Spec) Grid() (*grid.Grid, error) {
	g := s.grid()
	switch {
	case s.Seeds < 0:
		return nil, g.Errorf("seeds", "%d must be at least 1", s.Seeds)
	case s.Ensemble < 0:
		return nil, g.Errorf("ensemble", "%d must not be negative", s.Ensemble)
	case s.Auto && len(s.Data) > 1:
		return nil, g.Errorf("auto", "it needs a spec with one data set")
	case s.Keep.Weights < All || s.Keep.Curves < All:
		return nil, g.Errorf("keep", "an amount must be Auto, All, None or a number of replicates")
	case len(s.Data) == 0:
		return nil, g.Errorf("", "a [data] table with a path or a generator is needed")
	case max(len(s.Data), len(s.Methods)) > maxEntries:
		return nil, g.Errorf("", "a spec may have at most %d methods and %[1]d data sets", maxEntries)
	case g.Training.Err != nil:
		return nil, g.Errorf("", "%w", g.Training.Err)
	}
	if err := g.Check(); err != nil {
		return nil, err
	}
	for i := range s.Data {
		if err := dataset.Check(&s.Data[i]); err != nil {
			return nil, g.LocateData(i, err)
		}
	}
	points, err := g.Count()
	if runs := float64(points) * float64(s.Replicates()); runs > store.MaxRuns {
		return nil, g.Errorf("seeds", "%.0f runs are more than the limit of %d runs in a sweep", runs, store.MaxRuns)
	}
	return g, err
}

// grid is [Spec.Grid] without the checks.
func (s *Spec) grid() *grid.Grid {
	g := &grid.Grid{
		Network: s.Network, Train: s.Train, Samples: s.Samples, SampleSeed: s.SampleSeed, DataSets: len(s.Data),
		Networks: network.NewCatalogue(s.Graphs), Training: methods.NewCatalogue(s.Optimizers, s.Losses),
		OtherKeys: map[string]string{}, Origins: &s.origins,
	}
	for _, method := range s.Methods {
		g.Methods = append(g.Methods, method)
	}
	for _, name := range topKeys {
		g.OtherKeys[name] = "at the top, before any table"
	}
	for name := range dataFields() {
		g.OtherKeys[name] = grid.InData
	}
	return g
}
