// Package machine compiles a program for the vector machine, and holds the runs that are in flight on it.
//
// There are two layouts. With rows in the lanes, a machine holds one run, a vector is one feature of as many rows as
// it has lanes, and a scalar fills all lanes alike. With runs in the lanes, it holds a run in each lane, and every number
// of the program is a whole vector. Either way, nothing that a run computes depends on the other runs.
package machine

import (
	"bytes"
	"slices"
	"sync/atomic"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu/internal/vm"
)

// Config says what to compile, and for what.
type Config struct {
	Recipe  kernels.Recipe
	Program *program.Program
	Set     *vm.Set
	// RunsInLanes chooses that layout. The program must then be masked.
	RunsInLanes bool
	// Shuffler orders the training rows, or is nil to leave them in order.
	Shuffler *program.Shuffler
	// Stop, once set, cuts long work short and leaves the runs unusable.
	Stop *atomic.Bool
	// Threads is how many machines work at once. It affects no result.
	Threads int
	// Parallel calls each of the functions, on as many threads as are free.
	Parallel func([]func())
}

// Slots is how many runs a machine holds.
func (c Config) Slots() int {
	if c.RunsInLanes {
		return c.Set.Lanes()
	}
	return 1
}

// A Machine trains one run, or one in each lane.
type Machine struct {
	Config
	layout
	arena   *vm.Arena
	sources vm.Sources
	slots   []slot
	// These are read or written for every run, so their addresses are looked up once.
	state, outputs []placed

	setup, epoch, finish, fillCaches actions
	codeBytes                        int

	outdated bool // a run has been loaded since Setup was executed
	newData  bool // and with it other rows than the caches hold
	sorting  []float64
	result   engine.Result
}

// A placed variable has its address in the arena.
type placed struct {
	*expr.Var
	address int
}

func (m *Machine) placed(v *expr.Var) placed { return placed{v, m.address[v]} }

// A slot is the Go side of a run in flight.
type slot struct {
	busy bool
	seed uint64
	data *engine.Data
	rows [4][]int32 // by part, with room to read a whole vector past the end
	log  []float64
}

// actions are compiled statements: calls of the vector machine, and the Go between them.
type actions []func()

func (as actions) run() {
	for _, action := range as {
		action()
	}
}

// A Role is a part of a run's life.
type Role int

// The roles.
const (
	Training Role = iota
	Finishing
)

// New compiles what a machine needs of a program for its roles.
func New(config Config, roles ...Role) *Machine {
	m := compileRoles(config, roles)
	m.arena = m.Set.NewArena(m.size)
	for _, fill := range m.fills {
		fill()
	}
	return m
}

// Bytes is the memory that [New] would take for the arena and the code.
func Bytes(config Config, roles ...Role) int64 {
	m := compileRoles(config, roles)
	return int64(m.size + m.codeBytes)
}

func compileRoles(config Config, roles []Role) *Machine {
	m := &Machine{Config: config, slots: make([]slot, config.Slots())}
	part := *m.Program
	if m.Program = &part; !slices.Contains(roles, Training) {
		part.Epoch = nil
	}
	if !slices.Contains(roles, Finishing) {
		part.Finish = nil
	}
	state := config.Program.State()
	m.plan(state)
	m.setup, m.epoch, m.finish = m.compile(m.Program.Setup), m.compile(m.Program.Epoch), m.compile(m.Program.Finish)
	m.fillCaches = m.compileCaches()
	for _, v := range state {
		m.state = append(m.state, m.placed(v))
	}
	for _, v := range m.Program.Outputs {
		m.outputs = append(m.outputs, m.placed(v))
	}
	return m
}

// Busy reports whether a slot holds a run.
func (m *Machine) Busy(slot int) bool { return m.slots[slot].busy }

// Release empties a slot.
func (m *Machine) Release(slot int) { m.slots[slot].busy = false }

// Epoch trains every run for one epoch.
func (m *Machine) Epoch() {
	m.prepare()
	m.epoch.run()
}

func (m *Machine) prepare() {
	if m.outdated {
		m.outdated = false
		m.setup.run()
	}
	if m.newData {
		m.newData = false
		m.fillCaches.run()
	}
}

// Progress is the status of the run in a slot, and the epochs that it has done.
func (m *Machine) Progress(slot int) (kernels.Status, int) {
	lane := slot * m.Set.ElementBytes
	return kernels.Status(m.arena.Get(m.status + lane)), int(m.arena.Get(m.epochs + lane))
}

