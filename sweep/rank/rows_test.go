package rank

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

// table writes 200 rows, each of them copies times over. Every target depends on x alone.
func table(t *testing.T, target string, copies int) dataset.Spec {
	random := rand.New(rand.NewPCG(3, 4))
	text := "x,colour,group,two,three,y,z\n"
	for i := range 200 {
		x := random.NormFloat64()
		blurred := x + random.NormFloat64()
		text += strings.Repeat(fmt.Sprintf("%.3f,%s,g%d,%t,c%.0f,%.3f,%.3f\n", x, []string{"red", "green", "blue"}[i%3], i,
			blurred > 0.5, min(max(blurred+1, 0), 2), 50+10*blurred, x*x), copies)
	}
	data := dataset.Spec{Path: filepath.Join(t.TempDir(), "table.csv"), Target: strings.Fields(target)}
	must(0, os.WriteFile(data.Path, []byte(text), 0o600))
	for _, column := range []string{"group", "two", "three", "y", "z"} {
		if !strings.Contains(target, column) {
			data.Ignore = append(data.Ignore, column)
		}
	}
	return data
}

func train(t *testing.T, s spec.Spec) *sweep.Folder {
	if s.Train == nil {
		s.Train = spec.Choices{"epochs": 30}
	}
	return must(sweep.Run(t.Context(), &s, t.TempDir(), sweep.Options{Device: "cpu", Threads: 1}))
}

// The training kernels measure the same runs by a route of their own.
func TestRowsAddUpToTheRecords(t *testing.T) {
	for _, c := range [][3]string{
		{"three", "softmax", "cross-entropy"}, {"three", "sigmoid", "cross-entropy"}, {"three", "linear", "squared"},
		{"two", "sigmoid", "cross-entropy"}, {"two", "tanh", "cross-entropy"}, {"two", "tanh", "squared"},
		{"y", "linear", "squared"}, {"y z", "sigmoid", "squared"},
	} {
		folder := train(t, spec.Spec{
			Seeds: 3, Data: []dataset.Spec{table(t, c[0], 1)},
			Network: spec.Choices{"hidden": "3", "output": c[1]}, Train: spec.Choices{"loss": c[2], "epochs": 30},
		})
		for _, measure := range []string{"loss", "error"} {
			p := rankOne(t, folder, Options{Measure: measure})
			rows := must(must(newScorer(p, must(folder.Data(t.Context(), 0)))).series(&p.order[0])).rows
			got, want := stat.Mean(rows, nil), float64(p.Entry(0).Measure.Mean)
			if p.Measure.ByError && !p.Measure.IsShare() {
				got *= 2
			}
			if !p.RowError || len(rows) != 50 || !(math.Abs(got-want) < 1e-4*want) {
				t.Errorf("%v: %d rows give a test %s of %v, and the records %v", c, len(rows), measure, got, want)
			}
		}
	}
}

func TestWeightedRowsAddUpToTheRecords(t *testing.T) {
	data := table(t, "three", 1)
	data.WeightColumn, data.ClassWeight = "z", "balanced"
	folder := train(t, spec.Spec{Seeds: 3, Data: []dataset.Spec{data}})
	for _, measure := range []string{"loss", "error"} {
		p := rankOne(t, folder, Options{Measure: measure})
		rows := must(must(newScorer(p, must(folder.Data(t.Context(), 0)))).series(&p.order[0])).rows
		if got, want := stat.Mean(rows, nil), float64(p.Entry(0).Measure.Mean); !(math.Abs(got-want) < 1e-4*want) {
			t.Errorf("the rows give a test %s of %v, and the records %v", measure, got, want)
		}
		// With balanced classes a constant can only guess.
		if want := map[string]float64{"loss": math.Log(3), "error": 2.0 / 3}[measure]; math.Abs(float64(p.Baseline.Measure.Mean)-want) > 0.1*want {
			t.Errorf("the constant's %s is %v, want about %v", measure, p.Baseline.Measure.Mean, want)
		}
	}
}

