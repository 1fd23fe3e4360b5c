package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/document"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
)

// writeLeaders prints the closing table: the best configurations of each problem.
func writeLeaders(w io.Writer, folder *sweep.Folder) error {
	problems, limit := store.Of(folder).Problems, 10
	if len(problems) > 1 {
		limit = 3
	}
	for p, problem := range problems {
		leaders, criterion := folder.Leaders(p, limit), folder.Criterion(p)
		// The means of those that dropped out of a race are of other replicates, which may be easier.
		if leaders = slices.DeleteFunc(leaders, func(s sweep.Summary) bool { return s.DroppedOut }); len(leaders) == 0 {
			continue
		}
		measure, show := "the root mean squared error", document.Number
		if problem.Task == dataset.Classification {
			measure, show = "the share misclassified", percent
		}
		parts := []kernels.Part{criterion.Part}
		if problem.Rows[kernels.Test] > 0 {
			parts = append(parts, kernels.Test)
		}
		loss := criterion
		loss.ByError = false
		rows := [][]string{{"configuration", "runs", "epochs", loss.String()}}
		for _, part := range parts {
			rows[0] = append(rows[0], part.String()+" error")
		}
		for _, leader := range leaders {
			runs := strconv.Itoa(leader.Runs)
			if leader.Diverged > 0 {
				runs += fmt.Sprintf(" (%d diverged)", leader.Diverged)
			}
			score := leader.Loss[loss.Part]
			if loss.Scaled {
				score = leader.ScaledLoss
			}
			row := []string{folder.Label(leader.Configuration), runs, figure(math.Round(leader.Epochs)), document.Number(score)}
			for _, part := range parts {
				row = append(row, show(leader.Error[part]))
			}
			rows = append(rows, row)
		}
		if _, err := fmt.Fprintf(w, "\n%s: the best by mean %v (error is %s)\n", document.Plain(problem.Name), criterion, measure); err != nil {
			return err
		}
		if err := document.WriteColumns(w, rows); err != nil {
			return err
		}
	}
	return nil
}

func percent(share float64) string {
	if math.IsNaN(share) {
		return "-"
	}
	return fmt.Sprintf("%.2f%%", 100*share)
}

func writeForecast(w io.Writer, f *sweep.Forecast) error {
	const listed = 40
	seeds, runs := counted(f.Seeds, "seed"), "runs"
	if f.Rounds > 1 {
		seeds, runs = fmt.Sprintf("raced to %s in %d rounds", seeds, f.Rounds), "runs in round 1"
	}
	shapes := [][]string{{}, {"problem", "shape", "weights", "train/validation/test rows", runs}}
	for _, shape := range f.Shapes[:min(len(f.Shapes), listed)] {
		shapes = append(shapes, []string{
			shape.Problem, shape.Network, strconv.Itoa(shape.Weights),
			fmt.Sprintf("%d/%d/%d", shape.Rows[0], shape.Rows[1], shape.Rows[2]), strconv.Itoa(shape.Runs),
		})
	}
	if len(f.Shapes) > listed {
		shapes = append(shapes, []string{fmt.Sprintf("and %d more", len(f.Shapes)-listed)})
	}
	return document.WriteColumns(w, append([][]string{
		{"runs", fmt.Sprintf("%d (%s, %s)", f.Runs, counted(f.Configurations, "configuration"), seeds)},
		{"to train", fmt.Sprintf("%d of %d", f.Missing, f.Assigned)},
		{"shapes", strconv.Itoa(len(f.Shapes))},
		{"device", f.Device},
		{"kept", fmt.Sprintf("weights of %s and curves of %d, in each configuration", counted(f.WeightSeeds, "seed"), f.CurveSeeds)},
		{"memory", fmt.Sprintf("about %d MiB", f.Memory>>20)},
		{"disk", "about " + humanize.IBytes(uint64(f.Disk))},
		{"time", fmt.Sprintf("roughly %v on the CPU, if no run stops early", max(f.Time, time.Second).Round(time.Second))},
	}, shapes...))
}
