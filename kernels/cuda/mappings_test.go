//go:build gpu

package cuda_test

import (
	"maps"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
	"github.com/myriad/myriad/optim"
)

func problem(inputs, hidden, outputs int, counts ...int) conformance.Problem {
	p := conformance.Problem{Layers: mlp.Layers{Inputs: inputs, Hidden: []int{hidden}, Outputs: outputs, Activation: "tanh", Output: "linear"}}
	copy(p.Counts[:], counts)
	return p
}

// runsOf returns runs in float64 with their own data and lengths.
func runsOf(t testing.TB, p conformance.Problem, choices optim.Choices, count int) (kernels.Recipe, []engine.Run) {
	choices = maps.Clone(choices)
	choices["precision"] = "float64"
	configuration, recipe := p.Configure(t, choices, nil)
	runs := make([]engine.Run, count)
	for i := range runs {
		runs[i] = engine.Run{Seed: uint64(i), Data: p.Data(uint64(i)), Settings: maps.Clone(configuration.Settings)}
		runs[i].Settings["epochs"] += float64(i % 3)
	}
	return recipe, runs
}

func matchCPU(t *testing.T, recipe kernels.Recipe, runs []engine.Run, got []engine.Result) {
	t.Helper()
	host, err := cpu.New(cpu.Options{})
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range conformance.Train(t, host, recipe, runs...) {
		if got[i].Status != want.Status || got[i].Epochs != want.Epochs {
			t.Fatalf("run %d is %v after %d epochs, want %v after %d", i, got[i].Status, got[i].Epochs, want.Status, want.Epochs)
		}
		conformance.Near(t, "weights", got[i].Weights, want.Weights, 1e-8)
		conformance.Near(t, "outputs", slices.Concat(got[i].Outputs, got[i].Log), slices.Concat(want.Outputs, want.Log), 1e-10)
	}
}

// TestMappings takes the ways of laying out a run that the conformance suite's small cases do not reach.
// It is small enough to run under compute-sanitizer.
func TestMappings(t *testing.T) {
	t.Parallel()
	rprop := optim.Choices{"optimizer": "rprop", "epochs": 3, "stop": "none"}
	byRows := optim.Choices{"optimizer": "sgd", "batch": 1, "epochs": 2, "stop": "none"}
	pruned := optim.Choices{"optimizer": "sgd", "batch": 1, "epochs": 4, "prune": "magnitude", "prune_wait": 1, "check_every": 1}
	damaged, byPairs := maps.Clone(pruned), maps.Clone(byRows)
	damaged["prune"], byPairs["batch"] = "obd", 2
	for _, c := range []struct {
		name    string
		problem conformance.Problem
		choices optim.Choices
		mapping string
		// reaches matches the source of a kernel that has what the case is for.
		reaches string
	}{
		{"lockstep", problem(3, 2, 1, 21, 5), optim.Choices{"optimizer": "rprop", "epochs": 7, "check_every": 2}, "lane:8x2", `LOCKSTEP = true`},
		{"whole warp", problem(3, 2, 1, 131), rprop, "lane:32x2", `LOCKSTEP = false`},
		{"weights and mask in registers", problem(9, 3, 1, 7, 3), pruned, "lane:1", `(?s)Fragment<Own> v.*Mask<Own> v`},
		{"lone thread with shared weights", problem(5, 5, 1, 5), byPairs, "lane:1x1", `return Team::shared\(\)`},
		{"units distributed", problem(4, 45, 2, 7, 3), pruned, "unit:8", `(?s)MatrixFragment<0, 45, 4,.*Mask<Own> v`},
		{"inputs distributed", problem(121, 3, 1, 7, 3), damaged, "unit:16", `(?s)MatrixFragment<0, 121, 3,`},
		{"units of a whole warp", problem(33, 30, 3, 5), byRows, "unit:32", `TEAM = 32`},
		{"tile of one row", problem(90, 40, 1, 5), byRows, "tile:32x1", `TEAM = 32`},
		{"tile of several warps", problem(64, 72, 3, 70), rprop, "tile", `(?s)TEAM = 256.*return team.slot->state`},
		{"blocks that split a gradient", problem(30, 32, 2, 2000), optim.Choices{"optimizer": "rprop", "epochs": 1}, "grid:1024", `(?s)split \*`},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			backend := open(t, cuda.Options{Mapping: c.mapping})
			recipe, runs := runsOf(t, c.problem, c.choices, 3)
			cohort, got := conformance.Cohort(recipe, runs...)
			cohort.Planned = 1
			if err := backend.Train(t.Context(), cohort); err != nil {
				t.Fatal(err)
			}
			if kernel := backend.Latest(); !regexp.MustCompile(c.reaches).MatchString(kernel.Source) {
				t.Errorf("the kernel (%v) does not match %s", kernel.Mapping, c.reaches)
			}
			matchCPU(t, recipe, runs, got)
		})
	}
}

