// Package rank says which configurations of a sweep are best, and which differences between them are real.
//
// Configurations are put in order by validation rows, exactly as [sweep.Folder.Model] chooses one. Every mean, tier
// and test then comes from test rows, which played no part in that order. Only a ranking by cost is in the order of its own
// figures. docs/ranking.md gives the formulas.
package rank

import (
	"cmp"
	"context"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep"
)

// DefaultLevel is the level of confidence where [Options] gives none.
const DefaultLevel = 0.95

// Options say how to rank. The zero value suits most uses.
type Options struct {
	// Level is the confidence of intervals, tiers and tests; 0 is [DefaultLevel].
	Level float64
	// Measure is "loss", "error" or "cost", the gradients needed to reach the target that the spec's stop sets.
	// Empty is the loss where all configurations share squared error or cross-entropy.
	Measure string
	// ByMethod lets each method enter once, with the settings that did best on the problem's validation rows.
	ByMethod bool
	// Graphs holds the networks that were written in Go, for a folder of format 1. Later folders hold their own.
	Graphs map[string]graph.Network
}

// A Ranking is the verdict on a sweep's finished runs.
type Ranking struct {
	Level float64
	// Warnings say why the runs may not be the whole sweep's.
	Warnings []string
	// Problems are in the order of the folder's.
	Problems []*Problem
	// Overall holds the mean ranks, the best first. It is empty unless there are several problems.
	Overall []Standing
	// Friedman tests them. It is nil unless two standings have runs on two problems.
	Friedman *Friedman
	// Notes say, in sentences, how far Overall can be trusted.
	Notes []string

	folder *sweep.Folder
}

// New ranks a folder. It loads the data again, for the constant predictor and the test rows' sampling error;
// where that fails, the problem's Notes say what is missing.
func New(ctx context.Context, folder *sweep.Folder, options Options) (*Ranking, error) {
	options.Level = cmp.Or(options.Level, DefaultLevel)
	if !(0.5 <= options.Level && options.Level < 1) {
		return nil, badinput.At("level", "%v is out of range: from 0.5 to below 1, such as 0.95", options.Level)
	}
	r := &Ranking{Level: options.Level, Warnings: folder.Warnings(), folder: folder}
	for index := range store.Of(folder).Problems {
		p, err := newProblem(ctx, folder, index, options)
		if err != nil {
			return nil, err
		}
		r.Problems = append(r.Problems, p)
	}
	if len(r.Problems) > 1 {
		r.compareAcrossProblems()
		r.explainRanks()
	}
	return r, nil
}