func TestConstantPredictor(t *testing.T) {
	// Of four training rows one is "b", with y = 8. Of two test rows one is.
	const text = "x,part,class,y\n0.5,train,a,0\n1.5,train,a,0\n0.25,train,a,0\n3.5,train,b,8\n2.5,test,a,1\n1.25,test,b,5\n"
	path := filepath.Join(t.TempDir(), "six.csv")
	must(0, os.WriteFile(path, []byte(text), 0o600))
	entropy := -(math.Log(0.75) + math.Log(0.25)) / 2
	for _, c := range []struct {
		target, ignore, output string
		task                   dataset.Task
		loss, error            float64
	}{
		{"class", "y", "softmax", dataset.Classification, entropy, 0.5},
		{"class", "y", "sigmoid", dataset.Classification, entropy, 0.5},
		{"class", "y", "tanh", dataset.Classification, (0.5*0.5 + 1.5*1.5) / 2, 0.5},
		{"y", "class", "linear", dataset.Regression, (1 + 9) / 2, math.Sqrt(5)},
	} {
		data := dataset.Spec{Path: path, Target: []string{c.target}, Ignore: []string{c.ignore}, Task: c.task, SplitColumn: "part"}
		p := rankOne(t, train(t, spec.Spec{Seeds: 2, Data: []dataset.Spec{data}, Network: spec.Choices{"output": c.output}}), Options{})
		if !near(p.Baseline.Measure.Mean, c.loss) || !near(p.Baseline.Error, c.error) {
			t.Errorf("%+v: got %+v", c, p.Baseline)
		}
		if !hasNote(p, "worse than a constant") || !hasNote(p, "no validation rows") {
			t.Errorf("the notes are %q", p.Notes)
		}
	}
}

func TestConstantPredictorKeepsItsReplicatesOnALargeTable(t *testing.T) {
	folder := train(t, spec.Spec{Seeds: 8, Data: []dataset.Spec{table(t, "y", 1)}})
	p := rankOne(t, folder, Options{})
	s := must(newScorer(p, must(folder.Data(t.Context(), 0))))
	must(s.data.View(""))
	s.data.Rows = baselineValues // once there is a view, only the budget reads this
	if constant, _, err := s.baseline(p.order[0]); err != nil || len(constant.seeds) != 8 {
		t.Errorf("it is paired with %d of the leader's 8 replicates; error: %v", len(constant.seeds), err)
	}
}

func TestNoErrorsOnFewRowsLeaveDoubt(t *testing.T) {
	text := "x,class\n"
	for i := range 100 {
		text += fmt.Sprintf("5.%d,a\n-5.%d,b\n", i, i)
	}
	data := dataset.Spec{Path: filepath.Join(t.TempDir(), "apart.csv"), Target: []string{"class"}}
	must(0, os.WriteFile(data.Path, []byte(text), 0o600))
	got := rankOne(t, train(t, spec.Spec{Seeds: 3, Data: []dataset.Spec{data}}), Options{Measure: "error"}).Entry(0).Measure
	// R's binom.test(0, 50) gives the interval from 0 to this.
	if got.Mean != 0 || !near(got.Margin, 0.0711217364641976) {
		t.Errorf("no errors on 50 rows give %+v", got)
	}
}

func TestSeedsCannotShrinkTheRowsError(t *testing.T) {
	data := table(t, "y", 1)
	margin := func(seeds int, keep spec.Amount) (Number, *Problem) {
		p := rankOne(t, train(t, spec.Spec{Seeds: seeds, Data: []dataset.Spec{data}, Keep: spec.Keep{Weights: keep}}), Options{})
		return p.Entry(0).Measure.Margin / p.Entry(0).Measure.Mean, p
	}
	few, _ := margin(8, spec.Auto)
	many, kept := margin(128, spec.Auto)
	alone, lacking := margin(128, spec.None)
	// The mean of 50 squared normal errors has a relative standard error of √(2/50), so a margin near 40%.
	if many < 0.25 || many > 0.6 || many < 0.9*few || alone.Exists() {
		t.Errorf("relative margins: %v for 8 seeds, %v for 128, %v for 128 without weights", few, many, alone)
	}
	if !kept.RowError || lacking.RowError || !hasNote(lacking, "keep.weights") {
		t.Errorf("without weights the notes are %q", lacking.Notes)
	}
	must(0, os.Remove(data.Path))
	if p := rankOne(t, kept.folder, Options{}); p.RowError || p.Baseline != nil || !hasNote(p, "table.csv") {
		t.Errorf("without the data the notes are %q", p.Notes)
	}
}

