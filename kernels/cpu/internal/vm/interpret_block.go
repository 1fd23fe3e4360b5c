package vm

import (
	"math"
	"unsafe"

	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

func (m *interpreter[T]) block(in opcode.Instruction, operands []uint64) {
	var o [6]int
	for i := range min(len(operands), len(o)) {
		o[i] = m.index(operands[i])
	}
	for i := range int(in.Rows) {
		for j := range int(in.Size) {
			c := (*[portableLanes]T)(m.accumulators[(i*int(in.Size)+j)*portableLanes:])
			first := o[0] + i*o[1]
			switch in.Op {
			case opcode.ZeroBlock:
				clear(c[:])
			case opcode.LoadBlock:
				*c = *m.vector(first + j*o[2])
			case opcode.BroadcastRows:
				each(c[:], func(int) T { return m.arena[first] })
			case opcode.StoreBlock:
				*m.vector(first + j*o[2]) = *c
			case opcode.ShrinkBlock:
				share := m.vector(first + j*o[2])
				each(c[:], func(lane int) T { return c[lane] - c[lane]*share[lane] })
			case opcode.SlopeBlock:
				y := m.vector(first + j*o[2])
				each(c[:], func(lane int) T { return c[lane] * (1 - y[lane]*y[lane]) })
			case opcode.MacNumber:
				m.macNumber(c, first, o[2], o[3]+j*o[4], o[5], int(operands[6]))
			case opcode.MacVector:
				m.macVector(c, first, o[2], o[3]+j*o[4], o[5], int(operands[6]))
			default:
				undefined(in.Op)
			}
		}
	}
}

// The lanes are spelled out so that the sums stay in registers.
func (m *interpreter[T]) macNumber(c *[portableLanes]T, a, aStride, b, bStride, depth int) {
	c0, c1, c2, c3, c4, c5, c6, c7 := c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
	for arena := m.arena; depth > 0; a, b, depth = a+aStride, b+bStride, depth-1 {
		x, y := arena[a], (*[portableLanes]T)(arena[b:])
		c0, c1, c2, c3 = c0+x*y[0], c1+x*y[1], c2+x*y[2], c3+x*y[3]
		c4, c5, c6, c7 = c4+x*y[4], c5+x*y[5], c6+x*y[6], c7+x*y[7]
	}
	*c = [...]T{c0, c1, c2, c3, c4, c5, c6, c7}
}

func (m *interpreter[T]) macVector(c *[portableLanes]T, a, aStride, b, bStride, depth int) {
	c0, c1, c2, c3, c4, c5, c6, c7 := c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
	for arena := m.arena; depth > 0; a, b, depth = a+aStride, b+bStride, depth-1 {
		x, y := (*[portableLanes]T)(arena[a:]), (*[portableLanes]T)(arena[b:])
		c0, c1, c2, c3 = c0+x[0]*y[0], c1+x[1]*y[1], c2+x[2]*y[2], c3+x[3]*y[3]
		c4, c5, c6, c7 = c4+x[4]*y[4], c5+x[5]*y[5], c6+x[6]*y[6], c7+x[7]*y[7]
	}
	*c = [...]T{c0, c1, c2, c3, c4, c5, c6, c7}
}

func (m *interpreter[T]) rearrange(op opcode.Op, o []uint64) {
	perChunk := m.index(opcode.ChunkBytes)
	switch op {
	case opcode.Fold:
		from, to := m.index(o[0]), m.index(o[1])
		each(m.arena[to:][:int(o[2])*portableLanes], func(i int) T { return sumLanes(m.vector(from + i*portableLanes)) })
	case opcode.TrimEach:
		for i := range o[2] {
			trim(m.vector(m.index(o[0] + i*o[1]))[:], m.vector(m.index(o[3])))
		}
	case opcode.Transpose:
		for r := range int(o[4]) * perChunk {
			to := m.vector(m.index(o[5] + uint64(r)*o[6]))
			clear(to[:])
			each(to[:o[2]], func(lane int) T { return m.arena[m.index(o[0]+uint64(lane)*o[1])+r] })
		}
	case opcode.Gather:
		m.gather(&m.sources[o[0]], int64(o[1]), int(o[2]), int(o[3])*perChunk, m.index(o[4]), m.index(o[5]), m.index(o[6]))
	case opcode.Advance:
		m.sources[o[0]].Cursor += int64(o[1])
	default:
		undefined(op)
	}
}

func (m *interpreter[T]) gather(source *Source, position int64, vectors, columns, affine, to, columnStride int) {
	for v := range vectors {
		for lane := range portableLanes {
			number := *(*int32)(unsafe.Add(unsafe.Pointer(source.Rows[lane]), 4*(source.Cursor+position+int64(v)*source.Step)))
			row := unsafe.Slice((*T)(unsafe.Add(source.Tables[lane], int64(number)*source.RowBytes)), columns)
			for column, x := range row {
				maps := m.arena[affine+3*column*portableLanes+lane:]
				x = (x - maps[0]) * maps[portableLanes]
				m.arena[to+column*columnStride+v*portableLanes+lane] = choose(math.IsNaN(float64(x)), maps[2*portableLanes], x)
			}
		}
	}
}
