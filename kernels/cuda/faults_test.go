//go:build gpu

package cuda_test

import (
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/optim"
)

// trainWithFault trains small runs with a kernel in which some text has been replaced, and checks that they fail for a cause.
func trainWithFault(t *testing.T, mapping, right, wrong, cause string) {
	t.Helper()
	choices := optim.Choices{"optimizer": "sgd", "batch": 4, "epochs": 4, "stop": "none"}
	if mapping == "unit" {
		choices["batch"] = 1
	}
	recipe, runs := runsOf(t, problem(2, 2, 1, 8), choices, 16)
	backend, err := cuda.Open(cuda.Options{Mapping: mapping, CacheDir: cache})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = backend.Close() }() // after a fault in a launch, every call fails
	backend.PlantFault(right, wrong)
	cohort, got := conformance.Cohort(recipe, runs...)
	failedCleanly(t, backend.Train(t.Context(), cohort), cause, got)
}

func TestSelfCheckCatchesAWrongTanh(t *testing.T) {
	t.Parallel()
	for _, mapping := range []string{"lane", "unit", "tile", "grid"} {
		t.Run(mapping, func(t *testing.T) {
			t.Parallel()
			trainWithFault(t, mapping, "return tanh(x);", "return 1.002 * tanh(x);", "weights differ from the CPU's")
		})
	}
}

// The first team of a block keeps its memory to itself, so a check of one run would pass.
func TestSelfCheckCatchesTeamsThatShareMemory(t *testing.T) {
	t.Setenv("STANDIN_RACES", "0") // a GPU does not report them
	trainWithFault(t, "lane:4x1", "threadIdx.x / TEAM * SHARED", "min(threadIdx.x / TEAM, 1) * SHARED", "differs from its original")
}

func TestSelfCheckCatchesAFewBitsInTheSecondBlock(t *testing.T) {
	t.Parallel()
	trainWithFault(t, "lane:4x1", "return tanh(x);", "return tanh(x) + 1e-14 * blockIdx.x;", "differs from its original")
}

// Resuming from a checkpoint starts at the wrong epoch; going on from a slot between launches does not.
func TestSelfCheckCatchesAWrongResume(t *testing.T) {
	t.Parallel()
	const right = "run.setup(true);"
	trainWithFault(t, "lane:4x1", right, right+"if (begins && slot->job.resume) run.status() = FINISHED;", "differs from its original")
}

func TestStandInCatchesAMissingSyncwarp(t *testing.T) {
	needStandIn(t)
	trainWithFault(t, "lane:4x1", "(TEAM > 1) __syncwarp();", `(TEAM > 1) asm volatile("" ::: "memory");`, "a race between")
}
