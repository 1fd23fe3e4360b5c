package conformance

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// independence checks that a run's bits do not depend on its neighbours, even diverging ones, or on being interrupted.
func (s *suite) independence(t *testing.T) {
	pruning := with(hasty, optim.Choices{"epochs": 45, "prune_wait": 8, "check_every": 2})
	for _, c := range []struct {
		name    string
		problem Problem
		choices optim.Choices
	}{
		{"scg", regression, with(pruning, optim.Choices{"prune": "obd"})},
		{"sgd", tiny, with(pruning, optim.Choices{"optimizer": "sgd", "batch": 1, "rate": 0.05, "prune": "statistical"})},
		{"lm", regression, with(pruning, optim.Choices{"optimizer": "lm", "prune": "magnitude", "restart": true})},
	} {
		s.each(t, c.name, func(t *testing.T, precision kernels.Precision) {
			configuration, recipe := c.problem.Configure(t, with(c.choices, optim.Choices{"precision": string(precision)}), nil)
			var runs []engine.Run
			for i := range 37 {
				settings := maps.Clone(configuration.Settings)
				settings["epochs"] -= float64(i % 7)
				runs = append(runs, engine.Run{Seed: uint64(i), Data: c.problem.Data(uint64(i % 5)), Settings: settings})
			}
			const diverging = 3
			runs[diverging].Data = c.problem.Data(0)
			runs[diverging].Data.Columns[c.problem.Inputs].Scale = pick(precision, 1e36, 1e300)
			together := Train(t, s.backend, recipe, runs...)
			for i, result := range together {
				if (result.Status == kernels.Diverged) != (i == diverging) {
					t.Errorf("run %d is %v", i, result.Status)
				}
			}
			s.checkApart(t, recipe, runs, together)
			s.checkResumed(t, recipe, runs, together)
			s.checkCancelled(t, recipe, runs)
		})
	}
}

func (s *suite) sameBits(t *testing.T, what string, cohort *engine.Cohort, got, want []engine.Result) {
	t.Helper()
	if err := s.backend.Train(t.Context(), cohort); err != nil {
		t.Fatal(err)
	}
	if difference := cmp.Diff(want, got, cmpopts.EquateNaNs()); difference != "" {
		t.Errorf("%s, the runs differ:\n%s", what, difference)
	}
}

func (s *suite) checkApart(t *testing.T, recipe kernels.Recipe, runs []engine.Run, together []engine.Result) {
	cohort, got := Cohort(recipe, runs[35], runs[4], runs[20])
	cohort.Planned = len(runs)
	s.sameBits(t, "in other company", cohort, got, []engine.Result{together[35], together[4], together[20]})
}

func (s *suite) checkResumed(t *testing.T, recipe kernels.Recipe, runs []engine.Run, together []engine.Result) {
	var lock sync.Mutex
	resumed := slices.Clone(runs)
	cohort, got := Cohort(recipe, runs...)
	cohort.CheckpointEvery = time.Nanosecond
	cohort.Checkpoint = func(i int, state []float64) error {
		lock.Lock()
		defer lock.Unlock()
		if resumed[i].Resume == nil || i%2 == 0 {
			resumed[i].Resume = slices.Clone(state)
		}
		return nil
	}
	s.sameBits(t, "with checkpoints", cohort, got, together)
	if !slices.ContainsFunc(resumed, func(run engine.Run) bool { return run.Resume != nil }) {
		t.Fatal("no run was saved")
	}
	cohort, got = Cohort(recipe, resumed...)
	s.sameBits(t, "after resuming", cohort, got, together)
}

func (s *suite) checkCancelled(t *testing.T, recipe kernels.Recipe, runs []engine.Run) {
	refusal := errors.New("the disk is full")
	cohort, _ := Cohort(recipe, runs...)
	cohort.Done = func(int, *engine.Result) error { return refusal }
	if err := s.backend.Train(t.Context(), cohort); !errors.Is(err, refusal) {
		t.Errorf("when Done fails, Train returns %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	cohort, _ = Cohort(recipe, runs...)
	if err := s.backend.Train(ctx, cohort); !errors.Is(err, context.Canceled) {
		t.Errorf("when cancelled, Train returns %v", err)
	}
}
