package emit

import (
	"fmt"
	"math"

	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

// Grid multiplies panels of its operands in shared memory. A panel's depth is its length along the inner index.
const (
	leastDepth, mostDepth = 16, 128
	// panelBytes bounds the two panels of a step, which pass through registers. Shared memory holds two such pairs.
	panelBytes = 36 << 10
)

// panelSpace is the numbers that the two pairs of panels may take in shared memory.
func (p *printer) panelSpace() int { return min(2*panelBytes, p.Shared-2*mapping.SumSpace) / p.Size }

// panelDepth is the depth for a shape and an inner index of some length, or 0 if even the least does not fit.
// A small register tile has little to do in a step, so it takes deep panels, whose loads hide one another's latency.
func (p *printer) panelDepth(s shape, length int) int {
	pitches := record.Pad(s.m.span()) + record.Pad(s.n.span()) + 8
	if 2*pitches*leastDepth > p.panelSpace() || (s.m.span()+s.n.span())*p.Size > 1536 {
		return 0
	}
	depth := leastDepth
	for 2*depth <= mostDepth && 2*pitches*2*depth <= p.panelSpace() && s.m.perThread*s.n.perThread*p.Size <= 128 {
		depth *= 2
	}
	return min(depth, record.Pad(length))
}

// An axis is an Axis of product.cuh.
type axis struct{ count, lanes, perThread, group int }

func (a axis) span() int  { return a.lanes * a.perThread }
func (a axis) tiles() int { return ceilDiv(a.count, a.span()) }
func (a axis) String() string {
	return fmt.Sprintf("Axis<%d, %d, %d, %d>", a.count, a.lanes, a.perThread, a.group)
}

func newAxis(count, lanes, perThread int, quads bool) axis {
	if quads && count%4 == 0 && perThread%4 == 0 {
		return axis{count, lanes, perThread, 4}
	}
	return axis{count, lanes, perThread, 1}
}

// A shape is how the threads divide a product's results among them.
type shape struct {
	m, n axis
	// splits is the number of blocks that share the inner index of one Grid tile.
	splits int
}

// shape picks the cheapest division of m × n results by a count of instructions.
func (p *printer) shape(m, n int, products []factors, maySplit bool) shape {
	if p.rowLoop != nil {
		return shape{axis{m, p.Team, ceilDiv(m, p.Team), 1}, axis{1, 1, 1, 1}, 1}
	}
	if p.Kind == mapping.Lane {
		return shape{axis{m, 1, m, 1}, axis{n, 1, n, 1}, 1}
	}
	best, least := shape{}, math.Inf(1)
	consider := func(candidate shape, cost float64) {
		if cost < least {
			best, least = candidate, cost
		}
	}
	most := 256 / p.Size
	if products == nil {
		most /= 4
		if p.Kind == mapping.Grid { // its loads are slow, so it needs more of them at once
			most *= 2
		}
	}
	for down := 1; down <= min(m, 12); down++ {
		for across := 1; across <= min(n, 8, most/down); across++ {
			if p.Kind == mapping.Tile {
				consider(p.tileShape(m, n, down, across, products))
				continue
			}
			for lanes := 1; lanes <= p.Team; lanes *= 2 {
				// Elementwise work reads one number at a time, which coalesces only if neighbouring threads have neighbouring rows.
				quads := products != nil
				consider(p.gridShape(newAxis(m, lanes, down, quads), newAxis(n, p.Team/lanes, across, quads), products, maySplit))
			}
		}
	}
	return best
}

func (p *printer) tileShape(m, n, down, across int, products []factors) (shape, float64) {
	lanes := ceilDiv(m, down)
	if lanes > 1 {
		lanes += lanes % 2
	}
	first := factors{b: matrix{stride: 1, aligned: p.Pitch()%4 == 0}}
	if products != nil {
		first = products[0]
	}
	s := shape{newAxis(m, lanes, down, first.a.quadsAcross()), newAxis(n, ceilDiv(n, across), across, first.b.quadsAcross()), 1}
	cost := s.finishCost()
	for _, product := range products {
		cost += float64(product.depth) * s.stepCost(product.a, product.b)
	}
	return s, cost * float64(ceilDiv(s.m.lanes*s.n.lanes, p.Team))
}

// loadLatency is the instructions that a thread of Grid could issue while it waits for global memory.
const loadLatency = 600

func (p *printer) gridShape(m, n axis, products []factors, maySplit bool) (shape, float64) {
	s, tiles := shape{m, n, 1}, m.tiles()*n.tiles()
	if products != nil && p.panelDepth(s, leastDepth) == 0 {
		return s, math.Inf(1)
	}
	cost, panel := s.finishCost()+loadLatency, matrix{address: "panel", stride: 1, aligned: true}
	if n.lanes*n.group < 8 && n.count >= 8 { // its accesses to global memory would not fill a sector
		cost *= 4
	}
	for _, product := range products {
		if maySplit {
			s.splits = max(min(p.Blocks/tiles, product.depth/mostDepth), 1)
		}
		depth := p.panelDepth(s, product.depth)
		staging := 4 * float64(m.span()+n.span()) / float64(p.Team)
		step := max(float64(depth)*(s.stepCost(panel, panel)+staging), loadLatency)
		cost += float64(ceilDiv(product.depth, s.splits*depth)) * step
	}
	return s, cost * float64(ceilDiv(tiles*s.splits, p.Blocks))
}

func (m matrix) quadsAcross() bool { return m.aligned && m.stride == 1 }

// stepCost is the issue slots of one step along the inner index. A multiprocessor issues four instructions
// in the time that shared memory serves one wavefront; a number takes one wavefront, and a quad two.
func (s shape) stepCost(a, b matrix) float64 {
	instructions, wavefronts := float64(s.m.perThread*s.n.perThread), 0.0
	read := func(m matrix, along axis) {
		switch perThread := float64(along.perThread); {
		case m.address == "":
		case m.aligned && (m.step == 1 || along.group == 4):
			instructions, wavefronts = instructions+perThread/4, wavefronts+perThread/2
			if m.step == 1 && m.stride%16 == 0 { // neighbouring lanes syncLanes in one bank
				wavefronts += perThread / 2
			}
		default:
			instructions, wavefronts = instructions+perThread, wavefronts+perThread
		}
	}
	read(a, s.m)
	read(b, s.n)
	return max(instructions, 4*wavefronts) + wavefronts/4
}

// finishCost is the issue slots of what comes before and after a register tile's products.
func (s shape) finishCost() float64 {
	return 16 + float64(s.m.perThread*s.n.perThread)*(4+4/float64(s.n.group))
}

// eachRegisterTile prints a visit to each of this thread's register tiles. Only the first nEnd indices of the second axis matter.
func (p *printer) eachRegisterTile(s shape, nEnd string, body func()) {
	head, arguments := "", "0"
	switch tasks := s.m.lanes * s.n.lanes; {
	case p.rowLoop != nil:
		arguments = "lane"
	case p.Kind == mapping.Grid:
		head = fmt.Sprintf("for (int index = Team::block(); index < %d * ((%s + %d) / %d); index += BLOCKS)",
			s.m.tiles()*s.splits, nEnd, s.n.span()-1, s.n.span())
		arguments = fmt.Sprintf("fresh_thread(), index %% %d * %d, index / %d * %d", s.m.tiles(), s.m.span(), s.m.tiles()*s.splits, s.n.span())
	case p.Kind == mapping.Tile && tasks > p.Team:
		head, arguments = fmt.Sprintf("for (int task = Team::rank(); task < %d; task += TEAM)", tasks), "task"
	case p.Kind == mapping.Tile:
		head, arguments = fmt.Sprintf("if (Team::rank() < %d)", tasks), "Team::rank()"
	}
	if p.Kind == mapping.Grid || arguments == "task" {
		p.line("#pragma unroll 1")
	}
	p.block(head, func() {
		p.line("RegisterTile<%v, %v> tile(%s);", s.m, s.n, arguments)
		body()
	})
}

// multiply prints the addition of a product to the register tile. Grid alone needs the ends of the two axes and of the inner index.
func (p *printer) multiply(s shape, product factors, mEnd int, nEnd, from, to string) {
	switch p.Kind {
	case mapping.Lane:
		p.line("tile.add_in_thread<%d>(%v, %v);", product.depth, product.a, product.b)
	case mapping.Tile:
		p.line("tile.add<%d>(%v, %v);", product.depth, product.a, product.b)
	case mapping.Grid:
		p.line("tile.add_staged<%d>(%v, %d, %v, %s, %s, %s, Team::shared() + %d);",
			p.panelDepth(s, product.depth), product.a, mEnd, product.b, nEnd, from, to, mapping.SumSpace/p.Size)
	}
}
