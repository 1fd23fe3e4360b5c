package rank

import (
	"fmt"
	"slices"
	"testing"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/spec"
)

// solving scripts runs that spend some gradients. A negative number is a run that ends unsolved, with the given status.
func solving(problem int, method string, unsolved kernels.Status, spent ...float64) script {
	return script{problem: problem, method: method, validation: 1, test: slices.Repeat([]float64{1}, len(spent)), spent: spent, unsolved: unsolved}
}

func TestCostsMatchSurvivalAnalysisInR(t *testing.T) {
	want := expected[struct {
		Costs struct {
			Spent             [][]float64
			Solved            [][]bool
			Means, Medians, P []float64
		}
	}]().Costs
	var scripts []script
	for c, spent := range want.Spent {
		for seed, solved := range want.Solved[c] {
			if !solved {
				spent[seed] *= -1
			}
		}
		scripts = append(scripts, solving(0, fmt.Sprint(c), kernels.Finished, spent...))
	}
	p := rankOne(t, scripted(t, scripts...), Options{Measure: "cost"})
	for i, c := range []int{0, 2, 1} {
		e := p.Entry(i)
		if e.Configuration != c || !near(e.Measure.Mean, want.Means[c]) || !near(e.Cost.Median, want.Medians[c]) || i > 0 && !near(e.P, want.P[c-1]) {
			t.Errorf("entry %d is %+v with %+v, want configuration %d of %+v", i, e, e.Cost, c, want)
		}
	}
	if steps := p.Solved(1); steps[len(steps)-1].At != 600 || !near(Number(shareWithin(steps, 400)), 5.0/12) {
		t.Errorf("the third method is solved as %v", steps)
	}
	if !hasNote(p, "10 of the 36 runs never") || !hasNote(p, "only 600 gradients") || p.Baseline != nil {
		t.Errorf("the notes are %q", p.Notes)
	}
}

func TestFailingEarlyIsNotCheap(t *testing.T) {
	for _, status := range []kernels.Status{kernels.Diverged, kernels.Converged} {
		p := rankOne(t, scripted(t,
			solving(0, "never", status, -1, -1, -1, -1, -1, -1), solving(0, "gambler", status, 5, -2, -2, 5, -2, -2),
			solving(0, "steady", status, 100, 110, 120, 100, 110, 120),
		), Options{Measure: "cost"})
		gambler, never := p.Entry(1), p.Entry(2)
		if p.Entry(0).Method != "steady" || gambler.Measure.Mean != (2*5+4*scriptedLimit)/6.0 || gambler.Cost.Solved != 2 || gambler.Cost.Median.Exists() {
			t.Errorf("%v: got %+v", status, p.Best(3))
		}
		if !never.Differs || never.Measure.Margin.Exists() {
			t.Errorf("%v: got %+v", status, never)
		}
	}
}

func TestWithNoRunSolvedNoDifferenceIsKnown(t *testing.T) {
	p := rankOne(t, scripted(t, solving(0, "a", kernels.Finished, -50, -50, -50), solving(0, "b", kernels.Finished, -50, -50, -50)), Options{Measure: "cost"})
	if e := p.Entry(1); e.Difference.Mean.Exists() || e.P.Exists() || e.Tier != 0 || len(p.Notes) != 1 || !hasNote(p, "No run reached") {
		t.Errorf("got %+v, and the notes %q", e, p.Notes)
	}
}

// Whether a run that was cut off at 50 would have beaten one that took 100 is unknown.
func TestACutOffRunLosesOnlyToQuickerOnes(t *testing.T) {
	var scripts []script
	for problem := range 2 {
		scripts = append(scripts, solving(problem, "long", 0, 100, 100, 100, 40), solving(problem, "short", kernels.Finished, -50, -50, -50, -50))
	}
	r := must(New(t.Context(), scripted(t, scripts...), Options{Measure: "cost"}))
	if e := r.Problems[0].Entry(1); e.Differs || e.Difference.Mean != 2.5 || r.Overall[0].Beats[1] != 2.5/4 {
		t.Errorf("got %+v and %+v", e, r.Overall)
	}
}

func TestCostNeedsOneTarget(t *testing.T) {
	for _, c := range []struct {
		train spec.Choices
		valid bool
	}{
		{spec.Choices{"stop": "loss:200", "budget": 30, "optimizer": []string{"scg", "rprop"}}, true},
		{spec.Choices{"epochs": 5}, false},
		{spec.Choices{"epochs": 5, "stop": []string{"loss:200", "loss:100"}}, false},
		{spec.Choices{"epochs": 5, "stop": "loss:200", "loss": []string{"squared", "huber"}}, false},
	} {
		folder := train(t, spec.Spec{Seeds: 3, Data: []dataset.Spec{table(t, "y", 1)}, Train: c.train})
		r, err := New(t.Context(), folder, Options{Measure: "cost"})
		if badinput.Is(err) == c.valid {
			t.Fatalf("%v gave %v", c.train, err)
		}
		if !c.valid {
			continue
		}
		if p := r.Problems[0]; p.horizon != 30 || p.Entry(0).Cost.Solved != 3 || !near(p.Entry(0).Measure.Mean, float64(p.Entry(0).Gradients)) {
			t.Errorf("%v gave %+v up to %v", c.train, p.Entry(0), p.horizon)
		}
	}
}
