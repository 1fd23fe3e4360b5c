package reference

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
)

// An evaluation computes the expressions of one assignment. A Rows value is row-major.
type evaluation struct {
	*interpreter
	known   map[placed][]float64
	answers map[string]Values
}

// placed is a node and, where it matters, the rows that it is taken over.
type placed struct {
	node *expr.Node
	part kernels.Part
}

func (e *evaluation) value(n *expr.Node, part kernels.Part) []float64 {
	if n.Domain != expr.Rows {
		part = n.Part
	}
	key := placed{n, part}
	if e.known[key] == nil {
		args := make([][]float64, len(n.Args))
		for i, arg := range n.Args {
			args[i] = e.value(arg, part)
		}
		e.known[key] = e.rounded(e.compute(n, part, args))
	}
	return e.known[key]
}

func (e *evaluation) compute(n *expr.Node, part kernels.Part, args [][]float64) []float64 {
	switch n.Op {
	case expr.Const:
		return []float64{n.Value}
	case expr.Load:
		return e.vars[n.Var]
	case expr.Input, expr.Target, expr.Unit:
		return columns(e.run.Data, e.rows(part), n.Op)
	case expr.Oracle:
		return e.oracle(n, part, args)
	case expr.Gram:
		return e.gram(n)
	case expr.Product, expr.Concat, expr.Slice:
		return withinRows(n, len(e.rows(part)), args)
	case expr.RowSum:
		return []float64{floats.Sum(args[0])}
	case expr.Sum:
		return []float64{floats.Sum(e.fit(e.program.Weights, args[0]))}
	case expr.Smallest:
		return []float64{program.KthSmallest(slices.Clone(args[0]), args[1][0])}
	case expr.Draw:
		drawn := make([]float64, e.recipe.Model.Weights)
		for i := range drawn {
			drawn[i] = program.Uniform(program.DrawKey(e.run.Seed, int(args[0][0])), i)
		}
		return drawn
	case expr.FeatureSum, expr.FeatureMax:
		reduce := map[expr.Op]func([]float64) float64{expr.FeatureSum: floats.Sum, expr.FeatureMax: floats.Max}[n.Op]
		var result []float64
		for row := range slices.Chunk(args[0], n.Args[0].Width) {
			result = append(result, reduce(row))
		}
		return result
	}
	if n.Op.OnMatrices() {
		return e.algebra(n, args)
	}
	return e.elementwise(n, part, args)
}

func (e *evaluation) elementwise(n *expr.Node, part kernels.Part, args [][]float64) []float64 {
	size := [...]int{1, e.recipe.Model.Weights, len(e.rows(part)) * n.Width}[n.Domain]
	result := make([]float64, size)
	for i := range result {
		var x [3]float64
		for j, arg := range args {
			x[j] = arg[i/(size/len(arg))]
		}
		if result[i] = x[0]; n.Op != expr.Spread {
			result[i] = n.Op.Apply(x[0], x[1], x[2])
		}
	}
	return result
}

func (e *evaluation) rows(part kernels.Part) []int32 {
	if part == kernels.Batch {
		return e.batch
	}
	return e.run.Data.Rows[part]
}

func (e *evaluation) oracle(n *expr.Node, part kernels.Part, args [][]float64) []float64 {
	settings := program.Settings{}
	for i, name := range e.recipe.Model.Settings {
		settings[name] = args[1+i][0]
	}
	at := func(rows []int32) Values {
		values, err := e.tapes.At(e.run.Data, rows, args[0], settings)
		if err != nil {
			expr.Fail("Gorgonia: %v", err)
		}
		return values
	}
	if n.Name == expr.OracleSquares {
		squares := make([]float64, len(args[0]))
		for row := range slices.Chunk(e.rows(part), 1) {
			for i, g := range at(row).Gradient {
				squares[i] += g * g
			}
		}
		return squares
	}
	// One run of the tape serves the loss, the gradient and the outputs.
	question := fmt.Sprintf("%v %p %v", part, n.Args[0], settings)
	if _, ok := e.answers[question]; !ok {
		e.answers[question] = at(e.rows(part))
	}
	values := e.answers[question]
	return map[string][]float64{
		expr.OracleLoss: {values.Loss}, expr.OracleGradient: values.Gradient, expr.OracleNet: values.Net,
	}[n.Name]
}
