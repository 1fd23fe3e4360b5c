package cuda

import "math"

// Work is the size of one cohort of a sweep.
type Work struct {
	Runs, Weights int
	// Rows is the training rows, and Batch the rows in a step; 0 is all of them.
	Rows, Batch int
	// Epochs is the most that a run may take.
	Epochs int
}

// Round figures for a server's CPU and GPU. They are assumptions, the same on every machine, so that the
// choice of a device follows from the sweep alone. A unit of work is one weight on one row, forward and back.
const (
	cpuCores      = 8
	coreRate      = 1e10 // units a second
	gpuRate       = 4e12
	gpuThreadRate = 2e8
	gpuThreads    = gpuRate / gpuThreadRate
	threadUnits   = 400 // the least work in a step that is worth a thread of its own
	openSeconds   = 1.0 // starting the driver
	kernelSeconds = 3.0 // compiling and checking one kernel, on one core
)

// Repays reports whether a GPU should finish the work sooner than the CPU, start-up and compiling included. It touches
// no device. A sweep of few runs with small steps stays on the CPU however long it is, since it cannot fill a GPU.
func Repays(work ...Work) bool {
	var cpu, longestOnCPU, gpuFull, gpuWaiting, longestOnGPU float64
	for _, cohort := range work {
		batch := cohort.Rows
		if cohort.Batch > 0 {
			batch = min(batch, cohort.Batch)
		}
		units := float64(cohort.Weights) * float64(cohort.Rows) * float64(cohort.Epochs)
		threads := min(max(float64(cohort.Weights)*float64(batch)/threadUnits, 1), gpuThreads)
		oneRun := units / (threads * gpuThreadRate)
		cpu += float64(cohort.Runs) * units / (cpuCores * coreRate)
		longestOnCPU = max(longestOnCPU, units/(min(threads, cpuCores)*coreRate))
		gpuFull += float64(cohort.Runs) * units / gpuRate
		gpuWaiting += oneRun / cohortsPerCard
		longestOnGPU = max(longestOnGPU, oneRun)
	}
	compiling := kernelSeconds * math.Ceil(float64(len(work))/cpuCores)
	gpu := openSeconds + compiling + max(gpuFull, gpuWaiting, longestOnGPU)
	return gpu < max(cpu, longestOnCPU)
}
