package sweep_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
)

// raced has 24 configurations in four cohorts, two of them with runs in the lanes. Its rounds give 24 configurations
// one seed, 8 two, 3 four and 2 twelve.
const (
	raced = `
race = true
seeds = 12
[data]
path = "scg-snns/data.csv"
target = "y"
[network]
hidden = ["2", "4"]
[train]
optimizer = "adam"
epochs = 20
batch = [1, 64]
rate = [0.003, 0.01, 0.02, 0.03, 0.05, 0.1]
`
	racedRuns = 24 + 8 + 3*2 + 2*8
)

// runsOf counts the runs of each configuration that has any.
func runsOf(folder *sweep.Folder) map[string]int {
	runs := map[string]int{}
	for record := range folder.Records() {
		runs[folder.ProblemName(record.Configuration)+": "+folder.Label(record.Configuration)]++
	}
	return runs
}

// replay gives the runs that each configuration would get, from a whole sweep in which nothing diverged.
// Each cut is the number of configurations that stay, the seeds that they are judged on, and the seeds that they get.
func replay(whole *sweep.Folder, cuts ...[3]int) map[string]int {
	losses, runs := map[string][]float64{}, map[string]int{}
	for record := range whole.Records() {
		name := whole.ProblemName(record.Configuration) + ": " + whole.Label(record.Configuration)
		losses[name], runs[name] = append(losses[name], record.Loss[kernels.Validation]), cuts[0][1]
	}
	contenders := slices.Collect(maps.Keys(losses))
	for _, cut := range cuts {
		sum := func(name string) (sum float64) {
			for _, loss := range losses[name][:cut[1]] {
				sum += loss
			}
			return sum
		}
		slices.SortFunc(contenders, func(a, b string) int { return cmp.Compare(sum(a), sum(b)) })
		contenders = contenders[:cut[0]]
		for _, name := range contenders {
			runs[name] = cut[2]
		}
	}
	return runs
}

func TestARaceKeepsTheBestThirdOfEachRound(t *testing.T) {
	for _, folds := range [][]string{nil, {"data.folds=4"}} {
		whole := run(t, parse(t, raced, append(folds, "race=false")...), t.TempDir(), sweep.Options{})
		var last, total int
		folder := run(t, parse(t, raced, folds...), t.TempDir(), sweep.Options{Progress: func(done, all int) {
			if done < last || all != racedRuns {
				t.Errorf("progress went from %d to %d of %d", last, done, all)
			}
			last, total = done, all
		}})
		if got, want := runsOf(folder), replay(whole, [3]int{8, 1, 2}, [3]int{3, 2, 4}, [3]int{2, 4, 12}); !maps.Equal(got, want) {
			t.Errorf("%q: the race gave %v, not %v", folds, got, want)
		}
		if last != total || folder.Planned() != racedRuns || !folder.Complete() || folder.Warnings() != nil {
			t.Errorf("%q: %d of %d runs, %d planned: %q", folds, last, total, folder.Planned(), folder.Warnings())
		}
		all := contents(t, whole)
		for line := range strings.Lines(contents(t, folder)) {
			if !strings.Contains(all, line) {
				t.Fatalf("%q: the whole sweep lacks %s", folds, line)
			}
		}
		leaders := folder.Leaders(0, math.MaxInt)
		for i, leader := range leaders {
			if leader.DroppedOut != (i >= 2) || i > 0 && leader.Runs > leaders[i-1].Runs {
				t.Errorf("%q: entry %d has %d runs, and DroppedOut is %t", folds, i, leader.Runs, leader.DroppedOut)
			}
		}
	}
}

