package cpu

import (
	"fmt"
	"sync/atomic"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu/internal/machine"
)

// A Predictor runs a model's forward pass. It is for one goroutine at a time.
type Predictor struct {
	// Settings holds the values of the model's settings, as far as the pass uses them.
	Settings program.Settings

	machine *machine.Machine
	outputs *expr.Var
	rows    []int32
}

// predictorRows is how many rows go through at once.
const predictorRows = 768

// NewPredictor compiles the forward pass.
func NewPredictor(model *program.Model, precision kernels.Precision) (*Predictor, error) {
	return NewPredictorOf(model, precision, func(s *kernels.Step) kernels.Value { return s.Internals().Outputs(s.Weights()) })
}

// NewPredictorOf compiles any value of a row, such as its loss, to take the place of the outputs. See [kernels.CompileRows].
func NewPredictorOf(model *program.Model, precision kernels.Precision, value func(*kernels.Step) kernels.Value) (*Predictor, error) {
	backend, err := newBackend(Options{})
	if err != nil {
		return nil, err
	}
	if backend.sets[precision] == nil {
		return nil, fmt.Errorf("unknown precision %q", precision)
	}
	p, outputs, err := kernels.CompileRows(model, precision, value)
	if err != nil {
		return nil, err
	}
	config := machine.Config{
		Recipe:  kernels.Recipe{Model: model, Precision: precision, Counts: [3]int{predictorRows}},
		Program: p, Set: backend.sets[precision], Stop: new(atomic.Bool), Threads: 1, Parallel: newCrew(1).share,
	}
	return &Predictor{machine: machine.New(config, machine.Finishing), outputs: outputs, rows: make([]int32, predictorRows)}, nil
}

// Predict returns the outputs for the data's training rows, row by row, as the network gives them.
// The table needs no targets, unless the value does.
func (p *Predictor) Predict(weights []float64, data *engine.Data) ([]float64, error) {
	model := p.machine.Recipe.Model
	if len(weights) != model.Weights {
		return nil, fmt.Errorf("the network has %d weights, not %d", model.Weights, len(weights))
	}
	rows := data.Rows[kernels.Train]
	outputs := make([]float64, 0, (len(rows)+predictorRows)*p.outputs.Width)
	for first := 0; first < len(rows); first += predictorRows {
		for i := copy(p.rows, rows[first:]); i < len(p.rows); i++ {
			p.rows[i] = rows[0]
		}
		piece := &engine.Data{Table: data.Table, Rows: [3][]int32{p.rows}, Columns: data.Columns}
		if err := p.machine.Load(0, engine.Run{Data: piece, Settings: p.Settings, Resume: weights}); err != nil {
			return nil, err
		}
		outputs = p.machine.Evaluate(outputs, p.outputs)
	}
	return outputs[:len(rows)*p.outputs.Width], nil
}
