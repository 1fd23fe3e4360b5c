package emit

import (
	"fmt"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
)

// run prints struct Run, which kernel.cuh drives.
func (p *printer) run() {
	p.nest("struct Run {", "};", func() {
		p.line("const Launch *launch;")
		p.line("Team team;")
		p.variables()
		p.line("INLINE explicit Run(const Launch *launch) : launch(launch), team(launch) {}")
		p.line("INLINE real &status() { return %s; }", p.name(p.Program.Status))
		p.line("INLINE real epochs() const { return %s; }", p.name(p.Program.Epochs))
		p.transfers()
		p.section("setup", p.Program.Setup, func() {
			for i, setting := range p.Settings {
				p.line("%s = team.slot->job.settings[%d];", p.name(setting), i)
			}
		})
		data := func() {
			p.line("[[maybe_unused]] const real *data = global(team.slot->job.rows ? team.slot->job.rows : launch->any_rows);")
		}
		p.section("epoch", p.Program.Epoch, data)
		p.section("finish", p.Program.Finish, data)
	})
}

func (p *printer) variables() {
	for _, v := range p.Program.Variables() {
		switch memory := p.storage[v]; {
		case v.Domain == expr.Scalar:
			p.line("real %s = 0;", p.name(v))
		case memory != nil:
			p.line("INLINE auto %s() { return %s; }", p.name(v), memory.address)
		}
	}
}

func (p *printer) section(name string, body []program.Statement, opening func()) {
	p.line("")
	p.block(fmt.Sprintf("INLINE void %s(bool on)", name), func() {
		p.on = "on"
		opening()
		p.body(body)
	})
}

// transfers prints the methods that move a run's state between its records and its working memory.
func (p *printer) transfers() {
	p.block("INLINE void load(const State *from)", func() {
		for i, v := range p.Scalars {
			p.line("%s = from ? from->scalars[%d] : 0;", p.name(v), i)
		}
		for _, v := range p.Arrays {
			p.line("copy<%d>(%s(), from ? from->arrays + %d : nullptr);", p.Length(v), p.name(v), p.ArrayAt(v))
		}
	})
	store := func(scalars []*expr.Var) {
		p.block("if (Team::leads())", func() {
			for i, v := range scalars {
				p.line("to->scalars[%d] = %s;", i, p.name(v))
			}
		})
	}
	p.block("INLINE void save(State *to)", func() {
		store(p.Scalars)
		for _, v := range p.Arrays {
			if !p.storage[v].inSlot {
				p.line("copy<%d>(to->arrays + %d, %s());", p.Length(v), p.ArrayAt(v), p.name(v))
			}
		}
	})
	p.block("INLINE void report(Result *to)", func() {
		store(p.Reported)
		p.line("copy(to->weights, %s());", p.name(p.Program.Weights))
	})
}
