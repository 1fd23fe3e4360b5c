package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/sweep/rank"
)

var rankCommand = command{
	name: "rank", operands: []string{"DIR"},
	summary: "say which configurations are best, and which differences are real",
	details: "Validation rows give the order. Means, tiers and tests are on test rows, with replicates paired.",
	examples: []string{
		"myriad rank runs/cancer",
		"myriad rank runs/cancer --by method --measure error",
		"myriad rank runs/cancer --format json",
		"myriad rank runs/cancer --format latex --top 5",
	},
	setup: func(flags *pflag.FlagSet) action {
		format := flags.String("format", "text", "the `FORMAT`: text, json, csv, markdown or latex")
		top := flags.Int("top", 20, "list the best `N` of each problem, or 0 for all; json and csv list all unless this is given")
		options := addRankFlags(flags)
		return func(ctx context.Context, operands []string) error {
			write := rankFormats[*format]
			switch {
			case write == nil:
				return badinput.At("--format", "%q is not text, json, csv, markdown or latex", *format)
			case *top < 0:
				return badinput.At("--top", "%d must not be negative", *top)
			case *top == 0 || (*format == "json" || *format == "csv") && !flags.Changed("top"):
				*top = math.MaxInt
			}
			folder, err := openFolder(operands[0])
			if err != nil {
				return err
			}
			ranking, err := rank.New(ctx, folder, *options)
			if err != nil {
				return err
			}
			return cmp.Or(write(ranking, os.Stdout, *top), folder.Err())
		}
	},
}

var rankFormats = map[string]func(*rank.Ranking, io.Writer, int) error{
	"text": (*rank.Ranking).WriteText, "json": (*rank.Ranking).WriteJSON, "csv": writeRankingCSV,
	"markdown": (*rank.Ranking).WriteMarkdown, "latex": (*rank.Ranking).WriteLaTeX,
}

// writeRankingCSV puts the notes, for which a table has no place, on standard error.
func writeRankingCSV(r *rank.Ranking, w io.Writer, top int) error {
	for _, p := range r.Problems {
		for _, line := range p.Notes {
			note(p.Name + ": " + line)
		}
	}
	for _, line := range r.Notes {
		note(line)
	}
	return r.WriteCSV(w, top)
}

func addRankFlags(flags *pflag.FlagSet) *rank.Options {
	options := &rank.Options{}
	flags.Func("by", "the `UNIT` to rank: configuration (default), or method, each with its best settings", func(unit string) error {
		if options.ByMethod = unit == "method"; !options.ByMethod && unit != "configuration" {
			return fmt.Errorf("it is neither configuration nor method")
		}
		return nil
	})
	flags.StringVar(&options.Measure, "measure", "", "the `FIGURE` to compare: loss, error, or cost, the gradients needed to reach the target that stop sets (default: the loss, if all share one)")
	flags.Func("level", fmt.Sprintf("the `CONFIDENCE` of intervals, tiers and tests (default %v)", rank.DefaultLevel), func(text string) (err error) {
		if options.Level, err = strconv.ParseFloat(text, 64); err != nil || options.Level == 0 { // to rank, 0 is the default
			return fmt.Errorf("it must be a share, such as 0.95")
		}
		return nil
	})
	return options
}
