package store

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ratePlan has a configuration for each rate, whose key is the rate.
func ratePlan(seeds int, rates ...float64) *Plan {
	plan := &Plan{
		Axes:     []string{"rate"},
		Problems: []Problem{{Name: "p", Hash: "h"}},
		Families: []Family{{Method: "sgd", Choices: map[string]any{"epochs": 5.0}}},
	}
	for _, rate := range rates {
		plan.Configurations = append(plan.Configurations, Configuration{Key: Key(rate), Seeds: seeds, Values: []any{rate}})
	}
	return plan
}

func outcome(seed int) *Outcome {
	x := float64(seed)
	return &Outcome{
		Device: "cpu", Instructions: "avx2", Status: kernels.Stopped, Epochs: 10 + seed, Gradients: 20.5 + x, Weights: 7,
		Rows: [3]int{8, 4, 0}, Loss: [3]float64{x / 3, x / 7, math.NaN()}, Error: [3]float64{x / 9, x / 11, math.NaN()},
	}
}

func details(seed int) *Details {
	return []*Details{
		{Weights: []float64{0.5, -2}, Columns: []engine.Affine{{Shift: 1, Scale: 0.1, Fill: 3}}},
		{Weights: []float64{0.1}, Curve: []Point{{5, 10, 7.5, 0.25, math.NaN()}}},
		{Inputs: []bool{true, false, false, true, true, false, false, false, true}},
		{},
	}[seed%4]
}

// write appends some seeds of one configuration as one log.
func write(t testing.TB, dir string, key Key, seeds ...int) {
	t.Helper()
	writer, err := NewWriter(dir)
	must(t, err)
	for _, seed := range seeds {
		must(t, writer.Append(key, seed, outcome(seed), details(seed)))
	}
	must(t, writer.Close())
}

func read(t testing.TB, dir string) *Snapshot {
	t.Helper()
	snapshot, err := Read(dir)
	must(t, err)
	return snapshot
}

// intactSeeds checks every record against what write gave it, and returns their seeds.
func intactSeeds(t testing.TB, s *Snapshot) []int {
	t.Helper()
	seeds := []int{}
	for record := range s.Records() {
		kept, err := s.Details(record)
		must(t, err)
		if diff := cmp.Diff([]any{*outcome(record.Seed), details(record.Seed)}, []any{record.Outcome, kept}, cmpopts.EquateNaNs()); diff != "" {
			t.Fatal(diff)
		}
		seeds = append(seeds, record.Seed)
	}
	return seeds
}

// oneLog is a folder with four records in one log. Record i takes the bytes from ends[i] to ends[i+1].
func oneLog(t testing.TB) (dir, path string, log []byte, ends []int) {
	t.Helper()
	dir, ends = t.TempDir(), []int{0}
	must(t, AddPlan(dir, ratePlan(4, 1)))
	write(t, dir, 1, 0, 1, 2, 3)
	path = filepath.Join(dir, read(t, dir).logs[0])
	log, err := os.ReadFile(path)
	must(t, err)
	for seed := range 4 {
		ends = append(ends, ends[seed]+len(appendRecord(openFrame(nil), 1, seed, outcome(seed), details(seed))))
	}
	return dir, path, log, ends
}

func TestRecordsComeBackInPlanOrderAndOnce(t *testing.T) {
	dir := t.TempDir()
	must(t, AddPlan(dir, ratePlan(5, 1)))
	write(t, dir, 1, 3, 1)
	write(t, dir, 1, 2, 0, 1)
	write(t, dir, 9, 0)
	s := read(t, dir)
	if seeds := intactSeeds(t, s); !slices.Equal(seeds, []int{0, 1, 2, 3}) || s.Finished() != 4 || s.Complete() || s.Unplanned != 1 {
		t.Errorf("seeds %v, %d finished, %d unplanned", seeds, s.Finished(), s.Unplanned)
	}
	id, _ := ParseID(Key(1).Run(2).String())
	if record, found := s.Find(id); !found || record.Seed != 2 {
		t.Errorf("Find gave %v, %v", record, found)
	}
}

func TestIDsAreSplitMix64(t *testing.T) {
	// The generator's published first output for the state 0.
	if id := Key(0).Run(0).String(); id != "re220a8397b1dcdaf" {
		t.Error(id)
	}
}

func TestRecordBytes(t *testing.T) {
	if size := len(appendRecord(openFrame(nil), 0, 0, &Outcome{Device: "cpu", Instructions: "avx512"}, &Details{})); size != RecordBytes {
		t.Error(size)
	}
}

func TestACutLosesOnlyTheTornRecord(t *testing.T) {
	dir, path, log, ends := oneLog(t)
	for cut := range len(log) + 1 {
		must(t, os.WriteFile(path, log[:cut], 0o600))
		whole, _ := slices.BinarySearch(ends[1:], cut+1)
		if s := read(t, dir); len(intactSeeds(t, s)) != whole || s.Damage != nil {
			t.Fatalf("cut at %d: %d records, want %d; damage %v", cut, s.Finished(), whole, s.Damage)
		}
	}
}

func TestZerosAtTheEndAreNoDamage(t *testing.T) {
	dir, path, log, _ := oneLog(t)
	must(t, os.WriteFile(path, append(log, make([]byte, 500)...), 0o600))
	if s := read(t, dir); !s.Complete() || s.Damage != nil {
		t.Errorf("%d records, damage %v", s.Finished(), s.Damage)
	}
}

