package sweep

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/internal/plan"
	"github.com/myriad/myriad/sweep/model"
	"github.com/myriad/myriad/sweep/spec"
)

// Final describes the model that a spec's Ensemble makes of a sweep.
type Final struct {
	// Parts are the configurations in the model.
	Parts []FinalPart `json:"parts"`
	// Refitted is true if they were trained again, on the test rows too.
	Refitted bool `json:"refitted"`
	// TestRows counts the rows of Scores and Constant, which took no part in fitting or choosing what was scored.
	TestRows int `json:"test_rows"`
	// Scores are those of the model as it was before the refit, and Constant those of the other rows' mean. Their keys are
	// "rmse", "mae" and "r2", or "log_loss", "error", "auc" and "recall CLASS". One that the rows leave undefined is absent.
	Scores   map[string]float64 `json:"scores"`
	Constant map[string]float64 `json:"constant"`
	// OutOfFold is the path of a CSV file with predictions for the table's rows, each by networks that did not train on it.
	OutOfFold string `json:"-"`
}

// A FinalPart is a configuration's label, its share of the model's answer, and the number of networks that it has there.
type FinalPart struct {
	Label    string  `json:"label"`
	Share    float64 `json:"share"`
	Networks int     `json:"networks"`
}

// finalSummary is the content of summaryFile.
type finalSummary struct {
	Final
	edition string
	// Runs is how many the sweep had finished, and Ensemble the spec's key. CutShort is true if the time ran out.
	Runs     int  `json:"runs"`
	Ensemble int  `json:"ensemble"`
	CutShort bool `json:"cut_short,omitempty"`
	// Layout is a hash of the table's schema and its rows' lines, which can change while the runs stay the same.
	Layout string `json:"layout"`
	// Tested, TestedShares and NonNegative give the model that was scored.
	Tested       []store.Key `json:"tested"`
	TestedShares []float64   `json:"tested_shares"`
	NonNegative  []bool      `json:"non_negative,omitempty"`
}

// Final describes the folder's final model. It is nil if there is none, or if the sweep has gained runs since it was made.
func (f *Folder) Final() (*Final, error) {
	summary, err := f.finalSummary()
	if summary == nil {
		return nil, err
	}
	return &summary.Final, nil
}

// finalModel reads the final model, or puts together the one that was scored.
func (f *Folder) finalModel(summary *finalSummary, beforeRefit bool) (*model.Model, error) {
	if !beforeRefit {
		return model.Read(filepath.Join(f.Dir, fileOf(modelFile, summary.edition)))
	}
	var configurations []int
	for _, key := range summary.Tested {
		c, found := f.stored.Position(key)
		if !found {
			return nil, fmt.Errorf("%s belongs to another sweep; delete it", filepath.Join(f.Dir, fileOf(summaryFile, summary.edition)))
		}
		configurations = append(configurations, c)
	}
	m, err := f.mixedModel(configurations, summary.TestedShares)
	if err == nil {
		m.NonNegative = summary.NonNegative
	}
	return m, err
}

// checkEnsemble refuses a spec whose final model could not be made.
func checkEnsemble(s *spec.Spec, sweep *plan.Sweep) error {
	switch {
	case s.Ensemble == 0:
		return nil
	case len(s.Data) > 1 || s.Data[0].Generator != "":
		return badinput.At("ensemble", "it needs a spec with one data set, which is a table")
	case sweep.Plan.Problems[0].Rows[kernels.Validation] == 0:
		return badinput.At("ensemble", "it needs validation rows; give the data some with split or folds")
	case sweep.WeightSeeds == 0:
		return badinput.At("ensemble", "it needs the runs' weights, and keep.weights keeps none")
	}
	return nil
}

