package sweep_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep"
)

func uninterrupted(t *testing.T, text string) string {
	t.Helper()
	return contents(t, run(t, parse(t, text), t.TempDir(), sweep.Options{}))
}

func TestRunningAgainDoesOnlyWhatIsMissing(t *testing.T) {
	dir := t.TempDir()
	var folder *sweep.Folder
	for _, step := range []struct {
		set  string
		runs int
	}{
		{"seeds=2 method.adam.rate=0.1", 6},
		{"seeds=2 method.adam.rate=0.1", 0},
		{"seeds=2 method.adam.rate=0.1 network.activation=tanh train.decay=0 method.scg.name=renamed", 0},
		{"seeds=6 method.adam.rate=0.1", 12},
		{"seeds=1", 1},
		{"seeds=6", 5},
		{"seeds=3 method.adam.rate=0.01", 0},
	} {
		var runs int
		if folder, runs = trained(t, parse(t, small, strings.Fields(step.set)...), dir); runs != step.runs || !folder.Complete() {
			t.Errorf("%s trained %d runs, want %d; %q", step.set, runs, step.runs, folder.Warnings())
		}
	}
	if contents(t, folder) != uninterrupted(t, small) {
		t.Error("a sweep grown in steps differs from one run at once")
	}
}

func TestChangesNeverMix(t *testing.T) {
	dir, files := t.TempDir(), t.TempDir()
	before := contents(t, run(t, parse(t, small), dir, sweep.Options{}))
	original, err := os.ReadFile("testdata/scg-snns/data.csv")
	must(t, err)
	write := func(name, from, to string) string {
		must(t, os.WriteFile(filepath.Join(files, name), []byte(strings.ReplaceAll(string(original), from, to)), 0o600))
		return "data.path=" + filepath.Join(files, name)
	}
	for set, want := range map[string]string{
		"train.epochs=21":                   "epochs was 20 and is now 21",
		"method.adam.rate=0.1,1":            "rate was 0.01 and is now 1",
		"network.init=0.5":                  "init was not set and is now 0.5",
		"data.scale=none":                   `settings of "data" have changed`,
		write("data.csv", "0.708", "0.709"): `settings of "data" have changed`,
	} {
		if _, err := sweep.Run(context.Background(), parse(t, small, set), dir, sweep.Options{}); !badinput.Is(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", set, err, want)
		}
	}
	if folder, runs := trained(t, parse(t, small, write("data.tsv", ",", "\t")), dir); runs != 0 || contents(t, folder) != before {
		t.Errorf("the same values in another file trained %d runs, or the folder changed", runs)
	}
}

func TestAFailureOrAnEndedContextLosesNoRun(t *testing.T) {
	dir, failure := t.TempDir(), errors.New("the device fell off the bus")
	_, err := sweep.Run(context.Background(), parse(t, small), dir, failingAfter(t, 7, failure))
	folder, opening := sweep.Open(dir)
	must(t, opening)
	if !errors.Is(err, failure) || !slices.Equal(folder.Warnings(), []string{"the sweep is incomplete: 7 of its 24 runs have finished"}) {
		t.Errorf("got %v and %q", err, folder.Warnings())
	}
	ctx, cancel := context.WithCancel(context.Background())
	if _, err := sweep.Run(ctx, parse(t, small), dir, newSpy(t, func(*engine.Cohort) { cancel() })); !errors.Is(err, context.Canceled) {
		t.Errorf("an ended context gave %v", err)
	}
	if folder, runs := trained(t, parse(t, small), dir); runs > 17 || contents(t, folder) != uninterrupted(t, small) {
		t.Errorf("the rest took %d runs, or gave other results", runs)
	}
}

// tiny has three runs with short records.
const tiny = "seeds = 3\ndata.generator = 'parity:2'\nnetwork.hidden = '1'\ntrain.epochs = 5\ntrain.optimizer = 'rprop'\n"

func TestALogCutAtAnyByteOfARecordIsFinished(t *testing.T) {
	whole := t.TempDir()
	want := contents(t, run(t, parse(t, tiny), whole, sweep.Options{}))
	name := filepath.Base(logs(t, whole)[0])
	info, err := os.Stat(logs(t, whole)[0])
	must(t, err)
	record := info.Size() / 3
	for cut := record; cut < 2*record; cut++ {
		dir := t.TempDir()
		copyFiles(t, dir, whole)
		must(t, os.Truncate(filepath.Join(dir, name), cut))
		if folder, runs := trained(t, parse(t, tiny), dir); runs != 2 || contents(t, folder) != want || folder.Warnings() != nil {
			t.Fatalf("cut at byte %d: %d runs trained; %q", cut, runs, folder.Warnings())
		}
	}
}

func TestFilesEmptiedByAPowerCutAreWrittenAgain(t *testing.T) {
	for _, pattern := range []string{"format", "plan-*", "device", "*"} {
		dir := t.TempDir()
		want := contents(t, run(t, parse(t, tiny), dir, sweep.Options{}))
		paths, err := filepath.Glob(filepath.Join(dir, pattern))
		must(t, err)
		for _, path := range paths {
			must(t, os.Truncate(path, 0))
		}
		_, runs := trained(t, parse(t, tiny), dir)
		if folder, err := sweep.Open(dir); err != nil || contents(t, folder) != want || (runs > 0) != (pattern == "*") {
			t.Errorf("%s: %v after %d runs", pattern, err, runs)
		}
	}
}

