//go:build gpu

package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/optim"
)

func sameBits(t *testing.T, got, want []engine.Result) {
	t.Helper()
	if difference := cmp.Diff(want, got, cmpopts.EquateNaNs()); difference != "" {
		t.Errorf("the runs differ:\n%s", difference)
	}
}

// small is the work of the tests here, which all share its one kernel.
func small(t testing.TB, count int) (kernels.Recipe, []engine.Run) {
	return runsOf(t, problem(2, 2, 1, 7), optim.Choices{"optimizer": "rprop", "epochs": 4}, count)
}

// scarce is memory for a few dozen small runs.
const scarce = 160 << 10

func TestWavesOnSeveralCardsGiveTheSameBits(t *testing.T) {
	recipe, runs := small(t, 700)
	want := conformance.Train(t, open(t, cuda.Options{Devices: []int{0}}), recipe, runs...)
	matchCPU(t, recipe, runs, want)

	t.Setenv("STANDIN_DEVICES", "3")
	backend := open(t, cuda.Options{Memory: scarce})
	var cohorts []*engine.Cohort
	var got [][]engine.Result
	var calls atomic.Int64
	for _, part := range [][]engine.Run{runs[:600], nil, runs[600:601], runs[601:]} {
		cohort, results := conformance.Cohort(recipe, part...)
		done := cohort.Done
		cohort.Done = func(i int, result *engine.Result) error {
			calls.Add(1)
			return done(i, result)
		}
		cohorts, got = append(cohorts, cohort), append(got, results)
	}
	if err := backend.Train(t.Context(), cohorts...); err != nil || calls.Load() != 700 {
		t.Fatalf("Train returned %v after %d results", err, calls.Load())
	}
	sameBits(t, append(append(got[0], got[2]...), got[3]...), want)
}

func TestCachedKernelsAreNotCompiledAgain(t *testing.T) {
	needStandIn(t)
	recipe, runs := small(t, 1)
	want := conformance.Train(t, open(t, cuda.Options{}), recipe, runs...)
	t.Setenv("STANDIN_FAIL", "nvrtcCompileProgram:1")
	sameBits(t, conformance.Train(t, open(t, cuda.Options{}), recipe, runs...), want)
}

func TestCancellingStopsEndlessRuns(t *testing.T) {
	recipe, runs := small(t, 9)
	for _, run := range runs[1:] {
		run.Settings["epochs"] = 1e15
	}
	ctx, cancel := context.WithCancel(t.Context())
	cohort, _ := conformance.Cohort(recipe, runs...)
	cohort.Done = func(int, *engine.Result) error {
		cancel()
		return nil
	}
	if err := open(t, cuda.Options{}).Train(ctx, cohort); !errors.Is(err, context.Canceled) {
		t.Errorf("Train returned %v", err)
	}
}

func TestRunsMustFitTheirCohort(t *testing.T) {
	backend := open(t, cuda.Options{})
	for want, spoil := range map[string]func(*engine.Run){
		"epochs":       func(run *engine.Run) { delete(run.Settings, "epochs") },
		"[8 0 0] rows": func(run *engine.Run) { run.Data = problem(2, 2, 1, 8).Data(0) },
	} {
		recipe, runs := small(t, 2)
		spoil(&runs[1])
		cohort, _ := conformance.Cohort(recipe, runs...)
		if err := backend.Train(t.Context(), cohort); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Train returned %v, want a mention of %s", err, want)
		}
	}
}

// The driver is loaded once in a process, so these cases each take a new one.
func TestStartsWithNoDriverOrDevice(t *testing.T) {
	needStandIn(t)
	for setting, want := range map[string]string{
		"LD_LIBRARY_PATH=":  "no NVIDIA driver",
		"STANDIN_DEVICES=0": `cuInit: no device (CUDA error 100) (CUDA_VISIBLE_DEVICES is "")`,
	} {
		command := exec.Command(os.Args[0])
		command.Env = append(os.Environ(), "MYRIAD_TEST_DESCRIBE=1", "CUDA_VISIBLE_DEVICES=", setting)
		if output, err := command.CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
			t.Errorf("with %s: %v, %s", setting, err, output)
		}
	}
}

func TestDescribeTriesAKernel(t *testing.T) {
	needStandIn(t)
	t.Setenv("MYRIAD_CACHE", t.TempDir())
	// The launch comes first, so that the compiler fails on a kernel that a cache would hold.
	for _, c := range [][2]string{{"cuLaunchKernel:1", "cuLaunchKernel"}, {"nvrtcCompileProgram:1", "compiling a kernel"}} {
		t.Setenv("STANDIN_FAIL", c[0])
		if problems := fmt.Sprint(cuda.Describe().Problems); !strings.Contains(problems, c[1]) {
			t.Errorf("with %s the problems are %s", c[0], problems)
		}
	}
}

func TestPeak(t *testing.T) {
	// No card does fewer operations than a slow core emulating it, or more than 128 multiply-adds a clock at 4 GHz.
	most := float64(cuda.Describe().Devices[0].Multiprocessors) * 128 * 2 * 4e9
	flops, err := open(t, cuda.Options{Devices: []int{0}}).Peak(t.Context(), kernels.Float32)
	if err != nil || flops < 1e5 || flops > most {
		t.Errorf("Peak is %g, %v", flops, err)
	}
}
