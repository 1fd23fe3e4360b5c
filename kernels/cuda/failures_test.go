//go:build gpu

package cuda_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/optim"
)

// onEachMapping gives a test runs that every mapping can hold, with memory for only a part of them at a time.
func onEachMapping(t *testing.T, test func(*testing.T, cuda.Options, kernels.Recipe, []engine.Run)) {
	needStandIn(t)
	// A card needs room for a whole block, which in Lane and Unit holds many runs.
	for mapping, size := range map[string]int{"lane": 4, "unit": 2, "tile": 1, "grid": 1} {
		t.Run(mapping, func(t *testing.T) {
			recipe, runs := runsOf(t, problem(2, 2, 1, 3), optim.Choices{"optimizer": "sgd", "batch": 1, "epochs": 1, "stop": "none"}, 120*size)
			test(t, cuda.Options{Mapping: mapping, Memory: scarce * int64(size)}, recipe, runs)
		})
	}
}

// failedCleanly checks for an error of one line that names a cause, and for no results.
func failedCleanly(t *testing.T, err error, cause string, got []engine.Result) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "\n") {
		t.Errorf("the error is %v, want one line with %q", err, cause)
	}
	sameBits(t, got, make([]engine.Result, len(got)))
}

func TestDriverFailuresLoseNoFinishedRun(t *testing.T) {
	onEachMapping(t, func(t *testing.T, options cuda.Options, recipe kernels.Recipe, runs []engine.Run) {
		sound := open(t, options)
		want := conformance.Train(t, sound, recipe, runs...)
		if got := sound.Latest().Mapping.String(); !strings.HasPrefix(got, options.Mapping) {
			t.Fatalf("the mapping is %s", got)
		}
		survivors := 0
		for call, times := range map[string][]int{
			"cuModuleLoadData": {1}, "cuModuleGetFunction": {1}, "cuFuncSetAttribute": {1}, "cuMemsetD8Async": {1},
			"cuOccupancyMaxActiveBlocksPerMultiprocessor": {1}, "cuCtxSetCurrent": {1}, "cuStreamCreate": {1, 2},
			"cuMemAlloc_v2": {1, 4, 7}, "cuMemHostAlloc": {1, 2, 3}, "cuLaunchKernel": {1, 4},
			"cuMemcpyHtoDAsync_v2": {1, 2, 9}, "cuMemcpyDtoHAsync_v2": {1, 2, 5}, "cuStreamSynchronize": {1, 3, 8, 9, 10},
		} {
			for _, n := range times {
				t.Run(fmt.Sprint(call, ":", n), func(t *testing.T) {
					backend := open(t, options)
					t.Setenv("STANDIN_FAIL", fmt.Sprint(call, ":", n))
					cohort, got := conformance.Cohort(recipe, runs...)
					err := backend.Train(t.Context(), cohort)
					if err == nil || !strings.Contains(err.Error(), "GPU 0 (Stand-in, not a GPU): "+strings.TrimSuffix(call, "_v2")) {
						t.Errorf("Train returned %v", err)
					}
					for i := range got {
						if got[i].Status != kernels.Running {
							survivors++
							sameBits(t, got[i:i+1], want[i:i+1])
						}
					}
				})
			}
		}
		if survivors == 0 {
			t.Error("no failure came after a run had finished")
		}
	})
}

func TestCooperativeLaunchFails(t *testing.T) {
	needStandIn(t)
	backend := open(t, cuda.Options{Mapping: "grid"})
	recipe, runs := cooperative(t)
	for _, plan := range []string{"cuLaunchCooperativeKernel:1", "cuLaunchCooperativeKernel:2"} { // the second needs the first's lock back
		t.Setenv("STANDIN_FAIL", plan)
		cohort, got := conformance.Cohort(recipe, runs...)
		failedCleanly(t, backend.Train(t.Context(), cohort), "GPU 0 (Stand-in, not a GPU): cuLaunchCooperativeKernel", got)
	}
}

func TestFailuresHaveClearMessages(t *testing.T) {
	needStandIn(t)
	recipe, runs := small(t, 2)
	for _, c := range []struct {
		variable, value string
		options         cuda.Options
		want            string
	}{
		{"STANDIN_FAIL", "nvrtcCompileProgram:1", cuda.Options{CacheDir: t.TempDir()}, "compiling a kernel"},
		{"STANDIN_ALLOCATABLE", "1", cuda.Options{}, "cuMemAlloc: out of memory"},
		{"STANDIN_FAIL", "", cuda.Options{Memory: 1 << 10}, "a run and its data need 1 MiB"},
		{"STANDIN_FAIL", "cuDevicePrimaryCtxRetain:2", cuda.Options{}, "GPU 1 (Stand-in, not a GPU): cuDevicePrimaryCtxRetain"},
		{"STANDIN_FAIL", "", cuda.Options{Devices: []int{0, 2}}, "there is no GPU 2; this machine shows 2"},
		{"STANDIN_FAIL", "", cuda.Options{Mapping: "warp"}, `there is no mapping "warp"`},
		{"MYRIAD_NVRTC", "missing.so", cuda.Options{}, "MYRIAD_NVRTC: missing.so cannot be loaded"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Setenv("STANDIN_DEVICES", "2")
			t.Setenv(c.variable, c.value)
			if c.options.CacheDir == "" {
				c.options.CacheDir = cache
			}
			cohort, got := conformance.Cohort(recipe, runs...)
			backend, err := cuda.Open(c.options)
			if err == nil {
				err = errors.Join(backend.Train(t.Context(), cohort), backend.Close())
			}
			failedCleanly(t, err, c.want, got)
		})
	}
}
