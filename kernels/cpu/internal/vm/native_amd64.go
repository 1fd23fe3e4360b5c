//go:build !purego

package vm

import "golang.org/x/sys/cpu"

// flushDenormals is MXCSR's bits FTZ, for results, and DAZ, for inputs.
const flushDenormals = 1<<15 | 1<<6

func nativeSets() []*Set {
	var sets []*Set
	if cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL {
		sets = append(sets,
			&Set{Name: "avx512", VectorBytes: 64, ElementBytes: 4, Registers: 32, native: avx512Float32[:]},
			&Set{Name: "avx512", VectorBytes: 64, ElementBytes: 8, Registers: 32, native: avx512Float64[:]})
	}
	if cpu.X86.HasAVX2 && cpu.X86.HasFMA {
		sets = append(sets,
			&Set{Name: "avx2", VectorBytes: 32, ElementBytes: 4, Registers: 16, native: avx2Float32[:]},
			&Set{Name: "avx2", VectorBytes: 32, ElementBytes: 8, Registers: 16, native: avx2Float64[:]})
	}
	return sets
}