func TestEveryDamagedByteIsReportedAndCostsOneRecord(t *testing.T) {
	dir, path, log, ends := oneLog(t)
	for at := range log {
		damaged := slices.Clone(log)
		damaged[at] ^= 0x40
		must(t, os.WriteFile(path, damaged, 0o600))
		hit, _ := slices.BinarySearch(ends[1:], at+1)
		s := read(t, dir)
		want := []Damage{{path, int64(ends[hit]), int64(ends[hit+1])}}
		if seeds := intactSeeds(t, s); !slices.Equal(seeds, slices.Delete([]int{0, 1, 2, 3}, hit, hit+1)) || !slices.Equal(s.Damage, want) {
			t.Fatalf("byte %d: seeds %v, damage %v, want %v", at, seeds, s.Damage, want)
		}
	}
}

func TestAHoleOfZerosIsDamage(t *testing.T) {
	dir, path, log, ends := oneLog(t)
	clear(log[ends[1]:ends[2]])
	must(t, os.WriteFile(path, log, 0o600))
	if s := read(t, dir); s.Finished() != 3 || len(s.Damage) != 1 {
		t.Errorf("%d records, damage %v", s.Finished(), s.Damage)
	}
}

func TestReadingWhileManyWrite(t *testing.T) {
	const writers, seeds = 4, 8000
	dir := t.TempDir()
	must(t, AddPlan(dir, ratePlan(seeds, 1)))
	all := make([]int, seeds)
	for seed := range all {
		all[seed] = seed
	}
	var group sync.WaitGroup
	for range writers {
		group.Go(func() { write(t, dir, 1, all...) })
	}
	for finished := 0; finished < seeds && !t.Failed(); {
		s := read(t, dir)
		if s.Finished() < finished || s.Damage != nil {
			t.Errorf("%d records after %d; damage %v", s.Finished(), finished, s.Damage)
		}
		finished = s.Finished()
	}
	group.Wait()
}

func TestAFailedWriteIsReturnedAndSticks(t *testing.T) {
	dir, _, _, _ := oneLog(t)
	writer, err := NewWriter(dir)
	must(t, err)
	writer.log = &growingLog{}
	if writer.log.hidden, err = os.OpenFile("/dev/full", os.O_WRONLY, 0); err != nil {
		t.Skip("needs /dev/full")
	}
	err = writer.Append(1, 0, outcome(0), &Details{Weights: make([]float64, flushBytes)})
	if err == nil || !errors.Is(writer.Append(1, 1, outcome(1), details(1)), err) || !errors.Is(writer.Close(), err) {
		t.Errorf("got %v", err)
	}
}

func TestPlansMerge(t *testing.T) {
	dir := t.TempDir()
	for _, plan := range []*Plan{ratePlan(4, 1), ratePlan(2, 2, 1, 3), ratePlan(6, 3), ratePlan(6, 3)} {
		must(t, AddPlan(dir, plan))
	}
	const want = "[{2 0 0 2 0 0 [2]} {1 0 0 4 0 0 [1]} {3 0 0 6 0 0 [3]}]"
	if got := fmt.Sprint(read(t, dir).Configurations); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	_, foreseen := ReadAs(dir, ratePlan(1, 1, 3, 4))
	if conflict, ok := errors.AsType[*ConflictError](foreseen); !ok || conflict.Change != "rate was 2 and is now 4" {
		t.Errorf("got %v", foreseen)
	}
	if _, ok := errors.AsType[*ConflictError](AddPlan(dir, ratePlan(1, 1, 3, 4))); !ok || fmt.Sprint(read(t, dir).Configurations) != want {
		t.Error("a conflicting plan was added")
	}
}

func TestFoldersThatCannotBeRead(t *testing.T) {
	other := t.TempDir()
	must(t, AddPlan(other, ratePlan(1, 7)))
	for want, change := range map[string]func(dir, plan string) error{
		"newer myriad, in format 3": func(dir, _ string) error { return WriteFile(dir, formatFile, []byte("myriad store 3\n")) },
		`"format" is damaged`:       func(dir, _ string) error { return WriteFile(dir, formatFile, []byte("?")) },
		"no sweep":                  func(dir, _ string) error { return os.RemoveAll(dir) },
		"checksum":                  func(dir, plan string) error { return WriteFile(dir, plan, []byte("{}")) },
		"two different sweeps": func(dir, _ string) error {
			return errors.Join(os.Remove(filepath.Join(dir, formatFile)), os.CopyFS(dir, os.DirFS(other)))
		},
	} {
		dir, _, _, _ := oneLog(t)
		plans, _ := listPlans(dir)
		must(t, change(dir, plans[0]))
		if _, err := Read(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCheckpoints(t *testing.T) {
	dir, id, state := t.TempDir(), Key(1).Run(0), []float64{1, math.Pi, -0.1}
	first, err := NewWriter(dir)
	must(t, err)
	must(t, errors.Join(first.SaveCheckpoint(id, "cpu", state), first.Close()))

	second, err := NewWriter(dir)
	must(t, err)
	same, _ := second.LoadCheckpoint(id, "cpu")
	foreign, _ := second.LoadCheckpoint(id, "cuda")
	if !second.Checkpoints()[id] || !slices.Equal(same, state) || foreign != nil {
		t.Errorf("found %v, loaded %v and %v", second.Checkpoints(), same, foreign)
	}
	must(t, os.Truncate(filepath.Join(dir, checkpointName(id)), 24))
	if _, err := second.LoadCheckpoint(id, "cpu"); !errors.Is(err, ErrDamagedCheckpoint) {
		t.Errorf("a cut checkpoint gave %v", err)
	}
	must(t, errors.Join(second.Append(1, 0, outcome(0), details(0)), second.Close()))
	if left, _ := listCheckpoints(dir); len(left) != 0 {
		t.Errorf("the record left checkpoints %v", left)
	}
}
