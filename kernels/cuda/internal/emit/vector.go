package emit

import (
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
)

func (p *printer) vectorMap(m *program.Map) {
	_, writes := program.Uses(m)
	sums := map[*expr.Var]string{}
	for _, v := range writes {
		if v.Domain == expr.Scalar {
			sums[v] = p.fresh("sum")
			p.line("real %s = 0;", sums[v])
		}
	}
	if p.rowLoop != nil {
		p.overFragments(m, sums)
	} else {
		p.overQuads(m, sums)
	}
	for _, v := range writes {
		if v.Domain == expr.Scalar {
			p.setShared(v, "team.sum("+sums[v]+")")
		}
	}
}

// overQuads reads a quad of each vector, works on its four elements and then stores the quads that changed.
func (p *printer) overQuads(m *program.Map, sums map[*expr.Var]string) {
	reads, writes := program.Uses(m)
	p.fence(reads)
	loaded, unloaded := p.quadsOf(m)
	readers := map[*expr.Var]string{}
	for _, v := range loaded {
		if p.Kind != mapping.Lane && !p.storage[v].inShared && p.Vector > 16*p.Team*p.Blocks {
			readers[v] = p.fresh("reader")
			p.line("Reader %s(%s());", readers[v], p.name(v))
		}
	}
	p.line("#pragma unroll 1")
	p.block("OWN_QUADS(i)", func() {
		for _, v := range loaded {
			if readers[v] != "" {
				p.line("Quad %s_ = %s.take(i);", p.name(v), readers[v])
			} else {
				p.line("Quad %s_ = quad(%[1]s() + i);", p.name(v))
			}
		}
		for _, v := range unloaded {
			p.line("Quad %s_;", p.name(v))
		}
		p.block("EACH(c, 4)", func() {
			for _, a := range m.Assignments {
				if a.Value.Op == expr.Sum {
					p.line("if (i + c < WEIGHTS) %s += %s;", sums[a.Into], p.evaluate(a.Value.Args[0], "0", p.weight))
				} else {
					p.line("%s_.at[c] = %s;", p.name(a.Into), p.evaluate(a.Value, "0", p.weight))
				}
			}
		})
		for _, v := range writes {
			if p.storage[v] != nil {
				p.line("%squad(%s() + i) = %[2]s_;", p.guard(v), p.name(v))
			}
		}
	})
}

// fence keeps the compiler from hoisting a lone thread's reads of vectors out of a loop, for which it lacks the registers.
func (p *printer) fence(reads []*expr.Var) {
	if p.Team == 1 && slices.ContainsFunc(reads, func(v *expr.Var) bool { return p.storage[v] != nil }) {
		p.sync()
	}
}

// quadsOf lists the vectors of a map that it reads before it writes them, and the others.
func (p *printer) quadsOf(m *program.Map) (loaded, unloaded []*expr.Var) {
	seen := map[*expr.Var]bool{}
	add := func(list []*expr.Var, v *expr.Var) []*expr.Var {
		if v.Domain != expr.Vector || seen[v] {
			return list
		}
		seen[v] = true
		return append(list, v)
	}
	for _, a := range m.Assignments {
		reads, _ := program.Uses(&program.Map{Assignments: []program.Assignment{a}})
		for _, v := range reads {
			loaded = add(loaded, v)
		}
		unloaded = add(unloaded, a.Into)
	}
	return loaded, unloaded
}

// weight is the text of a vector's element inside a map.
func (p *printer) weight(n *expr.Node, _ string) string {
	if n.Op != expr.Load {
		return ""
	}
	return p.name(n.Var) + "_.at[c]"
}
