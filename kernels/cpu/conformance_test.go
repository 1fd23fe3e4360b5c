package cpu_test

import (
	"flag"
	"testing"

	"github.com/myriad/myriad/internal/conformance"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels/cpu"
)

var shapes = flag.Int("shapes", 42, "how many random networks the conformance suite checks")

func newBackend(t testing.TB, options cpu.Options) engine.CPU {
	t.Helper()
	backend, err := cpu.New(options)
	if err != nil {
		t.Fatal(err)
	}
	return backend
}

func TestConformance(t *testing.T) {
	for i, instructions := range cpu.InstructionSets() {
		t.Run(instructions, func(t *testing.T) {
			backend := newBackend(t, cpu.Options{Instructions: instructions, Threads: 2})
			conformance.Run(t, backend, conformance.Options{Shapes: *shapes, Brief: testing.Short(), Seed: uint64(i)})
		})
	}
}
