//go:build !(amd64 || arm64) || purego

package vm

func nativeSets() []*Set { return nil }

func run(*uint64, *float64, *Sources, int) { panic("vm: no native instructions") }

// FlushDenormals does nothing on this processor.
func FlushDenormals() (restore func()) { return func() {} }
