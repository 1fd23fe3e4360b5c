package main

import (
	"context"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/sweep/spec"
)

var trainCommand = command{
	name: "train", operands: []string{"DATA"}, required: []string{"target", "out"},
	summary: "sweep a table with good defaults and no spec file",
	details: "DATA is a CSV, TSV, xlsx, Parquet or ARFF file. Every column but the target is an input.",
	examples: []string{
		"myriad train examples/cancer.csv --target class --out runs/model",
		"myriad train examples/cancer.csv --target class --out runs/small --set network.hidden=4,8x4 --set seeds=4",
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
		return func(ctx context.Context, operands []string) error {
			data.Path = operands[0]
			s := spec.Default(data)
			if err := s.Set(*overrides...); err != nil {
				return err
			}
			return run.andSummarise(ctx, s)
		}
	},
}

// addFileFlags declares the flags that settle what a table's file leaves open.
func addFileFlags(flags *pflag.FlagSet, decimal, encoding, sheet *string) {
	flags.StringVar(decimal, "decimal", "", "the decimal `MARK`, . or , (default: as the numbers suggest)")
	flags.StringVar(encoding, "encoding", "", "the `NAME` of a text file's encoding, such as windows-1252 (default UTF-8)")
	flags.StringVar(sheet, "sheet", "", "the `NAME` of a workbook's sheet (default: the one with the columns)")
}
