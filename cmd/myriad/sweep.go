package main

import (
	"context"
	"os"
	"runtime"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

var sweepCommand = command{
	name: "sweep", operands: []string{"SPEC"}, required: []string{"out"},
	summary: "train whatever runs of a TOML spec the folder still lacks",
	details: "Run it again after an interruption, or after adding seeds or axis values, and it does only what is missing.",
	examples: []string{
		"myriad sweep examples/cancer.toml --out runs/cancer",
		"myriad sweep examples/cancer.toml --out runs/short --set seeds=4 --set train.epochs=50",
		"myriad sweep examples/cancer.toml --out runs/parts --shard 0/4",
		"myriad sweep examples/cancer.toml --out runs/cancer --dry-run",
	},
	setup: func(flags *pflag.FlagSet) action {
		run, overrides := addRunFlags(flags), addSetFlag(flags)
		return func(ctx context.Context, operands []string) error {
			s, err := spec.Read(operands[0], *overrides...)
			if err != nil {
				return err
			}
			return run.andSummarise(ctx, s)
		}
	},
}

func addSetFlag(flags *pflag.FlagSet) *[]string {
	return flags.StringArray("set", nil, "override a key of the spec, as `KEY=VALUE`; may be repeated")
}

// addOptionFlags declares the folder, and the options that a cluster's tasks take too.
func addOptionFlags(flags *pflag.FlagSet, out *string, options *sweep.Options) {
	options.Note = note
	flags.StringVarP(out, "out", "o", "", "the folder `DIR` that holds the sweep")
	flags.StringVar(&options.Device, "device", "", "the `DEVICE`: auto (default), cpu, cuda, cuda:0,1 or reference")
	flags.IntVar(&options.Threads, "threads", 0, "use at most `N` cores (default all)")
	flags.DurationVar(&options.CheckpointEvery, "checkpoint", 0,
		"save long runs once in this `TIME` (default "+sweep.DefaultCheckpointEvery.String()+")")
}

// runFlags are the flags of every command that trains.
type runFlags struct {
	out, shard string
	dryRun     bool
	options    sweep.Options
}

func addRunFlags(flags *pflag.FlagSet) *runFlags {
	f := &runFlags{}
	addOptionFlags(flags, &f.out, &f.options)
	flags.StringVar(&f.shard, "shard", "0/1", "train only part `I/N` of the runs, counted from 0")
	flags.BoolVar(&f.dryRun, "dry-run", false, "check everything and print runs, shapes, memory, disk and time; write nothing")
	return f
}

// run trains a spec with a progress bar. After a dry run it returns no folder.
func (f *runFlags) run(ctx context.Context, s *spec.Spec) (folder *sweep.Folder, err error) {
	options := f.options
	if options.Shard, err = sweep.ParseShard(f.shard); err != nil {
		return nil, err
	}
	if f.dryRun {
		forecast, err := sweep.DryRun(ctx, s, f.out, options)
		if err != nil {
			return nil, err
		}
		// Reading the data can take more than training does, and this process has just read it. That peak varies with the collector.
		var used runtime.MemStats
		runtime.ReadMemStats(&used)
		forecast.Memory = max(forecast.Memory, int64(used.Sys)/4*5)
		return nil, writeForecast(os.Stdout, forecast)
	}
	var shown progress
	options.Progress = shown.update
	folder, err = sweep.Run(ctx, s, f.out, options)
	if shown.end(err); err != nil && ctx.Err() != nil {
		note("the finished runs are kept, and the same command will do the rest")
	}
	return folder, err
}

func (f *runFlags) andSummarise(ctx context.Context, s *spec.Spec) error {
	folder, err := f.run(ctx, s)
	if folder == nil {
		return err
	}
	if warning := folder.Incomplete(); warning != "" {
		note(warning)
	}
	if err := writeLeaders(os.Stdout, folder); err != nil {
		return err
	}
	return writeFinal(os.Stdout, folder)
}
