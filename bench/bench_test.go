package bench_test

import (
	"bytes"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/bench"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels/cpu"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestMeasureCountsWhatIsDone(t *testing.T) {
	backend := must(cpu.New(cpu.Options{Threads: 1}))
	workloads := must(bench.Selection{Shapes: []string{"4x3x2"}, Rows: 50, Optimizers: []string{"rprop"}, Epochs: 30}.Workloads())
	r := must(bench.Measure(t.Context(), backend, workloads[0], bench.Options{Samples: 3, Runs: 8}))
	// Forward: 15 + 8 multiplications with the biases. Backward: 6 to the hidden units, and 23 for the weights.
	if flops := r.GFLOPS * 1e9 * r.Seconds; math.Abs(flops-2*52*50) > 1e-6 {
		t.Errorf("an epoch counts %v operations", flops)
	}
	if epochs := r.TimeToTarget / r.Seconds; r.Key() != "4x3x2/rprop/float32/cpu" || len(r.Samples) != 3 || epochs < 2 || epochs > 30.5 || r.PeakShare <= 0 {
		t.Errorf("got %+v", r)
	}
	if r = must(bench.Measure(t.Context(), backend, workloads[0], bench.Options{Samples: 1, Runs: 8, Target: 1e-6})); r.Reached != 0 || r.TimeToTarget != 0 {
		t.Errorf("a loss below the noise is reached: %+v", r)
	}
}

func TestMatrixMethodsGetNoRateOfArithmetic(t *testing.T) {
	backend := must(cpu.New(cpu.Options{Threads: 1}))
	for _, w := range must(bench.Selection{Shapes: []string{"4x3x2"}, Rows: 50, Optimizers: []string{"lm", "muon"}, Epochs: 3}.Workloads()) {
		r := must(bench.Measure(t.Context(), backend, w, bench.Options{Samples: 1, Runs: 2}))
		var text bytes.Buffer
		if err := bench.WriteGo(&text, []bench.Result{r}); err != nil || r.GFLOPS != 0 || r.PeakShare != 0 || !bytes.HasSuffix(text.Bytes(), []byte(" ns/op\n")) {
			t.Errorf("got %+v, written as %q with error %v", r, &text, err)
		}
	}
}

// The wrapper hides Peak, which takes its time.
func TestEveryWorkloadTrains(t *testing.T) {
	backend := must(cpu.New(cpu.Options{}))
	for _, w := range must(bench.Selection{Names: bench.Groups(), Epochs: 6}.Workloads()) {
		w.Rows = min(w.Rows, 64)
		if r := must(bench.Measure(t.Context(), struct{ engine.Backend }{backend}, w, bench.Options{Samples: 1, Runs: 1})); !(r.Loss < 10) {
			t.Errorf("%s ends with loss %v", w.Name, r.Loss)
		}
	}
}

func TestSavedResultsCompare(t *testing.T) {
	result := func(samples ...float64) []bench.Result {
		return []bench.Result{{Workload: "w", Device: "cpu", Precision: "float32", Runs: 4, GFLOPS: 2, Samples: samples, Seconds: samples[1]}}
	}
	var text bytes.Buffer
	path := filepath.Join(t.TempDir(), "saved.json")
	must(0, bench.WriteJSON(&text, result(9, 10, 12)))
	must(0, os.WriteFile(path, text.Bytes(), 0o644))
	saved := must(bench.ReadJSON(path))
	for _, c := range []struct {
		now  []bench.Result
		want bench.Change
	}{
		{result(13, 15, 16), bench.Change{Key: "w/float32/cpu", Ratio: 1.5, Slower: true}},
		{result(11, 15, 16), bench.Change{Key: "w/float32/cpu", Ratio: 1.5}},
		{result(12.5, 12.5, 13), bench.Change{Key: "w/float32/cpu", Ratio: 1.25}},
	} {
		if got := must(bench.Compare(saved, c.now, 0.3)); !cmp.Equal(got, []bench.Change{c.want}) {
			t.Errorf("%v: got %v, want %v", c.now[0].Samples, got, c.want)
		}
	}
	if _, err := bench.Compare(saved, []bench.Result{{Workload: "other"}}, 0.1); !badinput.Is(err) {
		t.Errorf("a result with nothing to compare with gives %v", err)
	}
	other := result(9, 10, 12)
	other[0].Work = "more rows"
	if _, err := bench.Compare(saved, other, 0.1); !badinput.Is(err) {
		t.Errorf("other work gives %v", err)
	}
	text.Reset()
	must(0, bench.WriteGo(&text, saved))
	if lines := regexp.MustCompile(`(?m)^BenchmarkTrain/w/float32/cpu 4 \S+ ns/op \S+ GFLOP/s$`).FindAllString(text.String(), -1); len(lines) != 3 {
		t.Errorf("Go's format:\n%s", &text)
	}
}

func TestBadSelectionsAreBadInput(t *testing.T) {
	for _, s := range []bench.Selection{{Names: []string{"nope"}}, {Shapes: []string{"10"}}, {Shapes: []string{"3x0x1"}}, {Optimizers: []string{"newton"}}, {Batch: -1}} {
		if _, err := s.Workloads(); !badinput.Is(err) {
			t.Errorf("%+v gives %v", s, err)
		}
	}
}

// BenchmarkTrain times every workload through the library, on one thread.
func BenchmarkTrain(b *testing.B) {
	backend := must(cpu.New(cpu.Options{Threads: 1}))
	for _, w := range must(bench.Selection{Names: bench.Groups()}.Workloads()) {
		b.Run(w.Name, func(b *testing.B) {
			r := must(bench.Measure(b.Context(), backend, w, bench.Options{Samples: b.N, Duration: 1e8}))
			b.ReportMetric(r.Seconds*1e9, "ns/op")
		})
	}
}
