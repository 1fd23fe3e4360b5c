// Package bench measures how fast backends train. Below it are the conformance suite, the two papers' studies,
// and the scripts that time other programs on the same work.
package bench

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/internal/mlp"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/optim"
)

// A Workload is a way to train on a noisy nonlinear problem of some size.
type Workload struct {
	Name string
	// Sizes is the inputs, the units of each hidden layer, and the outputs.
	Sizes      []int
	Activation string
	Shortcuts  bool
	// Rows is the number of training rows.
	Rows int
	// Init is the range of the first weights, or 0 for the default.
	Init float64
	// Choices holds training keys. The task is a classification if the loss is cross-entropy.
	Choices optim.Choices
	// Validated gives each replicate its own split and scaling, with half as many validation rows and as many test rows.
	// Otherwise all runs train on all rows, unscaled.
	Validated bool
}

// MaxValues limits the numbers in a workload's table, and its weights.
const MaxValues = 1 << 28

// ParseSizes reads a shape such as "10x10x1".
func ParseSizes(text string) ([]int, error) {
	var sizes []int
	for field := range strings.SplitSeq(text, "x") {
		size, err := strconv.Atoi(field)
		if err != nil || size < 1 || size > dataset.MaxColumns || !strings.Contains(text, "x") {
			return nil, badinput.Errorf("%q is not a shape such as 10x10x1, of inputs, hidden units and outputs from 1 to %d", text, dataset.MaxColumns)
		}
		sizes = append(sizes, size)
	}
	return sizes, nil
}

func (w Workload) layers(output string) mlp.Layers {
	last := len(w.Sizes) - 1
	activation := w.Activation
	if activation == "" {
		activation = "tanh"
	}
	return mlp.Layers{
		Inputs: w.Sizes[0], Hidden: w.Sizes[1:last], Outputs: w.Sizes[last], Activation: activation, Output: output, Shortcuts: w.Shortcuts,
	}
}

// table draws the data: targets are sines of mixtures of the first five inputs, plus noise. The greatest is the class.
func (w Workload) table(classes bool) dataset.Spec {
	random := rand.New(rand.NewPCG(0, 0))
	inputs, outputs, rows := w.Sizes[0], w.Sizes[len(w.Sizes)-1], w.Rows
	data := dataset.Spec{Name: w.Name, Task: dataset.Regression, Split: []float64{1, 0, 0}, Scale: "none"}
	if w.Validated {
		rows, data.Split, data.Scale = 2*rows, nil, ""
	}
	column := func(name string, i int, value func(row int) float64) dataset.Column {
		c := dataset.Column{Name: fmt.Sprint(name, i), Numbers: make([]float64, rows)}
		for row := range c.Numbers {
			c.Numbers[row] = value(row)
		}
		return c
	}
	var targets []dataset.Column
	for i := range inputs {
		data.Columns = append(data.Columns, column("x", i, func(int) float64 { return 2*random.Float64() - 1 }))
	}
	for j := range outputs {
		var mix [5]float64
		for i := range mix {
			mix[i] = random.NormFloat64()
		}
		targets = append(targets, column("y", j, func(row int) float64 {
			net := 0.0
			for i, x := range data.Columns[:min(inputs, len(mix))] {
				net += mix[i] * x.Numbers[row]
			}
			return math.Sin(net) + 0.3*random.NormFloat64()
		}))
	}
	if classes {
		data.Task = dataset.Classification
		targets = []dataset.Column{column("y", 0, func(row int) (best float64) {
			for j, y := range targets {
				if y.Numbers[row] > targets[int(best)].Numbers[row] {
					best = float64(j)
				}
			}
			return best
		})}
	}
	for _, target := range targets {
		data.Columns, data.Target = append(data.Columns, target), append(data.Target, target.Name)
	}
	return data
}

// A job is a workload made ready to run.
type job struct {
	*methods.Configuration
	recipe kernels.Recipe
	view   *dataset.View
	target float64 // the training loss at which runs of untilTarget end
}

func (w Workload) prepare(ctx context.Context) (*job, error) {
	if w.Rows < 1 || w.Rows > MaxValues/(w.Sizes[0]+w.Sizes[len(w.Sizes)-1]) || w.layers("").Weights() > MaxValues {
		return nil, badinput.At(w.Name, "needs at least one row, and at most %d values and as many weights", MaxValues)
	}
	problem, err := dataset.Load(ctx, w.table(w.Choices["loss"] == "cross-entropy"))
	if err != nil {
		return nil, err
	}
	view, err := problem.View("")
	if err != nil {
		return nil, err
	}
	configuration, err := methods.Configure(w.Choices, methods.Context{
		Init: w.Init, HasValidation: w.Validated,
		Targets: methods.Targets{Classes: problem.Task == dataset.Classification, Low: view.Low, High: view.High},
	})
	if err != nil {
		return nil, badinput.At(w.Name, "%w", err)
	}
	layers := w.layers(problem.DefaultOutput())
	layers.Outputs = view.Outputs
	model, err := graph.Lower(layers.Definition(configuration.Loss))
	if err != nil {
		return nil, badinput.At(w.Name, "%w", err)
	}
	return &job{Configuration: configuration, recipe: configuration.Recipe(model, problem.Counts(0)), view: view}, nil
}
