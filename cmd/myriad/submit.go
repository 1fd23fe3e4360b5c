package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

var submitCommand = command{
	name: "submit", operands: []string{"SPEC"}, required: []string{"out", "shards"},
	summary: "run a sweep as a Slurm job array",
	details: "It prints the job's id. Run it again, and it submits only the unfinished shards that are not in the queue.",
	examples: []string{
		"myriad submit examples/cancer.toml --out runs/cluster --shards 8 --cpus 4 --time 30 --throttle 2",
		"myriad submit examples/cancer.toml --out runs/cluster --shards 4 --partition gpu --gpus 1 --sbatch=--account=lab --dry-run",
	},
	setup: func(flags *pflag.FlagSet) action {
		var (
			out     string
			options sweep.Options
			cluster sweep.Cluster
		)
		flags.IntVar(&cluster.Shards, "shards", 0, "cut the sweep into `N` tasks")
		flags.StringVar(&cluster.Partition, "partition", "", "the partition's `NAME`")
		flags.StringVar(&cluster.Time, "time", "", "each task's `LIMIT`, as sbatch takes it: 30, 2:00:00")
		flags.IntVar(&cluster.CPUs, "cpus", 0, "`N` cores for each task")
		flags.IntVar(&cluster.GPUs, "gpus", 0, "`N` GPUs for each task, which makes cuda the default device")
		flags.IntVar(&cluster.Throttle, "throttle", 0, "run at most `N` tasks at once")
		flags.StringArrayVar(&cluster.Extra, "sbatch", nil, "one more `OPTION` for sbatch, as in --sbatch=--mem=8G; may be repeated")
		flags.StringVar(&cluster.Program, "program", "", "the `PATH` of myriad on the nodes (default: this file)")
		flags.BoolVar(&cluster.DryRun, "dry-run", false, "check everything and print the script; write and submit nothing")
		addOptionFlags(flags, &out, &options)
		overrides := addSetFlag(flags)
		return func(ctx context.Context, operands []string) error {
			s, err := spec.Read(operands[0], *overrides...)
			if err != nil {
				return err
			}
			submission, err := sweep.Submit(ctx, s, out, cluster, options)
			if err != nil {
				return err
			}
			return writeSubmission(submission, cluster.Shards)
		}
	},
}

func writeSubmission(s *sweep.Submission, shards int) (err error) {
	toRun := slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Tasks, slices.Concat(s.Later...)))))
	line := fmt.Sprintf("of %s, %d are finished, %d in the queue and %d to run",
		counted(shards, "shard"), shards-s.Empty-len(s.Queued)-len(toRun), len(s.Queued), len(toRun))
	if s.Empty > 0 {
		line += fmt.Sprintf("; the other %d have no runs", s.Empty)
	}
	note(line)
	if len(s.EarlierJobs) > 0 {
		note(fmt.Sprintf("the race's rounds are jobs %s %s, each after the one before", strings.Join(s.EarlierJobs, " "), s.Job))
	} else if len(s.Later) > 0 {
		note(fmt.Sprintf("this script is for the race's next round; %s would follow it, each with --dependency=afterany", counted(len(s.Later), "more array")))
	}
	if s.Job != "" {
		_, err = fmt.Println(s.Job)
	} else {
		_, err = fmt.Print(s.Script)
	}
	return err
}
