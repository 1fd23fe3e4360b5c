package sweep

import (
	"context"
	"errors"
	"time"
)

// deadline is when so much of the job's time has passed, or zero if that is.
func (j *job) deadline(after time.Duration) time.Time {
	if after == 0 {
		return time.Time{}
	}
	return j.began.Add(after)
}

// runUntil is run, but stops at a deadline unless that is zero, and returns the folder as it then stands. It waits for one run to finish.
func (j *job) runUntil(ctx context.Context, deadline time.Time, dir string, options Options) (*Folder, error) {
	if deadline.IsZero() {
		return j.run(ctx, dir, options)
	}
	limited, stop := context.WithCancel(ctx)
	defer stop()
	report, earlier := options.Progress, j.held.Finished()
	options.Progress = func(done, total int) {
		if report != nil {
			report(done, total)
		}
		if earlier+done > 0 && time.Now().After(deadline) {
			stop()
		}
	}
	folder, err := j.run(limited, dir, options)
	if errors.Is(err, context.Canceled) && ctx.Err() == nil {
		options.note("the time is up; the same command will go on from here")
		if folder, err = openAs(dir, j.Plan); err == nil {
			folder.keepDataInMemory(j.Sweep)
		}
	}
	return folder, err
}
