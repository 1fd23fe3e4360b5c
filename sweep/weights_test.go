package sweep_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/sweep"
	"github.com/myriad/myriad/sweep/rank"
)

// weightedAndRepeated writes a table with weights from 0 to 4, and one with each row repeated so often.
func weightedAndRepeated(t *testing.T, target, ignored string) (weighted, repeated dataset.Spec) {
	random := rand.New(rand.NewPCG(5, 6))
	const header = "a,b,colour,part,y,class,w\n"
	texts := [2]string{header, header}
	for i := range 90 {
		a, b, weight := random.NormFloat64(), random.ExpFloat64(), random.IntN(5)
		y := math.Sin(2*a) + b + 0.5*random.NormFloat64()
		line := fmt.Sprintf("%.3f,%s,%s,%s,%.3f,c%.0f,%d\n", a, []string{fmt.Sprintf("%.3f", b), ""}[i%11/10],
			[]string{"red", "green", "blue"}[random.IntN(3)], []string{"train", "train", "validation", "test"}[i%4], 100*y, min(max(y, 0), 2), weight)
		texts[0], texts[1] = texts[0]+line, texts[1]+strings.Repeat(line, weight)
	}
	write := func(text string) dataset.Spec {
		path := filepath.Join(t.TempDir(), "table.csv")
		must(t, os.WriteFile(path, []byte(text), 0o600))
		return dataset.Spec{Path: path, Target: []string{target}, Ignore: []string{ignored, "w"}, SplitColumn: "part"}
	}
	weighted, repeated = write(texts[0]), write(texts[1])
	weighted.WeightColumn = "w"
	return weighted, repeated
}

const everyMethod = `
seeds = 2
[data]
generator = "spirals"
[network]
hidden = "3"
[train]
precision = "float64"
epochs = 12
check_every = 1
[[method]]
optimizer = ["scg", "lbfgs", "rprop", "quickprop", "lm"]
sigma = 0.05
[[method]]
optimizer = ["sgd", "adam", "lion", "muon"]
batch = 1000
[[method]]
optimizer = "lm"
inputs = ["robust", "piecewise"]
[[method]]
preset = "bayesian"
epochs = 20
[[method]]
optimizer = "rprop"
prune = ["statistical", "obd", "epsi"]
overtraining = "up:1"
prune_wait = 3
stop = "none"
`

func TestWholeWeightsEqualRepeatedRows(t *testing.T) {
	const otherLosses = "[[method]]\noptimizer = \"lbfgs\"\nloss = [\"huber\", \"exponential\", \"minimum-variance\"]\n"
	for _, c := range [][3]string{{"y", "class", otherLosses}, {"class", "y", ""}} {
		weighted, repeated := weightedAndRepeated(t, c[0], c[1])
		var figures [2]map[string][]float64
		for i, data := range []dataset.Spec{weighted, repeated} {
			s := parse(t, everyMethod+c[2])
			s.Data[0] = data
			folder := run(t, s, t.TempDir(), sweep.Options{})
			figures[i] = map[string][]float64{}
			for r := range folder.Records() {
				name := fmt.Sprint(c[0], " ", folder.Label(r.Configuration), " ", r.Seed)
				figures[i][name] = slices.Concat(r.Loss[:], r.Error[:], []float64{float64(r.Epochs), float64(r.Weights), r.EffectiveWeights})
			}
			m, err := folder.Model(sweep.ModelChoice{})
			must(t, err)
			answers, err := m.Predict(t.Context(), [][]float64{{0.5, math.NaN(), 0, 1, 0}})
			must(t, err)
			figures[i]["prediction"] = slices.Concat(append(answers.Values, answers.Probabilities...)...)
			ranking, err := rank.New(t.Context(), folder, rank.Options{})
			must(t, err)
			constant := ranking.Problems[0].Baseline
			figures[i]["constant"] = []float64{float64(constant.Measure.Mean), float64(constant.Error)}
		}
		for name, want := range figures[1] {
			for j := range want {
				conformance.Near(t, fmt.Sprint(name, ", figure ", j), figures[0][name][j:j+1], want[j:j+1], 1e-6)
			}
		}
	}
}
