package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/bench"
	"github.com/myriad/myriad/internal/document"
	"github.com/myriad/myriad/sweep"
)

var benchCommand = command{
	name: "bench", operands: []string{"[WORKLOAD...]"},
	summary: "measure how fast this machine trains",
	details: "A workload is one name or a group: " + strings.Join(bench.Groups(), ", ") + ". The default is standard, " +
		"or with --shape, only those shapes. Each is timed with every --optimizer, --precision and --device that is given.",
	examples: []string{
		"myriad bench small-scg --duration 20ms",
		"myriad bench --shape 8x12x2 --rows 300 --optimizer scg,adam --precision float32,float64 --duration 5ms --format json",
	},
	setup: func(flags *pflag.FlagSet) action {
		var b benchFlags
		flags.StringSliceVar(&b.selection.Shapes, "shape", nil, "`SHAPES` of networks, as inputs x hidden units x outputs")
		flags.IntVar(&b.selection.Rows, "rows", 1000, "training rows for --shape")
		flags.StringSliceVar(&b.selection.Optimizers, "optimizer", nil, "`OPTIMIZERS` in place of each workload's own")
		flags.StringSliceVar(&b.selection.Precisions, "precision", []string{"float32"}, "`PRECISIONS`: float32, float64")
		flags.IntVar(&b.selection.Batch, "batch", 0, "rows in a step of sgd and adam, in place of each workload's own")
		flags.IntVar(&b.selection.Epochs, "epochs", 0, "epochs of a run, in place of each workload's own")
		flags.StringArrayVar(&b.devices, "device", []string{"auto"}, "a `DEVICE`: auto, cpu, cuda, cuda:0,1 or reference; may be repeated")
		flags.IntVar(&b.threads, "threads", 0, "threads on the CPU (default: one for each core)")
		flags.IntVar(&b.options.Samples, "samples", 5, "how many times each workload is timed")
		flags.DurationVar(&b.options.Duration, "duration", 250*time.Millisecond, "about how long a sample lasts")
		flags.IntVar(&b.options.Runs, "runs", 0, "runs in a sample (default: fitted to --duration)")
		flags.Float64Var(&b.options.Target, "target", 0, "the training `LOSS` to reach (default: a tenth above where the runs end)")
		flags.BoolVar(&b.mappings, "mappings", false, "time every mapping of runs onto a GPU's threads, with few and many runs")
		flags.StringVar(&b.format, "format", "table", "the `FORMAT`: table, json, or go for benchstat")
		flags.StringVar(&b.saved, "compare", "", "a `FILE` from --format json; exit 1 if anything is now slower")
		flags.Float64Var(&b.tolerance, "tolerance", 0.1, "the `SHARE` by which --compare lets a time grow")
		return b.run
	},
}

type benchFlags struct {
	selection     bench.Selection
	options       bench.Options
	devices       []string
	threads       int
	mappings      bool
	format, saved string
	tolerance     float64
}

func (b *benchFlags) run(ctx context.Context, operands []string) error {
	write := map[string]func(io.Writer, []bench.Result) error{"table": writeSpeeds, "json": bench.WriteJSON, "go": bench.WriteGo}[b.format]
	if write == nil {
		return badinput.At("--format", "%q is not table, json or go", b.format)
	}
	if !(b.tolerance >= 0) {
		return badinput.At("--tolerance", "%v is not a share", b.tolerance)
	}
	if b.threads < 0 || b.threads > sweep.MaxThreads {
		return badinput.At("--threads", "%d is not from 1 to %d, or 0 for all cores", b.threads, sweep.MaxThreads)
	}
	b.selection.Names = operands
	workloads, err := b.selection.Workloads()
	if err == nil && b.mappings {
		return b.compareMappings(ctx, workloads)
	}
	var saved, results []bench.Result
	if err == nil && b.saved != "" {
		saved, err = bench.ReadJSON(b.saved)
	}
	for i := 0; i < len(b.devices) && err == nil; i++ {
		results, err = b.measure(ctx, b.devices[i], workloads, results)
	}
	if err != nil {
		return err
	}
	if err := write(os.Stdout, results); err != nil || saved == nil {
		return err
	}
	changes, err := bench.Compare(saved, results, b.tolerance)
	for _, change := range changes {
		verdict := ""
		if change.Slower {
			verdict, err = ": slower", errors.New("slower than the saved results")
		}
		note(fmt.Sprintf("%s takes %.2f times the saved time%s", change.Key, change.Ratio, verdict))
	}
	return err
}

func (b *benchFlags) measure(ctx context.Context, device string, workloads []bench.Workload, results []bench.Result) ([]bench.Result, error) {
	backend, release, err := sweep.OpenBackend(device, b.threads)
	if err != nil {
		return nil, err
	}
	defer release()
	for _, w := range workloads {
		result, err := bench.Measure(ctx, backend, w, b.options)
		if err != nil {
			return nil, err
		}
		note(fmt.Sprintf("%s: %s µs a run-epoch", result.Key(), figure(1e6*result.Seconds)))
		results = append(results, result)
	}
	return results, nil
}

func writeSpeeds(w io.Writer, results []bench.Result) error {
	rows := [][]string{{
		"workload", "runs", "µs/run-epoch", "spread", "run-epochs/s", "gradients/s", "GFLOP/s", "of peak", "start-up ms", "target loss", "ms to target",
	}}
	for _, r := range results {
		rate, peak, reached := "-", "-", "not reached"
		if r.GFLOPS > 0 {
			rate = figure(r.GFLOPS)
		}
		if r.PeakShare > 0 {
			peak = fmt.Sprintf("%.0f%%", 100*r.PeakShare)
		}
		if r.TimeToTarget > 0 {
			reached = figure(1e3 * r.TimeToTarget)
		}
		rows = append(rows, []string{
			r.Key(), fmt.Sprint(r.Runs), figure(1e6 * r.Seconds), fmt.Sprintf("±%.0f%%", 100*r.Spread), figure(r.RunEpochsPerSecond),
			figure(r.GradientsPerSecond), rate, peak, figure(1e3 * r.StartUp), figure(r.Target), reached,
		})
	}
	return document.WriteColumns(w, rows)
}
