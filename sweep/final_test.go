package sweep_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/model"
	"github.com/myriad/myriad/sweep/spec"
)

// simulate draws four standard normal inputs, and the target from them.
func simulate(rows int, seed uint64, target func(x []float64, random *rand.Rand) float64) (inputs [][]float64, targets []float64) {
	random := rand.New(rand.NewPCG(seed, 1))
	for range rows {
		x := []float64{random.NormFloat64(), random.NormFloat64(), random.NormFloat64(), random.NormFloat64()}
		inputs, targets = append(inputs, x), append(targets, target(x, random))
	}
	return inputs, targets
}

func defaultSpec(t *testing.T, inputs [][]float64, targets []float64, overrides ...string) *spec.Spec {
	data, err := dataset.FromNumbers(inputs, targets)
	must(t, err)
	s := spec.Default(data)
	must(t, s.Set(overrides...))
	return s
}

// quick overrides give a small search.
var quick = []string{"network.hidden=4,8", "network.inputs=robust,piecewise", "train.decay=1e-3", "train.epochs=60"}

func finalOf(t *testing.T, folder *sweep.Folder, choice sweep.ModelChoice) (*sweep.Final, *model.Model) {
	t.Helper()
	final, err := folder.Final()
	must(t, err)
	m, err := folder.Model(choice)
	must(t, err)
	return final, m
}

func predict(t *testing.T, m *model.Model, inputs [][]float64) []float64 {
	t.Helper()
	predictions, err := m.Predict(t.Context(), inputs)
	must(t, err)
	return slices.Concat(predictions.Values...)
}

func wave(x []float64, random *rand.Rand) float64 {
	return 2*math.Sin(2*x[0]) + x[1]*x[2] + random.NormFloat64()
}

// Both targets have noise of deviation 1, which is the least RMSE. That of n normal errors has a relative deviation of 1/√(2n).
func TestTheFinalScoreAndIntervalsHoldOnFreshRows(t *testing.T) {
	for name, target := range map[string]func([]float64, *rand.Rand) float64{
		"noise": func(_ []float64, random *rand.Rand) float64 { return random.NormFloat64() }, "wave": wave,
	} {
		inputs, targets := simulate(2000, 1, target)
		final, m := finalOf(t, run(t, defaultSpec(t, inputs, targets), t.TempDir(), sweep.Options{}), sweep.ModelChoice{})
		bounds, err := m.Interval(0.9)
		must(t, err)
		inputs, targets = simulate(10_000, 2, target)
		var squares, covered float64
		for i, value := range predict(t, m, inputs) {
			squares += (value - targets[i]) * (value - targets[i]) / 10_000
			if lower, upper := bounds([]float64{value}); lower[0] <= targets[i] && targets[i] <= upper[0] {
				covered += 1.0 / 10_000
			}
		}
		fresh := math.Sqrt(squares)
		if math.Abs(final.Scores["rmse"]/fresh-1) > 3/math.Sqrt(2*float64(final.TestRows)) || fresh > 1.1 || math.Abs(covered-0.9) > 0.03 {
			t.Errorf("%s: the score is %v; fresh rows have an RMSE of %.3f, and %.3f are in their intervals", name, final.Scores, fresh, covered)
		}
	}
}

// A test row's target must reach the final model, and nothing of the one that is scored.
func TestTestRowsOnlyScoreUntilTheRefit(t *testing.T) {
	inputs, targets := simulate(200, 3, wave)
	folder := run(t, defaultSpec(t, inputs, targets, quick...), t.TempDir(), sweep.Options{})
	final, before := finalOf(t, folder, sweep.ModelChoice{BeforeRefit: true})
	_, after := finalOf(t, folder, sweep.ModelChoice{})
	data, err := folder.Data(t.Context(), 0)
	must(t, err)
	test, scored, squares := data.Parts(0)[kernels.Test], predict(t, before, inputs), 0.0
	for _, row := range test {
		squares += (scored[row] - targets[row]) * (scored[row] - targets[row])
	}
	if want := math.Sqrt(squares / 30); !final.Refitted || final.TestRows != 30 || math.Abs(final.Scores["rmse"]-want) > 1e-6 {
		t.Errorf("got %+v, want an RMSE of %v on 30 rows", final, want)
	}

	text, err := os.ReadFile(final.OutOfFold)
	must(t, err)
	lines, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
	must(t, err)
	if len(lines) != 201 || strings.Join(lines[0], " ") != "line actual prediction" {
		t.Fatalf("the out-of-fold file has %d lines, headed %q", len(lines), lines[0])
	}
	for row, line := range lines[1:] {
		actual, _ := strconv.ParseFloat(line[1], 64)
		predicted, _ := strconv.ParseFloat(line[2], 64)
		if actual != targets[row] || slices.Contains(test, int32(row)) && math.Abs(predicted-scored[row]) > 1e-5 {
			t.Errorf("row %d has %q", row, line)
		}
	}

	for _, row := range test {
		targets[row] += 5
	}
	folder = run(t, defaultSpec(t, inputs, targets, quick...), t.TempDir(), sweep.Options{})
	_, changedBefore := finalOf(t, folder, sweep.ModelChoice{BeforeRefit: true})
	_, changedAfter := finalOf(t, folder, sweep.ModelChoice{})
	if !slices.Equal(predict(t, changedBefore, inputs), scored) {
		t.Error("the test rows' targets changed the model that is scored")
	}
	rise := 0.0 // 15% of the rows rose by 5
	for i, value := range predict(t, after, inputs) {
		rise += (predict(t, changedAfter, inputs[i:i+1])[0] - value) / 200
	}
	if rise < 0.3 {
		t.Errorf("the test rows' targets raised the final model's by only %.2f", rise)
	}
}