// finish mixes the sweep's leaders and scores that model on the test rows. It then trains them again with those rows, and writes the result.
func (j *job) finish(ctx context.Context, folder *Folder, options *Options) error {
	candidates := folder.candidates(j.spec.Ensemble)
	data := j.Problems[0]
	described, err := json.Marshal([]any{folder.stored.Problems[0].Schema, data.Lines})
	layout := store.ContentName(described)
	if err != nil || candidates == nil || folder.holdsFinal(j.spec.Ensemble, layout) {
		return err
	}
	tested, err := folder.fitEnsemble(ctx, data, candidates)
	if err != nil {
		return err
	}
	parts := data.Parts(0)
	test, known := parts[kernels.Test], truthOf(data, slices.Concat(parts[kernels.Train], parts[kernels.Validation]))
	summary := &finalSummary{
		Runs: folder.Finished(), Ensemble: j.spec.Ensemble, CutShort: !folder.Complete(), Layout: layout,
		TestedShares: tested.shares, NonNegative: nonNegative(known),
	}
	for _, c := range tested.configurations {
		summary.Tested = append(summary.Tested, folder.stored.Configurations[c].Key)
	}
	m, err := folder.finalModel(summary, true)
	if err != nil {
		return err
	}
	onTest, err := answer(ctx, m, data, test)
	if err != nil {
		return err
	}
	if summary.TestRows = len(test); len(test) > 0 {
		truth := truthOf(data, test)
		summary.Scores = scoresOf(onTest, truth, data.Classes)
		summary.Constant = scoresOf(slices.Repeat([][]float64{known.Constant()}, len(test)), truth, data.Classes)
	}

	final, source, label := tested, folder, folder.Label
	// Rows that the user has named as test rows stay so.
	if len(test) > 0 && j.spec.Data[0].SplitColumn == "" && !summary.CutShort {
		refit, err := j.refit(ctx, folder, tested.configurations, refitFolder(folder.Dir, summary), *options)
		if err != nil {
			return err
		}
		summary.CutShort = !refit.Complete()
		if again := refit.candidates(len(tested.configurations)); again != nil && !summary.CutShort {
			if final, err = refit.fitEnsemble(ctx, data, again); err != nil {
				return err
			}
			if m, err = refit.mixedModel(final.configurations, final.shares); err != nil {
				return err
			}
			source, summary.Refitted, m.NonNegative = refit, true, nonNegative(truthOf(data, slices.Concat(parts[:]...)))
			label = func(c int) string { return folder.Label(tested.configurations[c]) }
		}
	}
	for i, c := range final.configurations {
		summary.Parts = append(summary.Parts, FinalPart{label(c), final.shares[i], len(source.KeptRuns(c))})
	}
	for i, row := range test {
		final.outOfFold[row] = onTest[i]
	}
	raiseToZero(final.outOfFold, m.NonNegative)
	m.Errors = errorsOf(data, final.outOfFold)
	return writeFinal(folder.Dir, m, outOfFoldCSV(data, final.outOfFold), summary)
}

// refit trains some configurations of a folder, which keep their order, on the test rows as well.
func (j *job) refit(ctx context.Context, folder *Folder, configurations []int, dir string, options Options) (*Folder, error) {
	s := spec.Spec{
		Seeds: j.spec.Replicates(), Data: j.spec.Data, Keep: spec.Keep{Weights: spec.All, Curves: spec.None},
		Dir: j.spec.Dir, Optimizers: j.spec.Optimizers, Graphs: j.spec.Graphs, Losses: j.spec.Losses,
	}
	for i, c := range configurations {
		method := spec.Choices(folder.Choices(c))
		method["name"] = strconv.Itoa(i)
		s.Methods = append(s.Methods, method)
	}
	options.note("training the best %d again, with the test rows", len(configurations))
	if options.Note = nil; j.device.kind == "auto" {
		options.Device = store.Device(folder.Dir)
	}
	j.Problems[0].Release()
	again, err := prepareLoaded(ctx, &s, []*dataset.Problem{j.Problems[0].TrainingOnTestRows()}, dir, &options)
	if err != nil {
		return nil, err
	}
	return again.runUntil(ctx, j.deadline(options.Time), dir, options)
}
