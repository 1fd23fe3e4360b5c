// Package sweep runs sweeps and reads their results. [Train] fits a model to a table, [Run] trains a whole sweep into a folder,
// [Open] reads the results, and [LoadModel] turns them into predictions.
//
// An error for which badinput.Is is true is a fault in the spec, the data or an option; nothing has been written then.
package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/memory"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/internal/auto"
	"github.com/myriad/myriad/sweep/internal/plan"
	"github.com/myriad/myriad/sweep/spec"
)

// Options say where and how a sweep runs. None but Time changes what its runs are. The zero value suits most uses.
type Options struct {
	// Device is "auto", "cpu", "cuda", "cuda:0,1" or "reference". Empty is "auto".
	Device string
	// Backend, if not nil, is used in place of Device.
	Backend engine.Backend
	// Threads is the most cores that the CPU backend takes; 0 is all.
	Threads int
	// Shard picks a part of the runs. The zero value is all of them.
	Shard Shard
	// Time, if not 0, is about the longest that [Run] trains. What has finished by then makes the result, and an Auto spec plans less work to fit it.
	Time time.Duration
	// CheckpointEvery is how often a long run saves its state; 0 is [DefaultCheckpointEvery].
	CheckpointEvery time.Duration
	// Note, if not nil, takes lines for the user: what was read, which device was taken, what is damaged.
	Note func(line string)
	// Progress, if not nil, is called as training starts, ten times a second, and as it ends. In a race the total can change.
	Progress func(done, total int)
}

// DefaultCheckpointEvery is about the most work that an interruption costs a run.
const DefaultCheckpointEvery = 30 * time.Second

// MaxThreads is the most threads that [Options] may ask for.
const MaxThreads = 4096

func (o *Options) note(format string, args ...any) {
	if o.Note != nil {
		o.Note(fmt.Sprintf(format, args...))
	}
}

// A job is a sweep that has been checked against its folder and its options. Preparing it writes nothing.
type job struct {
	*plan.Sweep
	// spec has all filled in that Auto leaves open.
	spec   *spec.Spec
	began  time.Time
	device device
	held   *Folder
	// tried lists the hardware that has had its turn at the missing runs.
	tried []store.Hardware
}

func prepare(ctx context.Context, s *spec.Spec, dir string, options *Options) (*job, error) {
	switch {
	case s == nil || dir == "":
		return nil, badinput.Errorf("a sweep needs a spec and a folder")
	case options.Threads < 0 || options.Threads > MaxThreads:
		return nil, badinput.At("threads", "%d is out of range: from 1 to %d, or 0 for all cores", options.Threads, MaxThreads)
	case options.CheckpointEvery < 0:
		return nil, badinput.At("checkpoint", "%v must not be negative", options.CheckpointEvery)
	case options.Time < 0:
		return nil, badinput.At("time", "%v must not be negative", options.Time)
	}
	began := time.Now()
	s, loaded, err := auto.Resolve(ctx, s, options.Time)
	if err != nil {
		return nil, err
	}
	j, err := prepareLoaded(ctx, s, loaded, dir, options)
	if err == nil {
		j.began = began
	}
	return j, err
}

func prepareLoaded(ctx context.Context, s *spec.Spec, loaded []*dataset.Problem, dir string, options *Options) (*job, error) {
	device, err := parseDevice(options.Device)
	if err = cmp.Or(err, options.Shard.check()); err != nil {
		return nil, err
	}
	sweep, err := plan.Build(ctx, s, loaded...)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkRace(sweep), checkEnsemble(s, sweep), device.check(sweep)); err != nil {
		return nil, err
	}
	j := &job{Sweep: sweep, spec: s, device: device}
	return j, j.open(ctx, dir, *options)
}

// describe tells the user what was read. It comes after all checks, so that bad input gives one line and no more.
func (j *job) describe(options *Options) {
	for p, problem := range j.Problems {
		for _, line := range problem.Summary {
			options.note("%s", line)
		}
		if j.IsRace() && len(j.Rounds[p]) > 1 {
			options.note("%s: %s", problem.Name, describeRace(j.Rounds[p]))
		}
		if reason := noChoice(j.Plan, p); reason != "" {
			options.note("warning: %s", reason)
		}
	}
	for _, line := range slices.Concat(j.Warnings, j.held.faults()) {
		options.note("warning: %s", line)
	}
}

