//go:build gpu

package cuda

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/build"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/nvrtc"
)

// oldestArch is Volta, the first architecture with the warp barriers and the sleep that the kernels use.
const oldestArch = 70

// A survey is a [Machine] with the handles behind it.
type survey struct {
	Machine
	devices  []driver.Device
	compiler *nvrtc.Compiler
}

// Describe looks for the driver, the GPUs and the compiler, and tries a small kernel on each GPU.
func Describe() Machine {
	machine := explore(nil).Machine
	machine.Cache = string(build.DefaultCache())
	if len(machine.Problems) == 0 {
		if err := tryKernel(); err != nil {
			machine.Problems = []error{err}
		}
	}
	return machine
}

// tryKernel compiles, loads and launches a kernel on every GPU.
func tryKernel() error {
	backend, err := Open(Options{})
	if err != nil {
		return err
	}
	backend.builder.Cache = "" // a cached kernel would hide a compiler that no longer works
	_, err = backend.Peak(context.Background(), kernels.Float32)
	return cmp.Or(err, backend.Close())
}

// explore finds the listed GPUs, or all if there is no list.
func explore(listed []int) (s survey) {
	note := func(err error) {
		if err != nil {
			s.Problems = append(s.Problems, err)
		}
	}
	all, err := driver.Devices()
	if err == nil && len(all) == 0 {
		err = errors.New("the driver shows no GPU")
	}
	if visible, set := os.LookupEnv("CUDA_VISIBLE_DEVICES"); err != nil && set {
		err = fmt.Errorf("%w (CUDA_VISIBLE_DEVICES is %q)", err, visible)
	}
	if note(err); err == nil {
		s.devices, err = choose(all, listed)
		note(err)
	}
	major := 13
	if version := driver.Version(); version > 0 {
		if major, s.Driver = version/1000, fmt.Sprintf("%d.%d", version/1000, version%1000/10); major < 12 {
			note(fmt.Errorf("the NVIDIA driver supports only CUDA %s; install one for CUDA 12 or later", s.Driver))
		}
	}
	s.compiler, err = nvrtc.Find(major)
	if note(err); err == nil {
		s.Compiler, s.CompilerPath = s.compiler.Version(), s.compiler.Path
	}
	for _, d := range s.devices {
		s.Devices = append(s.Devices, Device{d.Index, d.Name, d.Major, d.Minor, d.Multiprocessors, d.Memory})
		note(s.unfit(d))
	}
	return s
}

func choose(all []driver.Device, listed []int) ([]driver.Device, error) {
	if len(listed) == 0 {
		return all, nil
	}
	var chosen []driver.Device
	seen := map[int]bool{}
	for _, index := range listed {
		if index < 0 || index >= len(all) {
			return nil, fmt.Errorf("there is no GPU %d; this machine shows %d, numbered from 0", index, len(all))
		}
		if !seen[index] {
			chosen, seen[index] = append(chosen, all[index]), true
		}
	}
	return chosen, nil
}

func (s *survey) unfit(d driver.Device) error {
	card := fmt.Sprintf("GPU %d (%s) has compute capability %d.%d", d.Index, d.Name, d.Major, d.Minor)
	switch arch := 10*d.Major + d.Minor; {
	case arch < oldestArch:
		return fmt.Errorf("%s, and 7.0 is needed; leave it out with --device cuda:N or CUDA_VISIBLE_DEVICES", card)
	case s.compiler != nil && !s.compiler.Supports(arch):
		return fmt.Errorf("%s, which NVRTC %s has dropped; set MYRIAD_NVRTC to a libnvrtc.so.12", card, s.Compiler)
	}
	return nil
}
