package study

import (
	"fmt"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/stats"
	"github.com/myriad/myriad/sweep/rank"
)

// A claim says that, on some processes, one kind of method has a lower mean test loss than another.
type claim struct {
	text string
	on   func(dataset.Process) bool
	// groupings lists the reasonable ways to say which methods are meant. A verdict needs them all.
	groupings []grouping
}

// A grouping has the paper's symbols of the methods that are claimed to be better, and of those claimed to be worse.
type grouping struct{ better, worse string }

func isVeryNoisy(p dataset.Process) bool { return p.Noise >= 0.6 }

const (
	allPruning, allPenalties = "P* p* G* o* E* e*", "D* d* W* w* wF"
	allPrecautions           = allPruning + " " + allPenalties + " nN nF"
	// The paper's account leaves out OBD and the constant penalties.
	favouredPruning, favouredPenalties = "P* p* G* E* e*", "d* w* wF"
	pruningWithoutRestarts             = "P* G* o* E*"
)

// claims are those of section 5 of Finnoff, Hergert and Zimmermann. The networks of 3# and 6# are smaller than all others,
// and nN alone among the precautions keeps its first rate, so each claim about them is also tested without them.
var claims = []claim{
	{"with noise, precautions beat convergence", isNoisy, againstConvergence},
	{"without noise, precautions beat convergence", isNoiseFree, againstConvergence},
	{"late weight decay beats constant", anyProcess, []grouping{{"d*", "D*"}}},
	{"late weight elimination beats constant", anyProcess, []grouping{{"w*", "W*"}}},
	{"statistical pruning beats stopping", anyProcess, []grouping{{"P*", "nN nF"}, {"P*", "nF"}}},
	{"magnitude pruning beats stopping", anyProcess, []grouping{{"G*", "nN nF"}, {"G*", "nF"}}},
	{"statistical pruning beats OBD", anyProcess, []grouping{{"P*", "o*"}}},
	{"magnitude pruning beats OBD", anyProcess, []grouping{{"G*", "o*"}}},
	{"with much noise, pruning beats penalties", isVeryNoisy, []grouping{
		{favouredPruning, favouredPenalties}, {allPruning, allPenalties}, {pruningWithoutRestarts, allPenalties},
	}},
	{"with much noise, restarts help pruning", isVeryNoisy, []grouping{{"p*", "P*"}, {"e*", "E*"}}},
	{"on the products, penalties beat pruning", isProduct, []grouping{
		{favouredPenalties, favouredPruning}, {allPenalties, allPruning}, {allPenalties, pruningWithoutRestarts},
	}},
}

// The last grouping is the paper's claim that a network overfits, since only stopping sets the two apart.
var againstConvergence = []grouping{{allPrecautions, "3# 6# ##"}, {allPrecautions, "##"}, {"nN", "##"}}

// test estimates the claimed winners' loss less the others'. Each replicate gives one value, its mean over the processes.
// It also counts the processes on which the winners are, by themselves, clearly better and clearly worse.
func (g grouping) test(r results, names []string, seeds int) (difference stats.Estimate, counts map[string]int) {
	pooled, alone := make([]float64, seeds), make([]finding, len(names))
	for i, process := range names {
		paired := meanLosses(r, process, g.better, seeds)
		floats.Sub(paired, meanLosses(r, process, g.worse, seeds))
		floats.AddScaled(pooled, 1/float64(len(names)), paired)
		alone[i] = findingOf(stats.Mean(paired))
	}
	counts = map[string]int{}
	for _, f := range corrected(alone) {
		counts[f.verdict()]++
	}
	return stats.Mean(pooled), counts
}

func (g grouping) String() string {
	return strings.NewReplacer(allPrecautions, "all 13", allPruning, "all pruning", allPenalties, "all penalties").Replace(g.better + " < " + g.worse)
}

// meanLosses is each replicate's mean test loss over some methods.
func meanLosses(r results, process, symbols string, seeds int) []float64 {
	mean, methods, names := make([]float64, seeds), strings.Fields(symbols), presets()
	for _, symbol := range methods {
		floats.AddScaled(mean, 1/float64(len(methods)), each(r.of(process, names[symbol]), testLoss))
	}
	return mean
}

func claimTable(r results, seeds int) Table {
	t := Table{
		Title: "The paper's claims, by the paired difference in mean test loss; below 0 favours the claim",
		Rows:  [][]string{{"claim", "verdict", "grouping", "difference", "p", "processes for", "against", "of"}},
		Notes: []string{
			fmt.Sprintf("Intervals and verdicts are at the %v level, with Holm's correction.", level),
			"A verdict needs every grouping. A claim holds only on average if some process is clearly against it.",
		},
	}
	var findings []finding
	var opposed []bool
	for _, c := range claims {
		for _, g := range c.groupings {
			names := processes(c.on)
			e, counts := g.test(r, names, seeds)
			findings, opposed = append(findings, findingOf(e)), append(opposed, counts[reversed] > 0)
			t.Rows = append(t.Rows, []string{
				"", "", g.String(), rank.Measure{}.FormatInterval(rank.IntervalOf(e, level), true), "",
				fmt.Sprint(counts[holds]), fmt.Sprint(counts[reversed]), fmt.Sprint(len(names)),
			})
		}
	}
	findings = corrected(findings)
	for i, f := range findings {
		t.Rows[1+i][4] = rank.FormatP(rank.Number(f.p))
	}
	first := 0
	for _, c := range claims {
		end := first + len(c.groupings)
		verdict := jointVerdict(findings[first:end], "depends on the grouping")
		if verdict == holds && slices.Contains(opposed[first:end], true) {
			verdict = "holds on average"
		}
		t.Rows[1+first][0], t.Rows[1+first][1], first = c.text, verdict, end
	}
	return t
}
