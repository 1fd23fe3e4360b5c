//go:build gpu

package card

import (
	"cmp"
	"context"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

// undelivered is how many launches' results may be on their way to the cohort before the line waits.
const undelivered = 3

// run launches until every run has ended. Whatever stops it, the results that have reached the host are delivered.
func (l *line) run(ctx context.Context) (err error) {
	l.deliveries, ctx = errgroup.WithContext(ctx)
	l.deliveries.SetLimit(undelivered)
	defer func() {
		l.settle()
		err = cmp.Or(l.deliveries.Wait(), err)
	}()
	for ctx.Err() == nil {
		if vacant := l.slots - l.occupied; len(l.waiting) < vacant*l.JobSize() {
			l.settle()
			if err := cmp.Or(l.prepare(ctx, vacant), ctx.Err()); err != nil || len(l.flights) == 0 {
				return err
			}
		}
		if err := l.launchOnce(ctx); err != nil {
			return err
		}
		if err := l.checkpoint(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// launchOnce runs the kernel and collects its results. Meanwhile the host sends the last launch's on, and prepares further jobs.
func (l *line) launchOnce(ctx context.Context) error {
	offered, expected := min(len(l.waiting)/l.JobSize(), l.queue), max(int(l.launch.Finished), l.slots-l.occupied)
	outgoing, err := l.outgoing.bytes(record.LaunchSize + l.queue*l.JobSize())
	if err != nil {
		return err
	}
	head, jobs := outgoing[:record.LaunchSize], outgoing[record.LaunchSize:][:offered*l.JobSize()]
	l.launch.JobCount, l.launch.Asked, l.launch.Finished, l.launch.Ticked = int32(offered), 0, 0, 0
	if err := l.launch.Encode(head); err != nil {
		return err
	}
	copy(jobs, l.waiting)

	blocks := l.slots / l.kernel.Mapping.RunsPerBlock() * l.kernel.Mapping.Blocks
	leave, err := l.card.admit(ctx, l.function, blocks)
	if err != nil {
		return err
	}
	began := time.Now()
	l.launches.Upload(l.launchAt, head)
	l.launches.Upload(driver.Address(l.launch.Jobs), jobs)
	l.launches.Launch(l.function, blocks, l.launchAt)
	l.launches.Download(head, l.launchAt)
	// Another goroutine waits, so that a slow host does not pass for a slow kernel and shorten the launches.
	var took time.Duration
	ended := make(chan error)
	meanwhile, end := context.WithCancel(ctx)
	go func() {
		err := l.card.context.Do(l.launches.Wait)
		took = time.Since(began)
		leave()
		end()
		ended <- err
	}()
	l.settle()
	preparing := l.prepare(meanwhile, l.queue+min(expected, l.queue))
	if err := <-ended; err != nil {
		return err
	}
	if err := l.launch.Decode(head); err != nil {
		return err
	}
	taken := min(int(l.launch.Asked), offered)
	l.waiting = l.waiting[taken*l.JobSize():]
	l.occupied += taken - int(l.launch.Finished)
	l.pace(took)
	return cmp.Or(preparing, l.collect())
}

func (l *line) pace(took time.Duration) {
	last, target := lap{ticks: int(l.launch.Ticks), ticked: int(l.launch.Ticked), took: took}, launchTime
	if len(l.waiting) > 0 {
		last.ended = float64(l.launch.Finished) / float64(l.queue)
	}
	if l.supply.Checkpoint != nil {
		target = min(target, l.supply.CheckpointEvery)
	}
	l.launch.Age = (l.launch.Age + l.launch.Ticks) % int32(l.kernel.Strip)
	l.launch.Ticks = int32(last.nextTicks(target))
}

func (l *line) collect() error {
	results, err := l.incoming.bytes(int(l.launch.Finished) * l.ResultSize())
	if err != nil {
		return err
	}
	l.launches.Download(results, driver.Address(l.launch.Results))
	if err := l.launches.Wait(); err != nil {
		return err
	}
	l.results = results
	return nil
}

// settle frees the places of the runs that were last collected, and has their results delivered in the background.
func (l *line) settle() {
	if len(l.results) == 0 {
		return
	}
	results := slices.Clone(l.results) // the next launch needs the pinned memory
	l.results = nil
	l.deliveries.Go(func() error { return l.deliver(results) })
	for at := 0; at < len(results); at += l.ResultSize() {
		l.land(record.ID(results[at:]))
	}
}

func (l *line) deliver(results []byte) error {
	size := l.ResultSize()
	return inParallel(len(results)/size, 64, func(from, to int) error {
		var result kernels.Result
		for i := from; i < to; i++ {
			l.DecodeResult(results[i*size:], &result)
			if err := l.supply.Done(int(record.ID(results[i*size:]))-1, &result); err != nil {
				return err
			}
		}
		return nil
	})
}
