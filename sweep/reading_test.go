package sweep_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/rank"
	"github.com/myriad/myriad/sweep/spec"
)

// The first release swept testdata/first-reading from the files in it. It read the float32s of singles.parquet as this one
// does. In untidy.csv it took codes for amounts, sodium for a missing value, and totals and copies for data, and it left out durations.
func firstReading(t *testing.T) (dir string, read func(overrides ...string) *spec.Spec) {
	dir = t.TempDir()
	copyFiles(t, dir, "testdata/first-reading")
	return dir, func(overrides ...string) *spec.Spec {
		s, err := spec.Read(filepath.Join(dir, "sweep.toml"), append(overrides, "seeds=3")...)
		must(t, err)
		return s
	}
}

func TestAFolderIsRankedOnItsDataAsItWasRead(t *testing.T) {
	dir, _ := firstReading(t)
	folder, err := sweep.Open(dir)
	must(t, err)
	ranking, err := rank.New(t.Context(), folder, rank.Options{})
	must(t, err)
	for i, problem := range ranking.Problems {
		if flattered := strings.Contains(strings.Join(problem.Notes, "\n"), "24 rows equal others"); !problem.RowError || flattered != (i == 1) {
			t.Errorf("%s: %q", problem.Name, problem.Notes)
		}
	}
}

func TestAFolderResumesOnlyWithTheKeysThatItsRefusalNames(t *testing.T) {
	dir, read := firstReading(t)
	keys := []string{`ignore = ["ride"]`, `keep_totals = true`, `missing = ["Na"]`, `numeric = ["zip"]`, `split_copies = true`}
	var overrides []string
	for len(keys) > 0 {
		if _, err := sweep.Run(t.Context(), read(overrides...), dir, sweep.Options{}); !badinput.Is(err) || !strings.Contains(err.Error(), `"untidy" with `+strings.Join(keys, " and ")+".") {
			t.Fatalf("with %q: %v", overrides, err)
		}
		overrides, keys = append(overrides, "data.2."+keys[0]), keys[1:]
	}
	if folder, runs := trained(t, read(overrides...), dir); runs != 2 || folder.Finished() != 6 {
		t.Errorf("it trained %d runs and has %d, want 2 and 6", runs, folder.Finished())
	}
}

func TestNoKeysMakeChangedDataAFoldersOwn(t *testing.T) {
	dir, read := firstReading(t)
	path := filepath.Join(dir, "untidy.csv")
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, []byte(strings.ReplaceAll(string(text), "60601", "60602")), 0o600))
	if _, err := sweep.Run(t.Context(), read(), dir, sweep.Options{}); !badinput.Is(err) || !strings.Contains(err.Error(), `the data of "untidy" has changed`) {
		t.Errorf("got %v", err)
	}
}
