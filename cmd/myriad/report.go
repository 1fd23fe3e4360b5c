package main

import (
	"bytes"
	"context"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/internal/output"
	"github.com/myriad/myriad/sweep/report"
)

var reportCommand = command{
	name: "report", operands: []string{"DIR"}, required: []string{"out"},
	summary: "write the ranking and its charts as one HTML page",
	details: "The page needs no other file, no network and no script.",
	examples: []string{
		"myriad report runs/cancer --out cancer.html",
	},
	setup: func(flags *pflag.FlagSet) action {
		out := flags.StringP("out", "o", "", "the `FILE.html` to write")
		problem := flags.String("problem", "", "the `NAME` of the one data set to show, where the sweep has several")
		options := addRankFlags(flags)
		return func(ctx context.Context, operands []string) error {
			folder, err := openFolder(operands[0])
			if err != nil {
				return err
			}
			var page bytes.Buffer
			if err := report.Write(ctx, &page, folder, report.Options{Options: *options, Problem: *problem}); err != nil {
				return err
			}
			if err := output.Report.Write(*out, page.Bytes()); err != nil {
				return err
			}
			note("wrote " + *out)
			return folder.Err()
		}
	},
}
