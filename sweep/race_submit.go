package sweep

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/myriad/myriad/sweep/internal/slurm"
)

// unionOf lists, in order, the shards that have runs in a race's next round or in a later one.
func unionOf(next []int, later [][]int) []int {
	all := slices.Concat(next, slices.Concat(later...))
	slices.Sort(all)
	return slices.Compact(all)
}

// submitRace queues an array for each round that is left. Each starts when all the tasks of the one before have ended,
// in whatever way: a task trains what the round under way lacks, so one that failed is made good by its successor.
func (q *queue) submitRace(ctx context.Context, s *Submission) error {
	if err := q.submitScript(ctx, s); err != nil {
		return err
	}
	// Of two submissions at one moment, the one with the higher id gives way.
	id, _ := strconv.Atoi(s.Job)
	tasks, _ := q.tasks(ctx) // the job is in, so its id matters more than a failure here
	if slices.ContainsFunc(tasks, func(task slurm.Task) bool { return task.Job < id }) {
		err := q.array.Cancel(ctx, s.Job, s.Tasks)
		*s = Submission{Queued: unionOf(s.Tasks, s.Later), Empty: s.Empty}
		return err
	}
	for _, shards := range s.Later {
		s.EarlierJobs = append(s.EarlierJobs, s.Job)
		q.array.Tasks, q.array.After = shards, s.Job
		next := Submission{}
		var err error
		if next.Script, err = q.array.Script(); err == nil {
			err = q.submitScript(ctx, &next)
		}
		if err != nil {
			return fmt.Errorf("the race's next %d rounds are queued as jobs %v; when they have ended, submit again for the rest: %w", len(s.EarlierJobs), s.EarlierJobs, err)
		}
		s.Job = next.Job
	}
	return nil
}
