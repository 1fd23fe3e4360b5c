package reference

import (
	"context"
	"slices"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// An interpreter trains one run. It computes in float64 and rounds each result to the run's precision.
type interpreter struct {
	recipe  kernels.Recipe
	program *program.Program
	tapes   *Oracle
	run     engine.Run
	vars    map[*expr.Var][]float64
	batch   []int32
	log     []float64
}

func (in *interpreter) train(ctx context.Context) (result *engine.Result, err error) {
	defer expr.Recover(&err)
	p := in.program
	in.vars = map[*expr.Var][]float64{}
	for _, v := range p.Variables() {
		in.vars[v] = in.fit(v, []float64{0})
		switch v.Kind {
		case expr.State:
			if v.Domain == expr.Matrix {
				in.vars[v] = make([]float64, v.Height*v.Width)
			}
		case expr.Constant:
			in.vars[v] = in.rounded(slices.Clone(v.Values))
		case expr.Setting:
			if in.vars[v][0], err = in.run.Settings.Get(v.Name); err != nil {
				return nil, err
			}
			in.rounded(in.vars[v])
		}
	}
	in.execute(ctx, p.Setup)
	for in.scalar(p.Status) == 0 && ctx.Err() == nil {
		in.execute(ctx, p.Epoch)
	}
	in.execute(ctx, p.Finish)
	result = &engine.Result{
		Status: kernels.Status(in.scalar(p.Status)), Epochs: int(in.scalar(p.Epochs)), Weights: in.vars[p.Weights], Log: in.log,
	}
	for _, output := range p.Outputs {
		result.Outputs = append(result.Outputs, in.scalar(output))
	}
	return result, ctx.Err()
}

func (in *interpreter) scalar(v *expr.Var) float64 { return in.vars[v][0] }

// fit repeats a scalar that is stored in a vector.
func (in *interpreter) fit(v *expr.Var, values []float64) []float64 {
	if v.Domain == expr.Vector && len(values) == 1 {
		return slices.Repeat(values, in.recipe.Model.Weights)
	}
	return values
}

func (in *interpreter) rounded(values []float64) []float64 {
	if in.recipe.Precision == kernels.Float32 {
		for i, value := range values {
			values[i] = float64(float32(value))
		}
	}
	return values
}

func (in *interpreter) execute(ctx context.Context, statements []program.Statement) {
	for _, statement := range statements {
		if ctx.Err() != nil {
			return
		}
		switch s := statement.(type) {
		case *program.Assign:
			e := &evaluation{interpreter: in, known: map[placed][]float64{}, answers: map[string]Values{}}
			values := make([][]float64, len(s.Assignments))
			for i, a := range s.Assignments {
				values[i] = in.fit(a.Into, e.value(a.Value, kernels.Train))
			}
			for i, a := range s.Assignments {
				in.vars[a.Into] = values[i]
			}
		case *program.When:
			if in.scalar(s.Condition) != 0 {
				in.execute(ctx, s.Body)
			}
		case *program.Batches:
			for in.batch = range slices.Chunk(in.order(), in.recipe.BatchRows()) {
				in.vars[in.program.BatchRows] = []float64{float64(len(in.batch))}
				in.execute(ctx, s.Body)
			}
		case *program.Log:
			if len(in.log)+len(s.Values) <= in.program.LogLimit {
				for _, v := range s.Values {
					in.log = append(in.log, in.scalar(v))
				}
			}
		}
	}
}

// order is the training rows in this epoch's order.
func (in *interpreter) order() []int32 {
	rows := in.run.Data.Rows[kernels.Train]
	if !in.recipe.Shuffle {
		return rows
	}
	shuffled := make([]int32, len(rows))
	program.NewShuffler(len(rows)).Order(shuffled, rows, in.run.Seed, int(in.scalar(in.program.Epochs)))
	return shuffled
}
