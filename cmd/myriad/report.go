package main

import (
	"bytes"
	"cmp"
	"context"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/output"
	"github.com/myriad/myriad/sweep/report"
)

var reportCommand = command{
	name: "report", operands: []string{"DIR"},
	summary: "write the ranking and its charts as one HTML page, or the charts as SVG files",
	details: "The page needs no other file, no network and no script.",
	examples: []string{
		"myriad report runs/cancer --out cancer.html",
		"myriad report runs/cancer --by method --charts figures",
	},
	setup: func(flags *pflag.FlagSet) action {
		out := flags.StringP("out", "o", "", "the `FILE.html` to write")
		charts := flags.String("charts", "", "the `DIR` in which to write each chart as an SVG file")
		problem := flags.String("problem", "", "the `NAME` of the one data set to show, where the sweep has several")
		options := addRankFlags(flags)
		return func(ctx context.Context, operands []string) error {
			if *out == "" && *charts == "" {
				return badinput.At("report", "--out is missing, or --charts; see `myriad report --help`")
			}
			folder, err := openFolder(operands[0])
			if err != nil {
				return err
			}
			r, err := report.New(ctx, folder, report.Options{Options: *options, Problem: *problem})
			if err != nil {
				return err
			}
			return cmp.Or(saveReport(r, *out, *charts), folder.Err())
		}
	},
}

// saveReport leaves out a part whose path is empty.
func saveReport(r *report.Report, pagePath, chartDir string) error {
	if pagePath != "" {
		var page bytes.Buffer
		if err := r.WriteHTML(&page); err != nil {
			return err
		}
		if err := output.Report.Write(pagePath, page.Bytes()); err != nil {
			return err
		}
		note("wrote " + pagePath)
	}
	if chartDir != "" {
		paths, err := r.SaveCharts(chartDir)
		if err != nil {
			return err
		}
		note("wrote " + counted(len(paths), "chart") + " in " + chartDir)
	}
	return nil
}
