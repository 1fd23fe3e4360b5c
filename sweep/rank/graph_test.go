package rank

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/stat"
	G "gorgonia.org/gorgonia"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/spec"
)

// The network is the built-in one with three hidden units, so its figures must be the same.
func TestAnOwnNetworkIsRankedFromTheFolderAlone(t *testing.T) {
	own := map[string]graph.Network{"own": graph.NetworkFunc(func(b *graph.Builder, x *G.Node) *G.Node {
		return b.Dense(G.Must(G.Tanh(b.Dense(x, 3))), b.Outputs())
	})}
	s := spec.Spec{Seeds: 8, Data: []dataset.Spec{table(t, "three", 1)}, Network: spec.Choices{"hidden": "3"}, Train: spec.Choices{"epochs": []int{0, 30}}}
	want := rankOne(t, train(t, s), Options{}).Entry(1)
	s.Graphs, s.Network = own, spec.Choices{"graph": "own"}
	dir := train(t, s).Dir
	check := func(when string, options Options) {
		t.Helper()
		if p := rankOne(t, must(sweep.Open(dir)), options); !want.Differs || p.Entry(1).Difference != want.Difference || p.Entry(1).P != want.P {
			t.Errorf("%s: got %+v with %q, want %+v", when, p.Entry(1), p.Notes, want)
		}
	}
	check("as written", Options{})

	must(0, os.WriteFile(must(filepath.Glob(filepath.Join(dir, "graphs-*")))[0], []byte("damaged"), 0o600))
	if p := rankOne(t, must(sweep.Open(dir)), Options{}); p.Entry(1).P.Exists() || !hasNote(p, "run the sweep's program again") {
		t.Errorf("without the graph: %+v with %q", p.Entry(1), p.Notes)
	}
	check("given the network", Options{Graphs: own})
	must(sweep.Run(t.Context(), &s, dir, sweep.Options{}))
	check("after the remedy", Options{})
}

func TestTheConstantPredictorPicksOneOfEqualClasses(t *testing.T) {
	const text = "x,part,class\n0.5,train,a\n1.5,train,b\n0.25,train,c\n3.5,test,a\n2.5,test,b\n1.25,test,c\n"
	data := dataset.Spec{Path: filepath.Join(t.TempDir(), "equal.csv"), Target: []string{"class"}, SplitColumn: "part"}
	must(0, os.WriteFile(data.Path, []byte(text), 0o600))
	if got := rankOne(t, train(t, spec.Spec{Seeds: 2, Data: []dataset.Spec{data}}), Options{}).Baseline.Error; !near(got, 2.0/3) {
		t.Errorf("it gets a share of %v wrong", got)
	}
}

func TestRowsAreScoredWithTheirOwnConfigurationsSettings(t *testing.T) {
	gain := graph.NetworkFunc(func(b *graph.Builder, x *G.Node) *G.Node {
		return G.Must(G.Mul(b.Dense(x, b.Outputs()), G.Must(G.Sqrt(b.Setting("gain")))))
	})
	dir := train(t, spec.Spec{
		Seeds: 3, Data: []dataset.Spec{table(t, "y", 1)},
		Graphs:  map[string]graph.Network{"own": graph.Tunable{Network: gain, Keys: graph.Keys{"gain": 1.0}}},
		Network: spec.Choices{"graph": "own", "gain": []float64{0.25, 1, 9}},
	}).Dir
	folder := must(sweep.Open(dir))
	p := rankOne(t, folder, Options{})
	s := must(newScorer(p, must(folder.Data(t.Context(), 0))))
	for i := range 3 {
		got, want := stat.Mean(must(s.series(&p.order[i])).rows, nil), float64(p.Entry(i).Measure.Mean)
		if !(math.Abs(got-want) < 1e-4*want) {
			t.Errorf("%s: its rows give %v, and its records %v", p.Entry(i).Name, got, want)
		}
	}
}
