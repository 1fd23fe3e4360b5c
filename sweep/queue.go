package sweep

import (
	"context"
	"encoding/binary"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep/internal/plan"
	"github.com/myriad/myriad/sweep/internal/slurm"
)

// A queue is Slurm's, as far as it holds one sweep's tasks. They are known by the path of their script,
// DIR/job-RUNS-SHARDS-CONTENT.sh, which squeue shows and which no option of sbatch can change.
type queue struct {
	array *slurm.Job
	// runs is a hash of all that decides which runs each shard trains, and what it keeps of them.
	runs string
}

var scriptName = regexp.MustCompile(`^job-([0-9a-f]{16})-(\d+)-[0-9a-f]{16}\.sh$`)

func newQueue(array *slurm.Job, sweep *plan.Sweep) *queue {
	text := fmt.Appendln(nil, sweep.Plan.Runs(), sweep.WeightSeeds, sweep.CurveSeeds)
	for _, configuration := range sweep.Plan.Configurations {
		text = binary.BigEndian.AppendUint64(text, uint64(configuration.Key))
	}
	if sweep.IsRace() {
		text = append(text, "race"...)
	}
	return &queue{array, store.ContentName(text)}
}

// shardsOf is the number of shards in a task's job, or 0 if the job is not of this sweep and folder.
func (q *queue) shardsOf(task slurm.Task) int {
	if task.Name == q.array.Name { // the first release kept no script in the folder
		return q.array.Shards
	}
	match := scriptName.FindStringSubmatch(filepath.Base(task.Script))
	if match == nil || match[1] != q.runs {
		return 0
	}
	theirs, _ := os.Stat(filepath.Dir(task.Script))
	if ours, _ := os.Stat(q.array.Dir); !os.SameFile(ours, theirs) {
		return 0
	}
	shards, _ := strconv.Atoi(match[2])
	return shards
}

func (q *queue) tasks(ctx context.Context) ([]slurm.Task, error) {
	return q.array.Queue(ctx, func(task slurm.Task) bool { return q.shardsOf(task) > 0 })
}

// divide sorts the unfinished shards into those that are in the queue and those that need a task.
func (q *queue) divide(ctx context.Context, job *job, dryRun bool) (*Submission, error) {
	queued := make([]bool, q.array.Shards)
	if _, err := os.Stat(q.array.Dir); err == nil {
		tasks, err := q.tasks(ctx)
		if earlier, _ := fs.Glob(os.DirFS(q.array.Dir), "spec-*.toml"); err != nil && !dryRun && earlier != nil {
			return nil, fmt.Errorf("nothing was submitted, since some shards may be in the queue already: %w", err)
		}
		for _, task := range tasks {
			if shards := q.shardsOf(task); shards != q.array.Shards {
				return nil, badinput.At("shards", "job %d has this sweep in the queue as %d shards; use that number, or first `scancel %[1]d`", task.Job, shards)
			} else if task.Index < shards {
				queued[task.Index] = true
			}
		}
		// A task that has left the queue since the folder was read has left its records there.
		if job.held, err = openAs(q.array.Dir, job.Plan); err != nil {
			return nil, err
		}
	}
	unfinished, later, empty := job.UnfinishedShards(job.held.stored, job.races(job.held), q.array.Shards)
	submission := &Submission{Empty: empty, Later: later}
	if job.IsRace() && slices.Contains(queued, true) { // the arrays in the queue go on to the last round
		return &Submission{Empty: empty, Queued: unionOf(unfinished, later)}, nil
	}
	for _, shard := range unfinished {
		if queued[shard] {
			submission.Queued = append(submission.Queued, shard)
		} else {
			submission.Tasks = append(submission.Tasks, shard)
		}
	}
	return submission, nil
}

func (q *queue) submit(ctx context.Context, s *Submission) error {
	if err := q.submitScript(ctx, s); err != nil {
		return err
	}
	return q.withdrawDuplicates(ctx, s)
}

// submitScript saves the script in the folder and queues it.
func (q *queue) submitScript(ctx context.Context, s *Submission) (err error) {
	name := fmt.Sprintf("job-%s-%d-%s.sh", q.runs, q.array.Shards, store.ContentName([]byte(s.Script)))
	if err := store.WriteFile(q.array.Dir, name, []byte(s.Script)); err != nil {
		return err
	}
	s.Job, err = q.array.Submit(ctx, filepath.Join(q.array.Dir, name))
	return err
}

// withdrawDuplicates settles two submissions at one moment: the job with the higher id gives up the tasks that both have.
func (q *queue) withdrawDuplicates(ctx context.Context, s *Submission) error {
	id, _ := strconv.Atoi(s.Job)
	tasks, _ := q.tasks(ctx) // the job is in, so its id matters more than a failure here
	var duplicates []int
	for _, task := range tasks {
		if _, ours := slices.BinarySearch(s.Tasks, task.Index); ours && task.Job < id && q.shardsOf(task) == q.array.Shards {
			duplicates = append(duplicates, task.Index)
		}
	}
	if duplicates == nil {
		return nil
	}
	slices.Sort(duplicates)
	duplicates = slices.Compact(duplicates)
	err := q.array.Cancel(ctx, s.Job, duplicates)
	s.Queued = slices.Sorted(slices.Values(append(s.Queued, duplicates...)))
	s.Tasks = slices.DeleteFunc(s.Tasks, func(shard int) bool {
		_, found := slices.BinarySearch(duplicates, shard)
		return found
	})
	if len(s.Tasks) == 0 {
		s.Job, s.Script = "", ""
	}
	return err
}
