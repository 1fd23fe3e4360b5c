package main

import "github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"

// Gather and Transpose share their last operands, and first put the address of each lane's row in the scratch space.
const toOperand, toStrideOperand, scratchOperand = 5, 6, 7

func (g *generator) gather() {
	source, scratch := g.source(), g.point(scratchOperand, arena)
	position, first := g.read(word(1)), g.point(toOperand, arena).base
	g.addWord(position, source.plus(opcode.SourceCursor))
	g.repeat("vector", g.read(word(2)), func() {
		rowBytes := g.read(source.plus(opcode.SourceRowBytes))
		for lane := range g.lanes() {
			row := g.read(source.plus(opcode.SourceRows + 8*lane))
			g.loadInt32(row, memory{base: row, index: position, scale: 4})
			g.multiplyWords(row, row, rowBytes)
			g.addWord(row, source.plus(opcode.SourceTables+8*lane))
			g.copyWord(scratch.plus(8*lane), row)
		}
		affine := g.point(4, arena)
		g.columns(scratch, g.read(first), g.read(word(3)), func(x *register) {
			g.compute(subtract, x, x, affine)
			g.compute(multiply, x, x, affine.plus(g.vectorBytes))
			g.blend(x, g.compare(isNaN, x, x), affine.plus(2*g.vectorBytes), x)
			g.addWord(affine.base, immediate(3*g.vectorBytes))
		})
		g.addWord(position, source.plus(opcode.SourceStep))
		g.addWord(first, immediate(g.vectorBytes))
	})
}

func (g *generator) transpose() {
	scratch := g.point(scratchOperand, arena)
	row, zeros, count := g.point(0, arena).base, g.point(3, arena).base, g.read(word(2))
	for lane := range g.lanes() {
		g.copyIfAtMost(row, zeros, count, immediate(lane))
		g.copyWord(scratch.plus(8*lane), row)
		g.addWord(row, word(1))
	}
	g.columns(scratch, g.point(toOperand, arena).base, g.read(word(4)), func(*register) {})
}

// columns turns rows into a vector for each column, a chunk of columns at a time, and stores them from an address on.
func (g *generator) columns(rows memory, to, chunks *register, finish func(column *register)) {
	offset, perChunk := g.read(immediate(0)), opcode.ChunkBytes/g.elementBytes
	g.repeat("chunk", chunks, func() {
		// Piece p of vector i holds the chunk of lane p·perChunk + i, so transposing within each piece finishes the job.
		vectors := make(group, perChunk)
		for i := range vectors {
			vectors[i] = newRegister(vector)
			for piece := range g.vectorBytes / opcode.ChunkBytes {
				row := g.read(rows.plus(8 * (piece*perChunk + i)))
				g.loadPiece(vectors[i], piece, memory{base: row, index: offset, scale: 1})
			}
		}
		for _, column := range g.transposePieces(vectors) {
			finish(column)
			g.move(memory{base: to}, column)
			g.addWord(to, word(toStrideOperand))
		}
		g.addWord(offset, immediate(opcode.ChunkBytes))
	})
}

func (g *generator) transposePieces(v group) group {
	low01, high01 := g.interleave(g.elementBytes, v[0], v[1])
	if !g.single() {
		return group{low01, high01}
	}
	low23, high23 := g.interleave(4, v[2], v[3])
	first, second := g.interleave(8, low01, low23)
	third, fourth := g.interleave(8, high01, high23)
	return group{first, second, third, fourth}
}
