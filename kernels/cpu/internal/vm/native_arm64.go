//go:build !purego

package vm

// flushDenormals is FPCR's bit FZ, for both inputs and results.
const flushDenormals = 1 << 24

// Go requires NEON of every arm64 processor. A vector is a pair of its 32 registers.
func nativeSets() []*Set {
	return []*Set{
		{Name: "neon", VectorBytes: 32, ElementBytes: 4, Registers: 16, native: neonFloat32[:]},
		{Name: "neon", VectorBytes: 32, ElementBytes: 8, Registers: 16, native: neonFloat64[:]},
	}
}
