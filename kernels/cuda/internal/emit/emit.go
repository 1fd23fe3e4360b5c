// Package emit prints a program as CUDA C. The parts that are the same for every program are in device/;
// the printer adds their constants and a struct Run, whose methods are the program's statements.
package emit

import (
	"embed"
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/fragment"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
	"github.com/myriad/myriad/kernels/cuda/internal/stage"
)

//go:embed device
var device embed.FS

// Entry is the name of every kernel.
const Entry = "entry"

// A Kernel is a printed program and what its launches need.
type Kernel struct {
	Source  string
	Layout  *record.Layout
	Mapping mapping.Mapping
	// Shared is the bytes of shared memory for a block, and Scratch the bytes of global memory for a slot, beyond its record.
	Shared, Scratch int
	// Runs begin and end only every Strip epochs.
	Strip int
}

// Candidates returns the kernels that [mapping.Candidates] lists for a recipe. Each is printed when it is called for.
func Candidates(recipe kernels.Recipe, runs int, card mapping.Card, only string) ([]func() (*Kernel, error), error) {
	plain, err := layOut(recipe, kernels.Options{})
	if err != nil {
		return nil, err
	}
	mappings, err := mapping.Candidates(plain, runs, card, only)
	var candidates []func() (*Kernel, error)
	for _, m := range mappings {
		candidates = append(candidates, func() (*Kernel, error) {
			if !m.KeepProducts {
				return Print(plain, m), nil
			}
			keeping, err := layOut(recipe, kernels.Options{KeepProducts: true})
			if err != nil {
				return nil, err
			}
			return Print(keeping, m), nil
		})
	}
	return candidates, err
}

// Fitting is [mapping.Fitting] for a recipe.
func Fitting(recipe kernels.Recipe, runs int, card mapping.Card) ([]string, error) {
	layout, err := layOut(recipe, kernels.Options{})
	if err != nil {
		return nil, err
	}
	return mapping.Fitting(layout, runs, card), nil
}

func layOut(recipe kernels.Recipe, options kernels.Options) (*record.Layout, error) {
	compiled, err := kernels.Compile(recipe, options)
	if err != nil {
		return nil, err
	}
	return record.New(recipe, compiled), nil
}

// A printer holds what is known while one kernel is printed.
type printer struct {
	writer
	*record.Layout
	mapping.Mapping

	names   map[*expr.Var]string
	plans   map[*program.Pass]*stage.Plan
	storage map[*expr.Var]*storage
	// step is not nil if the mapping keeps the vectors in registers, and rowLoop is not nil while that loop is printed.
	step    *fragment.Step
	rowLoop *rowLoop
	// shared and scratch are the numbers that a run has taken in shared and in global memory.
	shared, scratch int
	// buffers is the address of the memory that the buffers of passes share, and bufferSpace its length.
	buffers     string
	bufferSpace int
	// on is the condition under which the statement being printed may change the run's state.
	on string
}

// Print returns the kernel of a program under a mapping.
func Print(layout *record.Layout, m mapping.Mapping) *Kernel {
	p := &printer{Layout: layout, Mapping: m, names: map[*expr.Var]string{}, plans: map[*program.Pass]*stage.Plan{}}
	if m.InRegisters {
		p.step = fragment.StepOf(layout)
	}
	if m.Kind == mapping.Unit { // outside the loop over single rows, a Unit is a Tile
		p.Kind = mapping.Tile
	}
	p.planPasses()
	p.allocateVectors()
	p.run()
	run := p.take()

	if p.Team < p.Threads() { // an odd stride avoids shared-memory bank conflicts between neighbouring runs
		read := 16 / p.Size
		if m.InRegisters {
			read = max(read, p.Team)
		}
		p.shared = ceilDiv(p.shared, read)*read | read
	}
	k := &Kernel{Layout: layout, Mapping: m, Shared: p.shared * p.Size * m.RunsPerBlock(), Scratch: p.scratch * p.Size, Strip: 1}
	if m.RunsPerBlock() > 1 {
		k.Strip = layout.Program.Strip
	}
	p.line("// Printed by myriad for the mapping %v.", m)
	p.constants(k.Strip)
	p.include("math", "records", "team", "vector", "product", "fragment")
	if layout.Program.UsesMatrices() {
		p.include("matrix")
	}
	p.text.WriteString(run)
	p.include("kernel")
	k.Source = p.take()
	return k
}

func (p *printer) statements() []program.Statement {
	return slices.Collect(program.All(slices.Concat(p.Program.Setup, p.Program.Epoch, p.Program.Finish)))
}

func (w *writer) declareReal(size int) {
	w.line("typedef %s real;", map[int]string{4: "float", 8: "double"}[size])
}

func (w *writer) include(names ...string) {
	for _, name := range names {
		text, _ := device.ReadFile("device/" + name + ".cuh") // embedded, so it is there
		w.line("\n%s", text)
	}
}

func (p *printer) constants(strip int) {
	train := p.Recipe.Counts[kernels.Train]
	p.declareReal(p.Size)
	p.line("constexpr bool LANE = %v, LOCKSTEP = %v;", p.Kind == mapping.Lane, p.Lockstep())
	p.line("constexpr int THREADS = %d, TEAM = %d, BLOCKS = %d, SHARED = %d;",
		p.Threads(), p.Team, p.Blocks, p.shared)
	p.line("constexpr int WEIGHTS = %d, VECTOR = %d, ROW_STRIDE = %d, TRAIN_ROWS = %d, SHUFFLES = %d;",
		p.Recipe.Model.Weights, p.Vector, p.RowStride, max(train, 1), len(p.Shuffles)/max(train, 1))
	p.line("constexpr int SCALARS = %d, ARRAYS = %d, SETTINGS = %d, REPORTED = %d, LOG = %d;",
		record.Pad(len(p.Scalars)), p.ArraysLength(), record.Pad(len(p.Settings)), record.Pad(len(p.Reported)), p.Log)
	p.line("constexpr int STRIP = %d, PERIOD = %d, FINISHED = %d;", strip, p.Program.Period, kernels.Finished)
	p.line("constexpr size_t SCRATCH = %d, JOB_SIZE = %d, SLOT_SIZE = %d, RESULT_SIZE = %d, LAUNCH_SIZE = %d;",
		p.scratch, p.JobSize(), p.SlotSize(), p.ResultSize(), record.LaunchSize)
}

// name is a variable's identifier. It keeps the letters and digits of the variable's own name, for people to read.
func (p *printer) name(v *expr.Var) string {
	if p.names[v] == "" {
		p.names[v] = fmt.Sprintf("%c%d", v.Domain.String()[0], len(p.names))
		if readable := notIdentifier.ReplaceAllString(v.Name, ""); readable != "" {
			p.names[v] += "_" + readable
		}
	}
	return p.names[v]
}
