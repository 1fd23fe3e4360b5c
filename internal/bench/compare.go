package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
)

// Key identifies what a result measured.
func (r Result) Key() string { return r.Workload + "/" + string(r.Precision) + "/" + r.Device }

// WriteJSON writes results as one array, which [ReadJSON] reads.
func WriteJSON(w io.Writer, results []Result) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(results)
}

// ReadJSON reads saved results.
func ReadJSON(path string) ([]Result, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, badinput.Errorf("%w", err)
	}
	var results []Result
	if err := json.Unmarshal(text, &results); err != nil {
		return nil, badinput.At(path, "is not the JSON of a benchmark: %w", err)
	}
	if len(results) == 0 || slices.ContainsFunc(results, func(r Result) bool { return len(r.Samples) == 0 || r.Seconds <= 0 }) {
		return nil, badinput.At(path, "is not the JSON of a benchmark: it lacks times")
	}
	return results, nil
}

// WriteGo writes a line for each sample in Go's benchmark format, which benchstat reads. An operation is a run-epoch.
func WriteGo(w io.Writer, results []Result) error {
	var text strings.Builder
	fmt.Fprintf(&text, "goos: %s\ngoarch: %s\n", runtime.GOOS, runtime.GOARCH)
	for _, r := range results {
		for _, seconds := range r.Samples {
			fmt.Fprintf(&text, "BenchmarkTrain/%s %d %.6g ns/op", r.Key(), r.Runs, seconds*1e9)
			if r.GFLOPS > 0 {
				fmt.Fprintf(&text, " %.4g GFLOP/s", r.GFLOPS*r.Seconds/seconds)
			}
			text.WriteByte('\n')
		}
	}
	_, err := io.WriteString(w, text.String())
	return err
}

// A Change compares a result with a saved one.
type Change struct {
	Key string
	// Ratio is the median time now over the saved one.
	Ratio float64
	// Slower is set if the ratio is beyond the tolerance, and no sample is as fast as a saved one, so that noise alone is unlikely.
	Slower bool
}

// Compare matches results with saved ones. It fails if one has no match, since that would pass unchecked.
func Compare(saved, now []Result, tolerance float64) ([]Change, error) {
	var changes []Change
	for _, r := range now {
		i := slices.IndexFunc(saved, func(old Result) bool { return old.Key() == r.Key() })
		if i < 0 {
			return nil, badinput.Errorf("the saved results have no %s", r.Key())
		}
		if saved[i].Work != r.Work {
			return nil, badinput.Errorf("the saved %s is other work: %s, not %s", r.Key(), saved[i].Work, r.Work)
		}
		ratio := r.Seconds / saved[i].Seconds
		changes = append(changes, Change{r.Key(), ratio, ratio > 1+tolerance && slices.Min(r.Samples) > slices.Max(saved[i].Samples)})
	}
	return changes, nil
}
