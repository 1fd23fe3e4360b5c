package sweep_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/myriad/myriad/sweep"
)

func TestResultsGiveTheEffectiveWeightsOfBayesianRuns(t *testing.T) {
	dir := t.TempDir()
	run(t, parse(t, `
seeds = 2
[data]
path = "scg-snns/data.csv"
target = "y"
split = [1.0, 0.0, 0.0]
[network]
hidden = "6"
[[method]]
optimizer = "lm"
[[method]]
preset = "bayesian"
`), dir, sweep.Options{})
	folder, err := sweep.Open(dir)
	must(t, err)
	var text bytes.Buffer
	must(t, folder.WriteJSON(&text))
	var records []struct {
		Method    string
		Effective *float64 `json:"effective_weights"`
	}
	must(t, json.Unmarshal(text.Bytes(), &records))
	for _, r := range records {
		if got := r.Effective; (got != nil) != (r.Method == "bayesian") || (got != nil && !(1 < *got && *got < 31)) || len(records) != 4 {
			t.Fatalf("a network of 31 weights gives %s", &text)
		}
	}
}
