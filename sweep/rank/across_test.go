package rank

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

func TestMeanRanksMatchSciPyAndR(t *testing.T) {
	cases := expected[struct {
		Friedman []struct {
			Table                         [][]float64
			Ranks                         []float64
			Level, Statistic, P, Critical float64
		}
	}]().Friedman
	if len(cases) == 0 {
		t.Fatal("there are no cases")
	}
	for _, want := range cases {
		var scripts []script
		for problem, losses := range want.Table {
			for method, loss := range losses {
				scripts = append(scripts, script{problem: problem, method: fmt.Sprint(method), validation: 1, test: []float64{loss}})
			}
		}
		r := must(New(t.Context(), scripted(t, scripts...), Options{Level: want.Level, ByMethod: true}))
		if f := r.Friedman; !near(Number(f.Statistic), want.Statistic) || !near(f.P, want.P) || !near(Number(f.CriticalDifference), want.Critical) {
			t.Errorf("got %+v, want %+v", f, want)
		}
		for method, mean := range want.Ranks {
			s := r.Overall[slices.IndexFunc(r.Overall, func(s Standing) bool { return s.Name == fmt.Sprint(method) })]
			if !near(s.MeanRank, mean) || s.Differs != (want.P < 1-want.Level && mean-slices.Min(want.Ranks) > want.Critical) {
				t.Errorf("got %+v, want the mean rank %v", s, mean)
			}
		}
	}
}

func TestStandingsNeedRunsOnEveryProblem(t *testing.T) {
	var scripts []script
	for problem, losses := range [][3][]float64{{low, mid, high}, {high, low, mid}, {mid, low, {-1, -1}}, {{-1}, {-1}, {-1}}} {
		for i, method := range []string{"a", "b", "c"} {
			scripts = append(scripts, script{problem: problem, method: method, validation: 1, test: losses[i]})
		}
	}
	r, got := must(New(t.Context(), scripted(t, scripts...), Options{ByMethod: true})), ""
	for _, s := range r.Overall {
		got += fmt.Sprintf("%s %.2f %v %.2f %v; ", s.Name, s.MeanRank, s.Ranks, s.MeanTier, s.Tiers)
	}
	want := "b 1.33 [2 1 1 NaN] 1.33 [2 1 1 0]; a 1.67 [1 2 2 NaN] 2.00 [1 3 2 0]; c NaN [NaN NaN NaN NaN] 2.50 [3 2 0 0]; "
	if got != want || r.Friedman.Problems != 3 || r.Friedman.Ranked != 2 {
		t.Errorf("got %s with %+v, want %s", got, r.Friedman, want)
	}
}

func TestBeatsAndProfilesWeighProblemsEqually(t *testing.T) {
	r := must(New(t.Context(), scripted(t,
		script{method: "a", validation: 1, test: []float64{1, 1, 4, 0}}, script{method: "b", validation: 1, test: []float64{3, 1, 2, 5}},
		script{problem: 1, method: "a", validation: 1, test: []float64{1, 1}}, script{problem: 1, method: "b", validation: 1, test: []float64{2, nan}},
	), Options{}))
	// a wins 2½ of 4, then 2 of 2. No factor covers b's run against a loss of 0, nor the one that diverged.
	got := fmt.Sprint(r.Overall[0].Beats, r.Overall[0].Profile, r.Overall[1].Beats, r.Overall[1].Profile)
	if want := "[0.5 0.8125] [{1 0.875} {2 1}] [0.1875 0.5] [{1 0.25} {2 0.5} {3 0.625}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTuningChoosesByValidationAndReportsTest(t *testing.T) {
	p := rankOne(t, scripted(t,
		script{method: "a", rate: 1, validation: 1, test: []float64{5}}, script{method: "a", rate: 2, validation: 2, test: []float64{3}},
		script{method: "a", rate: 3, validation: 3, test: []float64{4}}, script{method: "b", rate: 1, validation: 4, test: []float64{6}},
		script{method: "b", rate: 2, test: []float64{nan}},
	), Options{ByMethod: true})
	// Two of a's three pairs hold the first setting.
	if got, want := fmt.Sprint(*p.Entry(0).Tuning, *p.Entry(1).Tuning), "{3 [{1 4} {2 5} {3 5}]} {2 [{1 NaN} {2 6}]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestALeaderChosenOnItsOwnFiguresIsCorrectedForAllPairs(t *testing.T) {
	slower := func(by float64) script {
		return solving(0, fmt.Sprint(by), 0, 10+by, 12+by, 11+2*by, 14+by)
	}
	two := rankOne(t, scripted(t, slower(0), slower(5)), Options{Measure: "cost"}).Entry(1).P
	four := rankOne(t, scripted(t, slower(0), slower(5), slower(0), slower(0)), Options{Measure: "cost"}).Entry(3).P
	if math.Abs(float64(four/two)-6) > 1e-9 {
		t.Errorf("p is %v among two, and %v among four, which make six pairs", two, four)
	}
}
