package main

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/sweep"
)

var resultsCommand = command{
	name: "results", operands: []string{"DIR"},
	summary: "print one record for each finished run, or for each point of their learning curves",
	details: "It is safe while the sweep is running, and says on standard error if runs are missing.",
	examples: []string{
		"myriad results runs/cancer",
		"myriad results runs/cancer --format json",
		"myriad results runs/cancer --curves",
	},
	setup: func(flags *pflag.FlagSet) action {
		format := flags.String("format", "csv", "the `FORMAT`: csv, or json for one array")
		curves := flags.Bool("curves", false, "print one record for each point of each kept learning curve")
		return func(_ context.Context, operands []string) error {
			writers := map[string]func(*sweep.Folder, io.Writer) error{"csv": (*sweep.Folder).WriteCSV, "json": (*sweep.Folder).WriteJSON}
			if *curves {
				writers["csv"], writers["json"] = (*sweep.Folder).WriteCurvesCSV, (*sweep.Folder).WriteCurvesJSON
			}
			write := writers[*format]
			if write == nil {
				return badinput.At("--format", "%q is neither csv nor json", *format)
			}
			folder, err := openFolder(operands[0])
			if err != nil {
				return err
			}
			if *curves && !hasCurves(folder) {
				note("warning: no run has a learning curve; run the sweep again with --set keep.curves=all")
			}
			return cmp.Or(write(folder, os.Stdout), folder.Err())
		}
	},
}

func hasCurves(folder *sweep.Folder) bool {
	for record := range folder.Records() {
		if record.Kept.Has(store.KeptCurve) {
			return true
		}
	}
	return false
}

// openFolder reads a sweep, and warns if it is damaged or incomplete.
func openFolder(dir string) (*sweep.Folder, error) {
	folder, err := sweep.Open(dir)
	if err != nil {
		return nil, err
	}
	for _, warning := range folder.Warnings() {
		note("warning: " + warning)
	}
	return folder, nil
}
