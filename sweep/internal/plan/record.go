package plan

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/store"
)

// A Recorder takes what a backend returns to a folder.
type Recorder struct {
	Writer          *store.Writer
	Hardware        store.Hardware
	CheckpointEvery time.Duration

	checkpointed map[store.ID]bool
	done, lost   atomic.Int64
}

// Done counts the runs recorded.
func (r *Recorder) Done() int { return int(r.done.Load()) }

// LostCheckpoints counts the runs that started over because their checkpoints could not be read.
func (r *Recorder) LostCheckpoints() int { return int(r.lost.Load()) }

// Train gives the missing runs to a backend, wave by wave, and their results to a recorder.
func (s *Backlog) Train(ctx context.Context, backend engine.Backend, waves *Waves, recorder *Recorder) error {
	recorder.checkpointed = recorder.Writer.Checkpoints()
	releasesReplicates := s.sweep.releasesReplicates()
	missing, err := s.recordEarlyResults(recorder)
	if err != nil {
		return err
	}
	cohort := func(i int, runs []run) (*engine.Cohort, *cohortIO) {
		f := &cohortIO{Sweep: s.sweep, Recorder: recorder, backlog: s, cohort: i, runs: runs, wanted: len(runs), releasesReplicates: releasesReplicates}
		f.scalings = make([]*[]engine.Affine, len(runs))
		return &engine.Cohort{
			Recipe: s.sweep.Cohorts[i].Recipe, Runs: len(runs), Planned: s.sweep.Cohorts[i].Planned,
			Run: f.start, Done: f.finish, Checkpoint: f.checkpoint, CheckpointEvery: recorder.CheckpointEvery,
		}, f
	}
	var together []*engine.Cohort
	var inputs []*cohortIO
	for i, runs := range missing {
		if len(runs) > 0 && waves.runs[i] == 0 {
			c, f := cohort(i, runs)
			c.Compiled = s.lookahead.compiledOf(i)
			together, inputs = append(together, c), append(inputs, f)
		}
	}
	if len(together) > 0 {
		s.fill(backend, together, inputs)
		if err := backend.Train(ctx, together...); err != nil {
			return err
		}
	}
	for _, i := range slices.Sorted(maps.Keys(waves.runs)) {
		for wave := range slices.Chunk(missing[i], waves.runs[i]) {
			s.sweep.freeMemory()
			c, _ := cohort(i, wave)
			if err := backend.Train(ctx, c); err != nil {
				return err
			}
		}
	}
	return nil
}

// A cohortIO gives a backend the runs of one cohort, and takes their checkpoints and results.
type cohortIO struct {
	*Sweep
	*Recorder
	backlog *Backlog
	cohort  int
	// The first so many of the runs are wanted now, and any others are for the [Lookahead].
	runs   []run
	wanted int
	// scalings holds the column scaling of each run in flight whose weights are kept. Holding its whole Data would keep
	// its rows in memory after a GPU has copied them.
	scalings []*[]engine.Affine
	// releasesReplicates is true where the problems cannot all cache their replicates from one cohort to the next.
	releasesReplicates bool
}

func (f *cohortIO) group(i int) *group { return f.groups[f.memberships[f.runs[i].configuration].group] }

func (f *cohortIO) id(i int) store.ID {
	return f.Plan.Configurations[f.runs[i].configuration].Key.Run(int(f.runs[i].seed))
}

// layout names all that decides what the numbers of a run's checkpoint mean.
func (f *cohortIO) layout(i int) string {
	g := f.group(i)
	return fmt.Sprintf("%.64s %s %t %t", f.Hardware, g.fingerprint, g.training.Method.Curve, f.keeps(f.runs[i].seed).Has(store.KeptCurve))
}

func (f *cohortIO) start(i int) engine.Run {
	at, seed := f.memberships[f.runs[i].configuration], f.runs[i].seed
	g := f.groups[at.group]
	started := engine.Run{Seed: uint64(seed), Data: g.view.Replicate(int(seed)), Settings: g.settingsOf(at.member)}
	if !f.keeps(seed).Has(store.KeptCurve) {
		methods.SkipCurve(started.Settings)
	}
	if f.keeps(seed).Has(store.KeptWeights) {
		f.scalings[i] = new(started.Data.Columns)
	}
	if f.releasesReplicates && (i+1 == len(f.runs) || f.group(i+1).problem != g.problem) {
		f.Problems[g.problem].Release()
	}
	if len(f.checkpointed) > 0 && f.checkpointed[f.id(i)] {
		var err error
		if started.Resume, err = f.Writer.LoadCheckpoint(f.id(i), f.layout(i)); err != nil {
			f.lost.Add(1)
		}
	}
	return started
}

func (f *cohortIO) checkpoint(i int, state []float64) error {
	return f.Writer.SaveCheckpoint(f.id(i), f.layout(i), state)
}

func (f *cohortIO) finish(i int, result *engine.Result) error {
	r := f.runs[i]
	at, keeps := f.memberships[r.configuration], f.keeps(r.seed)
	g := f.groups[at.group]

	training, trimmed := g.training, *result
	if !keeps.Has(store.KeptCurve) {
		trimmed.Log = nil
	}
	outcome := training.Outcome(&trimmed)
	training.Rescale(&outcome, f.Problems[g.problem].ErrorUnit())

	var details store.Details
	if keeps.Has(store.KeptWeights) {
		details.Weights, details.Columns, f.scalings[i] = result.Weights, *f.scalings[i], nil
	}
	if keeps.Has(store.KeptCurve) {
		details.Curve = make([]store.Point, len(outcome.Curve))
		for j, point := range outcome.Curve {
			details.Curve[j] = store.Point(point)
		}
	}
	if training.Prunes() {
		details.Inputs = g.recipe.Model.InputsInUse(result.Weights)
	}
	record := store.Outcome{
		Device: f.Hardware.Device, Instructions: f.Hardware.Instructions,
		Status: outcome.Status, Epochs: outcome.Epochs, Gradients: outcome.Gradients, Weights: outcome.Weights,
		Rows: f.Cohorts[f.cohort].Counts, Loss: outcome.Loss, Error: outcome.Error, ScaledLoss: outcome.ScaledLoss, EffectiveWeights: outcome.EffectiveWeights,
	}
	if i >= f.wanted {
		f.backlog.lookahead.keep(r, record, details)
		return nil
	}
	return f.backlog.record(f.Recorder, r, &record, &details)
}

func (s *Backlog) record(recorder *Recorder, r run, outcome *store.Outcome, details *store.Details) error {
	recorder.done.Add(1)
	if earlier, found := s.recorded[r]; found && !earlier.Equal(*outcome) {
		return nil // these details are of another rounding than the record's, which never changes
	}
	return recorder.Writer.Append(s.sweep.Plan.Configurations[r.configuration].Key, int(r.seed), outcome, details)
}
