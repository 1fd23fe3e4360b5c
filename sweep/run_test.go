package sweep_test

import (
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/myriad/myriad/dataset/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

func TestSCGFollowsSNNS(t *testing.T) {
	snns := []float64{0.4930314, 0.4133568, 0.3165075, 0.2857092, 0.1820043, 0.1699360}
	s, err := spec.Read("testdata/scg-snns/sweep.toml")
	must(t, err)
	for _, device := range testDevices {
		records := slices.Collect(run(t, s, t.TempDir(), sweep.Options{Device: device}).Records())
		for i, want := range snns {
			if got := records[i].Loss[kernels.Train]; !(math.Abs(got/want-1) < 0.003) || records[i].Device != device {
				t.Errorf("%s after %d epochs: %v, want %v on %s", records[i].Device, records[i].Epochs, got, want, device)
			}
		}
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	one := run(t, parse(t, small), t.TempDir(), sweep.Options{Threads: 1})
	two := run(t, parse(t, small), t.TempDir(), sweep.Options{Threads: 2})
	if one.Finished() != 24 || contents(t, one) != contents(t, two) {
		t.Errorf("%d runs on one thread:\n%s\non two:\n%s", one.Finished(), contents(t, one), contents(t, two))
	}
}

func TestAnAxisThatAMethodIgnoresCollapses(t *testing.T) {
	const text = "seeds = 1\ndata.generator = 'parity:2'\n[train]\nepochs = 1\noptimizer = ['scg', 'sgd']\nrate = [0.1, 0.2, 0.1]\n"
	folder := run(t, parse(t, text), t.TempDir(), sweep.Options{})
	var labels []string
	for c := range store.Of(folder).Configurations {
		labels = append(labels, folder.Label(c))
	}
	if want := []string{"scg", "sgd rate=0.1", "sgd rate=0.2"}; !slices.Equal(labels, want) {
		t.Errorf("got %q, want %q", labels, want)
	}
}

func TestReplicatesPairAcrossMethods(t *testing.T) {
	// After no epochs, only the split and the first weights decide the losses.
	folder := run(t, parse(t, small+"[[method]]\nname = 'twin'\n", "train.epochs=0", "seeds=3"), t.TempDir(), sweep.Options{})
	ids := map[store.ID]bool{}
	for record := range folder.Records() {
		first, _ := store.Of(folder).Record(0, record.Seed)
		other, _ := store.Of(folder).Record(0, (record.Seed+1)%3)
		if math.Abs(record.Loss[1]/first.Loss[1]-1) > 1e-5 || record.Loss[1] == other.Loss[1] {
			t.Errorf("%s, seed %d: %v, but the first method has %v", folder.Label(record.Configuration), record.Seed, record.Loss, first.Loss)
		}
		ids[record.ID] = true
	}
	if len(ids) != 5*3 {
		t.Errorf("%d different ids", len(ids))
	}
}

func TestADivergedRunIsRecordedAndDisturbsNoOther(t *testing.T) {
	const text = "seeds = 3\n[data]\npath = 'scg-snns/data.csv'\ntarget = 'y'\n[train]\noptimizer = 'sgd'\nbatch = 1\nepochs = 10\nstop = 'none'\n"
	both := run(t, parse(t, text+"rate = [1e6, 0.01]"), t.TempDir(), sweep.Options{})
	alone := run(t, parse(t, text+"rate = 0.01"), t.TempDir(), sweep.Options{})
	for seed := range 3 {
		wild, _ := store.Of(both).Record(0, seed)
		beside, _ := store.Of(both).Record(1, seed)
		apart, _ := store.Of(alone).Record(0, seed)
		if wild.Status != kernels.Diverged || beside.Outcome != apart.Outcome || beside.ID != apart.ID {
			t.Errorf("seed %d: %v; beside it %v, alone %v", seed, wild.Status, beside, apart)
		}
	}
	if leaders := both.Leaders(0, 5); leaders[0].Configuration != 1 || leaders[1].Diverged != 3 {
		t.Errorf("leaders %v", leaders)
	}
}

func TestSeveralProblemsAndUnequalFolds(t *testing.T) {
	const text = `
seeds = 4
train.epochs = 5
[[data]]
path = "scg-snns/data.csv"
target = "y"
folds = 4
[[data]]
generator = "finnoff:id_7_n"
rows = [23, 7, 10]
`
	var mutex sync.Mutex
	var planned []int
	folder := run(t, parse(t, text), t.TempDir(), newSpy(t, func(cohort *engine.Cohort) {
		mutex.Lock()
		defer mutex.Unlock()
		planned = append(planned, cohort.Planned)
		for i := range cohort.Runs {
			if counts := cohort.Run(i).Data.Counts(); counts != cohort.Counts {
				t.Errorf("a run has %v rows in a cohort of %v", counts, cohort.Counts)
			}
		}
	}))
	var validating []int
	for record := range folder.Records() {
		validating = append(validating, record.Rows[kernels.Validation])
	}
	if !slices.Equal(validating, []int{8, 8, 7, 7, 7, 7, 7, 7}) || !slices.Equal(planned, []int{2, 2, 4}) {
		t.Errorf("validation rows %v, cohorts %v", validating, planned)
	}
	data, err := folder.Data(context.Background(), 0)
	if err != nil || data.Rows != 40 || store.Of(folder).Problem(1).Name != "finnoff:id_7_n" {
		t.Errorf("reloading gave %v; the second problem is %q", err, store.Of(folder).Problem(1).Name)
	}
}

func TestKeep(t *testing.T) {
	dir := t.TempDir()
	folder := run(t, parse(t, small, "keep.weights=2", "keep.curves=none"), dir, sweep.Options{})
	for record := range folder.Records() {
		details, err := folder.Details(record)
		must(t, err)
		prunes := folder.Method(record.Configuration) == "prune-magnitude"
		if (len(details.Weights) == 16) != (record.Seed < 2) || details.Curve != nil || (len(details.Inputs) == 3) != prunes {
			t.Errorf("%s, seed %d keeps %v", folder.Label(record.Configuration), record.Seed, details)
		}
	}
	if _, runs := trained(t, parse(t, small, "keep.weights=3", "keep.curves=none"), dir); runs != 4 {
		t.Errorf("keeping one more seed's weights trained %d runs", runs)
	}
	all, _ := trained(t, parse(t, small), dir)
	if contents(t, all) != contents(t, run(t, parse(t, small), t.TempDir(), sweep.Options{})) {
		t.Error("keeping more later differs from keeping it at once")
	}
}

func TestDryRunForetellsTheSweepAndWritesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "out")
	s := parse(t, small, "seeds=100")
	forecast, err := sweep.DryRun(context.Background(), s, dir, sweep.Options{Shard: sweep.Shard{Index: 1, Count: 8}})
	must(t, err)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || forecast.Runs != 400 || forecast.Missing != 50 || forecast.Shapes[0].Weights != 16 {
		t.Errorf("%+v; the folder: %v", forecast, err)
	}
	run(t, s, dir, sweep.Options{})
	entries, err := os.ReadDir(dir)
	must(t, err)
	size := 0.0
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		size += float64(info.Size())
	}
	if math.Abs(float64(forecast.Disk)/size-1) > 0.1 {
		t.Errorf("foretold %d bytes, and wrote %v", forecast.Disk, size)
	}
}

