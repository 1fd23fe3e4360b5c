package store

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// copyVisible does what `cp from/* to/` does.
func copyVisible(t *testing.T, from, to string) {
	t.Helper()
	entries, err := os.ReadDir(from)
	must(t, err)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), ".") {
			content, err := os.ReadFile(filepath.Join(from, entry.Name()))
			must(t, err)
			must(t, os.WriteFile(filepath.Join(to, entry.Name()), content, 0o600))
		}
	}
}

func TestAStaleCopyNeverCutsALogShort(t *testing.T) {
	live, stale := t.TempDir(), t.TempDir()
	must(t, AddPlan(live, ratePlan(4, 1)))
	writer, err := NewWriter(live)
	must(t, err)
	record := func(seed int) {
		must(t, writer.Append(1, seed, outcome(seed), details(seed)))
		writer.mutex.Lock()
		defer writer.mutex.Unlock()
		writer.flush()
	}
	expect := func(when string, s *Snapshot, want ...int) {
		if seeds := intactSeeds(t, s); !slices.Equal(seeds, want) || s.Damage != nil {
			t.Errorf("%s: seeds %v, want %v; damage %v", when, seeds, want, s.Damage)
		}
	}
	record(0)
	copyVisible(t, live, stale)
	expect("in the copy", read(t, stale), 0)
	record(1)
	copyVisible(t, stale, live)
	early := read(t, live)
	expect("while the log is open, as it is after a crash", early, 0, 1)
	record(2)
	must(t, writer.Close())
	expect("in a snapshot from before the log was closed", early, 0, 1)
	copyVisible(t, stale, live)
	expect("after the log is closed", read(t, live), 0, 1, 2)
	copyVisible(t, live, stale)
	expect("in the copy, brought up to date", read(t, stale), 0, 1, 2)
}

func TestAFullLogIsClosedAndAnotherBegun(t *testing.T) {
	dir := t.TempDir()
	must(t, AddPlan(dir, ratePlan(2, 1)))
	writer, err := NewWriter(dir)
	must(t, err)
	must(t, writer.Append(1, 0, outcome(0), details(0)))
	writer.sync()
	writer.mutex.Lock()
	writer.log.size = fullLogBytes
	writer.mutex.Unlock()
	writer.sync()
	must(t, writer.Append(1, 1, outcome(1), details(1)))
	must(t, writer.Close())
	if files, _ := listFiles(dir, anyLogName); len(files) != 2 || len(intactSeeds(t, read(t, dir))) != 2 {
		t.Errorf("the logs are %q", files)
	}
}

func TestRecordsOfDifferentRoundingAreNotMixed(t *testing.T) {
	weights, curve := &Details{Weights: []float64{1}}, &Details{Curve: []Point{{Epoch: 1}}}
	for _, order := range [][2]*Details{{weights, curve}, {curve, weights}} {
		dir := t.TempDir()
		must(t, AddPlan(dir, ratePlan(1, 1)))
		writer, err := NewWriter(dir)
		must(t, err)
		for i, kept := range order {
			must(t, writer.Append(1, 0, outcome(i), kept))
		}
		must(t, writer.Close())
		record, _ := read(t, dir).Record(0, 0)
		if record.Kept != KeptWeights || record.Epochs != outcome(slices.Index(order[:], weights)).Epochs {
			t.Errorf("the record with the weights should stand alone, not %+v", record)
		}
	}
}
