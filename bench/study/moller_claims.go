package study

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/internal/stats"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
)

// A comparison says that one method does better than another. Both have the same budget and the same decay.
type comparison struct{ better, worse string }

// mollerClaims are those of Møller and Fahlman's abstract.
var mollerClaims = []struct {
	text        string
	test        func(better, worse []store.Record) finding
	comparisons []comparison
	// needsTestRows leaves out the spirals.
	needsTestRows bool
}{
	{"solves sooner", bySigns(costOfSolution), []comparison{{scg, quickprop}, {scg + withDecay, quickprop + withDecay}}, false},
	{"solves more often", bySigns(unsolved), append([]comparison{{quickprop, scg}, {quickprop + withDecay, scg + withDecay}}, errorFunctions...), false},
	{"generalises better", byTestError, errorFunctions, true},
}

var errorFunctions = []comparison{{"scg-exponential-0.5", scg}, {"scg-exponential-1", scg}, {"scg-exponential-2", scg}, {"scg-minimum-variance", scg}}

// costOfSolution puts a run that is not solved behind all that are, however early it came to rest.
func costOfSolution(run store.Record) float64 {
	if run.Status != kernels.Solved {
		return math.Inf(1)
	}
	return run.Gradients
}

func unsolved(run store.Record) float64 {
	if run.Status != kernels.Solved {
		return 1
	}
	return 0
}

// bySigns is the sign test of which run of each pair has the lower figure. On two values it is McNemar's exact test.
func bySigns(figure func(store.Record) float64) func(better, worse []store.Record) finding {
	return func(better, worse []store.Record) finding {
		wins, losses := 0, 0
		for seed := range better {
			if a, b := figure(better[seed]), figure(worse[seed]); a < b {
				wins++
			} else if a > b {
				losses++
			}
		}
		return signFinding(wins, losses)
	}
}

func byTestError(better, worse []store.Record) finding {
	differences := each(better, testError)
	floats.Sub(differences, each(worse, testError))
	return findingOf(stats.Mean(differences))
}

func mollerClaimTable(r results) Table {
	problems := mollerProblems()
	t := Table{
		Title: fmt.Sprintf("The paper's claims, with %d gradients for every run", mollerBudget),
		Rows:  [][]string{append(append([]string{"method", "claim", "than"}, problems...), "verdict")},
		Notes: []string{fmt.Sprintf("Replicates are paired. Verdicts are at the %v level, with Holm's correction within each row.", level)},
	}
	for _, claim := range mollerClaims {
		for _, c := range claim.comparisons {
			row := []string{c.better, claim.text, c.worse}
			var findings []finding
			for _, problem := range problems {
				if problem == spirals && claim.needsTestRows {
					row = append(row, "-")
				} else {
					findings = append(findings, claim.test(r.of(problem, c.better), r.of(problem, c.worse)))
				}
			}
			findings = corrected(findings)
			for _, f := range findings {
				row = append(row, f.verdict())
			}
			t.Rows = append(t.Rows, append(row, jointVerdict(findings, "depends on the problem")))
		}
	}
	return t
}