// A run whose first layer's products are kept can be saved only when they are about to be refreshed.
func TestKeptProductsResume(t *testing.T) {
	t.Parallel()
	options := cuda.Options{Mapping: "grid"}
	if onStandIn {
		options.Memory = 3 << 20 // so that the rows take several chunks
	}
	recipe, runs := runsOf(t, problem(32, 3, 1, 330), optim.Choices{"epochs": 22, "curvature": "exact"}, 1)
	if m := trainAndResume(t, open(t, options), recipe, runs); !m.KeepProducts || onStandIn && m.Rows >= 330 {
		t.Errorf("the mapping is %+v", m)
	}
}

// cooperative is a run of SCG, validated as it goes, with just enough work for two blocks.
func cooperative(t *testing.T) (kernels.Recipe, []engine.Run) {
	return runsOf(t, problem(64, 4, 1, 4000, 40), optim.Choices{"epochs": 22, "stop": "patience:1000", "check_every": 3}, 1)
}

func TestSeveralBlocksResume(t *testing.T) {
	t.Parallel()
	recipe, runs := cooperative(t)
	if m := trainAndResume(t, open(t, cuda.Options{Mapping: "grid"}), recipe, runs); !m.KeepProducts || m.Blocks < 2 {
		t.Errorf("the mapping is %+v", m)
	}
}

// trainAndResume checks a run against the CPU, and against itself from its last checkpoint. It returns the mapping.
func trainAndResume(t *testing.T, backend *cuda.Backend, recipe kernels.Recipe, runs []engine.Run) mapping.Mapping {
	t.Helper()
	cohort, whole := conformance.Cohort(recipe, runs...)
	resumed := slices.Clone(runs)
	cohort.CheckpointEvery = time.Nanosecond
	cohort.Checkpoint = func(i int, state []float64) error {
		resumed[i].Resume = slices.Clone(state)
		return nil
	}
	if err := backend.Train(t.Context(), cohort); err != nil {
		t.Fatal(err)
	}
	if resumed[0].Resume == nil {
		t.Fatal("the run left no checkpoint")
	}
	matchCPU(t, recipe, runs, whole)
	resumed[0].Seed++ // which changes the result if the run starts again
	sameBits(t, conformance.Train(t, backend, recipe, resumed...), whole)
	return backend.Latest().Mapping
}

// A sum over more blocks than a warp has lanes takes several turns.
func TestManyBlocks(t *testing.T) {
	if depth == "" {
		t.Skip("it is slow on the stand-in")
	}
	t.Setenv("STANDIN_SMS", "35")
	backend := open(t, cuda.Options{})
	recipe, runs := runsOf(t, problem(60, 70, 1, 4300), optim.Choices{"epochs": 1, "curvature": "exact"}, 1)
	matchCPU(t, recipe, runs, conformance.Train(t, backend, recipe, runs...))
	if m := backend.Latest().Mapping; m.Blocks <= mapping.Warp {
		t.Errorf("the mapping is %+v", m)
	}
}
