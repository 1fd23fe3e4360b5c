package study

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/rank"
	"github.com/myriad/myriad/sweep/spec"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func run(t *testing.T, s *spec.Spec) *sweep.Folder {
	return must(sweep.Run(t.Context(), s, t.TempDir(), sweep.Options{Device: "cpu"}))
}

// The expected figures are those of an independent float32 implementation: its share solved, and their median epochs.
func TestSpiralsAgreeWithAnIndependentTrial(t *testing.T) {
	want := map[string][2]float64{
		scg: {63.0 / 128, 792}, "scg-exponential-0.5": {113.0 / 128, 926}, "scg-exponential-1": {112.0 / 128, 1222},
		"scg-exponential-2": {91.0 / 128, 1407}, "scg-minimum-variance": {99.0 / 128, 1017}, quickprop + withDecay: {31.0 / 32, 7504},
	}
	s := mollerSpec()
	s.Seeds, s.Data, s.Methods = 32, s.Data[:1], s.Methods[:len(mollerMethods)]
	s.Methods = slices.DeleteFunc(s.Methods, func(method spec.Choices) bool { return want[method["name"].(string)][0] == 0 })
	for _, method := range s.Methods {
		if method["optimizer"] != quickprop {
			method["epochs"] = scgLimit // as in that trial
		}
	}
	r, seeds := resultsOf(run(t, s))
	for method, trial := range want {
		solved := each(withStatus(r.of(spirals, method), kernels.Solved), epochs)
		// A share of 32 runs has a standard error of up to 0.09, and their median epochs one of about 10%.
		share := float64(len(solved)) / float64(seeds)
		if math.Abs(share-trial[0]) > 0.25 || !(math.Abs(math.Log(median(solved)/trial[1])) < 0.3) {
			t.Errorf("%s solved %.2f in a median of %v epochs, want about %.2f in %v", method, share, median(solved), trial[0], trial[1])
		}
	}
}

// Methods prune to very different depths, so the measure is the odds that a weight is removed. On a linear process
// the presets keep weights from before much is pruned, so there a small network prunes on a fixed schedule.
func TestPruningRemovesDecoys(t *testing.T) {
	presets := spec.Choices{"preset": []string{"prune-statistical", "prune-magnitude", "prune-obd"}}
	var small []spec.Choices
	for by, setting := range map[string]string{"statistical": "prune_share", "magnitude": "prune_share", "obd": "prune_share", "epsi": "epsi_scale"} {
		// Five prunings, and the last weights are kept.
		small = append(small, spec.Choices{
			"name": by, "prune": by, setting: 0.1, "hidden": "2", "stop": "none", "overtraining": "up:99", "epochs": 110, "prune_wait": 20,
		})
		if by != "epsi" {
			small[len(small)-1]["prune_limit"] = 1
		}
	}
	odds := func(r removal) float64 { return r.weights / (1 - r.weights) }
	for process, methods := range map[string][]spec.Choices{"sin_0_n": {presets}, "sin_3_n": {presets}, "id_7_n": small} {
		s := finnoffSpec()
		s.Seeds, s.Data, s.Methods = 16, []dataset.Spec{{Generator: "finnoff:" + process}}, methods
		folder := run(t, s)
		p := must(rank.New(t.Context(), folder, rank.Options{})).Problems[0]
		for _, e := range p.Best(p.Len()) {
			decoys, relevant, err := removals(p, e.Method, store.Of(folder).Problems[0].Relevant)
			if err != nil || !(odds(decoys) > 1.5*odds(relevant)) || decoys.inputs <= relevant.inputs {
				t.Errorf("%s on %s removed %+.2v of the decoys and %+.2v of the others; error: %v", e.Method, process, decoys, relevant, err)
			}
		}
	}
}

func TestStudiesRunAndPrint(t *testing.T) {
	for name, want := range map[string]struct {
		configurations int
		rows           []int
	}{"finnoff": {18 * 16, []int{23, 17, 17, 19, 13}}, "moller": {4 * 8, []int{13, 7, 33, 9}}} {
		study := must(Find(name))
		s := study.Spec()
		s.Seeds, s.Train["epochs"] = 2, 1
		folder := run(t, s)
		var rows []int
		for _, table := range must(study.Tables(t.Context(), folder)) {
			rows = append(rows, len(table.Rows))
			if slices.ContainsFunc(table.Rows, func(row []string) bool { return len(row) != len(table.Rows[0]) }) {
				t.Errorf("%q is ragged", table.Title)
			}
		}
		if len(store.Of(folder).Configurations) != want.configurations || !slices.Equal(rows, want.rows) {
			t.Errorf("%s has %d configurations, and tables of %v rows", name, len(store.Of(folder).Configurations), rows)
		}
		for c := range store.Of(folder).Configurations {
			factor, product := store.Of(folder).Choice(c, "rate_factor"), strings.HasPrefix(store.Of(folder).Problem(c).Name, "n_")
			if factor != nil && factor != 1.0 && factor != map[bool]float64{false: 0.1, true: 0.2}[product] {
				t.Errorf("%s on %s slows down by %v", folder.Method(c), store.Of(folder).Problem(c).Name, factor)
			}
		}
	}
}

