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
	// withDecay ends the name of a method that has Fahlman's weight decay. The paper mentions none.
	withDecay, mollerDecay = "-decay", 1e-5
	// Every run has this many gradients, which is more than any in the paper spent.
	mollerBudget = 20_000
	// scgLimit is the epochs at which the paper cut SCG off.
	scgLimit           = 2000
	artificialTestRows = 1000
)

// artificialBits are the sizes of the artificial problem, from the paper's range of 8 to 18.
var artificialBits = []int{8, 12, 16}

var mollerMethods = []spec.Choices{
	{"name": scg},
	{"name": "scg-exponential-0.5", "loss": "exponential", "alpha": 0.5},
	{"name": "scg-exponential-1", "loss": "exponential", "alpha": 1},
	{"name": "scg-exponential-2", "loss": "exponential", "alpha": 2},
	{"name": "scg-minimum-variance", "loss": "minimum-variance", "variance_weight": 1},
	{"name": quickprop, "optimizer": quickprop, "rate": 1, "prime_offset": 0.1},
	{"name": scg + withDecay, "decay": mollerDecay},
	{"name": quickprop + withDecay, "optimizer": quickprop, "rate": 1, "prime_offset": 0.1, "decay": mollerDecay},
}

func artificial(bits int) string { return fmt.Sprint("artificial:", bits) }

// mollerSpec has the spirals on a 2-5-5-5-1 network with shortcuts, and the artificial problem on n-n-1.
func mollerSpec() *spec.Spec {
	s := &spec.Spec{
		Seeds:   128,
		Network: spec.Choices{"init": 0.1},
		Train:   spec.Choices{"optimizer": scg, "loss": "squared", "budget": mollerBudget, "stop": "solved"},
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
	return []Table{mollerClaimTable(r), spiralsTable(r), convergenceTable(r), generalisationTable(r)}, nil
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
		Notes: []string{
			"* A run that was not solved counts as the limit, as in the paper, so these are lower bounds.",
			"Our SCG is cut off where the paper's was. The limits are unequal, so no verdict rests on this table.",
			"The paper prints 1121 as SCG's deviation; its column gives the figure above.",
		},
	}
	for _, method := range []struct {
		name             string
		limit, gradients float64
	}{{scg, scgLimit, 2}, {quickprop, mollerBudget, 1}} {
		add := func(name, source string, solved []float64, runs int) {
			mean, deviation := stat.PopMeanStdDev(append(slices.Repeat([]float64{method.limit}, runs-len(solved)), solved...), nil)
			t.Rows = append(t.Rows, []string{
				name, source, fmt.Sprint(len(solved)), fmt.Sprint(runs - len(solved)), fmt.Sprint(method.limit),
				cell("%.0f", median(solved)), cell("%.0f", mean), cell("%.0f", deviation), cell("%.0f", mean*method.gradients),
			})
		}
		inTime := func(epochs []float64) []float64 {
			return slices.DeleteFunc(slices.Clone(epochs), func(epochs float64) bool { return epochs >= method.limit })
		}
		add(method.name, "paper", inTime(paperEpochs[method.name]), len(paperEpochs[method.name]))
		for _, name := range []string{method.name, method.name + withDecay} {
			ours := r.of(spirals, name)
			add(name, "ours", inTime(each(withStatus(ours, kernels.Solved), epochs)), len(ours))
		}
	}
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

func convergenceTable(r results) Table {
	t := Table{
		Title: fmt.Sprintf("Convergence: how runs ended within %d gradients, and their cost", mollerBudget),
		Rows:  [][]string{{"problem", "method", "solved", "cut off", "stuck", "diverged", "median if solved", "per solution"}},
		Notes: []string{"A stuck run came to rest without a solution. The cost per solution is that of all runs, divided by those solved."},
	}
	for _, problem := range mollerProblems() {
		for _, method := range mollerMethods {
			row := []string{problem, method["name"].(string)}
			runs := r.of(problem, row[1])
			for _, status := range []kernels.Status{kernels.Solved, kernels.Finished, kernels.Converged, kernels.Diverged} {
				row = append(row, fmt.Sprint(len(withStatus(runs, status))))
			}
			solved := each(withStatus(runs, kernels.Solved), gradients)
			perSolution := floats.Sum(each(runs, gradients)) / float64(len(solved))
			t.Rows = append(t.Rows, append(row, cell("%.0f", median(solved)), cell("%.0f", perSolution)))
		}
	}
	return t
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
	t := Table{
		Title: fmt.Sprintf("Generalisation: the share misclassified of %d new noisy copies, with %v%% intervals", artificialTestRows, 100*level),
		Rows:  [][]string{append([]string{"method"}, mollerProblems()[1:]...)},
		Notes: []string{"Every run counts, solved or not, with the weights that it ended on."},
	}
	for _, method := range mollerMethods {
		row := []string{method["name"].(string)}
		for _, problem := range mollerProblems()[1:] {
			row = append(row, share.FormatInterval(rank.IntervalOf(stats.Mean(each(r.of(problem, row[0]), testError)), level), false))
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
