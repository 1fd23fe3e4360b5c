//go:build !gpu

package main

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestABinaryWithoutCUDASaysSoInAdvance(t *testing.T) {
	spec := writeSpec(t, t.TempDir(), "seeds = 100000\ndata.generator = 'spirals'\nnetwork.hidden = '32x32'\n")
	for command, status := range map[string]int{
		"sweep --dry-run":                      0,
		"sweep --dry-run --device cuda":        exitFailure,
		"submit --shards 2 --gpus 1":           exitBadInput,
		"submit --shards 2 --gpus 1 --dry-run": exitBadInput,
	} {
		process := exec.Command("myriad", append(strings.Fields(command), spec, "--out", filepath.Join(t.TempDir(), "out"))...)
		output, _ := process.CombinedOutput()
		if process.ProcessState.ExitCode() != status || !strings.Contains(string(output), "built without CUDA") || regexp.MustCompile(`device +cuda`).Match(output) {
			t.Errorf("%s: %v: %s", command, process.ProcessState, output)
		}
	}
	if script := myriad(t, "submit", spec, "--out", t.TempDir(), "--shards", "2", "--gpus", "1", "--dry-run", "--program", "other"); !strings.Contains(script, "exec other ") {
		t.Errorf("with the nodes' own program:\n%s", script)
	}
}