// Run trains whatever runs of a spec the folder still lacks, and returns the folder as it then stands.
// If it fails or the context ends, every run that had finished is in the folder, and calling it again goes on from there.
func Run(ctx context.Context, s *spec.Spec, dir string, options Options) (*Folder, error) {
	job, err := prepare(ctx, s, dir, &options)
	if err != nil {
		return nil, err
	}
	job.describe(&options)
	searchTime := options.Time
	if job.spec.Ensemble > 0 {
		searchTime -= searchTime / 3 // the rest is for the refit
	}
	report, latest, searched := options.Progress, 0, 0
	if report != nil { // the refit's runs count on from the search's
		options.Progress = func(done, total int) {
			latest = done
			report(searched+done, searched+total)
		}
	}
	folder, err := job.runUntil(ctx, job.deadline(searchTime), dir, options)
	searched = latest
	if err == nil && job.spec.Ensemble > 0 && options.Shard.count() == 1 {
		err = job.finish(ctx, folder, &options)
	}
	if err != nil {
		return nil, err
	}
	return folder, nil
}

// run trains what the folder lacks.
func (j *job) run(ctx context.Context, dir string, options Options) (_ *Folder, err error) {
	backlog := j.backlog(j.held, options.Shard)
	if done := backlog.Assigned - backlog.Runs - backlog.Later; done > 0 {
		options.note("%d of %d runs are already in %s", done, backlog.Assigned, dir)
	}
	folder := j.held
	if backlog.Runs == 0 {
		err = folderError(dir, store.AddPlan(dir, j.Plan))
	} else {
		j.held = nil // a million outcomes need not wait in memory
		if folder, err = j.start(ctx, backlog, dir, &options); err == nil {
			folder, err = j.completeDetails(ctx, folder, &options)
		}
	}
	if err != nil {
		return nil, err
	}
	if line := mixedRounding(folder); line != "" {
		options.note("warning: %s", line)
	}
	j.noteNextRound(folder, &options)
	folder.keepDataInMemory(j.Sweep)
	if folder.Complete() {
		store.DropCheckpoints(dir)
	}
	return folder, nil
}

// start opens the device before it writes, so that a missing GPU or too little memory leaves no folder behind. It returns the folder after training.
func (j *job) start(ctx context.Context, backlog *plan.Backlog, dir string, options *Options) (*Folder, error) {
	backend, release, err := j.device.openFor(j.Sweep, store.Device(dir), options)
	if err != nil {
		return nil, err
	}
	defer release()
	if _, err := backlog.Waves(backend); err != nil {
		return nil, err
	}
	if err := store.AddPlan(dir, j.Plan); err != nil {
		return nil, folderError(dir, err)
	}
	if err := store.KeepDevice(dir, backend.Name()); err != nil {
		return nil, err
	}
	if backend.Name() == "cuda" {
		if err := keepMappings(j.Sweep, dir, options); err != nil {
			return nil, err
		}
	}
	return j.trainRounds(ctx, backend, backlog, dir, options)
}

// trainOn trains the runs of a backlog that suit a backend, and reads the folder again.
func (j *job) trainOn(ctx context.Context, backend engine.Backend, backlog *plan.Backlog, dir string, options *Options) (*Folder, error) {
	j.tried = append(j.tried, hardwareOf(backend))
	if backlog = backlog.For(hardwareOf(backend)); backlog.Runs > 0 {
		if err := train(ctx, backlog, dir, backend, options); err != nil {
			return nil, err
		}
	}
	return openAs(dir, j.Plan)
}

func planWaves(backlog *plan.Backlog, backend engine.Backend, options *Options) (*plan.Waves, error) {
	waves, err := backlog.Waves(backend)
	if err == nil && waves.Runs > 0 {
		options.note("%d runs train in smaller waves, to fit in %s of memory; the results are the same", waves.Runs, humanize.IBytes(uint64(memory.Limit())))
	}
	return waves, err
}

func train(ctx context.Context, backlog *plan.Backlog, dir string, backend engine.Backend, options *Options) error {
	waves, err := planWaves(backlog, backend, options)
	if err != nil {
		return err
	}
	writer, err := store.NewWriter(dir)
	if err != nil {
		return err
	}
	recorder := &plan.Recorder{Writer: writer, Hardware: hardwareOf(backend), CheckpointEvery: cmp.Or(options.CheckpointEvery, DefaultCheckpointEvery)}
	stop := watch(options.Progress, recorder.Done, backlog.Runs)
	err = backlog.Train(ctx, backend, waves, recorder)
	stop()
	if lost := recorder.LostCheckpoints(); lost > 0 {
		options.note("warning: %d checkpoints could not be read, so their runs started over", lost)
	}
	if failure := writer.Close(); failure != nil {
		return fmt.Errorf("%w; the runs recorded so far are intact, and the same command will finish the rest", failure)
	}
	if err == nil && recorder.Done() != backlog.Runs {
		return errors.New("the backend returned before it had finished every run")
	}
	return err
}

// watch reports progress from a goroutine of its own, so that a run costs only a count.
func watch(report func(done, total int), done func() int, total int) (stop func()) {
	if report == nil {
		return func() {}
	}
	report(0, total)
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		ticker := time.NewTicker(100 * time.Millisecond)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				report(done(), total)
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
		report(done(), total)
	}
}
