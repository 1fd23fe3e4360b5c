//go:build gpu

package cuda_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
	"weak"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/optim"
)

// Only the first run of each cohort ends, so a cohort that had to wait for another's memory would wait for ever.
func TestCohortsReserveOnlyTheDataThatTheyHave(t *testing.T) {
	const count = 4
	backend := open(t, cuda.Options{Devices: []int{0}, Memory: 10 << 20}) // room for 30 copies of the data
	recipe, runs := runsOf(t, problem(2, 2, 1, 7, 0, 10000), optim.Choices{"optimizer": "rprop", "epochs": 1}, 40)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for i := 1; i < len(runs); i++ {
		runs[i].Data, runs[i].Settings["epochs"] = runs[0].Data, 1e15
	}
	var delivered atomic.Int64
	cohorts := make([]*engine.Cohort, count)
	for i := range cohorts {
		cohorts[i], _ = conformance.Cohort(recipe, runs...)
		cohorts[i].Done = func(int, *engine.Result) error {
			if delivered.Add(1) == count {
				cancel()
			}
			return nil
		}
	}
	if err := backend.Train(ctx, cohorts...); !errors.Is(err, context.Canceled) {
		t.Errorf("Train returned %v after %d of %d cohorts had run", err, delivered.Load(), count)
	}
}

func TestTheHostLetsGoOfDataThatIsOnTheCard(t *testing.T) {
	recipe, runs := small(t, 1)
	var given []weak.Pointer[engine.Data]
	var lock sync.Mutex
	alive := -1
	cohort := &engine.Cohort{
		Recipe: recipe, Runs: 50, Planned: 1,
		Run: func(i int) engine.Run {
			lock.Lock()
			defer lock.Unlock()
			run := engine.Run{Data: problem(2, 2, 1, 7).Data(uint64(i)), Settings: runs[0].Settings}
			given = append(given, weak.Make(run.Data))
			return run
		},
		Done: func(int, *engine.Result) error { return nil },
		Checkpoint: func(int, []float64) error { // while runs are in their slots
			runtime.GC()
			alive = max(alive, len(slices.DeleteFunc(slices.Clone(given), func(p weak.Pointer[engine.Data]) bool { return p.Value() == nil })))
			return nil
		},
		CheckpointEvery: time.Nanosecond,
	}
	// The first run is kept, for the check against the CPU.
	if err := open(t, cuda.Options{Devices: []int{0}}).Train(t.Context(), cohort); err != nil || alive != 1 {
		t.Errorf("Train returned %v, and the data of %d runs stayed on the host", err, alive)
	}
}

func TestLaunchesGoOnDuringASlowDelivery(t *testing.T) {
	recipe, runs := small(t, 2)
	runs[1].Settings["epochs"] = 200
	cohort, _ := conformance.Cohort(recipe, runs...)
	second := make(chan struct{})
	cohort.Checkpoint, cohort.CheckpointEvery = func(int, []float64) error { return nil }, time.Nanosecond // one epoch to a launch
	cohort.Done = func(i int, _ *engine.Result) error {
		if i == 1 {
			close(second)
		}
		select {
		case <-second:
			return nil
		case <-time.After(time.Minute):
			return errors.New("the long run is waiting for the short one's delivery")
		}
	}
	if err := open(t, cuda.Options{Devices: []int{0}}).Train(t.Context(), cohort); err != nil {
		t.Error(err)
	}
}

// firstRound cancels an endless cohort as it is first asked for runs, and returns how many it is asked for.
func firstRound(t *testing.T, backend *cuda.Backend, recipe kernels.Recipe, run engine.Run) int {
	ctx, cancel := context.WithCancel(t.Context())
	var asked atomic.Int64
	cohort := &engine.Cohort{Recipe: recipe, Runs: many, Done: func(int, *engine.Result) error { return nil }}
	cohort.Run = func(i int) engine.Run {
		if asked.Add(1); i == 1 {
			cancel()
		}
		return run
	}
	if err := backend.Train(ctx, cohort); !errors.Is(err, context.Canceled) {
		t.Errorf("Train returned %v", err)
	}
	return int(asked.Load())
}

func TestCancellingStopsThePreparationOfRuns(t *testing.T) {
	t.Setenv("STANDIN_SMS", "132")
	recipe, runs := small(t, 1)
	if asked := firstRound(t, open(t, cuda.Options{Devices: []int{0}}), recipe, runs[0]); asked > 2048 {
		t.Errorf("%d runs were asked for", asked)
	}
}

// The first round fills the slots, and its runs end in the first launch, during which a bad run is asked for.
func TestAFailureToPrepareLosesNoRunOfTheLaunch(t *testing.T) {
	needStandIn(t)
	recipe, runs := small(t, 1)
	recipe.Method = conformance.Method(func(s *kernels.Step) func() {
		s.Halt(kernels.Finished, s.Setting("epochs"))
		return nil
	})
	backend := open(t, cuda.Options{})
	slots := firstRound(t, backend, recipe, runs[0])
	cohort, got := conformance.Cohort(recipe, append(slices.Repeat(runs, slots), engine.Run{Data: runs[0].Data})...)
	cohort.Planned = many
	err := backend.Train(t.Context(), cohort)
	if lost := slices.IndexFunc(got, func(r engine.Result) bool { return r.Status == kernels.Running }); err == nil || lost != slots {
		t.Errorf("Train returned %v, and lacks run %d of %d", err, lost, slots)
	}
}
