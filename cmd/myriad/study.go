package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/bench/study"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/document"
)

var studyCommand = command{
	name: "study", operands: []string{"finnoff|moller"}, required: []string{"out"},
	summary: "repeat a paper's experiment, and print its tables beside ours",
	details: "finnoff compares sixteen ways to stop, penalise and prune, on eighteen processes. moller compares SCG with Quickprop,\n" +
		"and three error functions. The folder is an ordinary sweep's: it resumes, and rank and report read it.",
	examples: []string{
		"myriad study moller --out runs/moller --seeds 2",
		"myriad study finnoff --out runs/finnoff --seeds 100 --dry-run",
	},
	setup: func(flags *pflag.FlagSet) action {
		seeds := flags.Int("seeds", 0, "train `N` replicates (default 32 for finnoff, 128 for moller)")
		run := addRunFlags(flags)
		return func(ctx context.Context, operands []string) error {
			chosen, err := study.Find(operands[0])
			if err != nil {
				return err
			}
			s := chosen.Spec()
			if flags.Changed("seeds") {
				if s.Seeds = *seeds; s.Seeds < 1 {
					return badinput.At("--seeds", "%d must be at least 1", *seeds)
				}
			}
			folder, err := run.run(ctx, s)
			if folder == nil {
				return err
			}
			if warning := folder.Incomplete(); warning != "" {
				note(warning + "; the tables need them all")
				return folder.Err()
			}
			tables, err := chosen.Tables(ctx, folder)
			if err != nil {
				return err
			}
			return writeStudy(tables)
		}
	},
}

func writeStudy(tables []study.Table) error {
	sections := make([]document.Section, len(tables))
	for i, table := range tables {
		sections[i] = document.Section(table)
	}
	return document.Format(document.Text).Write(os.Stdout, sections)
}