func TestBadInputIsRefusedBeforeAnythingIsWritten(t *testing.T) {
	for _, test := range []struct {
		set     string
		options sweep.Options
		want    string
	}{
		{set: "data.path=gone.csv", want: "gone.csv"},
		{set: "data.target=z", want: `"z"`},
		{set: "train.momentum=0.9", want: "--set train.momentum: no method uses it"},
		{set: "method.scg.rate=0.1", want: "method.1.rate: this method does not use it"},
		{set: "train.budget=1.5", want: "budget: 1.5 is less than the 2 gradients"},
		{set: "train.rate=0.5", want: "it would change nothing"},
		{set: "data.split=1,0,0", want: "s.toml:16: method.3: stop"},
		{set: "data.split=0.025,0.5,0.475 method.prune-magnitude.prune=statistical", want: "more than one training row"},
		{set: "network.output=softmax", want: "needs classes"},
		{set: "train.loss=cross-entropy", want: "needs a classification"},
		{set: "network.start=testdata/scg-snns/start.json", want: "layer 1 has 4 rows"},
		{set: "network.hidden=100000x100000", want: "the limit is 20000000"},
		{set: "train.curvature=exact", options: sweep.Options{Device: "reference"}, want: "reference"},
		{options: sweep.Options{Device: "cuda:0,0"}, want: "each GPU once"},
		{options: sweep.Options{Threads: -1}, want: "threads"},
		{options: sweep.Options{Shard: sweep.Shard{Index: 2, Count: 2}}, want: "count from 0"},
	} {
		dir := filepath.Join(t.TempDir(), "out")
		test.options.Note = func(line string) { t.Errorf("%s: a line before the error: %s", test.set, line) }
		_, err := sweep.Run(context.Background(), parse(t, small, strings.Fields(test.set)...), dir, test.options)
		if _, made := os.Stat(dir); !badinput.Is(err) || !strings.Contains(err.Error(), test.want) || made == nil {
			t.Errorf("%s gave %v, want %q and no folder", test.set, err, test.want)
		}
	}
}

