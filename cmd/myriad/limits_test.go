//go:build linux && !race

package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/dustin/go-humanize"
)

// The race detector's own memory would not fit under the cap.
func TestPastALimitTheRefusalNeedsLittleMemoryAndTime(t *testing.T) {
	spec := writeSpec(t, t.TempDir(), "data.generator = 'finnoff:net_0_n'\n")
	for sets, limit := range map[string]string{
		"seeds=20000001":         "20000000 runs",
		"seeds=9000000000000000": "20000000 runs",
		"seeds=1 samples=1000001 train.decay={uniform=[0,1]}":                 "the limit is 1000000",
		"network.hidden=1000000x1000000x1000000":                              "the limit is 20000000",
		"network.hidden=99999999999999999999":                                 "1000000 units",
		"samples=1000 network.hidden={integer=[100000,300000]}":               "200000000 weights",
		"samples=50000 train.optimizer=sgd train.batch={integer=[1,1000000]}": "10000 combinations",
		"train.epochs=10000001":                                               "10000000",
		"data.rows=2000000000,1,1":                                            "data.rows",
		"data.generator=parity:60":                                            "data.generator",
	} {
		// Ten seconds of processor time, and 512 MiB.
		args := []string{"-c", `ulimit -t 10 && ulimit -d 524288 && exec myriad "$@"`, "sh", "sweep", spec, "--out", filepath.Join(t.TempDir(), "out")}
		for set := range strings.FieldsSeq(sets) {
			args = append(args, "--set", set)
		}
		process := exec.Command("sh", args...)
		if output, _ := process.CombinedOutput(); process.ProcessState.ExitCode() != exitBadInput || !strings.Contains(string(output), limit) {
			t.Errorf("%s: %v: %.300s", sets, process.ProcessState, output)
		}
	}
}

// underLimit runs a sweep with so many KiB for its data, and returns what it printed and its peak memory in bytes.
func underLimit(limit, spec, out string, args ...string) (output string, status int, peak int64) {
	script := "ulimit -d " + limit + ` && exec myriad sweep "$@"`
	process := exec.Command("sh", append([]string{"-c", script, "sh", spec, "--out", out, "--threads", "2", "--device", "cpu"}, args...)...)
	text, _ := process.CombinedOutput()
	return string(text), process.ProcessState.ExitCode(), process.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
}

// Each of its runs draws a table of 26 MB, and a thread trains 8 or 16 of them at once.
const manyTables = "seeds = 16\ndata.generator = 'finnoff:id_7_n'\ndata.rows = [200000, 10, 10]\n[train]\noptimizer = 'sgd'\nbatch = 1\nepochs = 1\n"

func TestTheForecastOfMemoryIsAtMostAFifthShort(t *testing.T) {
	const small = "data.generator = 'spirals'\ntrain.epochs = 2\n"
	for _, text := range []string{
		manyTables,
		small + "seeds = 100000\nnetwork.hidden = '1'\n",
		small + "seeds = 4\nnetwork.hidden = '700x700'\ntrain.optimizer = 'lbfgs'\n",
		small + "seeds = 1\nsamples = 150\nnetwork.hidden = {integer = [1, 2000]}\n",
	} {
		spec := writeSpec(t, t.TempDir(), text)
		forecast, _, _ := underLimit("unlimited", spec, t.TempDir(), "--dry-run")
		line := regexp.MustCompile(`memory +about (.*)`).FindStringSubmatch(forecast)
		output, status, peak := underLimit("unlimited", spec, t.TempDir(), "--checkpoint", "1ms")
		if line == nil || status != 0 {
			t.Fatalf("%s%s", forecast, output)
		}
		if foretold, _ := humanize.ParseBytes(line[1]); int64(foretold) < peak*4/5 || int64(foretold) > 3*peak {
			t.Errorf("%s: %s foretold, and %d MiB used", text, line[1], peak>>20)
		}
	}
}

func TestASweepThatDoesNotFitGoesInWavesOrIsRefused(t *testing.T) {
	spec, whole, waves := writeSpec(t, t.TempDir(), manyTables), t.TempDir(), t.TempDir()
	myriad(t, "sweep", spec, "--out", whole, "--device", "cpu")
	if output, status, _ := underLimit("350000", spec, waves); status != 0 || !strings.Contains(output, "in smaller waves") {
		t.Fatalf("status %d: %.500s", status, output)
	}
	if myriad(t, "results", waves) != myriad(t, "results", whole) {
		t.Error("waves change the results")
	}
	for _, set := range []string{"network.hidden=4000x4000", "data.rows=5000000,10,10"} {
		out := filepath.Join(t.TempDir(), "out")
		output, status, _ := underLimit("350000", spec, out, "--set", set)
		if _, err := os.Stat(out); status != exitBadInput || err == nil || !strings.Contains(output, "of memory") || strings.Contains(output, "goroutine") {
			t.Errorf("%s: status %d: %.500s", set, status, output)
		}
	}
}
