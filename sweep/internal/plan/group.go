package plan

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
)

// A group is the configurations that share a template and a problem.
type group struct {
	*template
	problem  int
	view     *dataset.View
	members  []member
	families []int
	// settings is a matrix with a row for each member and a column for each name. A map for each member would take far more memory.
	names    []string
	settings []float64
	// cohorts is indexed by the numbers of training, validation and test rows.
	cohorts map[[3]int]*Cohort
}

type groupKey struct {
	template *template
	problem  int
}

// A member is a configuration of a group, with its limit on epochs.
type member struct{ configuration, epochs int32 }

func (b *builder) group(problem, method int, n *problemNetwork, training *methods.Configuration) (int32, error) {
	p, err := b.template(problem, method, n, training)
	if err != nil {
		return 0, err
	}
	key := groupKey{p, problem}
	if _, known := b.groupOf[key]; !known {
		b.groupOf[key] = int32(len(b.groups))
		b.groups = append(b.groups, &group{template: p, problem: problem, view: n.view, names: slices.Sorted(maps.Keys(training.Settings))})
	}
	return b.groupOf[key], nil
}

func (g *group) add(configuration int, settings program.Settings, epochs int) {
	g.members = append(g.members, member{int32(configuration), int32(epochs)})
	for _, name := range g.names {
		g.settings = append(g.settings, settings[name])
	}
}

// limitEpochs lowers the limits of a traced group's members to what their budgets allow.
func (b *builder) limitEpochs(g *group) error {
	if !g.training.Method.Budgeted {
		return nil
	}
	for i := range g.members {
		limit, err := g.training.Method.EpochLimit(g.settingsOf(int32(i)), g.cost)
		if fault, ok := errors.AsType[*key.Error](err); ok {
			return b.grid.Errorf(b.grid.Locate(g.method, fault.Key), "%w", fault.Err)
		}
		g.members[i].epochs = int32(limit)
	}
	return nil
}

func (g *group) settingsOf(member int32) program.Settings {
	settings := make(program.Settings, len(g.names))
	for i, name := range g.names {
		settings[name] = g.settings[int(member)*len(g.names)+i]
	}
	return settings
}

// A Cohort is all the runs of a sweep that share a recipe, on whatever problem.
type Cohort struct {
	kernels.Recipe
	// Planned is the number of runs, and Epochs the most that one may take.
	Planned, Epochs int
	// MatrixCost is the most gradients that an epoch costs, if its method has matrices, and otherwise 0.
	MatrixCost float64
	// Name is the same for this recipe in any spec.
	Name string

	index int
}

func (s *Sweep) formCohorts() {
	type cohortKey struct {
		template *template
		counts   [3]int
	}
	cohorts := map[cohortKey]*Cohort{}
	for _, g := range s.groups {
		g.cohorts = map[[3]int]*Cohort{}
		longest := slices.MaxFunc(g.members, func(a, b member) int { return int(a.epochs - b.epochs) })
		for _, cohort := range s.cohortOfEachSeed(g, func(counts [3]int) *Cohort {
			key := cohortKey{g.template, counts}
			if cohorts[key] == nil {
				cohorts[key] = &Cohort{Recipe: g.recipe, index: len(s.Cohorts), MatrixCost: g.matrixCost}
				cohorts[key].Counts = counts
				cohorts[key].Name = store.ContentName(fmt.Appendln(nil, g.fingerprint, g.recipe.Precision, g.recipe.Batch, g.recipe.Shuffle, counts))
				s.Cohorts = append(s.Cohorts, cohorts[key])
			}
			g.cohorts[counts] = cohorts[key]
			return cohorts[key]
		}) {
			cohort.Planned += len(g.members)
			cohort.Epochs = max(cohort.Epochs, int(longest.epochs))
		}
	}
}

// cohortOfEachSeed yields each seed of a group, and its cohort. With folds or a group_column, seeds can have
// different numbers of rows, and so different cohorts.
func (s *Sweep) cohortOfEachSeed(g *group, find func(counts [3]int) *Cohort) iter.Seq2[int, *Cohort] {
	return func(yield func(int, *Cohort) bool) {
		problem := s.Problems[g.problem]
		equal := problem.EqualCounts()
		var cohort *Cohort
		for seed := range s.seeds {
			if seed == 0 || !equal {
				cohort = find(problem.Counts(seed))
			}
			if !yield(seed, cohort) {
				return
			}
		}
	}
}