func TestAutoKeepsToTheFoldersDevice(t *testing.T) {
	const text = "[data]\ngenerator = 'spirals'\n[train]\nepochs = [1, 1000000]\n"
	dir := t.TempDir()
	device := func() string {
		forecast, err := sweep.DryRun(context.Background(), parse(t, text, "seeds=10000"), dir, sweep.Options{})
		must(t, err)
		return forecast.Device
	}
	fresh := device()
	run(t, parse(t, text, "train.epochs=1"), dir, sweep.Options{})
	if begun := device(); (fresh == "cuda") != cuda.Built || begun != "cpu" {
		t.Errorf("a large sweep takes %s in a new folder, and %s in one begun on the CPU", fresh, begun)
	}
}

// asGPU gives a backend the name of one.
type asGPU struct{ engine.Backend }

func (asGPU) Name() string { return "cuda" }

func TestAGPUKeepsToTheSizesThatItsCohortsFirstHad(t *testing.T) {
	var planned []int
	var notes string
	options := newSpy(t, func(cohort *engine.Cohort) { planned = append(planned, cohort.Planned) })
	options.Backend, options.Note = asGPU{options.Backend}, func(line string) { notes += line }
	dir := t.TempDir()
	sweepWith := func(want []int, warned bool, overrides ...string) {
		t.Helper()
		planned, notes = nil, ""
		run(t, parse(t, small, overrides...), dir, options)
		if slices.Sort(planned); !slices.Equal(planned, want) || strings.Contains(notes, "a new folder may be faster") != warned {
			t.Errorf("with %v the cohorts are planned at %v, and the notes are %q", overrides, planned, notes)
		}
	}
	sweepWith([]int{1, 1, 2}, false, "seeds=1")
	sweepWith([]int{1, 1, 2, 3, 3, 6}, false, "seeds=3", "network.hidden=3,4")
	sweepWith([]int{1, 1, 2, 3, 3, 6}, true, "seeds=16", "network.hidden=3,4")

	paths, err := filepath.Glob(filepath.Join(dir, "sizes-*.json"))
	must(t, err)
	for _, path := range paths {
		must(t, os.Truncate(path, 7))
	}
	sweepWith([]int{17, 17, 34}, false, "seeds=17")
}
