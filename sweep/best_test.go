package sweep_test

import (
	"context"
	"math"
	"slices"
	"strings"
	"testing"

	public "github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
)

// withLosses is a regression whose target has a variance of unit², with a configuration for each list of losses in that unit.
// NaN is a run that diverged.
func withLosses(t *testing.T, unit float64, losses ...[]float64) *sweep.Folder {
	t.Helper()
	dir, plan := t.TempDir(), &store.Plan{
		Problems: []store.Problem{{Schema: dataset.Schema{Task: dataset.Regression}, Rows: [3]int{9, 9, 0}}},
		Families: []store.Family{{Coding: dataset.Coding{Outputs: 1}}},
	}
	for c := range losses {
		plan.Configurations = append(plan.Configurations, store.Configuration{Key: store.Key(c), Seeds: len(losses[c])})
	}
	must(t, store.AddPlan(dir, plan))
	writer, err := store.NewWriter(dir)
	must(t, err)
	for c := range losses {
		for seed, loss := range losses[c] {
			loss *= unit * unit
			outcome := store.Outcome{Status: kernels.Finished, Loss: [3]float64{loss, loss}, Error: [3]float64{math.Sqrt(loss), math.Sqrt(loss)}}
			if math.IsNaN(loss) {
				outcome.Status = kernels.Diverged
			}
			must(t, writer.Append(store.Key(c), seed, &outcome, &store.Details{Weights: []float64{1}, Columns: []engine.Affine{{Scale: 1 / unit}}}))
		}
	}
	must(t, writer.Close())
	folder, err := sweep.Open(dir)
	must(t, err)
	return folder
}

func TestDivergenceIsWeighed(t *testing.T) {
	// runs gives 32 losses within 5% of a mean, of which the last few are replaced.
	runs := func(mean float64, replaced int, by float64) []float64 {
		losses := slices.Repeat([]float64{by}, 32)
		for i := range 32 - replaced {
			losses[i] = mean * (1 + 0.05*math.Sin(float64(i)))
		}
		return losses
	}
	nan := math.NaN()
	for name, c := range map[string]struct {
		worse, better []float64
		kept          int
	}{
		"one divergence against no training":        {runs(1, 0, 0), runs(0.1, 1, nan), 31},
		"many, on noisy data, against no training":  {runs(1, 0, 0), runs(0.8, 12, nan), 20},
		"a finite blow-up against no training":      {runs(1, 0, 0), runs(0.1, 1, 1e20), 31},
		"frequent divergence against a slight loss": {runs(0.1, 16, nan), runs(0.102, 0, 0), 32},
		"one divergence between equals":             {runs(0.1, 1, nan), runs(0.1, 0, 0), 32},
		"runs that are stuck have not diverged":     {runs(1e-6, 16, 0.9), runs(0.1, 0, 0), 32},
		"all diverge":                               {runs(0, 32, nan), runs(5, 0, 0), 32},
	} {
		for _, unit := range []float64{1e-12, 1, 1e12} {
			folder := withLosses(t, unit, c.worse, c.better)
			if leader := folder.Leaders(0, 1)[0]; leader.Configuration != 1 || len(folder.KeptRuns(1)) != c.kept {
				t.Errorf("%s, in units of %v: the leader is %+v, with %d runs to predict", name, unit, leader, len(folder.KeptRuns(1)))
			}
		}
	}
}

func TestWithoutValidationRowsNoConfigurationIsChosenUnasked(t *testing.T) {
	const table = "seeds = 3\n[data]\npath = 'scg-snns/data.csv'\ntarget = 'y'\nsplit = [1, 0, 0]\n"
	folder, notes := noted(t, t.TempDir(), table, sweep.Shard{}, "network.hidden=2,32")
	if _, err := folder.Model(sweep.ModelChoice{}); !badinput.Is(err) || !strings.Contains(err.Error(), "--run") || !strings.Contains(notes, "no validation rows") {
		t.Errorf("got %v, after %q", err, notes)
	}
	_, err := folder.Model(sweep.ModelChoice{Run: folder.KeptRuns(0)[0].ID.String(), Ensemble: true})
	must(t, err)
	for _, text := range []string{table, "data.generator = 'parity:2'\nnetwork.hidden = ['1', '4']\n"} {
		if _, err := sweep.Train(context.Background(), parse(t, text), sweep.Options{}); err != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestAnOutlierAmongTheTargetsIsNoDivergence(t *testing.T) {
	for outlier := range 6 { // in some of these, the first replicate does not train on it
		var inputs [][]float64
		var targets []float64
		for i := range 60 {
			inputs, targets = append(inputs, []float64{math.Sin(float64(i))}), append(targets, math.Sin(float64(i))+0.1*math.Cos(float64(7*i)))
		}
		targets[outlier] = 1000
		s := parse(t, "seeds = 12\n[data]\ngenerator = 'parity:2'\n[network]\nhidden = ''\n")
		data, err := public.FromNumbers(inputs, targets)
		must(t, err)
		s.Data[0] = data
		if leader := run(t, s, t.TempDir(), sweep.Options{}).Leaders(0, 1)[0]; leader.Diverged > 0 {
			t.Errorf("with row %d far out, %d runs count as diverged", outlier, leader.Diverged)
		}
	}
}