func TestRunsThatWereCutOffAreCountedApart(t *testing.T) {
	ended := func(status kernels.Status, epochs int) store.Record {
		return store.Record{Outcome: store.Outcome{Status: status, Epochs: epochs, Gradients: float64(2 * epochs)}}
	}
	r := results{}
	for _, problem := range mollerProblems() {
		for _, method := range mollerMethods {
			r[[2]string{problem, method["name"].(string)}] = []store.Record{
				ended(kernels.Solved, 100), ended(kernels.Solved, 300), ended(kernels.Finished, 2000), ended(kernels.Converged, 50),
			}
		}
	}
	// The paper itself gives 11181 and 4470 for Quickprop.
	e1 := spiralsTable(r).Rows
	got := fmt.Sprint(e1[2], e1[4], convergenceTable(r).Rows[1])
	want := "[scg ours 2 2 2000 200 1100 903 2200] [quickprop paper 8 0 20000 11255 11181 4470 11181] [spirals scg 2 1 1 0 400 2450]"
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAVerdictNeedsEveryGrouping(t *testing.T) {
	const seeds = 10
	r := results{}
	for _, process := range processes(anyProcess) {
		// Of the converged networks only the smallest does badly, and of the stopped ones only nN.
		extra := map[string]float64{"D*": 1, "w*": 1, "3#": 30, "nN": 1, "o*": 1}
		if process == "id_7_n" {
			extra["G*"] = 2
		}
		for symbol, name := range presets() {
			for seed := range seeds {
				loss := float64(seed) + extra[symbol]*float64(1+seed%2)
				key := [2]string{process, name}
				r[key] = append(r[key], store.Record{Outcome: store.Outcome{Loss: [3]float64{kernels.Test: loss}}})
			}
		}
	}
	rows := map[string][]string{}
	for _, row := range claimTable(r, seeds).Rows {
		rows[row[0]] = row[1:]
	}
	// The differences alternate between 1 and 2, so the margin is t(0.975, 9)·√(0.25/9) = 2.262/6.
	for claim, want := range map[string]string{
		"late weight decay beats constant":         "[holds d* < D* -1.50 ± 0.38 <0.001 18 0 18]",
		"late weight elimination beats constant":   "[reversed w* < W* +1.50 ± 0.38 <0.001 0 18 18]",
		"with noise, precautions beat convergence": "[depends on the grouping all 13 < 3# 6# ##",
		"statistical pruning beats stopping":       "[depends on the grouping",
		"magnitude pruning beats OBD":              "[holds on average",
		"with much noise, restarts help pruning":   "[not shown",
	} {
		if got := fmt.Sprint(rows[claim]); !strings.HasPrefix(got, want) {
			t.Errorf("%s:\ngot  %s\nwant %s", claim, got, want)
		}
	}
}

func TestMollersRivalsHaveEqualSettings(t *testing.T) {
	s := mollerSpec()
	s.Seeds, s.Data, s.Methods, s.Train["budget"] = 1, s.Data[:1], s.Methods[:len(mollerMethods)], 10
	folder := run(t, s)
	terms := map[string]string{}
	for record := range folder.Records() {
		terms[folder.Method(record.Configuration)] = fmt.Sprint(record.Gradients, folder.Choices(record.Configuration)["decay"])
	}
	for _, claim := range mollerClaims {
		for _, c := range claim.comparisons {
			if terms[c.better] != terms[c.worse] || !strings.HasPrefix(terms[c.better], "10 ") {
				t.Errorf("%s has the gradients and decay %q, and %s %q", c.better, terms[c.better], c.worse, terms[c.worse])
			}
		}
	}
}

func TestARunThatIsStuckDoesNotCountAsFast(t *testing.T) {
	runs := func(status kernels.Status, gradients float64) []store.Record {
		return slices.Repeat([]store.Record{{Outcome: store.Outcome{Status: status, Gradients: gradients}}}, 6)
	}
	// Six losses in six pairs have p = 2/2⁶.
	if f := bySigns(costOfSolution)(runs(kernels.Converged, 5), runs(kernels.Solved, 900)); f.verdict() != reversed || math.Abs(f.p-1.0/32) > 1e-12 {
		t.Errorf("got %+v", f)
	}
}
