package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/model"
)

var predictCommand = command{
	name: "predict", operands: []string{"DIR|MODEL.json", "DATA"},
	summary: "print a model's predictions for a table, as CSV",
	details: "DATA is a CSV, TSV, xlsx, Parquet or ARFF file, or - for standard input. Its columns are matched by name.",
	examples: []string{
		"myriad predict runs/cancer examples/cancer.csv",
		"myriad predict runs/cancer examples/cancer.csv --ensemble --keep class",
	},
	setup: func(flags *pflag.FlagSet) action {
		choice := addModelFlags(flags)
		var source dataset.Source
		flags.StringArrayVar(&source.Keep, "keep", nil, "a `COLUMN` of DATA to copy into the output, such as an identifier; may be repeated")
		level := flags.Float64("interval", 0, "add to a regression the bounds lower and upper, which hold the true value with the probability `LEVEL`, such as 0.9")
		addFileFlags(flags, &source.Decimal, &source.Encoding, &source.Sheet)
		return func(ctx context.Context, operands []string) error {
			m, err := loadModel(operands[0], *choice)
			if err != nil {
				return err
			}
			var summary []string
			if source := withOperand(source, operands[1]); flags.Changed("interval") {
				summary, err = m.WriteCSVWithInterval(ctx, os.Stdout, source, *level)
			} else {
				summary, err = m.WriteCSV(ctx, os.Stdout, source)
			}
			if err != nil {
				return err
			}
			for _, line := range append(summary, "predicted with "+describeModel(m)) {
				note(line)
			}
			return nil
		}
	},
}

// withOperand makes a source read a file, or standard input for "-".
func withOperand(source dataset.Source, operand string) dataset.Source {
	if operand == "-" {
		source.Reader = os.Stdin
	} else {
		source.Path = operand
	}
	return source
}

func addModelFlags(flags *pflag.FlagSet) *sweep.ModelChoice {
	var choice sweep.ModelChoice
	flags.StringVar(&choice.Run, "run", "", "the `ID` of a run (default: the final model, or else a typical run of the best configuration)")
	flags.BoolVar(&choice.Ensemble, "ensemble", false, "average all the replicates of the configuration")
	flags.StringVar(&choice.Problem, "problem", "", "the `NAME` of the data set, where the sweep has several")
	return &choice
}

// loadModel reads a sweep's folder or an exported file.
func loadModel(path string, choice sweep.ModelChoice) (*model.Model, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, badinput.File(path, err)
	} else if !info.IsDir() {
		if choice.Run != "" || choice.Problem != "" || choice.Ensemble {
			return nil, badinput.At(path, "--run, --ensemble and --problem choose from a sweep's folder, and this is a file")
		}
		return model.Read(path)
	}
	folder, err := openFolder(path)
	if err != nil {
		return nil, err
	}
	return folder.Model(choice)
}

func describeModel(m *model.Model) string {
	if len(m.Members) > 1 {
		return fmt.Sprintf("an ensemble of %d runs", len(m.Members))
	}
	if run := m.Members[0].Run; run != "" {
		return "run " + run
	}
	return "one network"
}
