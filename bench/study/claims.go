package study

import (
	"fmt"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/stats"
	"github.com/myriad/myriad/sweep/rank"
)

// A claim says that, on some processes, one group of methods has a lower mean test loss than another.
type claim struct {
	text          string
	better, worse string // the paper's symbols
	on            func(dataset.Process) bool
}

func isVeryNoisy(p dataset.Process) bool { return p.Noise >= 0.6 }

// claims are those of section 5 of Finnoff, Hergert and Zimmermann.
var claims = []claim{
	{"the methods beat training to convergence", "P* p* G* o* E* e* D* d* W* w* wF nN nF", "3# 6# ##", anyProcess},
	{"networks overfit even without noise", "nN", "##", isNoiseFree},
	{"late weight decay beats constant", "d*", "D*", anyProcess},
	{"late weight elimination beats constant", "w*", "W*", anyProcess},
	{"statistical pruning beats stopped training", "P*", "nN nF", anyProcess},
	{"magnitude pruning beats stopped training", "G*", "nN nF", anyProcess},
	{"statistical pruning beats OBD", "P*", "o*", anyProcess},
	{"magnitude pruning beats OBD", "G*", "o*", anyProcess},
	{"with much noise, pruning beats penalties", "P* p* G* E* e*", "d* w* wF", isVeryNoisy},
	{"with much noise, restarts help pruning", "p* e*", "P* E*", isVeryNoisy},
	{"on the products, penalties beat pruning", "d* w* wF", "P* p* G* E* e*", isProduct},
}

// test estimates the claimed winners' loss less the others'. Each replicate gives one value, its mean over the processes.
// It also counts the processes on which the winners are, by themselves, clearly better and clearly worse.
func (c claim) test(r results, seeds int) (difference stats.Estimate, agree, disagree int) {
	names, pooled := processes(c.on), make([]float64, seeds)
	for _, process := range names {
		paired := meanLosses(r, process, c.better, seeds)
		floats.Sub(paired, meanLosses(r, process, c.worse, seeds))
		floats.AddScaled(pooled, 1/float64(len(names)), paired)
		switch e := stats.Mean(paired); verdict(e.Mean, e.P()) {
		case holds:
			agree++
		case reversed:
			disagree++
		}
	}
	return stats.Mean(pooled), agree, disagree
}

// meanLosses is each replicate's mean test loss over some methods.
func meanLosses(r results, process, symbols string, seeds int) []float64 {
	mean, methods, names := make([]float64, seeds), strings.Fields(symbols), presets()
	for _, symbol := range methods {
		floats.AddScaled(mean, 1/float64(len(methods)), each(r.of(process, names[symbol]), testLoss))
	}
	return mean
}

const holds, reversed, notShown = "holds", "reversed", "not shown"

func verdict(difference, p float64) string {
	switch {
	case !(p < 1-level):
		return notShown
	case difference < 0:
		return holds
	}
	return reversed
}

func claimTable(r results, seeds int) Table {
	t := Table{
		Title: "The paper's claims, by the paired difference in mean test loss; below 0 favours the claim",
		Rows:  [][]string{{"claim", "difference", "processes for", "against", "of", "p", "verdict"}},
		Notes: []string{fmt.Sprintf("Intervals and verdicts are at the %v level, and p is corrected by Holm's method.", level)},
	}
	differences, p := make([]float64, len(claims)), make([]float64, len(claims))
	for i, c := range claims {
		e, agree, disagree := c.test(r, seeds)
		differences[i], p[i] = e.Mean, e.P()
		t.Rows = append(t.Rows, []string{
			c.text, rank.Measure{}.FormatInterval(rank.IntervalOf(e, level), true), fmt.Sprint(agree), fmt.Sprint(disagree), fmt.Sprint(len(processes(c.on))),
		})
	}
	stats.Holm(p)
	for i := range claims {
		t.Rows[i+1] = append(t.Rows[i+1], rank.FormatP(rank.Number(p[i])), verdict(differences[i], p[i]))
	}
	return t
}
