package sweep

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/sweep/internal/slurm"
	"github.com/myriad/myriad/sweep/spec"
)

// Cluster says how to cut a sweep into a Slurm job array.
type Cluster struct {
	Shards int
	slurm.Resources
	// Program is the myriad command as the nodes see it. Empty is this process's own file.
	Program string
	// DryRun makes the script, but writes and submits nothing.
	DryRun bool
}

// A Submission is what [Submit] did. If no shard needed a task, it has no Script and no Job.
type Submission struct {
	Job, Script string
	// Tasks lists the shards that were given a task, and Queued the unfinished ones that already had one.
	Tasks, Queued []int
	// Empty counts the shards that have no run, as when there are fewer runs than shards.
	Empty int
	// A race has an array for each round that is left. Script and Tasks are then those of the first, Later has the tasks
	// of the others, Job is the id of the last, and EarlierJobs has the ids before it.
	Later       [][]int
	EarlierJobs []string
}

// Submit checks a sweep and starts a task for each of its shards that has work left and is not in the queue.
// The tasks read a copy of the spec in the folder, so the spec may be edited while they wait.
// Of the options, Device, Threads and CheckpointEvery go to the tasks.
func Submit(ctx context.Context, s *spec.Spec, dir string, cluster Cluster, options Options) (*Submission, error) {
	if cluster.Shards < 1 || cluster.Shards > maxShards {
		return nil, badinput.At("shards", "%d is out of range: from 1 to %d", cluster.Shards, maxShards)
	}
	job, err := prepare(ctx, s, dir, &options)
	if err != nil {
		return nil, err
	}
	if wantsGPU := job.device.kind == "cuda" || job.device.kind == "auto" && cluster.GPUs > 0; wantsGPU && cluster.Program == "" && !cuda.Built {
		return nil, badinput.Errorf("the tasks could not use a GPU: %w, and --program names it", cuda.ErrNotBuilt)
	}
	text, err := s.TOML()
	if err != nil {
		return nil, err
	}
	specName := "spec-" + store.ContentName(text) + ".toml"
	array, err := cluster.array(dir, specName, &options)
	if err != nil {
		return nil, err
	}
	queue := newQueue(array, job.Sweep)
	submission, err := queue.divide(ctx, job, cluster.DryRun)
	if err != nil {
		return nil, err
	}
	if array.Tasks = submission.Tasks; len(array.Tasks) > 0 {
		if submission.Script, err = array.Script(); err != nil {
			return nil, err
		}
		largest := *array
		largest.Tasks = unionOf(array.Tasks, submission.Later)
		if err := largest.CheckSize(ctx); err != nil {
			return nil, err
		}
	}
	job.describe(&options)
	if cluster.DryRun || len(array.Tasks) == 0 {
		return submission, nil
	}
	if err := store.AddPlan(dir, job.Plan); err != nil {
		return nil, folderError(dir, err)
	}
	if err := store.WriteFile(dir, specName, text); err != nil {
		return nil, err
	}
	if job.IsRace() {
		return submission, queue.submitRace(ctx, submission)
	}
	return submission, queue.submit(ctx, submission)
}

func (c *Cluster) array(dir, specName string, options *Options) (*slurm.Job, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	program := c.Program
	if program == "" {
		program, err = os.Executable()
	} else if filepath.Base(program) != program { // a bare name is for the nodes' PATH
		program, err = filepath.Abs(program)
	}
	command := []string{program, "sweep", filepath.Join(dir, specName), "--out", dir}
	device := options.Device
	if c.GPUs > 0 {
		device = cmp.Or(device, "cuda") // a task that holds a GPU should fail rather than leave it idle
	}
	if device != "" {
		command = append(command, "--device", device)
	}
	if threads := cmp.Or(options.Threads, c.CPUs); threads > 0 {
		command = append(command, "--threads", strconv.Itoa(threads))
	}
	if options.CheckpointEvery > 0 {
		command = append(command, "--checkpoint", options.CheckpointEvery.String())
	}
	name := "myriad-" + store.ContentName(fmt.Append(nil, dir, specName, c.Shards))
	return &slurm.Job{Resources: c.Resources, Name: name, Dir: dir, Command: command, Shards: c.Shards}, err
}