func TestDamageIsReportedAndMended(t *testing.T) {
	dir := t.TempDir()
	want := contents(t, run(t, parse(t, tiny), dir, sweep.Options{}))
	log, err := os.ReadFile(logs(t, dir)[0])
	must(t, err)
	log[len(log)/2]++
	must(t, os.WriteFile(logs(t, dir)[0], log, 0o600))
	damaged, err := sweep.Open(dir)
	must(t, err)
	if damaged.Err() == nil || damaged.Finished() != 2 || !strings.Contains(damaged.Warnings()[0], "is damaged from byte") {
		t.Errorf("%d runs; %q", damaged.Finished(), damaged.Warnings())
	}
	var notes string
	mended := run(t, parse(t, tiny), dir, sweep.Options{Note: func(line string) { notes += line }})
	if mended.Err() != nil || contents(t, mended) != want || !strings.Contains(notes, "is damaged from byte") {
		t.Errorf("after running again: %v; %s", mended.Err(), notes)
	}
}

func TestShardsAreBalancedAndEqualTheWhole(t *testing.T) {
	want := uninterrupted(t, small)
	for _, count := range []int{2, 7} {
		shared, merged := t.TempDir(), t.TempDir()
		var group sync.WaitGroup
		for index := range count {
			options := sweep.Options{Shard: sweep.Shard{Index: index, Count: count}}
			group.Go(func() {
				if _, err := sweep.Run(context.Background(), parse(t, small), shared, options); err != nil {
					t.Error(err)
				}
			})
			own := run(t, parse(t, small), t.TempDir(), options)
			if runs := own.Finished(); runs < 24/count || runs > (24+count-1)/count || own.Complete() {
				t.Errorf("shard %v has %d of 24 runs", options.Shard, runs)
			}
			copyFiles(t, merged, own.Dir)
		}
		group.Wait()
		for _, dir := range []string{shared, merged} {
			if folder, err := sweep.Open(dir); err != nil || contents(t, folder) != want {
				t.Errorf("%d shards differ from the whole: %v", count, err)
			}
		}
	}
}

func TestAShardWithNoRunsStillLeavesThePlan(t *testing.T) {
	empty := 0
	for index := range 5 {
		dir := t.TempDir()
		run(t, parse(t, tiny), dir, sweep.Options{Shard: sweep.Shard{Index: index, Count: 5}})
		folder, err := sweep.Open(dir)
		must(t, err)
		empty += 1 - folder.Finished()
	}
	if empty != 2 {
		t.Errorf("%d of 5 shards of 3 runs are empty", empty)
	}
}

func TestStartingTwiceAtOnce(t *testing.T) {
	start := func(sets ...string) (folder *sweep.Folder, refused int) {
		dir := t.TempDir()
		var group sync.WaitGroup
		errs := make([]error, len(sets))
		for i, set := range sets {
			group.Go(func() { _, errs[i] = sweep.Run(context.Background(), parse(t, tiny, set), dir, sweep.Options{}) })
		}
		group.Wait()
		folder, _ = sweep.Open(dir)
		return folder, len(slices.DeleteFunc(errs, func(err error) bool { return err == nil }))
	}
	want := uninterrupted(t, tiny)
	for range 10 {
		if folder, refused := start("seeds=3", "seeds=3", "seeds=2"); refused != 0 || contents(t, folder) != want {
			t.Fatalf("the same sweep: %d refused", refused)
		}
		// Two different sweeps may both lose the race, but never both win.
		if folder, refused := start("train.epochs=5", "train.epochs=6"); refused == 0 || refused == 1 && (!folder.Complete() || store.Of(folder).Unplanned > 0) {
			t.Fatalf("different sweeps: %d refused", refused)
		}
	}
}

func TestALongRunResumesFromItsCheckpointToTheSameBits(t *testing.T) {
	for _, optimizer := range []string{"scg", "adam"} {
		text := "seeds = 2\ndata.generator = 'spirals'\ntrain.epochs = 3000\ntrain.optimizer = '" + optimizer + "'\n"
		dir, stop := t.TempDir(), errors.New("stop")
		options := newSpy(t, func(cohort *engine.Cohort) {
			save := cohort.Checkpoint
			cohort.Checkpoint = func(i int, state []float64) error { return errors.Join(save(i, state), stop) }
		})
		options.CheckpointEvery = time.Microsecond
		if _, err := sweep.Run(context.Background(), parse(t, text), dir, options); !errors.Is(err, stop) {
			t.Fatalf("%s made no checkpoint: %v", optimizer, err)
		}
		var resumed atomic.Bool
		folder := run(t, parse(t, text), dir, newSpy(t, func(cohort *engine.Cohort) {
			start := cohort.Run
			cohort.Run = func(i int) engine.Run {
				run := start(i)
				resumed.CompareAndSwap(false, run.Resume != nil)
				return run
			}
		}))
		left, _ := filepath.Glob(filepath.Join(dir, "checkpoint-*"))
		if !resumed.Load() || left != nil || contents(t, folder) != uninterrupted(t, text) {
			t.Errorf("%s: resumed %v, left %q, or the bits differ", optimizer, resumed.Load(), left)
		}
	}
}
