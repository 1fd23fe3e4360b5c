// Package study repeats the experiments of the two papers that myriad's methods come from, and sets the results
// beside the papers'. A study is a sweep's spec and a way to read its folder. docs/studies.md has the findings.
package study

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

// A Study is one paper's experiment.
type Study struct {
	Name string
	// Spec returns a new spec, with the study's default number of seeds.
	Spec func() *spec.Spec
	// Tables reads a folder in which that spec has run to the end, with any number of seeds.
	Tables func(ctx context.Context, folder *sweep.Folder) ([]Table, error)
}

// A Table has its headings in the first row.
type Table struct {
	Title string
	Rows  [][]string
	Notes []string
}

// Find returns the study of a name.
func Find(name string) (Study, error) {
	switch name {
	case "finnoff":
		return Study{name, finnoffSpec, finnoffTables}, nil
	case "moller":
		return Study{name, mollerSpec, mollerTables}, nil
	}
	return Study{}, badinput.Errorf("there is no study %q; there are finnoff and moller", name)
}

// level is the confidence of the studies' intervals and verdicts.
const level = 0.95

// results holds the runs of each problem and method, by seed.
type results map[[2]string][]store.Record

// resultsOf keeps the replicates that every configuration has, so that all are paired.
func resultsOf(folder *sweep.Folder) (r results, seeds int) {
	seeds = slices.MinFunc(store.Of(folder).Configurations, func(a, b store.Configuration) int { return a.Seeds - b.Seeds }).Seeds
	r = results{}
	for c := range store.Of(folder).Configurations {
		r[[2]string{store.Of(folder).Problem(c).Name, folder.Method(c)}] = slices.Collect(store.Of(folder).Replicates(c))[:seeds]
	}
	return r, seeds
}

func (r results) of(problem, method string) []store.Record { return r[[2]string{problem, method}] }

// each takes a figure from each run.
func each(runs []store.Record, figure func(store.Record) float64) []float64 {
	figures := make([]float64, len(runs))
	for i, run := range runs {
		figures[i] = figure(run)
	}
	return figures
}

func withStatus(runs []store.Record, status kernels.Status) []store.Record {
	return slices.DeleteFunc(slices.Clone(runs), func(run store.Record) bool { return run.Status != status })
}

// cell formats a number, or gives a dash where there is none.
func cell(format string, value float64) string {
	if math.IsNaN(value) || math.IsInf(value, 0) {
		return "-"
	}
	return fmt.Sprintf(format, value)
}
