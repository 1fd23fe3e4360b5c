package sweep_test

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
)

// invented is a folder whose three methods have made-up losses and errors: [validation, test] for each of two seeds.
func invented(t *testing.T, lastLoss string) *sweep.Folder {
	t.Helper()
	plan := &store.Plan{Axes: []string{"epochs", "hidden"}, Problems: []store.Problem{{Name: "a,\"b\"\n", Rows: [3]int{1, 1, 1}}}}
	dir := t.TempDir()
	for i, name := range []string{"=best test", "best loss", "best error"} {
		loss := []string{"squared", "squared", lastLoss}[i]
		plan.Families = append(plan.Families, store.Family{Method: name, Choices: map[string]any{"loss": loss}})
		plan.Configurations = append(plan.Configurations, store.Configuration{Key: store.Key(i), Family: i, Seeds: 2, Values: []any{1e6, nil}})
	}
	must(t, store.AddPlan(dir, plan))
	writer, err := store.NewWriter(dir)
	must(t, err)
	for c, seeds := range [][2][3]float64{{{5, 5, 0}, {0.5, 5, 0}}, {{2, 4, 9}, {1, 4, 9}}, {{3, 1, 9}, {3, 1, 9}}} {
		for seed, v := range seeds { // validation loss, validation error, test loss and error
			outcome := store.Outcome{Status: kernels.Finished, Loss: [3]float64{math.Inf(1), v[0], v[2]}, Error: [3]float64{math.NaN(), v[1], v[2]}}
			must(t, writer.Append(store.Key(c), seed, &outcome, &store.Details{Weights: []float64{1}}))
		}
	}
	must(t, writer.Close())
	folder, err := sweep.Open(dir)
	must(t, err)
	return folder
}

func TestTheChoiceUsesValidationRowsAndNeverComparesDifferentLosses(t *testing.T) {
	for loss, want := range map[string]store.ID{"squared": store.Key(1).Run(1), "exponential": store.Key(2).Run(0)} {
		m, err := invented(t, loss).Model(sweep.ModelChoice{})
		if err != nil || m.Members[0].Run != want.String() {
			t.Errorf("beside a %s loss: %v, %v; want run %v", loss, m, err, want)
		}
	}
}

// Each run's loss is made up: a part for its replicate, of which the first two are easy, and a part for its decay.
func TestTheChoiceAllowsForEasyReplicates(t *testing.T) {
	options := newSpy(t, func(cohort *engine.Cohort) {
		runs, start, done := make([]engine.Run, cohort.Runs), cohort.Run, cohort.Done
		cohort.Run = func(i int) engine.Run { runs[i] = start(i); return runs[i] }
		cohort.Done = func(i int, result *engine.Result) error {
			const validationLoss = 5
			result.Outputs[validationLoss] = float64(runs[i].Seed/2) + runs[i].Settings["decay"]
			return done(i, result)
		}
	})
	const text = "[data]\npath = 'scg-snns/data.csv'\ntarget = 'y'\n[network]\nhidden = '2'\n[train]\nepochs = 1\n"
	dir := t.TempDir()
	run(t, parse(t, text, "seeds=6", "train.decay=0.1,0.3"), dir, options)
	folder := run(t, parse(t, text, "seeds=2", "train.decay=0.1,0.3,0.2,0.4"), dir, options)
	var order []any
	for _, leader := range folder.Leaders(0, 4) {
		order = append(order, store.Of(folder).Choice(leader.Configuration, "decay"))
	}
	if fmt.Sprint(order) != "[0.1 0.2 0.3 0.4]" {
		t.Errorf("the decays rank %v", order)
	}
}

func TestTheDefaultRunIsTypicalWhereReplicatesValidateOnDifferentRows(t *testing.T) {
	for set, better := range map[string]int{"data.seed=0": 2, "data.time_column=a": 0} {
		folder := run(t, parse(t, "seeds = 5\n[data]\npath = 'scg-snns/data.csv'\ntarget = 'y'\n", set), t.TempDir(), sweep.Options{})
		chosen := folder.KeptRuns(0)[0]
		for record := range folder.Records() {
			if record.Loss[kernels.Validation] < chosen.Loss[kernels.Validation] {
				better--
			}
		}
		if better != 0 {
			t.Errorf("%s: the chosen run is %d places off", set, better)
		}
	}
}

