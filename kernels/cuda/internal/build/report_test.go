//go:build gpu

package build_test

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"text/tabwriter"

	"github.com/myriad/myriad/internal/bench"
	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/build"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
	"github.com/myriad/myriad/kernels/cuda/internal/nvrtc"
)

// prototypes holds the instructions for each row of a gradient in kernels that were written for one shape each.
var prototypes = map[string]float64{"small-scg": 451, "shortcut-scg": 686, "online-sgd": 599, "tabular-adam": 31398, "inputs50-sgd": 2646}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// TestReport prints what the real compiler makes of $WORKLOADS for an H100 that is full of runs. None may spill,
// nor take 30% more instructions than its prototype.
func TestReport(t *testing.T) {
	r := reporter{builder: build.New(must(nvrtc.Open(cmp.Or(os.Getenv("STANDIN_NVRTC"), os.Getenv("MYRIAD_NVRTC")))), "")}
	r.folder = cmp.Or(os.Getenv("KEEP"), t.TempDir())
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	must(fmt.Fprintln(table, "workload\tmapping\tregisters\tspilled\tshared KiB\twarps/SM\tinstructions\tFMA\tMUFU\tshared\tcounted for"))
	for name := range strings.FieldsSeq(cmp.Or(os.Getenv("WORKLOADS"), "standard inputs50-sgd")) {
		for _, w := range must(bench.Find(name)) {
			runs := 1 << 17
			if w.Rows >= 10000 {
				runs = 64
			}
			k := must(r.builder.Build(t.Context(), recipeOf(t, w), runs, mapping.H100, ""))
			c, unit := r.count(t, w.Name, k)
			must(fmt.Fprintf(table, "%s\t%v\t%d\t%d\t%.1f\t%d\t%.0f\t%.0f\t%.0f\t%.0f\t%s\n",
				w.Name, k.Mapping, k.Registers(), k.Spilled(), float64(k.Shared)/1024, warps(k), c[0], c[1], c[2], c[3], unit))
			if limit := 1.3 * prototypes[w.Name]; k.Spilled() > 0 || c[1] == 0 || limit > 0 && c[0] > limit {
				t.Errorf("%s spills %d bytes and takes %.0f instructions", w.Name, k.Spilled(), c[0])
			}
		}
	}
	must(0, table.Flush())
}

func recipeOf(t *testing.T, w bench.Workload) kernels.Recipe {
	last := len(w.Sizes) - 1
	problem := conformance.Problem{Counts: [3]int{w.Rows}, Layers: mlp.Layers{
		Inputs: w.Sizes[0], Hidden: w.Sizes[1:last], Outputs: w.Sizes[last],
		Activation: cmp.Or(w.Activation, "tanh"), Output: "linear", Shortcuts: w.Shortcuts,
	}}
	if w.Choices["loss"] == "cross-entropy" {
		problem.Classes, problem.Output = true, "softmax"
	}
	if w.Validated {
		problem.Counts = [3]int{w.Rows, w.Rows / 2, w.Rows / 2}
	}
	_, recipe := problem.Configure(t, w.Choices, nil)
	return recipe
}

// warps is how many warps of a kernel a multiprocessor holds. Each of its four parts has 16K registers.
func warps(k *build.Kernel) int {
	perBlock, card := k.Mapping.Threads()/mapping.Warp, mapping.H100
	byRegisters := min(4*(16384/((k.Registers()+7)/8*8*mapping.Warp)), 64) / perBlock
	return perBlock * min(byRegisters, card.SharedPerMultiprocessor/(k.Shared+card.SharedReserved), 32)
}

type reporter struct {
	builder *build.Builder
	folder  string
}

// loops saves a kernel's source and listing, and returns its loops.
func (r reporter) loops(name string, k *build.Kernel) []loop {
	path := filepath.Join(r.folder, name)
	must(0, os.MkdirAll(r.folder, 0o750))
	must(0, os.WriteFile(path+".cu", []byte(k.Source), 0o600))
	must(0, os.WriteFile(path+".cubin", k.Image, 0o600))
	listing := must(exec.Command(cmp.Or(os.Getenv("NVDISASM"), "nvdisasm"), "-c", path+".cubin").Output())
	must(0, os.WriteFile(path+".sass", listing, 0o600))
	return loopsOf(string(listing))
}

var loopsInStages = regexp.MustCompile(`unroll (?:UNROLL|8|1)(\n\s*for \(int (?:k = 0; k < K|round|task))`)

// count returns the instructions of a kernel's hot loop, summed over the run's threads, and what they are counted for.
func (r reporter) count(t *testing.T, name string, k *build.Kernel) (counts, string) {
	m, loops := k.Mapping, r.loops(name, k)
	switch {
	case m.InRegisters: // the step, and not a saliency
		return counts{}.plus(float64(m.Team), hottestInnermost(loops, instructions).counts), "a row"
	case m.Kind == mapping.Lane:
		return counts{}.plus(1/float64(m.Rows), hottestInnermost(loops, multiplyAdds).counts), "a row"
	case m.Kind == mapping.Grid, k.Layout.Program.UsesMatrices():
		return hottestInnermost(loops, multiplyAdds).counts, "a thread's turn of the largest product"
	}
	// With the loops inside its stages unrolled, a Tile's loop over rows holds only the optimizer's loops over weights.
	flat := *k.Kernel
	flat.Source = loopsInStages.ReplaceAllString(flat.Source, "unroll$1")
	loops = r.loops(name+"-unrolled", must(r.builder.Compile(t.Context(), &flat, mapping.H100.Arch)))
	epochs := hottest(loops, multiplyAdds, func(loop) bool { return true })
	step := hottest(loops, multiplyAdds, epochs.holds)
	total := step.counts
	for _, inner := range loops {
		if step.holds(inner) {
			total = total.plus(float64(k.Layout.Vector)/4/float64(m.Team)-1, inner.counts)
		}
	}
	return counts{}.plus(float64(m.Team)/float64(m.Rows), total), "a row"
}
