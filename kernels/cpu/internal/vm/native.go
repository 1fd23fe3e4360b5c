//go:build (amd64 || arm64) && !purego

package vm

import "runtime"

//go:noescape
func run(code *uint64, arena *float64, sources *Sources, times int)

// getControl and setControl access the thread's floating-point control register.
func getControl() (control uint32)

func setControl(control uint32)

// FlushDenormals makes this goroutine treat denormal numbers as zero until restore is called.
// Decay and dead units make them, and some processors take a hundred times longer over one.
func FlushDenormals() (restore func()) {
	runtime.LockOSThread()
	saved := getControl()
	setControl(saved | flushDenormals)
	return func() {
		setControl(saved)
		runtime.UnlockOSThread()
	}
}
