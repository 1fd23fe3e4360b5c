package study

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/stats"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/rank"
	"github.com/myriad/myriad/sweep/spec"
)

const (
	spirals        = "spirals"
	scg, quickprop = "scg", "quickprop"
	// The limits on epochs. The paper cut SCG off at its limit, and no Quickprop run of its came to ours.
	scgLimit, quickpropLimit = 2000, 20_000
	artificialTestRows       = 1000
)

// artificialBits are the sizes of the artificial problem, from the paper's range of 8 to 18.
var artificialBits = []int{8, 12, 16}

// mollerMethods begins with the one that the others are compared with.
var mollerMethods = []spec.Choices{
	{"name": scg},
	{"name": "scg-exponential-0.5", "loss": "exponential", "alpha": 0.5},
	{"name": "scg-exponential-1", "loss": "exponential", "alpha": 1},
	{"name": "scg-exponential-2", "loss": "exponential", "alpha": 2},
	{"name": "scg-minimum-variance", "loss": "minimum-variance", "variance_weight": 1},
	{"name": quickprop, "optimizer": quickprop, "rate": 1, "decay": 1e-5, "prime_offset": 0.1, "epochs": quickpropLimit},
}

func artificial(bits int) string { return fmt.Sprint("artificial:", bits) }

// mollerSpec has the spirals on a 2-5-5-5-1 network with shortcuts, and the artificial problem on n-n-1.
func mollerSpec() *spec.Spec {
	s := &spec.Spec{
		Seeds:   128,
		Network: spec.Choices{"init": 0.1},
		Train:   spec.Choices{"optimizer": scg, "loss": "squared", "epochs": scgLimit, "stop": "solved"},
	}
	add := func(data dataset.Spec, network spec.Choices) {
		s.Data = append(s.Data, data)
		for _, method := range mollerMethods {
			method = maps.Clone(method)
			maps.Copy(method, network)
			method["problems"] = []string{data.Generator}
			s.Methods = append(s.Methods, method)
		}
	}
	add(dataset.Spec{Generator: spirals}, spec.Choices{"hidden": "5x5x5", "shortcuts": true})
	for _, bits := range artificialBits {
		// Ten rows for each of 4n centres train.
		add(dataset.Spec{Generator: artificial(bits), Rows: []int{40 * bits, 0, artificialTestRows}}, spec.Choices{"hidden": fmt.Sprint(bits)})
	}
	return s
}

func mollerTables(_ context.Context, folder *sweep.Folder) ([]Table, error) {
	r, _ := resultsOf(folder)
	return []Table{spiralsTable(r), convergenceTable(r), generalisationTable(r)}, nil
}

// paperEpochs is the paper's table E.1. Two runs of SCG were cut off.
var paperEpochs = map[string][]float64{
	scg:       {372, 599, scgLimit, 722, 1036, scgLimit, 1217, 853},
	quickprop: {8659, 5570, 10105, 15182, 17615, 12405, 15385, 4528},
}

// spiralsTable keeps to the paper's own summary, in which a run that was cut off counts as the limit.
func spiralsTable(r results) Table {
	t := Table{
		Title: "Two spirals, beside table E.1 of Møller and Fahlman",
		Rows:  [][]string{{"method", "source", "solved", "not solved", "limit", "median epochs if solved", "mean epochs*", "deviation*", "mean gradients*"}},
		Notes: []string{"* A run that was not solved counts as the limit, as in the paper, so these are lower bounds."},
	}
	cost := map[[2]string]float64{}
	for _, method := range []struct {
		name             string
		limit, gradients float64
	}{{scg, scgLimit, 2}, {quickprop, quickpropLimit, 1}} {
		add := func(source string, solved []float64, runs int) {
			mean, deviation := stat.PopMeanStdDev(append(slices.Repeat([]float64{method.limit}, runs-len(solved)), solved...), nil)
			cost[[2]string{source, method.name}] = mean * method.gradients
			t.Rows = append(t.Rows, []string{
				method.name, source, fmt.Sprint(len(solved)), fmt.Sprint(runs - len(solved)), fmt.Sprint(method.limit),
				cell("%.0f", median(solved)), cell("%.0f", mean), cell("%.0f", deviation), cell("%.0f", mean*method.gradients),
			})
		}
		paper, ours := paperEpochs[method.name], r.of(spirals, method.name)
		add("paper", slices.DeleteFunc(slices.Clone(paper), func(epochs float64) bool { return epochs == method.limit }), len(paper))
		add("ours", each(withStatus(ours, kernels.Solved), epochs), len(ours))
	}
	ratio := func(source string) float64 { return cost[[2]string{source, quickprop}] / cost[[2]string{source, scg}] }
	t.Notes = append(t.Notes,
		fmt.Sprintf("By those means Quickprop takes %.1f times SCG's gradients in the paper, and %.1f times here.", ratio("paper"), ratio("ours")),
		"The paper prints 1121 as SCG's deviation; its column gives the figure above.")
	return t
}