func TestTheFinalModelIsTheSameAfterAnyStop(t *testing.T) {
	inputs, targets := simulate(200, 4, wave)
	s := defaultSpec(t, inputs, targets, quick...)
	_, want := finalOf(t, run(t, s, t.TempDir(), sweep.Options{Threads: 1}), sweep.ModelChoice{})

	dir := t.TempDir()
	if final, _ := finalOf(t, run(t, s, dir, sweep.Options{Shard: sweep.Shard{Count: 2}}), sweep.ModelChoice{}); final != nil {
		t.Error("a shard made a final model")
	}
	final, early := finalOf(t, run(t, s, dir, sweep.Options{Time: time.Nanosecond}), sweep.ModelChoice{})
	if final == nil || len(predict(t, early, inputs)) != 200 {
		t.Fatal("running out of time left no final model")
	}
	_, got := finalOf(t, run(t, s, dir, sweep.Options{Threads: 3}), sweep.ModelChoice{})
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("the models differ:\n%.2000s", diff)
	}
	if _, runs := trained(t, s, dir); runs != 0 {
		t.Errorf("a finished folder trained %d runs", runs)
	}
	must(t, s.Set("ensemble=0", "seeds=12"))
	if final, m := finalOf(t, run(t, s, dir, sweep.Options{}), sweep.ModelChoice{}); final != nil || len(m.Members) != 1 {
		t.Error("the final model outlived the runs that it was made of")
	}
}

func TestUnderATimeLimitEveryConfigurationComesBeforeASecondSeed(t *testing.T) {
	inputs, targets := simulate(100, 6, wave)
	var runs []int
	options := newSpy(t, func(cohort *engine.Cohort) { runs = append(runs, cohort.Runs) })
	options.Time = time.Hour
	run(t, defaultSpec(t, inputs, targets, "network.hidden=2,3", "train.decay=0", "train.epochs=5"), t.TempDir(), options)
	if !slices.Equal(runs[:2], []int{1, 1}) || len(runs) < 4 {
		t.Errorf("the cohorts had %v runs", runs)
	}
}

func TestAMissingValueInformsAndAPriceIsNotNegative(t *testing.T) {
	price := func(x []float64, random *rand.Rand) float64 {
		if random.IntN(4) == 0 {
			x[0] = math.NaN()
			return 10
		}
		return max(0, 2*x[1])
	}
	inputs, targets := simulate(400, 5, price)
	m, err := sweep.Train(t.Context(), defaultSpec(t, inputs, targets, quick...), sweep.Options{})
	must(t, err)
	// The second row has the number that fills the first one's gap.
	if got := predict(t, m, [][]float64{{math.NaN(), 0, 0, 0}, {0, 0, 0, 0}}); got[0] < 9 || got[1] > 1 {
		t.Errorf("got %v, want about 10 and 0", got)
	}
	if least := slices.Min(predict(t, m, inputs)); least != 0 {
		t.Errorf("the least prediction is %v", least)
	}
}

func TestAnyConfigurationCanBeRefitted(t *testing.T) {
	const head = "seeds = 2\nensemble = 1\n[data]\npath = 'scg-snns/data.csv'\ntarget = 'y'\n[[method]]\nepochs = 12\n"
	for _, method := range []string{
		"preset = 'bayesian'", "preset = 'epsi-restart'\noptimizer = 'sgd'", "preset = 'converged-3'", "preset = 'elimination-adaptive'",
		"optimizer = 'quickprop'\nloss = 'exponential'\nbudget = 9\nprecision = 'float64'",
	} {
		if final, _ := finalOf(t, run(t, parse(t, head+method), t.TempDir(), sweep.Options{}), sweep.ModelChoice{}); !final.Refitted {
			t.Errorf("%s was not refitted", method)
		}
	}
}

