package main

import (
	"context"
	"os"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

var trainCommand = command{
	name: "train", operands: []string{"DATA"}, required: []string{"target", "out"},
	summary: "find a good model for a table, with no spec file",
	details: "DATA is a CSV, TSV, xlsx, Parquet or ARFF file. Every column but the target is an input.",
	examples: []string{
		"myriad train examples/cancer.csv --target class --out runs/model",
		"myriad train examples/cancer.csv --target class --out runs/small --set network.hidden=4,8x4 --time 60s",
	},
	setup: func(flags *pflag.FlagSet) action {
		var data dataset.Spec
		flags.StringArrayVar(&data.Target, "target", nil, "the `COLUMN` to predict; may be repeated")
		flags.StringVar((*string)(&data.Task), "task", "", "the `TASK`, classification or regression (default: as the target's values suggest)")
		flags.StringArrayVar(&data.Ignore, "ignore", nil, "a `COLUMN` to leave out; may be repeated")
		flags.StringArrayVar(&data.Categorical, "categorical", nil, "a `COLUMN` that holds categories, whatever it looks like; may be repeated")
		flags.StringArrayVar(&data.Numeric, "numeric", nil, "a `COLUMN` that holds numbers, whatever it looks like; may be repeated")
		flags.StringArrayVar(&data.Missing, "missing", nil, "one more `WORD` that stands for a missing value; may be repeated")
		addFileFlags(flags, &data.Decimal, &data.Encoding, &data.Sheet)
		run, overrides := addRunFlags(flags), addSetFlag(flags)
		flags.DurationVar(&run.options.Time, "time", 0, "train for at most about this `TIME`, such as 60s")
		printSpec := flags.Bool("print-spec", false, "print the search as a spec, which the command sweep runs; train nothing")
		return func(ctx context.Context, operands []string) error {
			data.Path = operands[0]
			s := spec.Default(data)
			if err := s.Set(*overrides...); err != nil {
				return err
			}
			if *printSpec {
				return printResolvedSpec(ctx, s, run)
			}
			return run.andSummarise(ctx, s)
		}
	},
}

func printResolvedSpec(ctx context.Context, s *spec.Spec, run *runFlags) error {
	forecast, err := sweep.DryRun(ctx, s, run.out, run.options)
	if err != nil {
		return err
	}
	text, err := forecast.Spec.TOML()
	if err == nil {
		_, err = os.Stdout.Write(text)
	}
	return err
}

// addFileFlags declares the flags that settle what a table's file leaves open.
func addFileFlags(flags *pflag.FlagSet, decimal, encoding, sheet *string) {
	flags.StringVar(decimal, "decimal", "", "the decimal `MARK`, . or , (default: as the numbers suggest)")
	flags.StringVar(encoding, "encoding", "", "the `NAME` of a text file's encoding, such as windows-1252 (default UTF-8)")
	flags.StringVar(sheet, "sheet", "", "the `NAME` of a workbook's sheet (default: the one with the columns)")
}
