package machine

import (
	"math"
	"slices"

	"github.com/myriad/myriad/internal/expr"
	"github.com/myriad/myriad/internal/program"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// A layout says where things lie in the arena. Rows go through a pass in tiles, and a tile of a Rows value is its
// features one after another, each a few vectors long.
type layout struct {
	size     int
	fills    []func() // write the constants, once the arena exists
	address  map[*expr.Var]int
	settings []*expr.Var
	numbers  map[uint64]int
	masks    map[int]int
	scratch  map[int]*scratch // two pools for each segment of a pass
	grams    map[*expr.Node]*gram

	weightBytes   int // from one weight to the next
	weightVectors int // in a Vector variable
	rowsPerVector int
	tileVectors   int // the most in a feature of a tile

	status, epochs int // addresses that are read after every epoch
	readsTargets   bool

	zeros  int    // as many as the longest array that is transposed
	affine int    // three vectors for each column: shift, scale and fill
	units  int    // a vector for each target
	caches [3]int // where a part's tiles of columns are kept, or 0
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// allocate reserves vectors for good. Address 0 is never given out.
func (m *Machine) allocate(vectors int) int {
	address := max(m.size, m.Set.VectorBytes)
	m.size = address + vectors*m.Set.VectorBytes
	return address
}

func (m *Machine) plan(state []*expr.Var) {
	m.layout = layout{address: map[*expr.Var]int{}, numbers: map[uint64]int{}, masks: map[int]int{}, scratch: map[int]*scratch{}}
	m.planGrams()
	model := m.Recipe.Model
	m.weightBytes, m.rowsPerVector = m.Set.ElementBytes, m.Set.Lanes()
	if m.RunsInLanes {
		m.weightBytes, m.rowsPerVector = m.Set.VectorBytes, 1
	}
	m.weightVectors = ceilDiv(model.Weights*m.weightBytes, m.Set.VectorBytes)
	m.tileVectors = m.chooseTile()
	zeros := m.tileVectors
	for _, v := range slices.Concat(state, m.Program.Variables()) {
		if m.place(v); v.Domain == expr.Matrix {
			zeros = max(zeros, m.weightVectors, m.rowVectors(max(v.Height, v.Width)))
		}
	}
	m.affine, m.units = m.allocate(3*m.gatheredColumns()), m.allocate(model.Targets())
	m.status, m.epochs = m.address[m.Program.Status], m.address[m.Program.Epochs]
	m.zeros = m.allocate(zeros)
	m.readsTargets = readsTargets(m.Program)
	m.planCaches()
}

func (m *Machine) place(v *expr.Var) {
	switch {
	case v.Kind == expr.Local || m.address[v] != 0:
		return
	case v.Domain == expr.Scalar:
		m.address[v] = m.allocate(1)
	case v.Domain == expr.Vector:
		// A gradient's last block is stored in whole vectors, so it may reach into one more.
		m.address[v] = m.allocate(m.weightVectors + 1)
	case v.Domain == expr.Matrix:
		m.address[v] = m.allocate(m.matrixBytes(v) / m.Set.VectorBytes)
	default:
		m.address[v] = m.allocate(v.Width * m.vectorsOf(m.Recipe.Counts[kernels.Train]))
	}
	switch v.Kind {
	case expr.Setting:
		m.settings = append(m.settings, v)
	case expr.Constant:
		m.fills = append(m.fills, func() {
			for i, value := range v.Values {
				m.arena.Fill(m.address[v]+i*m.weightBytes, m.Set.ElementBytes, len(m.slots), value)
			}
		})
	}
}

func (m *Machine) vectorsOf(rows int) int { return ceilDiv(rows, m.rowsPerVector) }

// gatheredColumns is the columns that Gather writes: inputs, targets, and the rest of the last chunk.
func (m *Machine) gatheredColumns() int {
	return m.chunks(m.Recipe.Model.Inputs+m.Recipe.Model.Targets()) * opcode.ChunkBytes / m.Set.ElementBytes
}

func (m *Machine) chunks(elements int) int {
	return ceilDiv(elements*m.Set.ElementBytes, opcode.ChunkBytes)
}

// levelOneBytes is the cache that tiles and blocks are fitted to.
const levelOneBytes = 32 << 10

// A machine keeps its own copy of a part's rows if that fits its share of the budget. Larger parts are gathered from the
// shared table in each pass, which gives the same numbers. A copy for each lane pays only while it stays in the second cache.
const cacheBudget, leastCache, laneCache = 96 << 20, 4 << 20, 384 << 10

// chooseTile fits a small network's activations into the first cache. A network whose weights do not fit there
// gets long tiles instead, so that each weight that is fetched serves many rows.
func (m *Machine) chooseTile() int {
	model := m.Recipe.Model
	features := model.Inputs + model.Targets()
	for _, z := range expr.NetInputs(model.Net) {
		features += 2 * z.Width
	}
	// Strides of twelve vectors spread over all of a cache's sets, and divide into blocks of two, three or four.
	// Only layers so wide that such a tile would outgrow the last cache get shorter ones.
	const lastLevelBytes = 16 << 20
	return max(levelOneBytes/features, min(12*64, lastLevelBytes/features), 2*m.Set.VectorBytes) / m.Set.VectorBytes
}

// A tile is some consecutive rows of a pass.
type tile struct{ first, rows int }

// tiles cuts rows into tiles that are equal but for the last. A few tiles share the rows evenly, except under a Gram: it forms
// many features one by one, which takes fewer instructions in full tiles.
func (m *Machine) tiles(rows int) []tile {
	vectors := m.vectorsOf(rows)
	size := m.tileVectors
	if count := ceilDiv(vectors, size); count <= 4 && len(m.grams) == 0 {
		size = ceilDiv(vectors, count)
	}
	var tiles []tile
	for first := 0; first < rows; first += size * m.rowsPerVector {
		tiles = append(tiles, tile{first, min(size*m.rowsPerVector, rows-first)})
	}
	return tiles
}

// planCaches keeps the gathered rows of the parts that epochs pass over.
func (m *Machine) planCaches() {
	limit := max(cacheBudget/m.Threads, leastCache)
	if m.RunsInLanes {
		limit = laneCache
	}
	for statement := range program.All(m.Program.Epoch) {
		pass, ok := statement.(*program.Pass)
		if !ok || pass.Part == kernels.Batch || m.caches[pass.Part] != 0 {
			continue
		}
		if vectors := m.gatheredColumns() * m.vectorsOf(m.Recipe.Counts[pass.Part]); vectors*m.Set.VectorBytes <= limit {
			m.caches[pass.Part] = m.allocate(vectors)
		}
	}
}

// number is the address of a vector that is full of a constant.
func (m *Machine) number(value float64) int {
	bits := math.Float64bits(value)
	if m.numbers[bits] == 0 {
		address := m.allocate(1)
		m.numbers[bits] = address
		m.fills = append(m.fills, func() { m.arena.Fill(address, m.Set.ElementBytes, m.Set.Lanes(), value) })
	}
	return m.numbers[bits]
}

// mask is the address of a mask for the lanes that are in use in the last vector of so many elements, or 0 if all are.
func (m *Machine) mask(elements int) int {
	lanes := elements % m.rowsPerVector
	if lanes > 0 && m.masks[lanes] == 0 {
		address := m.allocate(1)
		m.masks[lanes] = address
		m.fills = append(m.fills, func() { m.setBits(address, lanes*m.Set.ElementBytes) })
	}
	return m.masks[lanes]
}
