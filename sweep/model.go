package sweep

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/internal/plan"
	"github.com/myriad/myriad/sweep/model"
	"github.com/myriad/myriad/sweep/spec"
)

// A ModelChoice picks a model from a folder. The zero value is the [Folder.Final] one or, without that, the first of [Folder.KeptRuns] for the first of [Folder.Leaders].
type ModelChoice struct {
	// Run, if not empty, is a run's id.
	Run string
	// Problem names the data set, where the sweep has several and Run is empty.
	Problem string
	// Ensemble averages all the kept replicates of the configuration, other than those that diverged.
	Ensemble bool
	// BeforeRefit takes, in place of the final model, the one that was scored and has not seen the test rows.
	BeforeRefit bool
	// Graphs is [spec.Spec.Graphs]. Only a folder of format 1 needs it, which holds no graphs.
	Graphs map[string]graph.Network
}

// Train runs a sweep of one problem in a temporary folder, and returns its best model. [spec.Default] makes a good spec.
func Train(ctx context.Context, s *spec.Spec, options Options) (*model.Model, error) {
	if s == nil || len(s.Data) > 1 {
		return nil, badinput.Errorf("Train takes a spec with one data set; Run takes several")
	}
	dir, err := os.MkdirTemp("", "myriad-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // the model is what matters
	folder, err := Run(ctx, s, dir, options)
	if err != nil {
		return nil, err
	}
	return folder.Model(ModelChoice{})
}

// LoadModel is [Open] and [Folder.Model] in one.
func LoadModel(dir string, choice ModelChoice) (*model.Model, error) {
	folder, err := Open(dir)
	if err != nil {
		return nil, err
	}
	return folder.Model(choice)
}

// Model returns a trained model. It needs only the folder, not the data.
func (f *Folder) Model(choice ModelChoice) (*model.Model, error) {
	if _, err := f.FindProblem(choice.Problem); err == nil && choice.Run == "" {
		if summary, err := f.finalSummary(); err != nil {
			return nil, err
		} else if summary != nil {
			return f.finalModel(summary, choice.BeforeRefit)
		}
	}
	c, runs, err := f.choose(choice)
	if err != nil {
		return nil, err
	}
	return f.modelOf(c, runs, choice.Graphs)
}

// modelOf is the mean of some runs of a configuration.
func (f *Folder) modelOf(c int, runs []store.Record, graphs map[string]graph.Network) (m *model.Model, err error) {
	problem, family := f.stored.Problem(c), f.stored.Family(c)
	precision, _ := f.stored.Choice(c, "precision").(string)
	m = &model.Model{Schema: problem.Schema, Coding: family.Coding, Encoding: plan.Encoding(f.stored, c), Precision: kernels.Precision(precision)}
	m.Output, _ = f.stored.Choice(c, "output").(string)
	if _, own := f.stored.Choice(c, "graph").(string); own {
		m.Graph, m.Settings, err = (&plan.Graphs{Folder: f.stored, Own: graphs}).Of(c)
		if err != nil {
			return nil, badinput.At(f.Dir, "%w", err)
		}
	} else if m.Network, err = plan.Layers(f.Choices(c), plan.Inputs(f.stored, c), family.Coding.Outputs); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Dir, err)
	}
	for _, run := range runs {
		details, err := f.Details(run)
		if err != nil {
			return nil, err
		}
		columns := details.Columns
		if problem.Source.WeightColumn+problem.Source.ClassWeight != "" && len(columns) > 0 {
			columns = columns[:len(columns)-1] // the last scales the rows' weights
		}
		m.Members = append(m.Members, model.Member{Run: run.ID.String(), Columns: columns, Weights: details.Weights})
	}
	return m, nil
}

// choose returns a configuration, and those of its runs that make the model.
func (f *Folder) choose(choice ModelChoice) (c int, runs []store.Record, err error) {
	var named store.Record
	if choice.Run != "" {
		id, _ := store.ParseID(choice.Run)
		var found bool
		if named, found = f.stored.Find(id); !found {
			return 0, nil, badinput.At(f.Dir, "no finished run has the id %q; `myriad results` lists them", choice.Run)
		}
		c = named.Configuration
	} else if c, err = f.bestConfiguration(choice.Problem); err != nil {
		return 0, nil, err
	}
	const remedy = "run the sweep again with --set keep.weights=all"
	switch runs = f.KeptRuns(c); {
	case choice.Run != "" && named.Status == kernels.Diverged:
		return 0, nil, badinput.At(f.Dir, "run %s diverged", choice.Run)
	case choice.Run != "" && !choice.Ensemble && !named.Kept.Has(store.KeptWeights):
		return 0, nil, badinput.At(f.Dir, "the weights of run %s were not kept; %s", choice.Run, remedy)
	case len(runs) == 0:
		return 0, nil, badinput.At(f.Dir, "no weights of %q were kept; %s", f.Label(c), remedy)
	case choice.Ensemble:
		return c, runs, nil
	case choice.Run != "":
		return c, []store.Record{named}, nil
	}
	return c, runs[:1], nil
}

func (f *Folder) bestConfiguration(problem string) (int, error) {
	p, err := f.FindProblem(problem)
	if err != nil {
		return 0, err
	}
	if reason := noChoice(f.stored.Plan, p); reason != "" {
		return 0, badinput.At(f.Dir, "%s", reason)
	}
	leaders := f.Leaders(p, 1)
	switch {
	case len(leaders) == 0:
		return 0, badinput.At(f.Dir, "no run on %q has finished yet", f.stored.Problems[p].Name)
	case leaders[0].Diverged == leaders[0].Runs:
		return 0, badinput.At(f.Dir, "every run on %q diverged", f.stored.Problems[p].Name)
	}
	return leaders[0].Configuration, nil
}

// FindProblem returns the number of the problem with a name. The name may be empty if there is only one.
func (f *Folder) FindProblem(name string) (int, error) {
	var names []string
	for _, problem := range f.stored.Problems {
		names = append(names, problem.Name)
	}
	if name == "" && len(names) == 1 {
		return 0, nil
	}
	if p := slices.Index(names, name); p >= 0 {
		return p, nil
	}
	return 0, badinput.At(f.Dir, "the problem must be one of %q", names)
}
