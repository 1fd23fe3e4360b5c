package emit

import (
	"fmt"
	"math"

	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
)

// slabDepth is how far along a product's inner index Grid goes between two barriers.
const slabDepth = 16

// slabSpan is the most that the spans of a Grid tile's two axes add up to, which bounds the registers of its slabs.
func (p *printer) slabSpan() int { return 1536 / p.Size }

// slabSpace is the numbers that two slabs take in shared memory.
func (p *printer) slabSpace() int { return (p.slabSpan() + 16) * slabDepth }

// An axis is an Axis of product.cuh.
type axis struct{ count, lanes, share, run int }

func (a axis) span() int  { return a.lanes * a.share }
func (a axis) tiles() int { return ceilDiv(a.count, a.span()) }
func (a axis) String() string {
	return fmt.Sprintf("Axis<%d, %d, %d, %d>", a.count, a.lanes, a.share, a.run)
}

func newAxis(count, lanes, share int, quads bool) axis {
	if quads && count%4 == 0 && share%4 == 0 {
		return axis{count, lanes, share, 4}
	}
	return axis{count, lanes, share, 1}
}

// A shape is how the threads divide a product's results among them.
type shape struct {
	m, n axis
	// splits is the number of blocks that share the inner index of one Grid tile.
	splits int
}

// shape picks the cheapest division of m × n results by a count of instructions.
func (p *printer) shape(m, n int, products []factors, maySplit bool) shape {
	if p.dealing != nil {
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
	}
	for down := 1; down <= min(m, 12); down++ {
		for across := 1; across <= min(n, 8, most/down); across++ {
			if p.Kind == mapping.Tile {
				consider(p.tileShape(m, n, down, across, products))
				continue
			}
			for lanes := 1; lanes <= p.Team; lanes *= 2 {
				consider(p.gridShape(newAxis(m, lanes, down, true), newAxis(n, p.Team/lanes, across, true), products, maySplit))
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

func (p *printer) gridShape(m, n axis, products []factors, maySplit bool) (shape, float64) {
	s, tiles := shape{m, n, 1}, m.tiles()*n.tiles()
	if products != nil && m.span()+n.span() > p.slabSpan() {
		return s, math.Inf(1)
	}
	cost, slab := s.finishCost(), matrix{address: "slab", stride: 1, aligned: true}
	if n.lanes*n.run < 8 && n.count >= 8 { // its accesses to global memory would not fill a sector
		cost *= 4
	}
	for _, product := range products {
		if maySplit {
			s.splits = max(min(p.Blocks/tiles, product.depth/(8*slabDepth)), 1)
		}
		staging := 8*float64(m.span()+n.span())/float64(p.Team) + 4
		cost += float64(ceilDiv(product.depth, s.splits*slabDepth)*slabDepth) * (s.stepCost(slab, slab) + staging)
	}
	return s, cost * float64(ceilDiv(tiles*s.splits, p.Blocks))
}

func (m matrix) quadsAcross() bool { return m.aligned && m.stride == 1 }

// stepCost is the issue slots of one step along the inner index. A multiprocessor issues four instructions
// in the time that shared memory serves one wavefront; a number takes one wavefront, and a quad two.
func (s shape) stepCost(a, b matrix) float64 {
	instructions, wavefronts := float64(s.m.share*s.n.share), 0.0
	read := func(m matrix, along axis) {
		switch share := float64(along.share); {
		case m.address == "":
		case m.aligned && (m.step == 1 || along.run == 4):
			instructions, wavefronts = instructions+share/4, wavefronts+share/2
			if m.step == 1 && m.stride%16 == 0 { // neighbouring lanes meet in one bank
				wavefronts += share / 2
			}
		default:
			instructions, wavefronts = instructions+share, wavefronts+share
		}
	}
	read(a, s.m)
	read(b, s.n)
	return max(instructions, 4*wavefronts) + wavefronts/4
}

// finishCost is the issue slots of what comes before and after a patch's products.
func (s shape) finishCost() float64 {
	return 16 + float64(s.m.share*s.n.share)*(4+4/float64(s.n.run))
}

// eachPatch prints a visit to each of this thread's patches. Only the first nEnd indices of the second axis matter.
func (p *printer) eachPatch(s shape, nEnd string, body func()) {
	head, arguments := "", "0"
	switch tasks := s.m.lanes * s.n.lanes; {
	case p.dealing != nil:
		arguments = "lane"
	case p.Kind == mapping.Grid:
		head = fmt.Sprintf("for (int tile = Team::block(); tile < %d * ((%s + %d) / %d); tile += BLOCKS)",
			s.m.tiles()*s.splits, nEnd, s.n.span()-1, s.n.span())
		arguments = fmt.Sprintf("fresh_thread(), tile %% %d * %d, tile / %d * %d", s.m.tiles(), s.m.span(), s.m.tiles()*s.splits, s.n.span())
	case p.Kind == mapping.Tile && tasks > p.Team:
		head, arguments = fmt.Sprintf("for (int task = Team::rank(); task < %d; task += TEAM)", tasks), "task"
	case p.Kind == mapping.Tile:
		head, arguments = fmt.Sprintf("if (Team::rank() < %d)", tasks), "Team::rank()"
	}
	if p.Kind == mapping.Grid || arguments == "task" {
		p.line("#pragma unroll 1")
	}
	p.block(head, func() {
		p.line("Patch<%v, %v> patch(%s);", s.m, s.n, arguments)
		body()
	})
}

// multiply prints the addition of a product to the patch. Grid alone needs the ends of the two axes and of the inner index.
func (p *printer) multiply(product factors, mEnd int, nEnd, from, to string) {
	switch p.Kind {
	case mapping.Lane:
		p.line("patch.add_alone<%d>(%v, %v);", product.depth, product.a, product.b)
	case mapping.Tile:
		p.line("patch.add<%d>(%v, %v);", product.depth, product.a, product.b)
	case mapping.Grid:
		p.line("patch.add_staged(%v, %d, %v, %s, %s, %s, Team::shared() + %d);",
			product.a, mEnd, product.b, nEnd, from, to, mapping.SumSpace/p.Size)
	}
}
