// Package dataset loads what the public package of that name describes. It turns a file, a generator or slices
// into a problem, and a problem into replicates: each one a split of the rows, with scaling and filling fitted on its training rows alone.
package dataset

import (
	"context"
	"sync"

	"github.com/myriad/myriad/internal/engine"
)

// A Problem is loaded data. It is safe for concurrent use, and its fields must not be changed.
type Problem struct {
	Name string
	Schema
	// Rows is the number of rows in all three parts together.
	Rows int
	// Lines says where each row of a table was in its file, as messages do.
	Lines []int32
	// Hash covers the parsed values and every setting that decides what a replicate holds.
	// It is the same however the file was saved, and whatever it is called.
	Hash string
	// Summary says, in a few lines, what was read and what was done to it.
	Summary []string
	// Fresh is true where each replicate draws all its rows anew. Otherwise all have the same test rows.
	Fresh bool
	// Relevant says of each input whether the target depends on it; the others are decoys. It is nil where that is not known.
	Relevant []bool
	// SplitCopies counts the rows that look like copies of others, and that [Spec.SplitCopies] has split like any row.
	SplitCopies int

	// A problem has either draw, or a table with its classes.
	draw    func(k int) *engine.Table
	table   *engine.Table // coded for DefaultOutput
	classes []int32       // each row's class, or nil for a regression
	groups  []int32
	times   []float64
	// labelKeys holds, for each input and then for the classes, the labels in a form that no file format changes.
	labelKeys [][]string
	split     splitter
	scaled    bool
	signed    bool // the one target is ±1 whatever the output unit

	mutex sync.Mutex
	views map[viewKey]*View
}

// Load reads or generates the data of a spec. Faults in the spec or the data are [badinput.Error]s.
func Load(ctx context.Context, spec Spec) (*Problem, error) {
	if err := Check(&spec); err != nil {
		return nil, err
	}
	load := loadTable
	if spec.Generator != "" {
		load = loadGenerator
	}
	p, err := load(ctx, &spec)
	if err != nil {
		return nil, err
	}
	if spec.Name != "" {
		p.Name = spec.Name
	}
	p.Hash = p.hash(&spec)
	p.Summary = append(p.describe(), p.Summary...)
	return p, nil
}

// DefaultOutput is the output unit that suits the problem: "softmax", "linear" or "tanh".
func (p *Problem) DefaultOutput() string {
	switch {
	case p.signed:
		return "tanh"
	case p.Task == Classification:
		return "softmax"
	}
	return "linear"
}

// Groups is each row's group, numbered from 0: its value in [Spec.GroupColumn], or else the row of which it is a copy.
// It is nil where rows are split one by one. It must not be changed.
func (p *Problem) Groups() []int32 { return p.groups }

// Times is each row's value in [Spec.TimeColumn], as a number, or nil without that column. It must not be changed.
func (p *Problem) Times() []float64 { return p.times }

// ErrorUnit is the [engine.Table.ErrorUnit] of every replicate.
func (p *Problem) ErrorUnit() float64 {
	if p.table == nil {
		return 1
	}
	return p.table.ErrorUnit()
}

// Counts is the number of training, validation and test rows of replicate k.
func (p *Problem) Counts(k int) [3]int { return p.split.counts(k) }

// EqualCounts reports whether all replicates have the same counts. Only folds and groups can make them differ.
// A part that is empty in one replicate is empty in all.
func (p *Problem) EqualCounts() bool { return p.split.equalCounts() }