func TestResultsParseAndStayText(t *testing.T) {
	folder := invented(t, "squared")
	var asCSV, asJSON strings.Builder
	must(t, folder.WriteCSV(&asCSV))
	must(t, folder.WriteJSON(&asJSON))
	rows, err := csv.NewReader(strings.NewReader(asCSV.String())).ReadAll()
	must(t, err)
	const header = "id method problem seed max_epochs hidden device status epochs gradients weights " +
		"train_loss validation_loss test_loss train_error validation_error test_error instructions"
	second := []string{"r6e789e6aa1b965f4", "'=best test", "a,\"b\"\n", "1", "1000000", "", "", "finished", "0", "0", "0", "", "0.5", "0", "", "5", "0", ""}
	if len(rows) != 7 || !slices.Equal(rows[0], strings.Fields(header)) || !slices.Equal(rows[2], second) {
		t.Errorf("got %q", rows)
	}
	var records []map[string]any
	must(t, json.Unmarshal([]byte(asJSON.String()), &records))
	r := records[1]
	if len(r) != len(second) || r["method"] != "=best test" || r["problem"] != second[2] || r["max_epochs"] != 1e6 || r["hidden"] != nil || r["train_loss"] != nil {
		t.Errorf("got %v", r)
	}
}

// meanSquaredError is of a model's predictions for the rows of the SNNS case.
func meanSquaredError(t *testing.T, folder *sweep.Folder, choice sweep.ModelChoice) float64 {
	t.Helper()
	text, err := os.ReadFile("testdata/scg-snns/data.csv")
	must(t, err)
	var inputs [][]float64
	var targets []float64
	for _, line := range strings.Fields(string(text))[1:] {
		var row []float64
		must(t, json.Unmarshal([]byte("["+line+"]"), &row))
		inputs, targets = append(inputs, row[:3]), append(targets, row[3])
	}
	m, err := folder.Model(choice)
	must(t, err)
	predictions, err := m.Predict(context.Background(), inputs)
	must(t, err)
	sum := 0.0
	for i, target := range targets {
		miss := predictions.Values[i][0] - target
		sum += miss * miss
	}
	return sum / float64(len(targets))
}

func checkPredictions(t *testing.T, folder *sweep.Folder) {
	t.Helper()
	for record := range folder.Records() {
		want := 0.0
		for part, rows := range record.Rows {
			want += record.Loss[part] * float64(rows) / 40
		}
		if got := meanSquaredError(t, folder, sweep.ModelChoice{Run: record.ID.String()}); !(math.Abs(got/want-1) < 1e-4) {
			t.Errorf("%s predicts with the loss %v, but recorded %v", folder.Label(record.Configuration), got, want)
		}
	}
}

func TestAModelPredictsWhatItsRunRecordedWithoutTheData(t *testing.T) {
	files := t.TempDir()
	copyFiles(t, files, "testdata/scg-snns")
	folder := run(t, parse(t, small, "seeds=3", "data.path="+filepath.Join(files, "data.csv")), t.TempDir(), sweep.Options{})
	must(t, os.RemoveAll(files))
	checkPredictions(t, folder)
	if m, err := folder.Model(sweep.ModelChoice{Ensemble: true}); err != nil || len(m.Members) != 3 {
		t.Errorf("the ensemble is %v, %v", m, err)
	}
	for _, choice := range []sweep.ModelChoice{{Run: "r0"}, {Run: "?"}, {Problem: "other"}} {
		if _, err := folder.Model(choice); !badinput.Is(err) {
			t.Errorf("%+v gave %v", choice, err)
		}
	}
}

func TestAnExportedModelStartsItsOwnNetwork(t *testing.T) {
	const data = "seeds = 1\n[data]\npath = 'scg-snns/data.csv'\ntarget = 'y'\n"
	first := run(t, parse(t, data+"[network]\nhidden = '3x2'\nactivation = 'softsign'\noutput = 'tanh'\nshortcuts = true\n"), t.TempDir(), sweep.Options{})
	m, err := first.Model(sweep.ModelChoice{})
	must(t, err)
	path := filepath.Join(t.TempDir(), "model.json")
	must(t, m.Save(path, ""))
	again := parse(t, data, "network.start="+path, "train.epochs=0")
	want, _ := store.Of(first).Record(0, 0)
	if got, _ := store.Of(run(t, again, t.TempDir(), sweep.Options{})).Record(0, 0); !(math.Abs(got.Loss[kernels.Test]/want.Loss[kernels.Test]-1) < 1e-6) {
		t.Errorf("it starts at the losses %v, but had %v", got.Loss, want.Loss)
	}

	m.Schema.Inputs = slices.Clone(m.Schema.Inputs)
	slices.Reverse(m.Schema.Inputs)
	must(t, m.Save(path, ""))
	if _, err := sweep.Run(t.Context(), again, t.TempDir(), sweep.Options{}); !badinput.Is(err) || !strings.Contains(err.Error(), `for "c" would go to "a"`) {
		t.Errorf("columns in another order gave %v", err)
	}
}
