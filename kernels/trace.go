package kernels

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// A tracer records a method as a series of regions, which are what a compiler calls basic blocks: control flow ends one.
// Within a region, values are pure expressions of the variables as they were at its start, and at its end all the
// changed states are stored at once. Region 0 is the program's Setup.
type tracer struct {
	options   Options
	regions   []*region
	body      []program.Statement // of the innermost When, loop or section
	changed   []*state
	condition *expr.Var // of the innermost When
	interner  expr.Interner
	carried   map[*expr.Node]*expr.Var
	meter     *meter // nil outside an optimizer's step
}

type region struct {
	assign      *program.Assign
	conditional bool // it lies in a When or loop that has ended, so it may not have been executed
}

// A state is a variable and its value so far in the current region.
type state struct {
	step     *Step
	variable *expr.Var
	value    *expr.Node // nil while unchanged
}

func (st *state) read() *expr.Node {
	if st.value != nil {
		return st.value
	}
	return expr.Read(st.variable, st.step.now())
}

func (t *tracer) now() int { return len(t.regions) - 1 }

func (t *tracer) begin() { t.regions = append(t.regions, &region{assign: &program.Assign{}}) }

func (t *tracer) change(st *state, value *expr.Node) {
	if v := st.variable; v.Domain == expr.Matrix && value.Is(0) {
		value = expr.CombineMatrices(v.Height, v.Width)
		value.Region = t.now() // or it would be kept from Setup on
	}
	if (value.Domain != expr.Scalar || st.variable.Domain == expr.Matrix) && value.Domain != st.variable.Domain {
		expr.Fail("the %v %q is set to a %v", st.variable.Domain, st.variable.Name, value.Domain)
	}
	if st.value == nil {
		t.changed = append(t.changed, st)
	}
	st.value = value
	t.meter.store(value)
}

// endRegion stores the changed states.
func (t *tracer) endRegion() {
	for _, st := range t.changed {
		value := st.value
		st.value = nil
		if t.options.Predicated && t.condition != nil {
			value = expr.Map(expr.Select, expr.Read(t.condition, t.now()), value, st.read())
		}
		t.assign(t.now(), st.variable, value)
	}
	t.changed = nil
	t.body = append(t.body, t.regions[t.now()].assign)
	t.begin()
}

// assign adds an assignment to a region. A subexpression that belongs to an earlier region is computed there and
// carried over in a temporary. That also hoists arithmetic on settings into Setup.
func (t *tracer) assign(region int, into *expr.Var, value *expr.Node) {
	carry := &expr.Rewriter{Before: func(n *expr.Node) *expr.Node {
		if n.Domain == expr.Rows || n.Region == region || n.Op == expr.Const || (n.Op == expr.Load && n.Region == 0) {
			return nil
		}
		if t.regions[n.Region].conditional {
			expr.Fail("a value made inside When or EachBatch is used after it; keep it in a state")
		}
		if t.carried[n] == nil {
			t.carried[n] = &expr.Var{Kind: expr.Temp, Domain: n.Domain, Width: n.Width, Height: n.Height}
			t.assign(n.Region, t.carried[n], n)
		}
		return expr.Read(t.carried[n], region)
	}}
	value = t.interner.Intern(carry.Rewrite(t.interner.Intern(value)))
	if value.Op != expr.Load || value.Var != into {
		m := t.regions[region].assign
		m.Assignments = append(m.Assignments, program.Assignment{Into: into, Value: value})
	}
}

// materialize puts a value in a new variable, which can be read from the next region on.
func (t *tracer) materialize(domain expr.Domain, v Value) *expr.Var {
	value := v.expr()
	if value.Domain != domain && value.Domain != expr.Scalar {
		expr.Fail("a %v is given where a %v is needed", value.Domain, domain)
	}
	t.meter.store(value)
	variable := &expr.Var{Kind: expr.Temp, Domain: domain, Width: 1}
	t.assign(t.now(), variable, value)
	return variable
}

// section returns the statements that trace makes. Their values are not available afterwards.
func (t *tracer) section(trace func()) []program.Statement {
	outer, first := t.body, t.now()
	t.body = nil
	if trace != nil {
		trace()
	}
	t.endRegion()
	for _, m := range t.regions[first:t.now()] {
		m.conditional = true
	}
	body := slices.Clip(t.body)
	t.body = outer
	return body
}
