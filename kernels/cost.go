package kernels

import (
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// This file counts an optimizer's work in full gradients. It counts the calls whose results are used, and not what a
// backend makes of them, so a run costs the same on every device.
//
// What every epoch does is added up while tracing, and needs no statement. Only the body of a When counts as it runs.

// The costs of going once over the training rows. A slope or a curvature along a line stands for the Hessian-vector
// product of Møller's method, and like that counts as a gradient.
const forwardCost, derivativeCost = 0.5, 1

// An evaluation is a call that goes over the rows of a part, or works on matrices.
type evaluation struct {
	part Part
	// It has its cost if any of derivatives is used, or else forwardCost if value is.
	cost float64
	// fixed is true if the cost is in rows of a gradient, whatever the part.
	fixed       bool
	value       *expr.Node
	derivatives []*expr.Node
}

// A meter gathers the evaluations of one step.
type meter struct {
	// evaluations and stored are those of the innermost When: its calls, and all the values that it has stored.
	evaluations []evaluation
	stored      []*expr.Node
	// conditional is what an epoch's When bodies would cost if all were executed.
	conditional float64
}

// evaluated notes a call that gives a loss, its first derivatives, or both. One with no loss gives the zero Value.
func (s *Step) evaluated(part Part, value Value, derivatives ...Value) {
	e := evaluation{part: part, cost: derivativeCost, value: value.node}
	for _, derivative := range derivatives {
		e.derivatives = append(e.derivatives, derivative.node)
	}
	s.charge(e)
}

// rowMultiplications is about how many a gradient takes for one row: one forward and two back for each weight.
func (s *Step) rowMultiplications() float64 { return 3 * float64(s.Model().Weights) }

// computed notes a matrix operation, which costs as many rows of a gradient as take as many multiplications.
func (s *Step) computed(n *expr.Node) *expr.Node {
	s.charge(evaluation{cost: float64(n.Multiplications()) / s.rowMultiplications(), fixed: true, derivatives: []*expr.Node{n}})
	return n
}

// charge notes an evaluation, if a step is being metered.
func (s *Step) charge(e evaluation) {
	if e.part == Batch {
		e.part = s.part()
	}
	if s.meter != nil {
		s.meter.evaluations = append(s.meter.evaluations, e)
	}
}

func (m *meter) store(value *expr.Node) {
	if m != nil {
		m.stored = append(m.stored, value)
	}
}

// Meter traces the optimizer's step, once in a method and inside EachBatch, and returns the cost of an epoch of such steps.
func (s internals) Meter(step func()) program.Cost {
	if s.meter != nil {
		expr.Fail("an optimizer may not call Meter, which counts its work")
	}
	s.meter = &meter{}
	least := s.epochCost(s.measure(step))
	s.program.Cost, s.meter = program.Cost{Least: least, Most: least + s.meter.conditional}, nil
	return s.program.Cost
}

// Rehearse traces something on a Step of its own, which leaves nothing in the program. It lets a method learn a cost in advance.
func (s internals) Rehearse(trace func(*Step)) { trace(newStep(s.recipe, s.options)) }

// ConditionalCost is the gradients that a run has spent so far beyond the least cost of its epochs.
func (s internals) ConditionalCost() Value {
	return s.conditionalRows.Add(s.lostRows).Div(Number(float64(s.Count(Train)))).as("conditional cost", s.conditionalRows)
}

// measure calls trace, and returns the cost of its own evaluations: in passes over the batch, and in further rows.
func (s *Step) measure(trace func()) (batches, rows float64) {
	m := s.meter
	outer, firstStored := m.evaluations, len(m.stored)
	m.evaluations = nil
	trace()
	used := map[*expr.Node]bool{}
	for _, n := range expr.Order(m.stored[firstStored:]...) {
		used[n] = true
	}
	for _, e := range m.evaluations {
		cost := 0.0
		if used[e.value] {
			cost = forwardCost
		}
		for _, derivative := range e.derivatives {
			if used[derivative] {
				cost = e.cost
			}
		}
		switch {
		case e.fixed:
			rows += cost
		case e.part == Batch:
			batches += cost
		default:
			rows += cost * float64(s.Count(e.part))
		}
	}
	m.evaluations = outer
	return batches, rows
}

// epochCost is the gradients in an epoch whose every step costs so much.
func (s *Step) epochCost(batches, rows float64) float64 {
	return batches + rows*float64(s.recipe.Batches())/float64(s.Count(Train))
}

// metered is the body of a When, followed by the statements that count its cost.
func (s *Step) metered(body func()) func() {
	if s.meter == nil {
		return body
	}
	return func() {
		batches, rows := s.measure(body)
		if batches+rows == 0 {
			return
		}
		s.meter.conditional += s.epochCost(batches, rows)
		// Kahan's summation keeps a short batch from vanishing in a float32 total.
		added := Value{node: s.rowCount(Batch)}.Scale(batches).Add(Number(rows)).Add(s.lostRows)
		total := s.conditionalRows.Add(added)
		s.change(s.lostRows.state, added.Sub(total.Sub(s.conditionalRows)).node)
		s.change(s.conditionalRows.state, total.node)
	}
}
