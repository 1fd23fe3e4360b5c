//go:build gpu

package sweep_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda"
	"github.com/myriad/myriad/sweep"
)

// instant ends every run as it begins, so that only the host's work is left.
type instant struct{ *cuda.Backend }

func (b instant) Train(ctx context.Context, cohorts ...*engine.Cohort) error {
	for _, cohort := range cohorts {
		cohort.Method = conformance.Method(func(s *kernels.Step) func() {
			s.Halt(kernels.Finished, kernels.Number(1))
			return func() { s.Output(slices.Repeat([]kernels.Value{kernels.Number(1)}, 10)...) }
		})
	}
	return b.Backend.Train(ctx, cohorts...)
}

// BenchmarkHost gives the runs a second that the host can plan, feed to a GPU, collect and store. They are 10-10-1 networks
// with 400 training rows of 800. On the stand-in driver, the emulation of the kernel takes its share of the cores.
func BenchmarkHost(b *testing.B) {
	backend, err := cuda.Open(cuda.Options{})
	must(b, err)
	defer func() { must(b, backend.Close()) }()
	table, path := []byte("a,b,c,d,e,f,g,h,i,j,y"), filepath.Join(b.TempDir(), "table.csv")
	for i := range 800 * 11 {
		table = fmt.Appendf(table, "%c%g", "\n,"[min(i%11, 1)], rand.Float32())
	}
	must(b, os.WriteFile(path, table, 0o600))
	file := fmt.Sprintf("{path = %q, target = 'y'}", path)
	for _, c := range []struct {
		name, data string
		sharing    int // runs to a replicate
	}{{"shared", file, 1000}, {"own split", file, 1}, {"own table", "{generator = 'finnoff:sin_3_n', rows = [400, 200, 200]}", 1}} {
		b.Run(c.name, func(b *testing.B) {
			seeds := (b.N + c.sharing - 1) / c.sharing
			text := fmt.Sprintf("seeds = %d\nsamples = %d\ndata = %s\n", seeds, c.sharing, c.data)
			s := parse(b, text+"network.hidden = '10'\ntrain.decay = {log_uniform = [1e-4, 0.1]}")
			run(b, s, b.TempDir(), sweep.Options{Backend: instant{backend}})
			b.ReportMetric(float64(seeds*c.sharing)/b.Elapsed().Seconds(), "runs/s")
		})
	}
}
