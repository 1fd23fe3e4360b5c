package slurm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
)

// environment is this process's, less the variables that would change what a command does against the job's wishes.
// The other SBATCH_ variables are the user's defaults, which options on the command line outrank.
func (j *Job) environment() []string {
	unwanted := []string{"SQUEUE_", "SCANCEL_", "SBATCH_WAIT=", "SBATCH_ERROR="}
	if j.GPUs > 0 { // these ask for GPUs in ways that clash with --gres
		unwanted = append(unwanted, "SBATCH_GPUS=", "SBATCH_GPUS_PER_")
	}
	if j.CPUs > 0 {
		unwanted = append(unwanted, "SBATCH_CPUS_PER_GPU=")
	}
	if j.CPUs > 0 || j.GPUs > 0 {
		unwanted = append(unwanted, "SBATCH_TRES_PER_TASK=")
	}
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(unwanted, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
}

// run returns the output of one of Slurm's commands, or its complaint as an error.
func (j *Job) run(ctx context.Context, program string, args ...string) (string, error) {
	var complaint bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Env, command.Stderr = j.environment(), &complaint
	output, err := command.Output()
	if complaint := strings.Join(strings.Fields(complaint.String()), " "); err != nil && complaint != "" {
		return "", fmt.Errorf("%s failed: %s", program, complaint)
	} else if err != nil {
		return "", fmt.Errorf("cannot run %s: %w", program, cmp.Or(ctx.Err(), err))
	}
	return string(output), nil
}

// query runs a command other than sbatch against the clusters that sbatch would use.
func (j *Job) query(ctx context.Context, program string, args ...string) (string, error) {
	clusters := os.Getenv("SBATCH_CLUSTERS")
	extra, _, _ := j.extra() // Script reports a fault in them
	for _, o := range extra {
		if o.name == "-M" || o.name == "--cluster" || o.name == "--clusters" {
			clusters = o.value
		}
	}
	if clusters != "" {
		args = append([]string{"--clusters=" + clusters}, args...)
	}
	return j.run(ctx, program, args...)
}

var arrayLimit = regexp.MustCompile(`(?i)\b(MaxArraySize|max_array_tasks) *= *(\d+)`)

// CheckSize refuses an array that the cluster's configuration does not allow. If that cannot be read, sbatch is left to judge.
func (j *Job) CheckSize(ctx context.Context) error {
	configuration, _ := j.query(ctx, "scontrol", "show", "config")
	for _, match := range arrayLimit.FindAllStringSubmatch(configuration, -1) {
		limit, _ := strconv.Atoi(match[2])
		needed := len(j.Tasks)
		if strings.EqualFold(match[1], "MaxArraySize") { // it bounds the tasks' numbers
			needed = slices.Max(j.Tasks) + 1
		}
		if limit == 0 {
			return badinput.Errorf("this cluster allows no job arrays: its %s is 0", match[1])
		} else if needed > limit {
			return badinput.At("shards", "%d are more than this cluster's %s allows; use at most %d", j.Shards, match[1], limit)
		}
	}
	return nil
}

// Submit hands the job's script, which the caller has saved at a path, to sbatch and returns the job's id.
// The options are given again as arguments, because the environment outranks #SBATCH lines.
func (j *Job) Submit(ctx context.Context, script string) (string, error) {
	options, err := j.options()
	if err != nil {
		return "", err
	}
	// After "--", an option that lacks its value cannot take the script's name for it.
	output, err := j.run(ctx, "sbatch", slices.Concat([]string{"--parsable"}, options, []string{"--", script})...)
	id, _, _ := strings.Cut(strings.TrimSpace(output), ";") // a cluster's name may follow
	return id, err
}

// Cancel takes some tasks of a job out of the queue.
func (j *Job) Cancel(ctx context.Context, id string, tasks []int) error {
	_, err := j.query(ctx, "scancel", id+"_["+ranges(tasks)+"]")
	return err
}
