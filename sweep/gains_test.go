package sweep_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/kernels/cpu"
	"github.com/myriad/myriad/sweep"
)

// noted runs a spec, and returns what it told the user.
func noted(t *testing.T, dir, text string, shard sweep.Shard, overrides ...string) (folder *sweep.Folder, notes string) {
	t.Helper()
	folder = run(t, parse(t, text, overrides...), dir, sweep.Options{Shard: shard, Note: func(line string) { notes += line + "\n" }})
	return folder, notes
}

func TestDetailsKeptAtDifferentTimesAddUp(t *testing.T) {
	want := uninterrupted(t, small)
	for _, order := range [][2]string{{"keep.curves=none", "keep.weights=none"}, {"keep.weights=none", "keep.curves=none"}} {
		dir := t.TempDir()
		run(t, parse(t, small, order[0]), dir, sweep.Options{})
		run(t, parse(t, small, order[1]), dir, sweep.Options{})
		if folder, runs := trained(t, parse(t, small), dir); runs != 0 || contents(t, folder) != want {
			t.Errorf("%q: %d runs were trained again, or a part is lost", order, runs)
		}
	}
}

func TestARecordKeepsItsInstructionSetThroughATopUp(t *testing.T) {
	sets := cpu.InstructionSets()
	if len(sets) < 2 {
		t.Skip("needs two instruction sets")
	}
	sweepInHalves := func(overrides ...string) (folder *sweep.Folder, notes string) {
		dir := t.TempDir()
		for index, set := range []string{sets[1], sets[0]} {
			t.Setenv("MYRIAD_CPU", set)
			folder, notes = noted(t, dir, small, sweep.Shard{Index: index, Count: 2}, overrides...)
		}
		return folder, notes
	}
	want, _ := sweepInHalves()
	bare, notes := sweepInHalves("keep.weights=none")
	if !strings.Contains(notes, fmt.Sprintf("has runs from cpu %s and cpu %s", sets[1], sets[0])) {
		t.Errorf("the mixture passed unremarked: %s", notes)
	}
	toppedUp, _ := noted(t, bare.Dir, small, sweep.Shard{})
	for record := range toppedUp.Records() {
		if set := sets[1-record.Seed%2]; record.Instructions != set {
			t.Errorf("seed %d names %q, want %q", record.Seed, record.Instructions, set)
		}
	}
	if contents(t, toppedUp) != contents(t, want) {
		t.Error("the top-up changed a record, or gave it weights of another rounding")
	}
}

func TestDetailsThatCannotMatchTheirRecordAreNotAdded(t *testing.T) {
	dir := t.TempDir()
	before := run(t, parse(t, tiny, "keep.weights=none"), dir, sweep.Options{Device: "reference"})
	var notes string
	after := run(t, parse(t, tiny), dir, sweep.Options{Device: "cpu", Note: func(line string) { notes += line }})
	if contents(t, after) != contents(t, before) || !strings.Contains(notes, "3 runs still lack weights or curves") || !strings.Contains(notes, "made on reference") {
		t.Errorf("the records changed, or the notes are %q", notes)
	}
	if folder := run(t, parse(t, tiny), dir, sweep.Options{Device: "reference"}); len(folder.KeptRuns(0)) != 3 {
		t.Error("the remedy does not work")
	}
}

func TestTheUsersOwnFilesAreLeftAlone(t *testing.T) {
	dir, want := t.TempDir(), uninterrupted(t, tiny)
	names := []string{"plan-2027.json", "plan-b.json", "runs-today.log", "sizes-1.json", "checkpoint-r1.bin", "device"}
	const text = "my own notes, which are longer than the header of a frame\n"
	for _, name := range names {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	must(t, os.Mkdir(filepath.Join(dir, "runs-old.log"), 0o700))
	if folder, notes := noted(t, dir, tiny, sweep.Shard{}); contents(t, folder) != want || folder.Warnings() != nil || strings.Contains(notes, "warning") {
		t.Errorf("%q; %s", folder.Warnings(), notes)
	}
	if slices.ContainsFunc(names, func(name string) bool {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		return string(content) != text
	}) {
		t.Error("a file of the user's has changed")
	}

	dir = t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "format"), []byte(text), 0o600))
	if _, err := sweep.Run(context.Background(), parse(t, tiny), dir, sweep.Options{}); !badinput.Is(err) || !strings.Contains(err.Error(), "is not myriad's") {
		t.Errorf("a file called format gave %v", err)
	}
}