func epochs(run store.Record) float64    { return float64(run.Epochs) }
func gradients(run store.Record) float64 { return run.Gradients }

func median(values []float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

func mollerProblems() []string {
	names := []string{spirals}
	for _, bits := range artificialBits {
		names = append(names, artificial(bits))
	}
	return names
}

// compareMethods makes a row for each method on each problem. A row ends with a p-value against the first method,
// corrected within its problem.
func compareMethods(r results, problems []string, compare func(runs, control []store.Record) (cells []string, p float64)) (rows [][]string) {
	for _, problem := range problems {
		p := make([]float64, len(mollerMethods))
		for i, method := range mollerMethods {
			var cells []string
			name := method["name"].(string)
			cells, p[i] = compare(r.of(problem, name), r.of(problem, scg))
			rows = append(rows, append([]string{problem, name}, cells...))
		}
		p[0] = math.NaN()
		stats.Holm(p)
		for i, row := range rows[len(rows)-len(p):] {
			rows[len(rows)-len(p)+i] = append(row, rank.FormatP(rank.Number(p[i])))
		}
	}
	return rows
}

func convergenceTable(r results) Table {
	rows := compareMethods(r, mollerProblems(), func(runs, control []store.Record) ([]string, float64) {
		var cells []string
		for _, status := range []kernels.Status{kernels.Solved, kernels.Finished, kernels.Converged, kernels.Diverged} {
			cells = append(cells, fmt.Sprint(len(withStatus(runs, status))))
		}
		wins, losses := 0, 0
		for seed, run := range runs {
			switch solved, controlSolved := run.Status == kernels.Solved, control[seed].Status == kernels.Solved; {
			case solved && !controlSolved:
				wins++
			case controlSolved && !solved:
				losses++
			}
		}
		solved := each(withStatus(runs, kernels.Solved), gradients)
		perSolution := floats.Sum(each(runs, gradients)) / float64(len(solved))
		return append(cells, cell("%.0f", median(solved)), cell("%.0f", perSolution)), stats.SignP(wins, losses)
	})
	return Table{
		Title: "Convergence: how runs ended, and their cost in gradients",
		Rows:  append([][]string{{"problem", "method", "solved", "cut off", "stuck", "diverged", "median if solved", "per solution", "p"}}, rows...),
		Notes: []string{
			"A stuck run came to rest without a solution. The cost per solution is that of all runs, divided by those solved.",
			"p is for solving as many as scg does (McNemar's exact test, corrected by Holm's method).",
		},
	}
}

// testError counts a run that diverged as a guess.
func testError(run store.Record) float64 {
	if run.Status == kernels.Diverged {
		return 0.5
	}
	return run.Error[kernels.Test]
}

func generalisationTable(r results) Table {
	share := rank.Measure{Criterion: sweep.Criterion{ByError: true}, Task: dataset.Classification}
	rows := compareMethods(r, mollerProblems()[1:], func(runs, control []store.Record) ([]string, float64) {
		errors := each(runs, testError)
		mean := stats.Mean(errors)
		floats.Sub(errors, each(control, testError))
		difference := stats.Mean(errors)
		cells := []string{share.FormatInterval(rank.IntervalOf(mean, level), false), share.FormatInterval(rank.IntervalOf(difference, level), true)}
		if runs[0].Configuration == control[0].Configuration {
			cells[1] = "-"
		}
		return cells, difference.P()
	})
	return Table{
		Title: fmt.Sprintf("Generalisation: the share misclassified of %d new noisy copies, with %v%% intervals", artificialTestRows, 100*level),
		Rows:  append([][]string{{"problem", "method", "test error", "from scg", "p"}}, rows...),
		Notes: []string{"Every run counts, solved or not, with the weights that it ended on. p is from a paired t-test, corrected by Holm's method."},
	}
}
