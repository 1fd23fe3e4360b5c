package kernels

import (
	"fmt"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// A Step is what a method works with while it is traced: a run's state and settings, its objective, and control flow.
// Misuse is reported by [Compile].
type Step struct {
	tracer
	recipe   Recipe
	program  *program.Program
	states   []*state
	settings map[string]Value
	batching bool
	own      ownCode

	weights, status, epoch Value
	// conditionalRows adds up the cost of the When bodies executed, as rows of a gradient, and lostRows is its rounding error.
	conditionalRows, lostRows Value
	objective
}

func newStep(recipe Recipe, options Options) *Step {
	s := &Step{recipe: recipe, settings: map[string]Value{}}
	s.tracer = tracer{options: options, carried: map[*expr.Node]*expr.Var{}}
	s.begin()
	s.begin()
	s.weights, s.status, s.epoch = s.newState("weights", expr.Vector), s.newState("status", expr.Scalar), s.newState("epoch", expr.Scalar)
	s.conditionalRows, s.lostRows = s.newState("(conditional rows)", expr.Scalar), s.newState("(lost rows)", expr.Scalar)
	s.program = &program.Program{
		Weights: s.weights.state.variable, Status: s.status.state.variable, Epochs: s.epoch.state.variable,
		BatchRows: &expr.Var{Name: "batch rows", Kind: expr.Temp, Width: 1},
		Period:    1, Strip: 1,
	}
	return s
}

// internals has the methods that only myriad's policies and records need: the loop over batches, penalties, pruning,
// costs and the rows' outputs.
type internals struct{ *Step }

// Internals is for myriad's own packages. Its methods may change in any release.
func (s *Step) Internals() internals { return internals{s} }

// Model is the network being trained.
func (s *Step) Model() *program.Model { return s.recipe.Model }

// Precision is the precision of every value.
func (s *Step) Precision() Precision { return s.recipe.Precision }

// Count is the number of Train, Validation or Test rows.
func (s *Step) Count(part Part) int { return s.recipe.Counts[part] }

// Weights is the state that holds the network's weights and biases.
func (s *Step) Weights() Value { return s.weights.as("weights") }

// Epoch is the number of the current epoch, from 1.
func (s *Step) Epoch() Value { return s.epoch.as("epoch") }

// StepNumber is the number of the optimizer's current step, from 1, counted through all epochs.
// It begins anew when a restart clears the optimizer's states.
func (s *Step) StepNumber() Value { return s.Setting(program.StepNumberSetting) }

// Vector is the state of that name with a number for each weight. States begin at zero.
func (s *Step) Vector(name string) Value { return s.state(name, expr.Vector).as("vector", name) }

// Scalar is the state of that name with one number.
func (s *Step) Scalar(name string) Value { return s.state(name, expr.Scalar).as("scalar", name) }

// History is a series of vector states, for [Push].
func (s *Step) History(name string, length int) []Value {
	history := make([]Value, length)
	for i := range history {
		history[i] = s.Vector(fmt.Sprint(name, i))
	}
	return history
}

// Push makes newest the first of a series of states, and moves the others back by one.
func Push(history []Value, newest Value) {
	args := []any{newest}
	for _, entry := range history {
		args = append(args, entry)
	}
	defer history[0].owner().statement("push", args...)()
	newest = newest.Now()
	for i := len(history) - 1; i > 0; i-- {
		history[i].Set(history[i-1])
	}
	history[0].Set(newest)
}

// newState makes a state that no name finds, so a method may have its own "weights", "status" or "epoch".
func (s *Step) newState(name string, domain expr.Domain) Value {
	return Value{state: &state{step: s, variable: &expr.Var{Name: name, Domain: domain, Width: 1}}}
}

func (s *Step) state(name string, domain expr.Domain) Value {
	i := slices.IndexFunc(s.states, func(st *state) bool { return st.variable.Name == name })
	if i < 0 {
		i = len(s.states)
		s.states = append(s.states, s.newState(name, domain).state)
	}
	if s.states[i].variable.Domain != domain {
		expr.Fail("the state %q is used as both a %v and a %v", name, min(domain, s.states[i].variable.Domain), max(domain, s.states[i].variable.Domain))
	}
	return Value{state: s.states[i]}
}

// StatesOf calls trace and returns the states that it is the first to use.
func (s internals) StatesOf(trace func()) []Value {
	before := len(s.states)
	trace()
	var added []Value
	for _, st := range s.states[before:] {
		added = append(added, Value{state: st}.as(st.variable.Domain.String(), st.variable.Name))
	}
	return added
}

func (s *Step) set(st *state, value *expr.Node) {
	if st == s.weights.state {
		value = s.masked(value)
		s.forgetProducts()
	}
	s.change(st, value)
}

// Setting is the run's setting of that name.
func (s *Step) Setting(name string) Value {
	if _, ok := s.settings[name]; !ok {
		s.settings[name] = Value{node: expr.Read(&expr.Var{Name: name, Kind: expr.Setting, Width: 1}, 0)}
		if fixed, ok := s.recipe.Fixed[name]; ok {
			s.settings[name] = Number(fixed)
		}
	}
	return s.result(s.settings[name], "setting", name)
}

// Override makes the name of a setting stand for another scalar from here on. This is how a schedule changes a rate.
func (s internals) Override(name string, scalar Value) {
	s.mark("override", name, scalar)
	s.settings[name] = scalar
}

// Constant is a vector that all runs share.
func (s *Step) Constant(name string, values []float64) Value {
	if len(values) != s.Model().Weights {
		expr.Fail("%s has %d numbers for %d weights", name, len(values), s.Model().Weights)
	}
	variable := &expr.Var{Name: name, Kind: expr.Constant, Domain: expr.Vector, Width: 1, Values: values}
	return Value{node: expr.Read(variable, 0)}.as("constant", values)
}

// FanIn is, for each weight, the number of connections into its unit, the bias included.
func (s *Step) FanIn() Value { return s.Constant("fan-in", s.Model().FanIn).as("fan-in") }

// Draw is a random vector, uniform in [−1, 1). It depends only on the run's seed and the stream, a whole number.
func (s *Step) Draw(stream Value) Value {
	variable := s.materialize(expr.Scalar, stream)
	s.endRegion()
	return Value{node: expr.Make(expr.Node{Op: expr.Draw, Domain: expr.Vector, Width: 1}, expr.Read(variable, s.now()))}.as("draw", stream)
}

// Smallest is the rank-th smallest element, counting from 1, of a vector that is nowhere negative.
func (s *Step) Smallest(vector, rank Value) Value {
	from, k := s.materialize(expr.Vector, vector), s.materialize(expr.Scalar, rank)
	s.endRegion()
	return Value{node: expr.Make(expr.Node{Op: expr.Smallest, Width: 1}, expr.Read(from, s.now()), expr.Read(k, s.now()))}.as("smallest", vector, rank)
}

// Every is the condition that the epoch's number is a multiple of n.
func (s *Step) Every(n int) Value {
	s.program.Strip = max(s.program.Strip, n)
	return s.epochIs(0, n).as("every", n)
}

// epochIs is the condition that epoch mod n is the remainder.
func (s *Step) epochIs(remainder, n int) Value {
	rest := s.epoch.Sub(Number(float64(remainder)))
	return rest.Div(Number(float64(n))).Floor().Scale(float64(n)).Equal(rest)
}

// When does what body describes only if the scalar condition holds. It suits rare or costly work; for a cheap
// choice use [Value.Select]. Only state outlasts the body.
func (s *Step) When(condition Value, body func()) {
	s.mark("when", condition)
	defer s.mark("end")
	if known := condition.expr(); known.Op == expr.Const {
		if known.Value != 0 {
			body()
		}
		return
	}
	outer := s.condition
	if s.options.Predicated && outer != nil {
		condition = Value{node: expr.Read(outer, s.now())}.Select(condition, Number(0))
	}
	when := &program.When{Condition: s.materialize(expr.Scalar, condition)}
	s.endRegion()
	s.condition = when.Condition
	when.Body = s.section(s.metered(body))
	s.condition = outer
	s.body = append(s.body, when)
}

// Batches is the number of batches, and so of steps, in an epoch.
func (s internals) Batches() int { return s.recipe.Batches() }

// HasBatches reports whether an epoch has more than one batch.
func (s internals) HasBatches() bool { return s.recipe.BatchRows() < s.Count(Train) }

// EachBatch does what body describes for each batch of the training rows. Inside it, the objective is that of the batch.
func (s internals) EachBatch(body func()) {
	s.mark("each batch")
	defer s.mark("end")
	if !s.HasBatches() || s.batching {
		body()
		return
	}
	s.endRegion()
	s.batching = true
	loop := &program.Batches{Body: s.section(body)}
	s.batching = false
	s.body = append(s.body, loop)
}

// Halt ends the run after this epoch if the condition holds. The first status given counts, but Diverged overrides any.
func (s *Step) Halt(status Status, condition Value) {
	if status == Running || status > Diverged {
		expr.Fail("Halt takes one of the statuses that end a run, not %d", status)
	}
	defer s.statement("halt", status, condition)()
	if status != Diverged {
		condition = condition.And(s.status.Not())
	}
	s.status.SetIf(condition, Number(float64(status)))
}

// Halted is the condition that the run ends after this epoch.
func (s internals) Halted() Value { return s.result(s.status.Greater(Number(0)), "halted") }

// Withdraw takes back a status that Halt has given in this epoch, if the condition holds, and is the condition that it did.
func (s internals) Withdraw(status Status, condition Value) Value {
	defer s.statement("withdraw", status, condition)()
	withdrawn := s.status.Equal(Number(float64(status))).And(condition)
	s.status.SetIf(withdrawn, Number(0))
	return s.result(withdrawn, "withdrawn")
}

// Log appends scalars to [engine.Result.Log], which has room for the given number of such entries.
func (s *Step) Log(entries int, scalars ...Value) {
	s.refuseOwn("Log")
	log := &program.Log{}
	for _, scalar := range scalars {
		log.Values = append(log.Values, s.materialize(expr.Scalar, scalar))
	}
	s.endRegion()
	s.body = append(s.body, log)
	s.program.LogLimit += entries * len(scalars)
}

// Output appends scalars to [engine.Result.Outputs]. It belongs in a method's finish, outside any When.
func (s *Step) Output(scalars ...Value) {
	s.refuseOwn("Output")
	for _, scalar := range scalars {
		s.program.Outputs = append(s.program.Outputs, s.materialize(expr.Scalar, scalar))
	}
}

func (s *Step) refuseOwn(function string) {
	if s.own.active {
		expr.Fail("an optimizer may not call %s, which writes the run's record and learning curve", function)
	}
}
