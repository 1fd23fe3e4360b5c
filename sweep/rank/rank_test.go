package rank

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A script is one configuration's runs. A test loss of NaN is a run that diverged, and one below 0 a run that is missing.
// Errors are the reciprocals of losses, so that the two never agree on an order.
type script struct {
	problem      int
	method, loss string
	rate         float64
	validation   float64
	test         []float64
	// spent, if given, has each run's gradients. A run is solved unless that is negative, and then has the status unsolved.
	spent    []float64
	unsolved kernels.Status
}

// scriptedLimit is the epochs that a script allows. Each costs one gradient.
const scriptedLimit = 1000

// expected reads the values that SciPy and R gave.
func expected[T any]() (values T) {
	must(0, json.Unmarshal(must(os.ReadFile("../../internal/stats/testdata/expected.json")), &values))
	return values
}

// scripted writes a folder without training.
func scripted(t testing.TB, scripts ...script) *sweep.Folder {
	dir, plan := t.TempDir(), &store.Plan{Axes: []string{"rate"}}
	for c, s := range scripts {
		if s.problem == len(plan.Problems) {
			plan.Problems = append(plan.Problems, store.Problem{
				Name: fmt.Sprint("p", s.problem), Schema: dataset.Schema{Task: dataset.Regression}, Rows: [3]int{9, 9, 9}, Fresh: true,
			})
		}
		if s.loss == "" {
			s.loss = "squared"
		}
		plan.Families = append(plan.Families, store.Family{Problem: s.problem, Method: s.method, Choices: map[string]any{
			"loss": s.loss, "prune": "none", "stop": "solved", "epochs": float64(scriptedLimit),
		}})
		plan.Configurations = append(plan.Configurations, store.Configuration{Key: store.Key(c + 1), Family: c, Seeds: len(s.test), Values: []any{s.rate}})
	}
	must(0, store.AddPlan(dir, plan))
	writer := must(store.NewWriter(dir))
	for c, s := range scripts {
		for seed, loss := range s.test {
			outcome := store.Outcome{
				Status: kernels.Finished, Gradients: float64(10 * seed), Weights: 7 + seed,
				Loss: [3]float64{1, s.validation, loss}, Error: [3]float64{1, 1 / s.validation, 1 / loss},
			}
			if math.IsNaN(loss) {
				outcome.Status = kernels.Diverged
			}
			if s.spent != nil {
				outcome.Status, outcome.Gradients, outcome.Epochs = kernels.Solved, math.Abs(s.spent[seed]), int(math.Abs(s.spent[seed]))
				if s.spent[seed] < 0 {
					outcome.Status = s.unsolved
				}
			}
			if !(loss < 0) {
				must(0, writer.Append(store.Key(c+1), seed, &outcome, &store.Details{}))
			}
		}
	}
	must(0, writer.Close())
	return must(sweep.Open(dir))
}

func rankOne(t testing.TB, folder *sweep.Folder, options Options) *Problem {
	return must(New(t.Context(), folder, options)).Problems[0]
}

func methodsAndTiers(p *Problem) string {
	var words []string
	for _, e := range p.Best(p.Len()) {
		words = append(words, fmt.Sprint(e.Method, e.Tier))
	}
	return strings.Join(words, " ")
}

func hasNote(p *Problem, text string) bool { return strings.Contains(strings.Join(p.Notes, " "), text) }

func near(got Number, want float64) bool { return math.Abs(float64(got)-want) <= 1e-9*math.Abs(want) }

func TestRankingMatchesSciPy(t *testing.T) {
	want := expected[struct {
		Ranking struct {
			Level      float64
			Losses     [][]float64
			Tiers      []int
			Margins, P []float64
		}
	}]().Ranking
	var scripts []script
	for c, losses := range want.Losses {
		scripts = append(scripts, script{method: fmt.Sprint(c), validation: []float64{3, 1, 2, 6, 5, 4}[c], test: losses})
	}
	p := rankOne(t, scripted(t, scripts...), Options{Level: want.Level})
	corrected := slices.Insert(want.P, 1, math.NaN())
	for i, c := range []int{1, 2, 0, 5, 4, 3} {
		e := p.Entry(i)
		if e.Configuration != c || e.Tier != want.Tiers[c] || !near(e.Measure.Margin, want.Margins[c]) || e.Gradients != 35 || e.Weights != 10.5 {
			t.Errorf("entry %d is %+v, want configuration %d in tier %d with margin %v", i, e, c, want.Tiers[c], want.Margins[c])
		}
		if i > 0 && !near(e.P, corrected[c]) || e.Differs != (corrected[c] < 1-want.Level) {
			t.Errorf("configuration %d has p = %v (%t), want %v", c, e.P, e.Differs, corrected[c])
		}
	}
}

var (
	low  = []float64{1, 1.1, 1.2, 1.3, 1.4}
	mid  = []float64{2, 2.2, 2.1, 2.4, 2.3}
	high = []float64{3.1, 3, 3.3, 3.2, 3.4}
	nan  = math.NaN()
)

func TestValidationChoosesAndTestReports(t *testing.T) {
	folder := scripted(t,
		script{method: "a", rate: 1, validation: 2, test: low}, script{method: "a", rate: 2, validation: 1, test: high},
		script{method: "b", rate: 1, validation: 3, test: mid})
	p := rankOne(t, folder, Options{ByMethod: true})
	if got := methodsAndTiers(p); got != "a2 b1" || p.Entry(0).Settings["rate"] != 2.0 || !near(p.Entry(1).Difference.Mean, -1) {
		t.Errorf("got %s: %+v", got, p.Best(2))
	}
	if !hasNote(p, "clearly better than the leader") {
		t.Errorf("the notes are %q", p.Notes)
	}
}

