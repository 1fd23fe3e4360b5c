package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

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
	},
	setup: func(flags *pflag.FlagSet) action {
		format := flags.String("format", "text", "the `FORMAT`: text or json")
		top := flags.Int("top", 20, "list the best `N` of each problem, or 0 for all; json lists all unless this is given")
		options := addRankFlags(flags)
		return func(ctx context.Context, operands []string) error {
			write := map[string]func(*rank.Ranking, io.Writer, int) error{"text": writeRanking, "json": (*rank.Ranking).WriteJSON}[*format]
			switch {
			case write == nil:
				return badinput.At("--format", "%q is neither text nor json", *format)
			case *top < 0:
				return badinput.At("--top", "%d must not be negative", *top)
			case *top == 0 || *format == "json" && !flags.Changed("top"):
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

func addRankFlags(flags *pflag.FlagSet) *rank.Options {
	options := &rank.Options{}
	flags.Func("by", "the `UNIT` to rank: configuration (default), or method, each with its best settings", func(unit string) error {
		if options.ByMethod = unit == "method"; !options.ByMethod && unit != "configuration" {
			return fmt.Errorf("it is neither configuration nor method")
		}
		return nil
	})
	flags.StringVar(&options.Measure, "measure", "", "the `FIGURE` to compare: loss or error (default: the loss, if all share one)")
	flags.Func("level", fmt.Sprintf("the `CONFIDENCE` of intervals, tiers and tests (default %v)", rank.DefaultLevel), func(text string) (err error) {
		if options.Level, err = strconv.ParseFloat(text, 64); err != nil || options.Level == 0 { // to rank, 0 is the default
			return fmt.Errorf("it must be a share, such as 0.95")
		}
		return nil
	})
	return options
}

// A printout is headings, lines and tables. Flush reports the first failure to write.
type printout struct{ *bufio.Writer }

func (p printout) line(format string, args ...any) {
	_, _ = fmt.Fprintln(p, plain(fmt.Sprintf(format, args...)))
}

// table ends with an empty line.
func (p printout) table(rows [][]string) {
	_ = writeTable(p, rows)
	p.line("")
}

func writeRanking(r *rank.Ranking, w io.Writer, top int) error {
	out := printout{bufio.NewWriter(w)}
	for _, p := range r.Problems {
		out.line("%s: %v with %.4g%% intervals, in order of %v", p.Name, p.Measure, 100*r.Level, p.ChosenBy)
		entries := p.Best(top)
		if len(entries) > 0 {
			out.table(entryRows(p, entries))
		}
		if len(entries) < p.Len() {
			out.line("These are the first %d of %d; --top 0 lists all.", len(entries), p.Len())
		}
		for _, line := range p.Notes {
			out.line("%s", line)
		}
		out.line("")
		if err := writeSurvival(out, p); err != nil {
			return err
		}
	}
	if len(r.Overall) > 0 {
		out.line("Mean tiers across the %d problems", len(r.Problems))
		rows := [][]string{{"name", "mean tier", "tier on each"}}
		for _, standing := range r.Overall[:min(top, len(r.Overall))] {
			var tiers []string
			for _, tier := range standing.Tiers {
				tiers = append(tiers, tierText(tier))
			}
			rows = append(rows, []string{standing.Name, fmt.Sprintf("%.2f", standing.MeanTier), strings.Join(tiers, " ")})
		}
		out.table(rows)
	}
	out.line("* marks a real difference from the leader, which is listed first: p is corrected for the number of comparisons.")
	out.line("Tiers are not corrected, so they draw finer lines than p does.")
	for _, warning := range r.Warnings {
		out.line("Warning: %s.", warning)
	}
	return out.Flush()
}

func tierText(tier int) string {
	if tier == 0 {
		return "-"
	}
	return strconv.Itoa(tier)
}

func entryRows(p *rank.Problem, entries []rank.Entry) [][]string {
	if p.Baseline != nil {
		entries = append(slices.Clip(entries), *p.Baseline)
	}
	rows := [][]string{{"configuration", "runs", p.ChosenBy.String(), p.Measure.String(), "tier", "from the leader", "p", "gradients", "weights"}}
	for _, e := range entries {
		runs, pValue := strconv.Itoa(e.Runs), rank.FormatP(e.P)
		if e.Diverged > 0 {
			runs += fmt.Sprintf(" (%d diverged)", e.Diverged)
		}
		if e.Differs {
			pValue += " *"
		}
		rows = append(rows, []string{
			e.Name, runs, p.ChosenBy.Format(e.Score), p.Measure.FormatInterval(e.Measure, false), tierText(e.Tier),
			p.Measure.FormatInterval(e.Difference, true), pValue, figure(math.Round(float64(e.Gradients))), figure(math.Round(float64(e.Weights))),
		})
	}
	if errors := p.Measure.AsError(); errors != p.Measure {
		rows[0] = append(rows[0], errors.String())
		for i, e := range entries {
			rows[i+1] = append(rows[i+1], errors.Format(e.Error))
		}
	}
	return rows
}

// writeSurvival shows the inputs of the best entry that prunes.
func writeSurvival(out printout, p *rank.Problem) error {
	for i := range p.Len() {
		survival, err := p.Survival(i)
		if err != nil {
			return err
		}
		if survival == nil {
			continue
		}
		if !slices.ContainsFunc(survival, func(s rank.Survival) bool { return !(s.Weights > 0.98) }) {
			out.line("Pruning in %s kept nearly all the inputs' weights: its runs did best before much was pruned. Some decay would slow overfitting.", p.Entry(i).Name)
			break
		}
		out.line("Inputs that survive pruning in %s", p.Entry(i).Name)
		rows := [][]string{{"input", "runs that keep it", "its weights left"}}
		for _, s := range rank.MostUsedFirst(survival) {
			rows = append(rows, []string{s.Input, percent(float64(s.Runs)), percent(float64(s.Weights))})
		}
		out.table(rows)
		break
	}
	return nil
}