func TestEnsembleRefuses(t *testing.T) {
	for override, want := range map[string]string{"data.split=0.8,0,0.2": "validation rows", "keep.weights=none": "keeps none"} {
		_, err := sweep.Run(t.Context(), parse(t, small, "ensemble=2", override, "method.3.stop=none", "method.3.prune_at=convergence"), t.TempDir(), sweep.Options{})
		if !badinput.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", override, err, want)
		}
	}
}

func TestTheFinalModelSurvivesMergesAndExports(t *testing.T) {
	inputs, targets := simulate(60, 7, wave)
	s := defaultSpec(t, inputs, targets, quick...)
	merge := func(from, to string) { // as `cp from/* to/` does, which fails for a folder
		paths, err := filepath.Glob(filepath.Join(from, "[^.]*"))
		must(t, err)
		for _, path := range paths {
			content, err := os.ReadFile(path)
			must(t, err)
			must(t, os.WriteFile(filepath.Join(to, filepath.Base(path)), content, 0o600))
		}
	}
	dir, old, merged := t.TempDir(), t.TempDir(), t.TempDir()
	_, first := finalOf(t, run(t, s, dir, sweep.Options{}), sweep.ModelChoice{})
	merge(dir, old)
	must(t, s.Set("seeds=12"))
	final, want := finalOf(t, run(t, s, dir, sweep.Options{}), sweep.ModelChoice{})
	merge(dir, merged)
	merge(old, merged)
	if got, err := sweep.LoadModel(merged, sweep.ModelChoice{}); err != nil || !cmp.Equal(got, want) || cmp.Equal(got, first) {
		t.Errorf("the merged folder has not the newer final model: %v", err)
	}

	models, err := filepath.Glob(filepath.Join(dir, "final-model-*"))
	must(t, err)
	if err := first.Save(models[1], "json"); !badinput.Is(err) {
		t.Errorf("an export over the final model gave %v", err)
	}
	for _, lost := range []string{models[1], strings.Replace(final.OutOfFold, "fold-0002", "fold-0003", 1)} {
		must(t, os.Remove(lost))
		final, got := finalOf(t, run(t, s, dir, sweep.Options{}), sweep.ModelChoice{})
		if _, err := os.Stat(final.OutOfFold); err != nil || !cmp.Equal(got, want) {
			t.Errorf("%s was not made again: %v", lost, err)
		}
	}
}

// The least log loss is the mean entropy of the true probabilities. The score's noise is that of a mean over its rows.
func TestAClassificationsScoreHoldsOnFreshRows(t *testing.T) {
	for name, slope := range map[string]float64{"noise": 0, "signal": 2} {
		chance := func(x []float64) float64 { return 1 / (1 + math.Exp(-slope*(x[0]+x[1]*x[2]))) }
		class := func(x []float64, random *rand.Rand) float64 { return math.Floor(chance(x) + random.Float64()) }
		inputs, targets := simulate(2000, 1, class)
		final, m := finalOf(t, run(t, defaultSpec(t, inputs, targets, "data.task=classification"), t.TempDir(), sweep.Options{}), sweep.ModelChoice{})
		inputs, targets = simulate(10_000, 2, class)
		predictions, err := m.Predict(t.Context(), inputs)
		must(t, err)
		var losses, entropies []float64
		for i, x := range inputs {
			losses = append(losses, -math.Log(predictions.Probabilities[i][int(targets[i])]))
			entropies = append(entropies, stat.Entropy([]float64{chance(x), 1 - chance(x)}))
		}
		fresh, deviation := stat.MeanStdDev(losses, nil)
		least, score := stat.Mean(entropies, nil), final.Scores["log_loss"]
		t.Logf("%s: the score is %.4f, fresh rows have %.4f, and the least is %.4f", name, score, fresh, least)
		if math.Abs(score-fresh) > 3*deviation/math.Sqrt(float64(final.TestRows)) || fresh > 1.1*least {
			t.Errorf("%s: they differ too much", name)
		}
	}
}

func TestOutOfFoldLinesFollowTheFile(t *testing.T) {
	path, dir, rows := filepath.Join(t.TempDir(), "data.csv"), t.TempDir(), ""
	for i := range 20 {
		rows += fmt.Sprintf("%v,%v\n", math.Sin(float64(i)), math.Cos(float64(i)))
	}
	s := spec.Default(dataset.Spec{Path: path, Target: []string{"y"}})
	must(t, s.Set(quick...))
	for i, head := range []string{"x,y\n", "x,y\n\n"} {
		must(t, os.WriteFile(path, []byte(head+rows), 0o600))
		final, _ := finalOf(t, run(t, s, dir, sweep.Options{}), sweep.ModelChoice{})
		text, err := os.ReadFile(final.OutOfFold)
		must(t, err)
		if want := fmt.Sprintf("line,actual,prediction\n%d,1,", 2+i); !strings.HasPrefix(string(text), want) {
			t.Errorf("got %.40q, want %q", text, want)
		}
	}
}