func TestDivergenceIsTestedLikeAnyDifference(t *testing.T) {
	steady := []float64{3.1, 3, 3.3, 3.2, 3.4, 3.1, 3, 3.3}
	p := rankOne(t, scripted(t,
		script{method: "always", validation: 1, test: slices.Repeat([]float64{nan}, 8)},
		script{method: "once", validation: 1, test: []float64{0.1, nan, 0.1, 0.1, 0.1, 0.1, 0.1, 0.1}},
		script{method: "overflows", validation: 9, test: []float64{1, 1, math.Inf(1), 1, 1}},
		script{method: "never", validation: 5, test: steady},
		script{method: "mostly", validation: 1, test: []float64{0.05, nan, nan, nan, nan, nan, nan, nan}},
	), Options{})
	once, never, mostly := p.Entry(0), p.Entry(1), p.Entry(2)
	if got := methodsAndTiers(p); got != "once1 never2 mostly3 overflows4 always5" {
		t.Errorf("got %s", got)
	}
	if once.Runs != 8 || once.Diverged != 1 || !never.Differs || !near(never.Difference.Mean, 3.1) || mostly.Difference.Mean.Exists() {
		t.Errorf("got %+v", p.Best(3))
	}
}

func TestDifferentLossesAreComparedByError(t *testing.T) {
	folder := scripted(t, script{method: "a", validation: 1, test: low}, script{method: "b", loss: "exponential", validation: 2, test: mid})
	p := rankOne(t, folder, Options{})
	if got := methodsAndTiers(p); got != "b1 a2" || p.Measure.String() != "test error" {
		t.Errorf("got %s by %v", got, p.Measure)
	}
	for _, options := range []Options{{Measure: "loss"}, {Measure: "accuracy"}, {Level: 95}, {Level: nan}} {
		if _, err := New(t.Context(), folder, options); !badinput.Is(err) {
			t.Errorf("%+v gave %v", options, err)
		}
	}
}

func TestTooFewSeeds(t *testing.T) {
	for seeds := 1; seeds <= 5; seeds++ {
		p := rankOne(t, scripted(t, script{method: "a", validation: 1, test: low[:seeds]}, script{method: "b", validation: 2, test: mid[:seeds]}), Options{})
		e := p.Entry(1)
		if hasNote(p, "Too few seeds") != (seeds < 5) || e.P.Exists() != (seeds > 1) || (e.Tier > 0) != (seeds > 1) {
			t.Errorf("%d seeds give %+v and %q", seeds, e, p.Notes)
		}
	}
}

func TestIncompleteSweepPairsWhatItHas(t *testing.T) {
	r := must(New(t.Context(), scripted(t,
		script{method: "a", validation: 1, test: []float64{1, 2, 3, -1}}, script{method: "b", validation: 2, test: []float64{-1, 2.5, 3.5, 9}},
		script{problem: 1, method: "a", test: []float64{-1}},
	), Options{}))
	if got := r.Problems[0].Entry(1).Difference.Mean; got != 0.5 || r.Problems[1].Len() != 0 {
		t.Errorf("the difference is %v, want 0.5", got)
	}
	var text bytes.Buffer
	must(0, r.WriteJSON(&text, 1))
	var written struct {
		Finished, Planned int
		Warnings          []string
		Problems          []struct{ Entries []map[string]any }
	}
	must(0, json.Unmarshal(text.Bytes(), &written))
	entries := written.Problems[0].Entries
	if written.Finished != 6 || written.Planned != 9 || !strings.Contains(written.Warnings[0], "incomplete") || len(entries) != 1 || entries[0]["p"] != nil {
		t.Errorf("wrote %s", text.String())
	}
}

func TestTiersOnUnequalReplicates(t *testing.T) {
	for want, tests := range map[string][2][]float64{
		// b is better wherever both ran, and has the greater mean only because it also ran the hard replicates.
		"a2 b1": {{2, 3.1, 4}, {1, 2, 3, 9, 9}},
		// Two shards' runs, which no test can compare.
		"a1 b0": {{1, -1, 1.1, -1}, {-1, 90, -1, 91}},
	} {
		folder := scripted(t, script{method: "a", validation: 1, test: tests[0]}, script{method: "b", validation: 2, test: tests[1]})
		if got := methodsAndTiers(rankOne(t, folder, Options{})); got != want {
			t.Errorf("%v: got %s, want %s", tests, got, want)
		}
	}
}

func BenchmarkRank(b *testing.B) {
	for _, configurations := range []int{10_000, 100_000} {
		scripts := make([]script, configurations)
		for c := range scripts {
			scripts[c] = script{method: "m", rate: float64(c), validation: float64(c % 97)}
			for seed := range 10 {
				scripts[c].test = append(scripts[c].test, 2+math.Sin(float64(c*seed+c)))
			}
		}
		folder := scripted(b, scripts...)
		b.Run(fmt.Sprint("runs=", 10*configurations), func(b *testing.B) {
			for b.Loop() {
				must(New(b.Context(), folder, Options{}))
			}
		})
	}
}
