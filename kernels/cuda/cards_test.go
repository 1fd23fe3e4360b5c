//go:build gpu

package cuda_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/kernels/cuda/internal/card"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
	"github.com/myriad/myriad/optim"
)

// A kernel that wants much shared memory runs on each model of card. `make test-cuda CARD=t4` gives one model every test.
func TestOtherCards(t *testing.T) {
	needStandIn(t)
	recipe, runs := runsOf(t, problem(40, 24, 2, 70), optim.Choices{"optimizer": "rprop", "epochs": 1, "stop": "none"}, 2)
	for _, model := range []string{"a100", "l4", "t4"} {
		t.Run(model, func(t *testing.T) {
			t.Setenv("STANDIN_CARD", model)
			matchCPU(t, recipe, runs, conformance.Train(t, open(t, cuda.Options{}), recipe, runs...))
		})
	}
}

// The stand-in's watchdog counts a warp's instructions. It is set to what the assumed limit allows a slow card.
func TestLaunchesStayWithinAWatchdog(t *testing.T) {
	needStandIn(t)
	defer func(limit time.Duration) { card.Watchdog = limit }(card.Watchdog)
	t.Setenv("STANDIN_WATCHDOG", "20000")
	recipe, runs := small(t, 1)
	runs[0].Settings["epochs"] = 300
	train := func(limit time.Duration) ([]engine.Result, error) {
		card.Watchdog = limit
		cohort, got := conformance.Cohort(recipe, runs...)
		backend, err := cuda.Open(cuda.Options{CacheDir: cache})
		if err != nil {
			t.Fatal(err)
		}
		refusal := backend.Accepts(recipe, 1)
		if err = backend.Train(t.Context(), cohort); errors.Is(err, mapping.ErrWatchdog) != (refusal != nil) {
			t.Errorf("Accepts returned %v, and Train %v", refusal, err)
		}
		_ = backend.Close() // after a timeout every call fails
		return got, err
	}
	if _, err := train(time.Hour); err == nil || !strings.Contains(err.Error(), "watchdog ended the launch") {
		t.Errorf("with no cap on a launch's epochs: %v", err)
	}
	got, err := train(100 * time.Microsecond)
	if err != nil {
		t.Fatal(err)
	}
	matchCPU(t, recipe, runs, got)
	if _, err := train(time.Microsecond); !errors.Is(err, mapping.ErrWatchdog) {
		t.Errorf("where one epoch is too long: %v", err)
	}
}

func TestModulesLoadInBatchesOnAnIdleCard(t *testing.T) {
	const shapes = 6
	var cohorts []*engine.Cohort
	for rows := range shapes {
		recipe, runs := runsOf(t, problem(1, 1, 1, 4+rows), optim.Choices{"optimizer": "sgd", "epochs": 40, "stop": "none"}, 1)
		cohort, _ := conformance.Cohort(recipe, runs...)
		cohort.Done = func(int, *engine.Result) error {
			time.Sleep(100 * time.Millisecond) // the card counts as training meanwhile
			return nil
		}
		cohorts = append(cohorts, cohort)
	}
	if err := open(t, cuda.Options{Devices: []int{0}}).Prepare(t.Context(), cohorts...); err != nil {
		t.Fatal(err)
	}
	t.Setenv("STANDIN_IDLE_LOADS", "1")
	backend := open(t, cuda.Options{Devices: []int{0}})
	if err := backend.Train(t.Context(), cohorts...); err != nil || backend.LoadBatches() > shapes/2 {
		t.Errorf("Train returned %v after %d batches of loads", err, backend.LoadBatches())
	}
}
