//go:build gpu

package card

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

// undelivered is how many launches' results may be on their way to the cohort before the feeder waits.
const undelivered = 3

// run launches until every run has ended. Whatever stops it, the results that have reached the host are delivered.
func (f *feeder) run(ctx context.Context) (err error) {
	f.deliveries, ctx = errgroup.WithContext(ctx)
	f.deliveries.SetLimit(undelivered)
	defer func() {
		f.dispatchResults()
		err = cmp.Or(f.deliveries.Wait(), err)
	}()
	for ctx.Err() == nil {
		if vacant := f.slots - f.occupied; len(f.waiting) < vacant*f.JobSize() {
			f.dispatchResults()
			if err := cmp.Or(f.prepare(ctx, vacant), ctx.Err()); err != nil || len(f.active) == 0 {
				return err
			}
		}
		if err := f.launchOnce(ctx); err != nil {
			return err
		}
		if err := f.checkpoint(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// launchOnce runs the kernel and collects its results. Meanwhile the host sends the last launch's on, and prepares further jobs.
func (f *feeder) launchOnce(ctx context.Context) error {
	offered, expected := min(len(f.waiting)/f.JobSize(), f.queue), max(int(f.launch.Finished), f.slots-f.occupied)
	outgoing, err := f.outgoing.bytes(record.LaunchSize + f.queue*f.JobSize())
	if err != nil {
		return err
	}
	head, jobs := outgoing[:record.LaunchSize], outgoing[record.LaunchSize:][:offered*f.JobSize()]
	f.launch.JobCount, f.launch.Asked, f.launch.Finished, f.launch.Executed = int32(offered), 0, 0, 0
	if err := f.launch.Encode(head); err != nil {
		return err
	}
	copy(jobs, f.waiting)

	blocks := f.slots / f.kernel.Mapping.RunsPerBlock() * f.kernel.Mapping.Blocks
	leave, err := f.card.admit(ctx, f.function, blocks)
	if err != nil {
		return err
	}
	began := time.Now()
	f.launches.Upload(f.launchAt, head)
	f.launches.Upload(driver.Address(f.launch.Jobs), jobs)
	f.launches.Launch(f.function, blocks, f.launchAt)
	f.launches.Download(head, f.launchAt)
	// The launch is timed on a goroutine of its own. Timed here, it would include the host's work below, and pace would shorten the launches.
	var took time.Duration
	ended := make(chan error)
	meanwhile, end := context.WithCancel(ctx)
	go func() {
		err := f.card.context.Do(f.launches.Wait)
		took = time.Since(began)
		leave()
		end()
		ended <- err
	}()
	f.dispatchResults()
	preparing := f.prepare(meanwhile, f.queue+min(expected, f.queue))
	if err := <-ended; err != nil {
		return err
	}
	if err := f.launch.Decode(head); err != nil {
		return err
	}
	taken := min(int(f.launch.Asked), offered)
	f.waiting = f.waiting[taken*f.JobSize():]
	f.occupied += taken - int(f.launch.Finished)
	f.pace(took)
	return cmp.Or(preparing, f.collect())
}

func (f *feeder) pace(took time.Duration) {
	last, target := launchStats{allowed: int(f.launch.Epochs), executed: int(f.launch.Executed), took: took}, launchTime
	if len(f.waiting) > 0 {
		last.ended = float64(f.launch.Finished) / float64(f.queue)
	}
	if f.source.Checkpoint != nil {
		target = min(target, f.source.CheckpointEvery)
	}
	f.launch.Age = (f.launch.Age + f.launch.Epochs) % int32(f.kernel.Strip)
	next := last.nextEpochs(target)
	f.launch.Epochs = int32(min(next, cmp.Or(f.kernel.Mapping.MaxEpochs, next)))
}

func (f *feeder) collect() error {
	results, err := f.incoming.bytes(int(f.launch.Finished) * f.ResultSize())
	if err != nil {
		return err
	}
	f.launches.Download(results, driver.Address(f.launch.Results))
	if err := f.launches.Wait(); err != nil {
		return err
	}
	f.results = results
	return nil
}

// dispatchResults frees the memory of the runs that were last collected, and has their results delivered in the background.
func (f *feeder) dispatchResults() {
	if len(f.results) == 0 {
		return
	}
	results := slices.Clone(f.results) // the next launch needs the pinned memory
	f.results = nil
	f.deliveries.Go(func() error { return f.deliver(results) })
	for at := 0; at < len(results); at += f.ResultSize() {
		f.release(record.ID(results[at:]))
	}
}

func (f *feeder) deliver(results []byte) error {
	size := f.ResultSize()
	return inParallel(len(results)/size, 64, func(from, to int) error {
		var result engine.Result
		for i := from; i < to; i++ {
			f.DecodeResult(results[i*size:], &result)
			if err := f.source.Done(int(record.ID(results[i*size:]))-1, &result); err != nil {
				return err
			}
		}
		return nil
	})
}