func TestSurvivalOfColumns(t *testing.T) {
	s := spec.Spec{
		Seeds: 8, Data: []dataset.Spec{table(t, "z", 1)}, Network: spec.Choices{"hidden": "4"}, Train: spec.Choices{"epochs": 400},
		Methods: []spec.Choices{{"name": "plain"}, {"prune": "magnitude", "prune_share": 0.1, "prune_wait": 20}},
	}
	for _, s.Keep.Weights = range []spec.Amount{spec.All, spec.None} {
		p := rankOne(t, train(t, s), Options{})
		for i, e := range p.Best(2) {
			inputs := must(p.Survival(i))
			if e.Method == "plain" && inputs == nil {
				continue
			}
			x, colour := inputs[0], inputs[1]
			if len(inputs) != 2 || x.Runs != 1 || colour.Input != "colour" || colour.Runs == 1 ||
				(x.Weights > 2*colour.Weights) != (s.Keep.Weights == spec.All) {
				t.Errorf("%s, keeping %v: %+v", e.Method, s.Keep.Weights, inputs)
			}
		}
	}
}

func TestCopiesOfARowInOneGroupCountOnce(t *testing.T) {
	var margins []Number
	for _, copies := range []int{1, 9} {
		data := table(t, "y", copies)
		data.GroupColumn, data.Ignore = "group", data.Ignore[1:]
		margins = append(margins, rankOne(t, train(t, spec.Spec{Seeds: 4, Data: []dataset.Spec{data}}), Options{}).Baseline.Measure.Margin)
	}
	if !near(margins[1], float64(margins[0])) {
		t.Errorf("the margin is %v, and %v with nine copies of each row", margins[0], margins[1])
	}
}

func TestWithoutItsDataOrWeightsARankingHasNoStars(t *testing.T) {
	for name, lose := range map[string]func(path string) error{
		"gone":       os.Remove,
		"changed":    func(path string) error { return os.WriteFile(path, []byte("x,y\n1,2\n"), 0o600) },
		"no weights": nil,
	} {
		s := spec.Spec{Seeds: 8, Data: []dataset.Spec{table(t, "y", 1)}, Train: spec.Choices{"epochs": []int{0, 50}}}
		whole := rankOne(t, train(t, s), Options{})
		if !whole.Entry(1).Differs {
			t.Fatalf("training makes no difference: %+v", whole.Entry(1))
		}
		if lose == nil {
			s.Keep.Weights = spec.None
		}
		folder, original := train(t, s), must(os.ReadFile(s.Data[0].Path))
		if lose != nil {
			must(0, lose(s.Data[0].Path))
		}
		p := rankOne(t, folder, Options{})
		for _, e := range p.Best(2) {
			if e.Differs || e.P.Exists() || e.Measure.Margin.Exists() || e.Tier != 0 || !e.Measure.Mean.Exists() {
				t.Errorf("%s: %+v", name, e)
			}
		}
		if remedy := filepath.Join(folder.Dir, "table.csv"); lose != nil {
			must(0, os.WriteFile(remedy, original, 0o600))
			if !hasNote(p, remedy) || rankOne(t, folder, Options{}).Entry(1).P != whole.Entry(1).P {
				t.Errorf("%s: the remedy in %q does not work", name, p.Notes)
			}
		}
	}
}

func TestDataInMemoryIsRankedInFull(t *testing.T) {
	var inputs [][]float64
	var targets []float64
	for i := range 100 {
		inputs, targets = append(inputs, []float64{float64(i)}), append(targets, float64(i+i%7))
	}
	if p := rankOne(t, train(t, spec.Spec{Data: []dataset.Spec{must(dataset.FromNumbers(inputs, targets))}}), Options{}); !p.RowError || !p.Baseline.Differs {
		t.Errorf("the notes are %q", p.Notes)
	}
}

func TestALeaderThatIsWorseThanAConstantIsCalledSo(t *testing.T) {
	s := spec.Spec{Seeds: 32, Data: []dataset.Spec{table(t, "y", 1)}, Network: spec.Choices{"init": 3.0}, Train: spec.Choices{"epochs": 0}}
	if p := rankOne(t, train(t, s), Options{}); !hasNote(p, "clearly worse than a constant") {
		t.Errorf("the notes are %q", p.Notes)
	}
}
