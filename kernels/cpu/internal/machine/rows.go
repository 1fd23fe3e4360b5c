package machine

import (
	"maps"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/kernels"
)

// rows compiles the Rows nodes of a pass for one tile. Elementwise nodes fuse into whatever uses them, unless they are
// used twice; everything else gets a buffer, which is free again after its last use.
type rows struct {
	*assembler
	part    kernels.Part
	tile    tile
	step    int // rows from this tile to the next that runs the same code
	vectors int // in a feature

	uses    map[*expr.Node]int
	buffers map[*expr.Node]moving
	owned   map[int]bool // buffers that came from scratch
	columns moving       // the tile's inputs and targets
	current *elementwise // assignments that are not written yet
}

func (a *assembler) rowsOf(part kernels.Part, t tile, step int, roots []*expr.Node) *rows {
	r := &rows{
		assembler: a, part: part, tile: t, step: step, vectors: a.vectorsOf(t.rows),
		uses: map[*expr.Node]int{}, buffers: map[*expr.Node]moving{}, owned: map[int]bool{},
	}
	columns := 0
	for _, n := range expr.Order(roots...) {
		for _, arg := range n.Args {
			r.uses[arg]++ // a slice, being a view, never counts its use as done
		}
		if n.Op == expr.Input || n.Op == expr.Target {
			columns = max(columns, r.firstColumn(n)+n.Width)
		}
	}
	for _, root := range roots {
		r.uses[root]++
	}
	switch {
	case part != kernels.Batch && a.caches[part] != 0:
		r.columns = r.stored(a.caches[part], a.gatheredColumns())
	case part == kernels.Batch && a.batch != nil && a.batch.columns != 0:
		r.columns = fixed(a.batch.columns)
	case columns > 0:
		r.columns = r.take(a.gatheredColumns())
		a.gather(part, moving{t.first, step}, r.vectors, columns, r.columns)
	}
	return r
}

func (r *rows) firstColumn(n *expr.Node) int {
	if n.Op == expr.Target {
		return r.Recipe.Model.Inputs
	}
	return 0
}

// stored is this tile of a value that is kept for all rows.
func (r *rows) stored(address, width int) moving {
	return moving{r.tileOf(address, width, r.tile.first), r.tileOf(0, width, r.step)}
}

func (r *rows) featureBytes() int { return r.vectors * r.Set.VectorBytes }

func (r *rows) take(width int) moving {
	address := r.scratch.take(width * r.vectors)
	r.owned[address] = true
	return fixed(address)
}

// used counts one use of a node's buffer, and frees it after the last.
func (r *rows) used(n *expr.Node) {
	buffer := r.buffers[n]
	view := n.Op == expr.Input || n.Op == expr.Target || n.Op == expr.Slice
	if r.uses[n]--; r.uses[n] == 0 && r.owned[buffer.at] && !view {
		r.scratch.release(buffer.at)
		delete(r.owned, buffer.at)
	}
}

// close writes what is pending and frees all buffers.
func (r *rows) close() {
	r.settle()
	for _, address := range slices.Sorted(maps.Keys(r.owned)) {
		r.scratch.release(address)
	}
}

func (r *rows) settle() {
	if r.current != nil {
		r.current.flush()
		r.current = nil
	}
}

// over returns the assignments over so many features, joining those that are pending if it can.
func (r *rows) over(width int) *elementwise {
	if r.current == nil || r.current.vectors != width*r.vectors {
		r.settle()
		r.current = r.elementwise(width * r.vectors)
	}
	return r.current
}

// value computes a node if need be, and returns its buffer.
func (r *rows) value(n *expr.Node) moving {
	if _, ok := r.buffers[n]; !ok {
		switch n.Op {
		case expr.Input, expr.Target:
			r.buffers[n] = r.columns.plus(r.firstColumn(n) * r.featureBytes())
		case expr.Load:
			r.buffers[n] = r.stored(r.address[n.Var], n.Width)
		case expr.Slice:
			r.buffers[n] = r.value(n.Args[0]).plus(n.Offset * r.featureBytes())
		default:
			r.compute(n, func() moving { return r.take(n.Width) })
		}
	}
	return r.buffers[n]
}

// compute writes a node into the buffer that destination gives, which it asks for as late as it can.
func (r *rows) compute(n *expr.Node, destination func() moving) {
	place := func() moving {
		r.buffers[n] = destination()
		return r.buffers[n]
	}
	switch sum := r.productSum(n); {
	case sum != nil:
		r.sumProducts(sum, place)
	case n.Op.Elementwise():
		tree := r.tree(n, n.Width, true)
		e := r.over(n.Width)
		tree.bind(r, e) // frees the leaves, so the result may take the place of one
		e.assign(place(), tree.root)
	default:
		r.rearrange(n, place)
	}
}

func (r *rows) shared(n *expr.Node) bool {
	_, stored := r.buffers[n]
	return stored || r.uses[n] > 1
}

// rearrange computes the nodes that move or combine features.
func (r *rows) rearrange(n *expr.Node, place func() moving) {
	for _, arg := range n.Args {
		if arg.Domain == expr.Rows {
			r.value(arg)
			defer r.used(arg)
		}
	}
	r.settle()
	defer r.settle()
	to, feature := place(), r.featureBytes()
	switch n.Op {
	case expr.Concat:
		for _, part := range n.Args {
			e := r.over(part.Width)
			e.assign(to, e.array(r.value(part)))
			to = to.plus(part.Width * feature)
		}
	case expr.FeatureSum, expr.FeatureMax:
		e, op := r.over(1), map[expr.Op]expr.Op{expr.FeatureSum: expr.Add, expr.FeatureMax: expr.Max}[n.Op]
		result := e.array(r.value(n.Args[0]))
		for j := 1; j < n.Args[0].Width; j++ {
			result = expr.Map(op, result, e.array(r.value(n.Args[0]).plus(j*feature)))
		}
		e.assign(to, result)
	case expr.Unit:
		e := r.over(1)
		for j := range n.Width {
			unit := expr.Named("", expr.Scalar, 1)
			e.places[unit] = operand{moving: fixed(r.units + j*r.Set.VectorBytes)}
			e.assign(to.plus(j*feature), unit)
		}
	case expr.Spread:
		if source := n.Args[0]; source.Domain == expr.Scalar {
			r.over(n.Width).assign(to, source)
		} else {
			r.spread(r.value(source), to, n.Width)
		}
	default: // a view, copied into a variable
		delete(r.buffers, n)
		e := r.over(n.Width)
		e.assign(to, e.array(r.value(n)))
	}
}

func (r *rows) spread(from, to moving, width int) {
	e := r.over(1)
	source := e.array(from)
	for j := range width {
		e.assign(to.plus(j*r.featureBytes()), source)
	}
	r.settle()
}
