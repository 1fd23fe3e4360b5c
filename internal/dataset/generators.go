package dataset

import (
	"context"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset/generate"
	"github.com/myriad/myriad/internal/dataset/random"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/table"
	"github.com/myriad/myriad/kernels"
)

// Generators lists the values of [Spec.Generator]. N stands for a number of bits.
func Generators() []string { return generate.Names() }

// A Process is one of the eighteen of Finnoff, Hergert and Zimmermann. Its generator is "finnoff:" + Name.
type Process struct {
	Name string
	// Noise is the variance of the noise, which is the least mean squared error possible. The target's variance is 1.
	Noise float64
}

// FinnoffProcesses lists the eighteen processes.
func FinnoffProcesses() []Process {
	var processes []Process
	for _, process := range generate.Processes {
		processes = append(processes, Process{process.Name, process.Noise})
	}
	return processes
}

func loadGenerator(_ context.Context, spec *Spec) (*Problem, error) {
	g, err := generate.Find(spec.Generator)
	if err != nil {
		return nil, badinput.At("data.generator", "%w", err)
	}
	p := &Problem{
		Name: spec.Generator, Schema: Schema{Task: Regression, Targets: []string{"y"}},
		Fresh: g.Fresh, signed: g.Signed, scaled: spec.Scale == "standard",
	}
	if g.Signed {
		p.Task, p.Classes = Classification, []string{"-1", "1"}
	}
	if spec.Task != "" && spec.Task != p.Task {
		return nil, badinput.At("data.task", "%s is a %s", spec.Generator, p.Task)
	}
	for i := range g.Inputs {
		p.Inputs, p.Relevant = append(p.Inputs, Input{Name: table.InputName(i)}), append(p.Relevant, i < g.Relevant)
	}
	sizes, err := generatedSizes(g, spec)
	if err != nil {
		return nil, err
	}
	p.Rows = sizes[0] + sizes[1] + sizes[2]
	if err := table.CheckSize("data.rows", max(p.Rows, slices.Max(sizes[:])), g.Inputs+1); err != nil { // the sum may overflow
		return nil, err
	}
	seed := spec.Seed
	p.draw = func(k int) *engine.Table {
		drawn := &engine.Table{Inputs: g.Inputs, Targets: 1, Values: make([]float64, p.Rows*(g.Inputs+1))}
		g.Fill(slices.Chunk(drawn.Values, drawn.Columns()), random.New(seed, random.Rows, k).Rand())
		return drawn
	}
	if g.Fresh {
		p.split = &fixedSplit{partition(p.Rows, func(row int) kernels.Part {
			return kernels.Part(count(row >= sizes[0], row >= sizes[0]+sizes[1]))
		})}
		return p, nil
	}
	p.table = p.draw(0)
	for row := range slices.Chunk(p.table.Values, p.table.Columns()) {
		p.classes = append(p.classes, int32(count(row[g.Inputs] > 0)))
	}
	p.split, err = splitAtRandom(p.Rows, p.classes, sharesOf(spec, [3]float64{1, 0, 0}), spec)
	return p, err
}

// generatedSizes is the numbers of rows to draw for each part.
func generatedSizes(g *generate.Generator, spec *Spec) ([3]int, error) {
	switch {
	case !g.Fresh && spec.Rows != nil:
		return g.Rows, badinput.At("data.rows", "%s is a fixed table of %d rows; use split", spec.Generator, g.Rows[0])
	case g.Fresh && spec.Folds > 0:
		return g.Rows, badinput.At("data.folds", "%s draws fresh rows for each replicate, so it has no folds", spec.Generator)
	case spec.Rows != nil:
		return [3]int(spec.Rows), nil
	case g.Fresh && spec.Split != nil:
		return partSizes(g.Rows[0]+g.Rows[1]+g.Rows[2], sharesOf(spec, defaultShares))
	}
	return g.Rows, nil
}
