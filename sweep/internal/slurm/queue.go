package slurm

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A Task is one shard's entry in the queue.
type Task struct {
	// Job is the id of its array, and Index its number there.
	Job, Index int
	// Name is the job's, and Script the path that sbatch was given.
	Name, Script string

	completing bool
}

// endStates are those of squeue's job state codes from which a job never runs again.
var endStates = []string{"BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL", "OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"}

// settleTime covers Slurm's default KillWait of 30 s, for which a task can be COMPLETING.
const settleTime = 40 * time.Second

// Queue returns the array tasks that a filter accepts and that are running or may yet run, in any partition and under any name.
// A COMPLETING task may be on its way out or back into the queue, so Queue waits to see which.
func (j *Job) Queue(ctx context.Context, accept func(Task) bool) ([]Task, error) {
	for deadline := time.Now().Add(settleTime); ; time.Sleep(time.Second) {
		output, err := j.query(ctx, "squeue", "--noheader", "--all", "--array", "--states=all", "--format=%F\t%K\t%T\t%j\t%o")
		tasks := slices.DeleteFunc(parseQueue(output), func(t Task) bool { return !accept(t) })
		if !slices.ContainsFunc(tasks, func(t Task) bool { return t.completing }) || time.Now().After(deadline) {
			return tasks, err
		}
	}
}

func parseQueue(output string) (tasks []Task) {
	for line := range strings.Lines(output) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		if len(fields) != 5 || slices.Contains(endStates, fields[2]) {
			continue
		}
		job, badJob := strconv.Atoi(fields[0])
		index, badIndex := strconv.Atoi(fields[1]) // N/A for a job that is no array
		if badJob == nil && badIndex == nil {
			tasks = append(tasks, Task{job, index, fields[3], fields[4], fields[2] == "COMPLETING"})
		}
	}
	return tasks
}