// Finish ends the run of a machine with rows in the lanes. The result is valid until the next call.
func (m *Machine) Finish() *engine.Result {
	m.prepare()
	m.finish.run()
	r := &m.result
	r.Status, r.Epochs = m.Progress(0)
	r.Weights, r.Outputs, r.Log = m.read(r.Weights[:0], m.placed(m.Program.Weights), 0), r.Outputs[:0], m.slots[0].log
	for _, output := range m.outputs {
		r.Outputs = m.read(r.Outputs, output, 0)
	}
	return r
}

// Load puts a run in a slot, at its start or where it was saved.
func (m *Machine) Load(slot int, run engine.Run) error {
	for _, v := range m.settings {
		value, err := run.Settings.Get(v.Name)
		if err != nil {
			return err
		}
		m.putScalar(m.address[v], slot, value)
	}
	s := &m.slots[slot]
	s.busy, s.seed, m.outdated = true, run.Seed, true
	if err := m.restore(slot, run.Resume); err != nil {
		return err
	}
	if s.data == run.Data {
		return nil
	}
	return m.loadData(slot, run.Data)
}

// Save appends to state all that [Machine.Load] needs to resume the run in a slot.
func (m *Machine) Save(state []float64, slot int) []float64 {
	total := len(m.slots[slot].log)
	for _, v := range m.state {
		_, _, count := m.elements(v, slot)
		total += count
	}
	state = slices.Grow(state, total)
	for _, v := range m.state {
		state = m.read(state, v, slot)
	}
	return append(state, m.slots[slot].log...)
}

func (m *Machine) restore(slot int, state []float64) error {
	fresh := state == nil
	for _, v := range m.state {
		first, stride, count := m.elements(v, slot)
		switch {
		case fresh && v.Domain == expr.Scalar:
			m.putScalar(v.address, slot, 0)
		case fresh && v.Domain == expr.Matrix:
			clear(m.arena.Bytes(first, m.matrixBytes(v.Var)))
		case fresh:
			m.arena.Fill(first, stride, count, 0)
		case len(state) < count:
			return errBadCheckpoint
		case v.Domain == expr.Scalar:
			m.putScalar(v.address, slot, state[0])
			state = state[1:]
		case v.Domain == expr.Matrix:
			numbers := m.padded(first, v.Width)
			for i, value := range state[:count] {
				m.arena.Put(numbers.at(i/v.Width, i%v.Width).at, value)
			}
			state = state[count:]
		default:
			for i, value := range state[:count] {
				m.arena.Put(first+i*stride, value)
			}
			state = state[count:]
		}
	}
	if len(state) > m.Program.LogLimit {
		return errBadCheckpoint
	}
	m.slots[slot].log = append(m.slots[slot].log[:0], state...)
	return nil
}

const errBadCheckpoint = expr.Error("a checkpoint does not fit its run")

// elements locates the numbers of a variable of the run in a slot. Those of a matrix have padding between their rows.
func (m *Machine) elements(v placed, slot int) (first, stride, count int) {
	return v.address + slot*m.Set.ElementBytes, m.weightBytes, v.Numbers(m.Recipe.Model.Weights)
}

func (m *Machine) read(values []float64, v placed, slot int) []float64 {
	first, stride, count := m.elements(v, slot)
	values = slices.Grow(values, count)
	rows := max(v.Height, 1)
	for range rows {
		for i := range count / rows {
			values = append(values, m.arena.Get(first+i*stride))
		}
		first += m.rowVectors(v.Width) * m.Set.VectorBytes
	}
	return values
}

func (m *Machine) get(scalar *expr.Var, slot int) float64 {
	return m.arena.Get(m.address[scalar] + slot*m.Set.ElementBytes)
}

// putScalar writes a slot's lanes of a vector.
func (m *Machine) putScalar(address, slot int, value float64) {
	m.arena.Fill(address+slot*m.Set.ElementBytes, m.Set.ElementBytes, m.Set.Lanes()/len(m.slots), value)
}

// setBits sets every bit of a piece of the arena, which makes a mask.
func (m *Machine) setBits(address, count int) {
	copy(m.arena.Bytes(address, count), bytes.Repeat([]byte{0xff}, count))
}
