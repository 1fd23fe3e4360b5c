package emit

import (
	"fmt"
	"strings"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

func (p *printer) body(statements []program.Statement) {
	for _, statement := range statements {
		switch s := statement.(type) {
		case *program.Map:
			if s.Domain == expr.Scalar {
				p.scalarMap(s)
			} else {
				p.vectorMap(s)
			}
		case *program.Pass:
			p.pass(s)
		case *program.Draw:
			p.line("%sdraw(%s(), stream_key(team.slot->job.seed, %d, %s));",
				p.guard(s.Into), p.name(s.Into), program.DrawPurpose, p.name(s.Stream))
		case *program.Smallest:
			p.setShared(s.Into, fmt.Sprintf("smallest(team, %s(), %s)", p.name(s.From), p.name(s.Rank)))
		case *program.When:
			p.when(s)
		case *program.Batches:
			p.batches(s)
		case *program.Log:
			p.log(s)
		default:
			p.matrixStatement(s)
		}
	}
}

// stores is the condition under which a variable may be stored. Only State outlasts a branch that a run need not have taken.
func (p *printer) stores(v *expr.Var) string {
	if p.Lockstep() && v.Kind == expr.State {
		return p.on
	}
	return "true"
}

func (p *printer) guard(v *expr.Var) string {
	if condition := p.stores(v); condition != "true" {
		return "if (" + condition + ") "
	}
	return ""
}

// setShared stores a value that the whole warp must compute together, whether or not this team wants it.
func (p *printer) setShared(v *expr.Var, formula string) {
	p.line("%s%s = %s;", p.guard(v), p.name(v), p.define(formula))
}

func (p *printer) scalarMap(m *program.Map) {
	for _, a := range m.Assignments {
		value := p.evaluate(a.Value, "0", func(*expr.Node, string) string { return "" })
		p.line("%s%s = %s;", p.guard(a.Into), p.name(a.Into), value)
	}
}

func (p *printer) when(s *program.When) {
	outer, head := p.on, fmt.Sprintf("if (%s != 0)", p.name(s.Condition))
	if p.Lockstep() {
		p.on = p.fresh("on")
		head = fmt.Sprintf("if (const bool %s = %s && %s != 0; Team::any(%[1]s))", p.on, outer, p.name(s.Condition))
	}
	p.block(head, func() { p.body(s.Body) })
	p.on = outer
}

func (p *printer) log(s *program.Log) {
	fits := fmt.Sprintf("team.slot->job.logged + %d <= %d", len(s.Values), p.Program.LogLimit)
	p.block(fmt.Sprintf("if (%s && Team::leads() && %s)", p.on, fits), func() {
		for _, v := range s.Values {
			p.line("team.slot->state.log[team.slot->job.logged++] = %s;", p.name(v))
		}
	})
}

// sync prints a barrier, unless one has just been printed.
func (p *printer) sync() {
	const barrier = "team.sync();"
	if !strings.HasSuffix(p.text.String(), barrier+"\n") {
		p.line(barrier)
	}
}
