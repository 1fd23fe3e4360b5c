package program

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/myriad/myriad/internal/expr"
)

// String lists the program for people to read. Unnamed variables are numbered t0, t1, …, and the shared nodes of a pass r0, r1, ….
func (p *Program) String() string {
	l := &listing{vars: map[*expr.Var]string{}}
	for _, section := range []struct {
		name string
		body []Statement
	}{{"setup", p.Setup}, {"epoch", p.Epoch}, {"finish", p.Finish}} {
		l.nest(section.name, func() { l.statements(section.body) })
	}
	return l.String()
}

type listing struct {
	strings.Builder
	depth, unnamed int
	vars           map[*expr.Var]string
	shared         map[*expr.Node]string
}

func (l *listing) line(format string, args ...any) {
	l.WriteString(strings.Repeat("  ", l.depth) + fmt.Sprintf(format, args...) + "\n")
}

func (l *listing) nest(title string, body func()) {
	l.line("%s:", title)
	l.depth++
	body()
	l.depth--
}

func (l *listing) statements(statements []Statement) {
	for _, statement := range statements {
		switch s := statement.(type) {
		case *Assign:
			l.assignments("at once", s.Assignments)
		case *Map:
			l.assignments(s.Domain.String(), s.Assignments)
		case *Pass:
			l.assignments(s.Part.String()+" rows", s.Assignments)
		case *Draw:
			l.line("%s = draw(%s)", l.name(s.Into), l.name(s.Stream))
		case *Smallest:
			l.line("%s = smallest(%s, %s)", l.name(s.Into), l.name(s.From), l.name(s.Rank))
		case *When:
			l.nest("when "+l.name(s.Condition), func() { l.statements(s.Body) })
		case *Batches:
			l.nest("each batch", func() { l.statements(s.Body) })
		case *Log:
			names := make([]string, len(s.Values))
			for i, v := range s.Values {
				names[i] = l.name(v)
			}
			l.line("log %s", strings.Join(names, ", "))
		default:
			l.matrixStatement(s)
		}
	}
}

// matrixStatement lists one as a call. A part of a variable, or its transpose, is followed by its shape, offset and strides.
func (l *listing) matrixStatement(s Statement) {
	show := func(m Matrix) string {
		if m == Whole(m.Var) {
			return l.name(m.Var)
		}
		return fmt.Sprintf("%s[%d×%d@%d by %d, %d]", l.name(m.Var), m.Out, m.In, m.Offset, m.OutStride, m.InStride)
	}
	into, matrices, others := matrixOperands(s)
	result := l.name(*into)
	if combine, ok := s.(*Combine); ok {
		result = show(combine.Into)
	}
	var operands []string
	for _, m := range matrices {
		operands = append(operands, show(*m))
	}
	for _, n := range others {
		operands = append(operands, l.text(n))
	}
	l.line("%s = %s(%s)", result, reflect.TypeOf(s).Elem().Name(), strings.Join(operands, ", "))
}

func (l *listing) assignments(title string, assignments []Assignment) {
	l.nest(title, func() {
		order, uses := expr.Order(Values(assignments)...), map[*expr.Node]int{}
		for _, n := range order {
			for _, arg := range n.Args {
				uses[arg]++
			}
		}
		l.shared = map[*expr.Node]string{}
		for _, n := range order {
			if uses[n] > 1 && len(n.Args) > 0 && !n.Is(1) {
				name := fmt.Sprint("r", len(l.shared))
				l.line("%s = %s", name, l.text(n))
				l.shared[n] = name
			}
		}
		for _, a := range assignments {
			l.line("%s = %s", l.name(a.Into), l.text(a.Value))
		}
	})
}

func (l *listing) name(v *expr.Var) string {
	if v.Name == "" && l.vars[v] == "" {
		l.vars[v] = fmt.Sprint("t", l.unnamed)
		l.unnamed++
	}
	return v.Name + l.vars[v]
}

func (l *listing) text(n *expr.Node) string {
	switch {
	case l.shared[n] != "":
		return l.shared[n]
	case n.Op == expr.Const:
		return fmt.Sprint(n.Value)
	case n.Op == expr.Load:
		return l.name(n.Var)
	case n.Op == expr.Spread:
		return l.text(n.Args[0])
	case len(n.Args) == 0:
		return n.Op.String()
	}
	var parts []string
	for _, b := range n.Blocks {
		parts = append(parts, fmt.Sprintf("%d×%d@%d", b.Out, b.In, b.Offset))
	}
	if n.Op == expr.Slice {
		parts = append(parts, fmt.Sprintf("%d:%d", n.Offset, n.Offset+n.Width))
	}
	for _, arg := range n.Args {
		parts = append(parts, l.text(arg))
	}
	return fmt.Sprintf("%v(%s)", n.Op, strings.Join(parts, ", "))
}
