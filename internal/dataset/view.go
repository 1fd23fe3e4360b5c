package dataset

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/table"
	"github.com/myriad/myriad/kernels"
)

// A view remembers up to this many replicates, within this many bytes.
const (
	cacheSlots = 1024
	cacheBytes = 128 << 20
)

// A View is a problem with its targets coded for one kind of output unit, and its inputs in one encoding. It is safe for concurrent use.
type View struct {
	Coding
	encoding Encoding
	// sources is the schema's for the encoding.
	sources []int
	problem *Problem
	// table is the problem's in the coding, and repeated the same with a column for each input of the network.
	table, repeated func() *engine.Table
	scaler          scaler
	cache           []atomic.Pointer[replicate] // replicate k is in slot k mod len
}

type viewKey struct {
	coding   Coding
	encoding Encoding
}

type replicate struct {
	k    int
	once sync.Once
	data engine.Data
}

// View is the problem as an output unit needs it; "" is [Problem.DefaultOutput]. Units with equal codings share a view.
func (p *Problem) View(output string) (*View, error) {
	coding, err := p.Coding(output)
	if err != nil {
		return nil, err
	}
	return p.view(viewKey{coding, Standard}, sync.OnceValue(func() *engine.Table { return p.recode(coding) })), nil
}

// Encoded is the view with its inputs in an encoding. It fails if that would make too large a table.
func (v *View) Encoded(encoding Encoding) (*View, error) {
	p := v.problem
	if width := p.EncodedWidth(encoding); width > p.Width() {
		if err := table.CheckSize(p.Name+", with a column for each bin", p.Rows, width+v.Outputs); err != nil {
			return nil, err
		}
	}
	return p.view(viewKey{v.Coding, cmp.Or(encoding, Standard)}, v.table), nil
}

// Inputs is the number of inputs that a network has.
func (v *View) Inputs() int { return len(v.sources) }

func (p *Problem) view(key viewKey, coded func() *engine.Table) *View {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.views == nil {
		p.views = map[viewKey]*View{}
	}
	if p.views[key] == nil {
		p.views[key] = p.newView(key, coded)
	}
	return p.views[key]
}

func (p *Problem) newView(key viewKey, coded func() *engine.Table) *View {
	sources := p.Sources(key.encoding)
	columns := len(sources) + key.coding.Outputs
	bytes := 4*p.Rows + 24*columns
	if p.Fresh {
		bytes = 12 * p.Rows * columns // the table, and a backend's float32 copy
	}
	return &View{
		Coding:   key.coding,
		encoding: key.encoding,
		sources:  sources,
		problem:  p,
		table:    coded,
		repeated: sync.OnceValue(func() *engine.Table { return RepeatColumns(coded(), sources) }),
		scaler:   newScaler(p, key.coding),
		cache:    make([]atomic.Pointer[replicate], min(cacheSlots, 1+cacheBytes/bytes)),
	}
}

// recode is the problem's table with its classes in a coding.
func (p *Problem) recode(coding Coding) *engine.Table {
	if loaded, _ := p.Coding(""); p.Task == Regression || coding == loaded {
		return p.table
	}
	inputs := p.table.Inputs
	coded := &engine.Table{Inputs: inputs, Targets: coding.Outputs + count(p.Weighted()), Weighted: p.Weighted()}
	coded.Values = make([]float64, p.Rows*coded.Columns())
	for i, class := range p.classes {
		row := coded.Values[i*coded.Columns():][:coded.Columns()]
		copy(row[:inputs], p.table.Values[i*p.table.Columns():])
		coding.encode(row[inputs:][:coding.Outputs], class)
		if coded.Weighted {
			row[len(row)-1] = p.table.RowWeight(int32(i))
		}
	}
	if p.table.Origin != nil {
		coded.Origin = make([]float64, coded.Columns())
		copy(coded.Origin, p.table.Origin[:inputs])
	}
	if p.table.Units != nil {
		coded.Units = slices.Repeat([]float64{1}, coded.Columns())
		copy(coded.Units, p.table.Units[:inputs])
	}
	return coded
}

// Replicate is the data of replicate k ≥ 0, which depends only on the problem and k. Each part's rows are in
// ascending order. Recent replicates are remembered, so that their runs share a pointer; where the split is
// fixed, all replicates are one.
func (v *View) Replicate(k int) *engine.Data {
	if _, fixed := v.problem.split.(*fixedSplit); fixed && !v.problem.Fresh {
		k = 0
	}
	slot := &v.cache[k%len(v.cache)]
	entry := slot.Load()
	for entry == nil || entry.k != k {
		if made := (&replicate{k: k}); slot.CompareAndSwap(entry, made) {
			entry = made
		} else {
			entry = slot.Load()
		}
	}
	entry.once.Do(func() {
		data := &entry.data
		var plain *engine.Table
		if v.problem.Fresh {
			plain = v.problem.draw(k)
			data.Table = RepeatColumns(plain, v.sources)
		} else {
			plain, data.Table = v.table(), v.repeated()
		}
		data.Rows = v.problem.split.rows(k)
		train := data.Rows[kernels.Train]
		data.Columns = v.encoding.fit(v.problem.Inputs, plain, train, v.scaler.fit(plain, train))
	})
	return &entry.data
}

// Release forgets the remembered replicates, to free their memory. The problem stays usable.
func (p *Problem) Release() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, view := range p.views {
		for i := range view.cache {
			view.cache[i].Store(nil)
		}
	}
}
