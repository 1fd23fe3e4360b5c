// Package plan turns a spec into configurations, groups their runs into cohorts, and records what a backend returns.
//
// [Build] resolves each point of the spec's grid, gives it a hash, and adds it to the group of its template and problem.
// A cohort is then the runs of all the groups that have one template and the same numbers of rows.
// docs/architecture.md defines these words.
package plan

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/internal/version"
	"github.com/myriad/myriad/sweep/spec"
)

// A Sweep is a spec with its data loaded and its configurations resolved.
type Sweep struct {
	Plan     *store.Plan
	Problems []*dataset.Problem
	Cohorts  []*Cohort
	// WeightSeeds and CurveSeeds are how many replicates of each configuration keep their weights and learning curves.
	WeightSeeds, CurveSeeds int
	// Rounds has those of each problem's race, or is nil if the spec asks for none.
	Rounds [][]Round

	// Warnings says, a line each, what may be an oversight in the spec.
	Warnings []string

	seeds  int
	groups []*group
	// memberships says where each configuration of the plan is.
	memberships []membership
	// races are what [Sweep.Races] last returned, for a folder with racedAmong configurations.
	races      []*Race
	racedAmong int
}

// A membership is a configuration's group and its position among the group's members.
type membership struct{ group, member int32 }

// Build loads a spec's data and makes every check that needs no device. Data sets that are already loaded may be given.
func Build(ctx context.Context, s *spec.Spec, loaded ...*dataset.Problem) (sweep *Sweep, err error) {
	defer func() {
		// Users' own optimizers and networks run here first.
		if cause := recover(); cause != nil {
			sweep, err = nil, fmt.Errorf("planning the sweep failed: %v", cause)
		}
	}()
	g, err := s.Grid()
	if err != nil {
		return nil, err
	}
	sweep = &Sweep{Plan: &store.Plan{Version: version.String(), Axes: g.Axes()}, seeds: s.Replicates()}
	var names []string
	for i := range s.Data {
		if err := sweep.load(ctx, s, i, loaded); err != nil {
			return nil, g.LocateData(i, err)
		}
		names = append(names, sweep.Problems[i].Name)
	}
	if err := g.CheckProblems(names); err != nil {
		return nil, err
	}
	b := newBuilder(sweep, s, g)
	for problem, name := range names {
		for point := range g.Points(name) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if err := b.add(problem, point); err != nil {
				return nil, err
			}
		}
	}
	if err := b.finish(); err != nil {
		return nil, err
	}
	sweep.Warnings = b.unusedComponents()
	for i, data := range s.Data {
		if data.Folds > 0 && sweep.seeds%data.Folds != 0 {
			sweep.Warnings = append(sweep.Warnings, fmt.Sprintf("%d seeds validate on some of the %d folds of %q more often than on others; set seeds to %d, or leave it out",
				sweep.seeds, data.Folds, names[i], (sweep.seeds/data.Folds+1)*data.Folds))
		}
	}
	sweep.formCohorts()
	if s.Race {
		sweep.planRaces()
	}
	sweep.decideKeep(s.Keep)
	return sweep, nil
}

func (s *Sweep) load(ctx context.Context, from *spec.Spec, i int, loaded []*dataset.Problem) (err error) {
	source := from.Data[i]
	source.Path = from.Path(source.Path)
	var problem *dataset.Problem
	if i < len(loaded) {
		problem = loaded[i]
	} else if problem, err = dataset.Load(ctx, source); err != nil {
		return err
	}
	if source.Columns = nil; source.Path != "" {
		if source.Path, err = filepath.Abs(source.Path); err != nil {
			return err
		}
	}
	s.Problems = append(s.Problems, problem)
	s.Plan.Problems = append(s.Plan.Problems, store.Problem{
		Name: problem.Name, Hash: problem.Hash, Source: source, Schema: problem.Schema,
		Rows: problem.Counts(0), Fresh: problem.Fresh, Relevant: problem.Relevant,
	})
	return nil
}