func TestARaceIsTheSameHoweverItIsRun(t *testing.T) {
	s := parse(t, raced)
	want := contents(t, run(t, s, t.TempDir(), sweep.Options{Threads: 1}))
	check := func(how, dir string) {
		t.Helper()
		folder, err := sweep.Open(dir)
		if must(t, err); !folder.Complete() || contents(t, folder) != want {
			t.Errorf("%s, the race has other results: %q", how, folder.Warnings())
		}
	}
	dir := t.TempDir()
	run(t, s, dir, sweep.Options{Threads: 3})
	check("on three threads", dir)

	dir = t.TempDir()
	for stopped := errors.New("stopped"); ; {
		if _, err := sweep.Run(context.Background(), s, dir, failingAfter(t, 7, stopped)); !errors.Is(err, stopped) {
			must(t, err)
			break
		}
		folder, err := sweep.Open(dir)
		must(t, err)
		leaders := folder.Leaders(0, math.MaxInt)
		if folder.Planned() != racedRuns || !strings.Contains(folder.Incomplete(), "is in round") || leaders[0].DroppedOut {
			t.Errorf("stopped early, %+v leads: %s", leaders[0], folder.Incomplete())
		}
	}
	check("stopped after every seventh run", dir)

	shared, own := t.TempDir(), []string{t.TempDir(), t.TempDir(), t.TempDir()}
	for _, runs := range []int{24, 8, 6, 16} {
		for index := range own {
			shard, done := sweep.Shard{Index: index, Count: len(own)}, 0
			run(t, s, shared, sweep.Options{Shard: shard, Note: func(line string) {
				if strings.Contains(line, "warning") {
					t.Errorf("shard %v: %s", shard, line)
				}
			}})
			if run(t, s, own[index], sweep.Options{Shard: shard, Progress: func(n, _ int) { done = n }}); done < runs/3 || done > (runs+2)/3 {
				t.Errorf("shard %v trained %d of a round's %d runs", shard, done, runs)
			}
		}
		copyFiles(t, own[0], own[1], own[2])
		copyFiles(t, own[1], own[0])
		copyFiles(t, own[2], own[0])
	}
	check("over shards in one folder", shared)
	check("over shards whose folders were merged", own[1])
}

// wide is a backend with room for any number of runs. It counts its calls.
type wide struct {
	engine.Backend
	calls *atomic.Int64
}

func (w wide) Spare(cohorts ...*engine.Cohort) []int { return slices.Repeat([]int{1000}, len(cohorts)) }

func (w wide) Train(ctx context.Context, cohorts ...*engine.Cohort) error {
	w.calls.Add(1)
	return w.Backend.Train(ctx, cohorts...)
}

func TestIdleLanesTrainLaterRoundsAndLeaveNoTrace(t *testing.T) {
	narrow := newSpy(t, func(*engine.Cohort) {})
	roomy := wide{narrow.Backend, new(atomic.Int64)}
	got := run(t, parse(t, raced), t.TempDir(), sweep.Options{Backend: roomy})
	want := run(t, parse(t, raced), t.TempDir(), sweep.Options{Backend: struct{ engine.Backend }{narrow.Backend}})
	if roomy.calls.Load() != 1 || contents(t, got) != contents(t, want) {
		t.Errorf("%d calls left %d runs, not %d", roomy.calls.Load(), got.Finished(), want.Finished())
	}
}

func TestARaceInAFolderThatHasRuns(t *testing.T) {
	fresh := func(overrides ...string) *sweep.Folder {
		return run(t, parse(t, raced, overrides...), t.TempDir(), sweep.Options{})
	}
	race, whole, dir := fresh(), fresh("race=false"), t.TempDir()
	for _, step := range []struct {
		set  string
		runs int
		same *sweep.Folder
	}{
		{"seeds=3", 24 + 8 + 3, nil},
		{"seeds=12", racedRuns - 35, race},
		{"seeds=6", 0, race},
		{"race=false", 24*12 - racedRuns, whole},
		{"race=true", 0, whole},
	} {
		folder, runs := trained(t, parse(t, raced, step.set), dir)
		if runs != step.runs || !folder.Complete() {
			t.Errorf("%s trained %d runs, not %d: %q", step.set, runs, step.runs, folder.Warnings())
		}
		if step.same != nil && (contents(t, folder) != contents(t, step.same) || fmt.Sprint(folder.Leaders(0, 24)) != fmt.Sprint(step.same.Leaders(0, 24))) {
			t.Errorf("after %s the folder differs from a new one", step.set)
		}
	}

	dir = t.TempDir()
	trained(t, parse(t, raced, "race=false", "seeds=4"), dir)
	if folder, _ := trained(t, parse(t, raced), dir); !folder.Complete() || !maps.Equal(runsOf(folder), replay(whole, [3]int{2, 4, 12})) {
		t.Errorf("the race did not go by the four seeds that all had: %v", runsOf(folder))
	}

	// The race grows, one that dropped out is topped up, and then some are raced further.
	dir = t.TempDir()
	for _, set := range []string{
		"train.rate=0.003,0.1", "seeds=12", "race=false network.hidden=2 train.batch=64 train.rate=0.003", "seeds=20 network.hidden=4",
	} {
		if folder, runs := trained(t, parse(t, raced, strings.Fields(set)...), dir); runs == 0 || !folder.Complete() || folder.Leaders(0, 1)[0].Runs < 12 {
			t.Errorf("%s trained %d runs, and %+v leads: %q", set, runs, folder.Leaders(0, 1), folder.Warnings())
		}
	}
}

