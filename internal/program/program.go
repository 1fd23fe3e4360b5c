// Package program is what a backend executes: the statements of one epoch of one run.
//
// A backend zeroes a run's State variables, fills in its settings and executes Setup. It then executes Epoch until
// Status is no longer zero, and Finish once. Every variable is in the run's precision.
package program

import "github.com/myriad/myriad/internal/expr"

// A Program trains one run.
type Program struct {
	// Setup computes what follows from the settings alone. It writes only Temp variables, and is executed again on resuming.
	Setup  []Statement
	Epoch  []Statement
	Finish []Statement

	// Weights, Status and Epochs, which counts from 1 during an epoch, are State variables.
	Weights, Status, Epochs *expr.Var
	// BatchRows is a scalar that the backend sets to the number of rows in the current batch.
	BatchRows *expr.Var
	// Outputs are the scalars that a result reports, after Finish.
	Outputs []*expr.Var
	// LogLimit is how many numbers a run's log holds. Entries that do not fit are dropped.
	LogLimit int
	// Period is the number of epochs between the points at which a run can be checkpointed: there, its State variables and log are all that it has.
	Period int
	// Strip is the number of epochs between periodic work, such as checks of a stopping rule. Runs that execute in lockstep
	// should start a multiple of it apart, so that they do that work together.
	Strip int
	// OwnCode is a hash of the calls that a user's own optimizer made while it was traced, or "". Backends ignore it.
	OwnCode string
	// Cost is that of the optimizer's steps in one epoch. Backends ignore it.
	Cost Cost
}

// A Cost bounds some work, in full gradients.
type Cost struct{ Least, Most float64 }

// Varies reports whether the work depends on conditions.
func (c Cost) Varies() bool { return c.Least < c.Most }

// PrunedState names the vector State variable, if there is one, that is 1 for each pruned weight.
const PrunedState = "(pruned)"

// The settings that a method overrides during a run.
const (
	StepNumberSetting = "(step number)" // the number of the optimizer's step
	// These two are 0 wherever a loss is measured and not minimised.
	BandSetting      = "(band)"      // the error that the exponential loss tolerates
	SmoothingSetting = "(smoothing)" // the share of a cross-entropy's target that is spread over all classes
)

// A Statement is one of the types below, or in matrix.go.
type Statement interface{ statement() }

// An Assignment gives a variable a value.
type Assignment struct {
	Into  *expr.Var
	Value *expr.Node
}

// Assign evaluates all its values, which may be any expressions, and then stores them.
// Tracing makes these, and [Program.Schedule] replaces each by statements that are simple to execute.
type Assign struct {
	Assignments []Assignment
}

// Map executes its assignments in order: once if its domain is Scalar, and for each weight if it is Vector.
// A value is a tree of elementwise nodes over Const and Load. In a Vector map the root may instead be a Sum of such
// a tree, and the scalar that it is stored in is not otherwise used in that map.
type Map struct {
	Domain      expr.Domain
	Assignments []Assignment
}

// Pass visits each row of a part once. A value is a RowSum, an Outer, or a Rows node that is stored in a Rows variable.
// The values share nodes; every scalar or vector operand is a Const or a Load. A Rows variable is stored by a pass
// that does nothing else, and its value may use its own old value elementwise. Otherwise a pass reads nothing that it writes.
// A pass may instead have a single value that is a Gram, and stores both its triangles.
type Pass struct {
	Part        expr.Part
	Assignments []Assignment
}

// Draw fills a vector with the run's random numbers of one stream, as expr.Draw does.
type Draw struct {
	Into, Stream *expr.Var
}

// Smallest finds the Rank-th smallest element of a vector, as expr.Smallest does.
type Smallest struct {
	Into, From, Rank *expr.Var
}

// When executes its body if the scalar Condition is not zero. In a predicated program, a nested condition includes those
// around it, and executing the body although the condition is zero changes no State variable.
type When struct {
	Condition *expr.Var
	Body      []Statement
}

// Batches executes its body for each batch of the training rows, in the run's order for this epoch.
type Batches struct {
	Body []Statement
}

// Log appends scalars to the run's log. In a predicated program it still applies only where the enclosing condition holds.
type Log struct {
	Values []*expr.Var
}

func (*Assign) statement()   {}
func (*Map) statement()      {}
func (*Pass) statement()     {}
func (*Draw) statement()     {}
func (*Smallest) statement() {}
func (*When) statement()     {}
func (*Batches) statement()  {}
func (*Log) statement()      {}
