//go:build unix

package main

import (
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep"
)

// busy has many short runs with large records, so that its log is written often.
const busy = `
seeds = 150
[data]
generator = "parity:4"
[network]
hidden = "32x32"
[train]
optimizer = ["scg", "adam"]
epochs = 40
`

// finished counts a folder's runs, which must all be intact.
func finished(t *testing.T, dir string) int {
	t.Helper()
	folder, err := sweep.Open(dir)
	if err != nil && strings.Contains(err.Error(), "no sweep") {
		return 0
	}
	must(t, err)
	if store.Of(folder).Damage != nil {
		t.Fatalf("damage: %v", store.Of(folder).Damage)
	}
	return folder.Finished()
}

func waitUntil(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !condition(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func start(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	process := exec.CommandContext(t.Context(), "myriad", args...)
	must(t, process.Start())
	return process
}

// reference runs a spec without interruption, and returns its results and how long it took.
func reference(t *testing.T, spec string) (results string, took time.Duration) {
	t.Helper()
	dir, began := t.TempDir(), time.Now()
	myriad(t, "sweep", spec, "--out", dir, "--threads", "1")
	return myriad(t, "results", dir), time.Since(began)
}

func TestKillingAtRandomMomentsChangesNothing(t *testing.T) {
	spec := writeSpec(t, t.TempDir(), busy)
	want, took := reference(t, spec)
	random, partial := rand.New(rand.NewPCG(1, 2)), 0
	for range 3 {
		dir, before := t.TempDir(), 0
		args := []string{"sweep", spec, "--out", dir, "--threads", "1", "--checkpoint", "2ms"}
		for kill := range 8 {
			process := start(t, args...)
			if kill%2 == 0 {
				time.Sleep(time.Duration(random.Int64N(int64(took / 3))))
			} else { // however slow the machine is, these come after a write
				waitUntil(t, "more runs are written", func() bool { return before == 300 || finished(t, dir) > before })
			}
			_ = process.Process.Kill() // it may have finished
			_ = process.Wait()
			now := finished(t, dir)
			if now < before {
				t.Fatalf("%d runs after a kill, but %d before it", now, before)
			}
			if before = now; 0 < now && now < 300 {
				partial++
			}
		}
		if myriad(t, args...); myriad(t, "results", dir) != want {
			t.Fatal("the results differ from those of a sweep that was left alone")
		}
	}
	if partial == 0 {
		t.Error("no kill came in the middle of a sweep")
	}
}

func TestSignalsFlushAndHaveTheirOwnStatus(t *testing.T) {
	// The first run is soon over, and the second never would be.
	spec := writeSpec(t, t.TempDir(), "seeds = 1\ndata.generator = 'spirals'\nnetwork.hidden = '64x64'\n"+
		"[[method]]\nepochs = 1\n[[method]]\noptimizer = 'adam'\nepochs = 10000000\n")
	for signal, want := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		dir := t.TempDir()
		process := start(t, "sweep", spec, "--out", dir, "--device", "cpu", "--checkpoint", "20ms")
		waitUntil(t, "the long run is under way", func() bool {
			checkpoints, _ := filepath.Glob(filepath.Join(dir, "checkpoint-*"))
			return checkpoints != nil && finished(t, dir) == 1
		})
		must(t, process.Process.Signal(signal))
		if _ = process.Wait(); process.ProcessState.ExitCode() != want || finished(t, dir) != 1 {
			t.Errorf("%v gave %v and %d runs", signal, process.ProcessState, finished(t, dir))
		}
	}
}

func TestAFullDiskLosesNoRecord(t *testing.T) {
	spec, dir := writeSpec(t, t.TempDir(), busy), t.TempDir()
	want, _ := reference(t, spec)
	// A limit on the size of files makes a write stop partway, as a full disk does.
	limited := exec.Command("sh", "-c", `ulimit -f 200 && exec myriad sweep "$0" --out "$1"`, spec, dir)
	output, _ := limited.CombinedOutput()
	if runs := finished(t, dir); limited.ProcessState.ExitCode() != exitFailure || runs == 0 || runs == 300 || !strings.Contains(string(output), "intact") {
		t.Errorf("%v with %d runs: %s", limited.ProcessState, runs, output)
	}
	if myriad(t, "sweep", spec, "--out", dir); myriad(t, "results", dir) != want {
		t.Error("the results differ from those of a sweep that had room")
	}
}