func TestEachProblemHasItsOwnRaceAndDivergenceLoses(t *testing.T) {
	const text = `
race = true
seeds = 4
[[data]]
path = "scg-snns/data.csv"
target = "y"
[[data]]
generator = "finnoff:id_7_n"
[train]
optimizer = "sgd"
epochs = 30
rate = [1e30, 1e20, 0.001, 0.01, 0.03, 0.1, 1e10]
`
	forecast, err := sweep.DryRun(context.Background(), parse(t, text), t.TempDir(), sweep.Options{})
	must(t, err)
	folder, runs := trained(t, parse(t, text), t.TempDir())
	if want := 2 * (7 + 3 + 2*2); runs != want || forecast.Runs != want || forecast.Missing != want || forecast.Rounds != 3 {
		t.Errorf("%d runs, not %d: %+v", runs, want, forecast)
	}
	for problem := range 2 {
		for i, leader := range folder.Leaders(problem, 7) {
			if leader.Runs != []int{4, 4, 2, 1, 1, 1, 1}[i] || (leader.Diverged > 0) != (i >= 4) {
				t.Errorf("entry %d of problem %d is %+v", i, problem, leader)
			}
		}
	}
}

func TestARaceNeedsValidationRowsUnlessThereIsOnlyFitting(t *testing.T) {
	_, err := sweep.Run(context.Background(), parse(t, raced, "data.split=0.8,0,0.2"), t.TempDir(), sweep.Options{})
	if !badinput.Is(err) || !strings.Contains(err.Error(), "no validation rows to race on") {
		t.Errorf("the error is %v", err)
	}
	if _, runs := trained(t, parse(t, "race = true\nseeds = 3\ndata.generator = 'parity:3'\nnetwork.hidden = ['1', '2', '3']\ntrain.epochs = 5"), t.TempDir()); runs != 3+2*2 {
		t.Errorf("the race on parity has %d runs", runs)
	}
}

// A folder does not store its rounds, so how they follow from its records is part of its format.
func TestARaceOfFormat2IsReadAsItWasRun(t *testing.T) {
	const dir = "testdata/race-2"
	if *writeFixture {
		must(t, os.RemoveAll(dir))
		s := parse(t, "race = true\nseeds = 6\ndata.generator = 'finnoff:sin_6_n'\nkeep = { weights = 'none', curves = 'none' }",
			"network.hidden=3", "train.epochs=20", "train.decay={log_uniform=[1e-4,0.1]}", "samples=20")
		run(t, s, dir, sweep.Options{})
	}
	folder, err := sweep.Open(dir)
	must(t, err)
	if leaders := folder.Leaders(0, 3); !folder.Complete() || folder.Finished() != 20+7+3*2+2*2 || leaders[1].Runs != 6 || !leaders[2].DroppedOut {
		t.Errorf("%q: %+v", folder.Warnings(), leaders)
	}
}

func TestTheCPUFillsItsLanesInARace(t *testing.T) {
	var sizes []int
	options := newSpy(t, func(cohort *engine.Cohort) { sizes = append(sizes, cohort.Runs) })
	options.Backend = struct {
		spy
		engine.Lockstep
	}{options.Backend.(spy), options.Backend.(spy).Backend.(engine.Lockstep)}
	// Every instruction set has a multiple of four lanes, and the first round has six runs.
	if run(t, parse(t, raced, "network.hidden=2", "train.batch=1"), t.TempDir(), options); sizes[0] <= 6 || sizes[0]%4 != 0 {
		t.Errorf("the rounds trained %v runs", sizes)
	}
}
