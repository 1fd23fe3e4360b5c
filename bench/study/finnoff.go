package study

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/stats"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/rank"
	"github.com/myriad/myriad/sweep/spec"
)

// paperTiers holds each method's mean tier in the paper's tables 6.2.1, without noise, and 6.2.2, with noise.
var paperTiers = map[string][2]float64{
	"P*": {1.8, 2.1}, "p*": {2.6, 2.2}, "G*": {2.2, 2.7}, "o*": {2.6, 2.8}, "E*": {2.6, 2.6}, "e*": {3.8, 2.2},
	"D*": {5.8, 3.7}, "d*": {1.6, 2.2}, "W*": {5.6, 4.1}, "w*": {2.0, 2.8}, "wF": {2.0, 2.2},
	"nN": {3.8, 3.5}, "nF": {3.0, 2.9}, "3#": {6.4, 5.3}, "6#": {6.2, 5.4}, "##": {5.2, 5.2},
}

// paperLevel is that of the paper's tiers.
const paperLevel = 0.9

func isProduct(p dataset.Process) bool   { return strings.HasPrefix(p.Name, "n_") }
func isNoiseFree(p dataset.Process) bool { return p.Noise == 0 }
func isNoisy(p dataset.Process) bool     { return p.Noise > 0 }
func anyProcess(dataset.Process) bool    { return true }

// inNoisyTable leaves out the two processes that the paper's table does.
func inNoisyTable(p dataset.Process) bool {
	return p.Noise > 0 && p.Name != "id_7_n" && p.Name != "id_8_n"
}

func processes(keep func(dataset.Process) bool) (names []string) {
	for _, process := range dataset.FinnoffProcesses() {
		if keep(process) {
			names = append(names, process.Name)
		}
	}
	return names
}

// presets maps the paper's symbols to the presets' names.
func presets() map[string]string {
	names := map[string]string{}
	for _, preset := range methods.Presets() {
		names[preset.Paper] = preset.Name
	}
	return names
}

// finnoffSpec trains row by row. The paper's rate of 0.05 is for half the squared error, and so 0.025 here.
// At overtraining it falls to a tenth, which is the presets' own factor, but only to a fifth on the products.
func finnoffSpec() *spec.Spec {
	s := &spec.Spec{
		Seeds:   32, // the paper's six are too few to tell the better methods apart
		Network: spec.Choices{"hidden": "10", "init": 0.3},
		Train:   spec.Choices{"optimizer": "sgd", "batch": 1, "rate": 0.025, "epochs": 1500},
	}
	for _, name := range processes(anyProcess) {
		s.Data = append(s.Data, dataset.Spec{Name: name, Generator: "finnoff:" + name})
	}
	products, others := processes(isProduct), processes(func(p dataset.Process) bool { return !isProduct(p) })
	for _, preset := range methods.Presets() {
		if preset.Choices["rate_factor"] == nil {
			s.Methods = append(s.Methods, spec.Choices{"preset": preset.Name})
			continue
		}
		s.Methods = append(s.Methods,
			spec.Choices{"name": preset.Name, "preset": preset.Name, "problems": others},
			spec.Choices{"name": preset.Name, "preset": preset.Name, "problems": products, "rate_factor": 0.2})
	}
	return s
}

func finnoffTables(ctx context.Context, folder *sweep.Folder) ([]Table, error) {
	ranking, err := rank.New(ctx, folder, rank.Options{Level: paperLevel, ByMethod: true})
	if err != nil {
		return nil, err
	}
	r, seeds := resultsOf(folder)
	decoys, err := decoyTable(folder, ranking)
	return []Table{
		claimTable(r, seeds),
		tierTable(ranking, "without noise", processes(isNoiseFree), 0),
		tierTable(ranking, "with noise", processes(inNoisyTable), 1),
		lossTable(r, seeds),
		decoys,
	}, err
}

// tierTable sets our tiers beside a column of paperTiers, in the paper's order.
func tierTable(ranking *rank.Ranking, which string, names []string, column int) Table {
	problems := slices.DeleteFunc(slices.Clone(ranking.Problems), func(p *rank.Problem) bool { return !slices.Contains(names, p.Name) })
	standings, presets := rank.MeanTiers(problems), methods.Presets()
	slices.SortStableFunc(presets, func(a, b methods.Preset) int {
		return cmp.Compare(paperTiers[a.Paper][column], paperTiers[b.Paper][column])
	})
	t := Table{
		Title: fmt.Sprintf("Mean tiers %s, by test loss at the %v level; lower is better", which, paperLevel),
		Rows:  [][]string{append([]string{"method", "symbol", "paper", "ours"}, names...)},
	}
	var paper, ours []float64
	for _, method := range presets {
		i := slices.IndexFunc(standings, func(s rank.Standing) bool { return s.Name == method.Name })
		if i < 0 {
			return Table{Title: t.Title, Notes: []string{"Tiers need at least two seeds."}}
		}
		standing, theirs := standings[i], paperTiers[method.Paper][column]
		paper, ours = append(paper, theirs), append(ours, standing.MeanTier)
		row := []string{method.Name, method.Paper, cell("%.1f", theirs), cell("%.1f", standing.MeanTier)}
		for _, tier := range standing.Tiers {
			row = append(row, strconv.Itoa(tier))
		}
		t.Rows = append(t.Rows, row)
	}
	t.Notes = []string{"Rank correlation with the paper (Spearman): " + cell("%.2f", stats.Spearman(paper, ours))}
	return t
}

// testLoss counts a run that diverged as a constant predictor, whose loss is the target's variance.
func testLoss(run store.Record) float64 {
	if run.Status == kernels.Diverged {
		return 1
	}
	return run.Loss[kernels.Test]
}

func lossTable(r results, seeds int) Table {
	t := Table{Title: fmt.Sprintf("Mean test loss over %d replicates; the noise is the least possible", seeds), Rows: [][]string{{"process", "noise"}}}
	for _, preset := range methods.Presets() {
		t.Rows[0] = append(t.Rows[0], preset.Paper)
	}
	diverged := 0
	for _, process := range dataset.FinnoffProcesses() {
		row := []string{process.Name, cell("%.1f", process.Noise)}
		for _, preset := range methods.Presets() {
			runs := r.of(process.Name, preset.Name)
			row = append(row, cell("%.3f", stat.Mean(each(runs, testLoss), nil)))
			diverged += len(withStatus(runs, kernels.Diverged))
		}
		t.Rows = append(t.Rows, row)
	}
	if diverged > 0 {
		t.Notes = []string{fmt.Sprintf("%d runs diverged. Each counts as a loss of 1, which is a constant predictor's.", diverged)}
	}
	return t
}
