package sweep_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// small has 24 runs in three cohorts, on 40 rows that each replicate splits and scales anew.
const small = `
seeds = 6
[data]
path = "scg-snns/data.csv"
target = "y"
[network]
hidden = "3"
[train]
epochs = 20
[[method]]
optimizer = "scg"
[[method]]
optimizer = "adam"
rate = [0.01, 0.1]
batch = 8
[[method]]
preset = "prune-magnitude"
optimizer = "rprop"
prune_wait = 5
prune_share = 0.5
`

func parse(t testing.TB, text string, overrides ...string) *spec.Spec {
	t.Helper()
	s, err := spec.Parse("testdata/s.toml", []byte(text), overrides...)
	must(t, err)
	return s
}

func run(t testing.TB, s *spec.Spec, dir string, options sweep.Options) *sweep.Folder {
	t.Helper()
	folder, err := sweep.Run(context.Background(), s, dir, options)
	must(t, err)
	return folder
}

// trained runs a spec, and counts the runs that it had to train.
func trained(t testing.TB, s *spec.Spec, dir string) (folder *sweep.Folder, runs int) {
	t.Helper()
	folder = run(t, s, dir, sweep.Options{Progress: func(done, _ int) { runs = done }})
	return folder, runs
}

// contents is every bit that a folder holds of its runs.
func contents(t testing.TB, folder *sweep.Folder) string {
	t.Helper()
	var text strings.Builder
	must(t, folder.WriteCSV(&text))
	for record := range folder.Records() {
		details, err := folder.Details(record)
		must(t, err)
		fmt.Fprintln(&text, *details)
	}
	return text.String()
}

func logs(t testing.TB, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "runs-*.log"))
	must(t, err)
	return paths
}

// copyFiles copies the files of folders into one, as cp does.
func copyFiles(t testing.TB, to string, from ...string) {
	t.Helper()
	for _, dir := range from {
		entries, err := os.ReadDir(dir)
		must(t, err)
		for _, entry := range entries {
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			must(t, err)
			must(t, os.WriteFile(filepath.Join(to, entry.Name()), content, 0o600))
		}
	}
}

// A spy is the CPU backend, with a chance to change each cohort first.
type spy struct {
	engine.Backend
	change func(cohort *engine.Cohort)
}

func newSpy(t testing.TB, change func(cohort *engine.Cohort)) sweep.Options {
	t.Helper()
	backend, release, err := sweep.OpenBackend("cpu", 0)
	must(t, err)
	t.Cleanup(release)
	return sweep.Options{Backend: spy{backend, change}}
}

func (s spy) Train(ctx context.Context, cohorts ...*engine.Cohort) error {
	for _, cohort := range cohorts {
		s.change(cohort)
	}
	return s.Backend.Train(ctx, cohorts...)
}

// failingAfter gives a backend that fails once it has finished so many runs.
func failingAfter(t testing.TB, runs int, failure error) sweep.Options {
	var finished atomic.Int64
	return newSpy(t, func(cohort *engine.Cohort) {
		done := cohort.Done
		cohort.Done = func(i int, result *engine.Result) error {
			if finished.Add(1) > int64(runs) {
				return failure
			}
			return done(i, result)
		}
	})
}

func (s spy) Instructions() string { return s.Backend.(engine.CPU).Instructions() }
