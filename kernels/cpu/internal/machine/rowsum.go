package machine

import "github.com/myriad/myriad/internal/expr"

// A rowSum adds up a value of width 1. Over many tiles it is compensated (Kahan), because optimizers compare
// losses that differ only in their last digits.
type rowSum struct {
	to         int
	tile, lost int // the present tile's sum, and what rounding has taken so far; 0 if not compensated
}

const compensatedTiles = 8

func (a *assembler) beginRowSum(to, tiles int) *rowSum {
	if tiles < compensatedTiles {
		return &rowSum{to: to}
	}
	s := &rowSum{to, a.scratch.take(1), a.scratch.take(1)}
	a.fill(s.lost, 1, 0)
	return s
}

func (s *rowSum) add(r *rows, n *expr.Node, first bool) {
	t := r.tree(n, 1, false)
	e := r.over(1)
	t.bind(r, e)
	if first || s.tile == 0 {
		e.sum(sum{to: s.to, mask: r.mask(r.tile.rows), fresh: first}, t.root)
		return
	}
	e.sum(sum{to: s.tile, mask: r.mask(r.tile.rows), fresh: true}, t.root)
	r.settle()
	e = r.elementwise(1)
	total, term, lost := e.array(fixed(s.to)), e.array(fixed(s.tile)), e.array(fixed(s.lost))
	e.assign(fixed(s.tile), expr.Map(expr.Add, term, lost))
	e.assign(fixed(s.lost), expr.Map(expr.Sub, term, expr.Map(expr.Sub, expr.Map(expr.Add, total, term), total)))
	e.assign(fixed(s.to), expr.Map(expr.Add, total, term))
	e.flush()
}

func (s *rowSum) end(a *assembler) {
	if !a.RunsInLanes {
		e := a.elementwise(1)
		e.sum(sum{to: s.to, fresh: true, complete: true}, e.array(fixed(s.to)))
		e.flush()
	}
	if s.tile != 0 {
		a.scratch.release(s.tile)
		a.scratch.release(s.lost)
	}
}
