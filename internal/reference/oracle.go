package reference

import (
	"reflect"

	G "gorgonia.org/gorgonia"
	"gorgonia.org/tensor"

	"github.com/myriad/myriad/graph"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// An Oracle evaluates a definition's graph and its gradient on Gorgonia's tape machine. Nothing in it is lowered.
type Oracle struct {
	definition graph.Definition
	precision  kernels.Precision
	tapes      map[int]*tape // by the number of rows, since a graph has fixed shapes
	// clip, if not nil, is applied to each input first.
	clip func(*expr.Node) *expr.Node
}

// Values are what an oracle gives. Net is row-major.
type Values struct {
	Loss          float64
	Gradient, Net []float64
}

// NewOracle returns the oracle of a definition.
func NewOracle(definition graph.Definition, precision kernels.Precision) *Oracle {
	return &Oracle{definition: definition, precision: precision, tapes: map[int]*tape{}}
}

// A tape is a graph with its gradient, ready to run. Values are taken with Read, or the machine would overwrite them.
type tape struct {
	*graph.Graph
	machine   G.VM
	net, loss G.Value
	gradients []G.Value
}

func (o *Oracle) tape(rows int) (*tape, error) {
	if t := o.tapes[rows]; t != nil {
		return t, nil
	}
	g, err := o.definition.Build(rows, o.precision)
	if err != nil {
		return nil, err
	}
	t := &tape{Graph: g, gradients: make([]G.Value, len(g.Parameters))}
	o.tapes[rows] = t
	return t, graph.Exclusively(func() error {
		G.Read(g.Net, &t.net)
		G.Read(g.Loss, &t.loss)
		gradients, err := G.Grad(g.Loss, g.Parameters...)
		if err != nil {
			return err
		}
		for i, gradient := range gradients {
			G.Read(gradient, &t.gradients[i])
		}
		t.machine = G.NewTapeMachine(g.ExprGraph)
		return nil
	})
}

// At evaluates the graph on some rows of the data.
func (o *Oracle) At(data *engine.Data, rows []int32, weights []float64, settings program.Settings) (result Values, err error) {
	t, err := o.tape(len(rows))
	if err != nil {
		return result, err
	}
	values := map[*G.Node][]float64{t.X: columns(data, rows, expr.Input), t.Target: columns(data, rows, expr.Target)}
	for i := 0; o.clip != nil && i < len(values[t.X]); i++ {
		values[t.X][i] = o.clip(expr.Number(values[t.X][i])).Value // an expression of constants folds to one
	}
	for _, parameter := range t.Parameters {
		size := parameter.Shape().TotalSize()
		values[parameter], weights = weights[:size], weights[size:]
	}
	for _, setting := range t.Settings {
		values[setting] = []float64{settings[setting.Name()]}
	}
	err = graph.Exclusively(func() error {
		for n, numbers := range values {
			if err := G.Let(n, toValue(n, numbers)); err != nil {
				return err
			}
		}
		defer t.machine.Reset()
		if err := t.machine.RunAll(); err != nil {
			return err
		}
		result = Values{fromValues(t.loss)[0], fromValues(t.gradients...), fromValues(t.net)}
		return nil
	})
	return result, err
}

// columns gathers and scales the Input, Target or Unit of some rows.
func columns(data *engine.Data, rows []int32, op expr.Op) []float64 {
	from, to := data.Table.Inputs, data.Table.Columns()
	if op == expr.Input {
		from, to = 0, from
	}
	var result []float64
	for _, row := range rows {
		for column := from; column < to; column++ {
			if op == expr.Unit {
				result = append(result, data.TargetUnit(column-from))
			} else {
				result = append(result, data.Affine(column).Apply(data.Table.Row(row)[column]))
			}
		}
	}
	return result
}

// toValue copies numbers into a value of a node's shape and precision.
func toValue(n *G.Node, numbers []float64) any {
	backing := reflect.MakeSlice(reflect.SliceOf(n.Dtype().Type), len(numbers), len(numbers))
	for i, number := range numbers {
		backing.Index(i).SetFloat(number)
	}
	if n.Dims() == 0 {
		return backing.Index(0).Interface()
	}
	return tensor.New(tensor.WithShape(n.Shape()...), tensor.WithBacking(backing.Interface()))
}

func fromValues(values ...G.Value) []float64 {
	var numbers []float64
	for _, value := range values {
		if view, ok := value.(tensor.Tensor); ok {
			value = tensor.Materialize(view)
		}
		data := reflect.ValueOf(value.Data())
		if data.Kind() != reflect.Slice {
			numbers = append(numbers, data.Float())
			continue
		}
		for i := range data.Len() {
			numbers = append(numbers, data.Index(i).Float())
		}
	}
	return numbers
}
