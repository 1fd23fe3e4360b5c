// Package spec describes a sweep: its data, networks, methods and axes. A [Spec] comes from a TOML file or is
// written in Go. docs/spec.md lists the keys.
package spec

import (
	"path/filepath"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/optim"
	"github.com/myriad/myriad/sweep/internal/grid"
)

// defaultSeeds is the number of replicates of a spec that does not give one.
const defaultSeeds = 8

// A Spec is a sweep: every method, at every point of its axes, on every data set, Seeds times over.
type Spec struct {
	// Seeds is the number of replicates; 0 means 8.
	Seeds int
	// Race gives further replicates only to the configurations that lead on validation rows. Seeds is then what the finalists get.
	Race bool
	// Ensemble, if not 0, mixes up to so many of the best configurations into a final model, which is scored on the test rows and then trained on them too.
	Ensemble int
	// Auto fills in, by the size of the one table, the split, the seeds and the methods that the spec leaves open.
	Auto bool
	// Samples is the number of draws from the [Distribution] values, and SampleSeed keys them.
	Samples    int
	SampleSeed uint64
	// Data holds one problem or several.
	Data []dataset.Spec
	// Network and Train are the defaults for every method.
	Network, Train Choices
	// Methods each override keys of Network and Train, and may have a "name" and a list of the "problems" that it is
	// limited to. With none, Train is the one method.
	Methods []Choices
	Keep    Keep
	// Dir is what relative paths are relative to. Empty is the working directory.
	Dir string

	// Optimizers are your own, which the key "optimizer" can then name.
	Optimizers []optim.Kind
	// Graphs are your own networks, which the key "graph" of Network can then name in place of "hidden".
	Graphs map[string]graph.Network
	// Losses are your own, which the key "loss" can then name.
	Losses map[string]graph.Loss

	origins grid.Origins
}

// Choices maps keys to values. A value is a number, a string or a bool; a slice of those, which is an axis of
// the sweep; or a [Distribution], which is sampled.
type Choices map[string]any

// Keep says which runs leave their weights and their learning curves in the folder.
type Keep struct{ Weights, Curves Amount }

// An Amount is a number of replicates of each configuration, counted from the first, or one of the constants.
type Amount int

// The amounts that are not numbers. Auto is as many as fit a fixed share of the disk, and at least one.
const (
	Auto Amount = 0
	None Amount = -1
	All  Amount = -2
)

var amountNames = map[string]Amount{"auto": Auto, "none": None, "all": All}

// Replicates is Seeds, or else the default, raised to where every fold validates equally often.
func (s *Spec) Replicates() int {
	if s.Seeds != 0 {
		return s.Seeds
	}
	round := 1 // the least common multiple of the folds
	for _, data := range s.Data {
		for step := round; data.Folds > 0 && round%data.Folds != 0 && round <= store.MaxRuns; {
			round += step
		}
	}
	return (defaultSeeds + round - 1) / round * round
}

// Path resolves a path that the spec holds.
func (s *Spec) Path(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.Dir, path)
}
