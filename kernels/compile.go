package kernels

import (
	"strings"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// A Method describes how a run trains. Its functions are called once for each program, not for each run.
type Method interface {
	// Trace describes one epoch, which must in the end call [Step.Halt], and returns what to do after the last.
	Trace(s *Step) (finish func())
}

// A Recipe is all that decides which program a run executes.
type Recipe struct {
	Model     *program.Model
	Method    Method
	Precision Precision
	// Batch is the rows in a step; 0 is every training row. A last short batch is used.
	Batch int
	// Shuffle gives each run a new order of rows in each epoch, where there is more than one batch.
	Shuffle bool
	// Fixed holds the settings that are compiled in, which removes the work that a zero makes idle.
	// It affects rounding, so it should follow from a run's own settings, as [program.Zeros] does.
	Fixed program.Settings
	// Counts is the number of Train, Validation and Test rows of every run.
	Counts [3]int
}

// Options let a backend choose the form of a program.
type Options struct {
	// Predicated is for runs that execute in lockstep: the body of a When changes nothing in a run whose condition is false.
	Predicated bool
	// KeepProducts stores X·W and X·P of the first layer for every training row, so that the points of a [Line] share
	// one product. Only such programs have Rows variables. It is ignored if Predicated is set.
	KeepProducts bool
	// Oracle leaves the network to the backend, as Oracle nodes, and leaves the program unscheduled.
	Oracle bool
}

// Compile traces a recipe's method and returns its program.
func Compile(recipe Recipe, options Options) (compiled *program.Program, err error) {
	defer expr.Recover(&err)
	options.KeepProducts = options.KeepProducts && !options.Predicated
	s := newStep(recipe, options)
	p := s.program
	var finish func()
	p.Epoch = s.section(func() {
		s.Epoch().Set(s.Epoch().Add(Number(1)))
		s.refreshProducts()
		finish = recipe.Method.Trace(s)
	})
	s.keptValid = false // what is reported comes from the weights themselves
	p.Finish = s.section(finish)
	p.Setup = []program.Statement{s.regions[0].assign}
	p.RemoveDeadCode()
	if !options.Oracle {
		p.Schedule()
	}
	return p, nil
}

// CompileRows returns a program whose Finish stores a value for each training row in a variable, and whose only state is the weights.
// It is traced as if the row were the only one, so a sum or a mean over rows gives the row's own term, without its weight.
// The settings that only training gives a value, whose names are in parentheses, are 0.
func CompileRows(model *program.Model, precision Precision, value func(s *Step) Value) (p *program.Program, values *expr.Var, err error) {
	defer expr.Recover(&err)
	fixed := program.Settings{}
	for _, name := range model.Settings {
		if strings.HasPrefix(name, "(") {
			fixed[name] = 0
		}
	}
	s := newStep(Recipe{Model: model, Precision: precision, Fixed: fixed, Counts: [3]int{Train: 1}}, Options{})
	p = s.program
	p.Status.Kind, p.Epochs.Kind = expr.Temp, expr.Temp
	p.Finish = s.section(func() {
		rows := (&expr.Rewriter{After: func(n *expr.Node) *expr.Node {
			switch {
			case n.Op == expr.RowSum:
				return n.Args[0]
			case model.IsRowWeight(n):
				return expr.Ones()
			}
			return n
		}}).Rewrite(value(s).expr())
		values = &expr.Var{Kind: expr.Temp, Domain: expr.Rows, Width: rows.Width}
		s.assign(s.now(), values, rows)
	})
	p.Setup = []program.Statement{s.regions[0].assign}
	p.Schedule()
	return p, values, nil
}

// Batches is the number of batches in an epoch.
func (r Recipe) Batches() int { return (r.Counts[Train]-1)/r.BatchRows() + 1 }

// BatchRows is the number of rows in a full batch.
func (r Recipe) BatchRows() int {
	if r.Batch == 0 {
		return r.Counts[Train]
	}
	return min(r.Batch, r.Counts[Train])
}
