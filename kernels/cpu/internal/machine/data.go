package machine

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// loadData points a slot's lanes at a replicate's rows and scaling.
func (m *Machine) loadData(slot int, data *engine.Data) error {
	table := data.Table
	if err := m.check(data); err != nil {
		return err
	}
	vector := m.Set.VectorBytes
	for column := range min(table.Columns(), table.Inputs+m.Recipe.Model.Targets()) {
		affine := data.StoredAffine(column)
		for i, value := range [...]float64{affine.Shift, affine.Scale, affine.Fill} {
			m.putScalar(m.affine+(3*column+i)*vector, slot, value)
		}
		if column >= table.Inputs {
			m.putScalar(m.units+(column-table.Inputs)*vector, slot, data.TargetUnit(column-table.Inputs))
		}
	}
	first := !slices.ContainsFunc(m.slots, hasData)
	m.slots[slot].data = data
	m.loadRows(slot)
	for lane := range m.Set.Lanes() {
		// Empty lanes compute too, so they must always point at some rows.
		if lane == slot || first || !m.RunsInLanes {
			m.point(lane, &m.slots[slot])
		}
	}
	m.newData = true
	return nil
}

func hasData(s slot) bool { return s.data != nil }

// check keeps Gather, which has no bounds checks, inside the table.
func (m *Machine) check(data *engine.Data) error {
	table, model := data.Table, m.Recipe.Model
	if data.Counts() != m.Recipe.Counts || table.Inputs != model.Inputs || (table.Targets != model.Targets() && m.readsTargets) {
		return fmt.Errorf("data with %d inputs, %d targets and %v rows is given to a cohort with %d, %d and %v",
			table.Inputs, table.Targets, data.Counts(), model.Inputs, model.Targets(), m.Recipe.Counts)
	}
	for _, rows := range data.Rows {
		if len(rows) > 0 && (slices.Min(rows) < 0 || int(slices.Max(rows)) >= table.Rows()) {
			return fmt.Errorf("a run uses a row that is not among its table's %d", table.Rows())
		}
	}
	return nil
}

func readsTargets(p *program.Program) bool {
	for statement := range program.All(slices.Concat(p.Epoch, p.Finish)) {
		if pass, ok := statement.(*program.Pass); ok && slices.ContainsFunc(expr.Order(program.Values(pass.Assignments)...), isTarget) {
			return true
		}
	}
	return false
}

func isTarget(n *expr.Node) bool { return n.Op == expr.Target }

// loadRows fills a slot's lists of rows. Rows in the lanes are read a vector at a time, so those lists are padded.
func (m *Machine) loadRows(slot int) {
	s := &m.slots[slot]
	for part := range s.rows {
		rows := s.data.Rows[part%len(s.data.Rows)] // the batches are of the training rows
		if m.RunsInLanes && (kernels.Part(part) != kernels.Batch || m.Shuffler == nil) {
			s.rows[part] = rows
			continue
		}
		s.rows[part] = append(s.rows[part][:0], rows...)
		for range min(len(rows), 1) * m.rowsPerVector {
			s.rows[part] = append(s.rows[part], rows[0])
		}
	}
}

func (m *Machine) point(lane int, s *slot) {
	table := unsafe.Pointer(nil)
	if m.Recipe.Precision == kernels.Float32 {
		table = unsafe.Pointer(&engine.Stored[float32](s.data.Table)[0])
	} else {
		table = unsafe.Pointer(&engine.Stored[float64](s.data.Table)[0])
	}
	for part, rows := range s.rows {
		if source := &m.sources[part]; len(rows) > 0 {
			source.Tables[lane], source.Rows[lane] = table, &rows[lane%m.rowsPerVector]
			source.RowBytes, source.Step = int64(s.data.Table.Columns()*m.Set.ElementBytes), int64(m.rowsPerVector)
		}
	}
}

// beginBatches goes back to the first batch, in each run's order for this epoch.
func (m *Machine) beginBatches() {
	m.sources[kernels.Batch].Cursor = 0
	for i := range m.slots {
		if s := &m.slots[i]; s.busy && m.Shuffler != nil {
			_, epoch := m.Progress(i)
			m.Shuffler.Order(s.rows[kernels.Batch], s.data.Rows[kernels.Train], s.seed, epoch)
		}
	}
}

// gather copies a tile's first columns from the table.
func (a *assembler) gather(part kernels.Part, position moving, vectors, columns int, to moving) {
	pointers := a.scratch.take(8 * opcode.MaxLanes / a.Set.VectorBytes)
	a.emit(opcode.Instruction{Op: opcode.Gather}, fixed(int(part)), position, fixed(vectors), fixed(a.chunks(columns)),
		fixed(a.affine), to, fixed(vectors*a.Set.VectorBytes), fixed(pointers))
	a.scratch.release(pointers)
}

func (m *Machine) compileCaches() actions {
	a, columns := m.assembler(0), m.Recipe.Model.Inputs
	if m.readsTargets {
		columns += m.Recipe.Model.Targets()
	}
	for part, cache := range m.caches {
		if cache == 0 {
			continue
		}
		for _, t := range m.tiles(m.Recipe.Counts[part]) {
			a.gather(kernels.Part(part), fixed(t.first), m.vectorsOf(t.rows), columns, fixed(m.tileOf(cache, m.gatheredColumns(), t.first)))
		}
	}
	return a.finish()
}

// tileOf is the address of the tile that begins at a row, in a Rows value that is stored whole.
func (m *Machine) tileOf(address, width, row int) int {
	return address + m.vectorsOf(row)*width*m.Set.VectorBytes
}

// Evaluate executes Finish on a machine with rows in the lanes, and appends the values of a Rows variable, row by row.
func (m *Machine) Evaluate(values []float64, v *expr.Var) []float64 {
	m.prepare()
	m.finish.run()
	for _, t := range m.tiles(m.Recipe.Counts[kernels.Train]) {
		first, feature := m.tileOf(m.address[v], v.Width, t.first), m.vectorsOf(t.rows)*m.Set.VectorBytes
		for row := range t.rows {
			for j := range v.Width {
				values = append(values, m.arena.Get(first+j*feature+row*m.Set.ElementBytes))
			}
		}
	}
	return values
}
