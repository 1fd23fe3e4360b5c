//go:build gpu

package driver

// #include <cuda.h>
import "C"

import (
	"cmp"
	"runtime"

	"gorgonia.org/cu"
)

// A Device is a GPU and its limits.
type Device struct {
	Index           int
	Name            string
	Major, Minor    int
	Multiprocessors int
	Memory          int64
	// SharedPerBlock is the most that a block can opt in to, and SharedReserved what the driver adds to each block's.
	SharedPerBlock, SharedPerMultiprocessor, SharedReserved int
	// Cooperative is not zero if a launch can have all its blocks resident at once.
	Cooperative int
	// HasWatchdog is not zero if the driver limits how long a launch may last, as it does on a card with a display.
	HasWatchdog int

	handle cu.Device
}

// Devices lists the visible GPUs.
func Devices() ([]Device, error) {
	if err := Load(); err != nil {
		return nil, err
	}
	count, err := cu.NumDevices()
	if err != nil {
		return nil, check("cuDeviceGetCount", err)
	}
	devices := make([]Device, count)
	for index := range devices {
		if err := devices[index].read(index); err != nil {
			return nil, err
		}
	}
	return devices, nil
}

func (d *Device) read(index int) (err error) {
	d.Index = index
	if d.handle, err = cu.GetDevice(index); err != nil {
		return check("cuDeviceGet", err)
	}
	if d.Name, err = d.handle.Name(); err != nil {
		return check("cuDeviceGetName", err)
	}
	if d.Memory, err = d.handle.TotalMem(); err != nil {
		return check("cuDeviceTotalMem", err)
	}
	for attribute, field := range map[cu.DeviceAttribute]*int{
		cu.ComputeCapabilityMajor:                               &d.Major,
		cu.ComputeCapabilityMinor:                               &d.Minor,
		cu.KernelExecTimeout:                                    &d.HasWatchdog,
		cu.MultiprocessorCount:                                  &d.Multiprocessors,
		cu.MaxSharedMemoryPerMultiprocessor:                     &d.SharedPerMultiprocessor,
		C.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: &d.SharedPerBlock,
		C.CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK:  &d.SharedReserved,
		C.CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH:                &d.Cooperative,
	} {
		if *field, err = d.handle.Attribute(attribute); err != nil {
			return check("cuDeviceGetAttribute", err)
		}
	}
	return nil
}

// A Context is a device's primary context. Memory, streams and kernels may be used only inside [Context.Do].
type Context struct {
	device cu.Device
	handle cu.CUContext
}

// Open retains the device's context. Threads that wait for it sleep, which leaves the cores to the host's work.
func (d *Device) Open() (*Context, error) {
	if err := d.handle.SetPrimaryCtxFlags(cu.SchedBlockingSync); err != nil {
		return nil, check("cuDevicePrimaryCtxSetFlags", err)
	}
	handle, err := d.handle.RetainPrimaryCtx()
	if err != nil {
		return nil, check("cuDevicePrimaryCtxRetain", err)
	}
	return &Context{d.handle, handle}, nil
}

// Do runs work on an OS thread on which the context is current. Several goroutines may be inside it at once; calls must not nest.
func (c *Context) Do(work func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.SetCurrentContext(c.handle); err != nil {
		return check("cuCtxSetCurrent", err)
	}
	return cmp.Or(work(), check("cuCtxSetCurrent", cu.SetCurrentContext(cu.CUContext{})))
}

// Close releases the context.
func (c *Context) Close() error {
	return check("cuDevicePrimaryCtxRelease", c.device.ReleasePrimaryCtx())
}
