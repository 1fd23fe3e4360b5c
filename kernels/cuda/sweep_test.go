//go:build gpu

package cuda_test

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// An entry is what the ranking says of one configuration.
type entry struct {
	Name                string
	Runs                int
	Measure, Difference struct{ Mean, Margin float64 }
	Differs             bool
}

// Rounding sends single runs different ways, so the devices are compared as a user would compare them: each configuration's
// mean test loss must be within a tenth of the CPU's margin of error, and neither may find the other's leader worse than its own.
func TestASweepOfARealTableAgreesWithTheCPU(t *testing.T) {
	t.Parallel()
	cpuLeader, onCPU := rankOn(t, "cpu")
	gpuLeader, onGPU := rankOn(t, "cuda")
	for name, want := range onCPU {
		got := onGPU[name]
		t.Logf("%s: %.5f on the GPU, %.5f ± %.5f on the CPU", name, got.Measure.Mean, want.Measure.Mean, want.Measure.Margin)
		if got.Runs != want.Runs || !(math.Abs(got.Measure.Mean-want.Measure.Mean) <= want.Measure.Margin/10) {
			t.Errorf("the GPU gives %+v, and the CPU %+v", got, want)
		}
	}
	worse := func(e entry) bool { return e.Differs && e.Difference.Mean > 0 }
	if len(onCPU) < 4 || worse(onGPU[cpuLeader]) || worse(onCPU[gpuLeader]) {
		t.Errorf("of %d configurations %s leads on the GPU, and %s on the CPU", len(onCPU), gpuLeader, cpuLeader)
	}
}

// rankOn sweeps examples/cancer.toml with the command that MYRIAD_COMMAND names.
func rankOn(t *testing.T, device string) (leader string, entries map[string]entry) {
	myriad := func(arguments ...string) []byte {
		var complaints strings.Builder
		command := exec.CommandContext(t.Context(), os.Getenv("MYRIAD_COMMAND"), arguments...)
		command.Env, command.Stderr = append(os.Environ(), "MYRIAD_CACHE="+cache), &complaints
		output, err := command.Output()
		if err != nil {
			t.Fatalf("$MYRIAD_COMMAND %v: %v\n%s", arguments, err, &complaints)
		}
		return output
	}
	folder := t.TempDir()
	sweep := []string{"sweep", filepath.Join(cmp.Or(os.Getenv("MYRIAD_EXAMPLES"), "../../examples"), "cancer.toml"), "--out", folder, "--device", device}
	if onStandIn && depth == "" {
		sweep = append(sweep, "--set", "seeds=4", "--set", "network.hidden=4", "--set", "train.epochs=10")
	}
	myriad(sweep...)
	var ranking struct{ Problems []struct{ Entries []entry } }
	if err := json.Unmarshal(myriad("rank", folder, "--format", "json"), &ranking); err != nil {
		t.Fatal(err)
	}
	entries = map[string]entry{}
	for _, e := range ranking.Problems[0].Entries {
		entries[e.Name] = e
	}
	return ranking.Problems[0].Entries[0].Name, entries
}
