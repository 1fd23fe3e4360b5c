package main

import (
	"cmp"
	"context"
	"io"
	"os"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/sweep"
)

var resultsCommand = command{
	name: "results", operands: []string{"DIR"},
	summary: "print one record for each finished run",
	details: "It is safe while the sweep is running, and says on standard error if runs are missing.",
	examples: []string{
		"myriad results runs/cancer",
		"myriad results runs/cancer --format json",
	},
	setup: func(flags *pflag.FlagSet) action {
		format := flags.String("format", "csv", "the `FORMAT`: csv, or json for one array")
		return func(_ context.Context, operands []string) error {
			write := map[string]func(*sweep.Folder, io.Writer) error{"csv": (*sweep.Folder).WriteCSV, "json": (*sweep.Folder).WriteJSON}[*format]
			if write == nil {
				return badinput.At("--format", "%q is neither csv nor json", *format)
			}
			folder, err := openFolder(operands[0])
			if err != nil {
				return err
			}
			return cmp.Or(write(folder, os.Stdout), folder.Err())
		}
	},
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
