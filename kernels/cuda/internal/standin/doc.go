// Package standin holds, under source/, a stand-in for the CUDA driver and NVRTC that lets the backend's tests run with
// no GPU. `make test-cuda` builds it with g++. It is never part of a binary, and says nothing about speed.
//
// The real NVRTC compiles each kernel. source/ptx interprets the PTX that it emits, and source/driver is the driver's
// API around that. Multiply-adds are fused where the PTX fuses them, and approximate instructions are off by the most
// that NVIDIA's manual allows. The stand-in refuses what a real driver refuses, and also much that one lets pass by luck:
//
//   - An instruction that it does not know is an error when the module is loaded.
//   - Every access must be aligned and within its allocation. Memory and registers start as NaN.
//   - Two accesses to shared or global memory by different threads, one of them a write, must be ordered by
//     barriers or fences. Shuffles and votes order nothing.
//   - A shuffle or barrier must be reached by all of its threads, at the same instruction.
//   - Streams do nothing until they are waited for, and copy only to and from pinned memory.
//   - Large shared memory must be opted in to, and the blocks of a cooperative launch must all be resident.
//   - Memory, streams and modules belong to a context, which must be current, and must be freed before it is.
//
// The environment configures it, and is read at each call:
//
//	STANDIN_NVRTC        the real NVRTC
//	STANDIN_CARD         whose limits a multiprocessor has: h100 (the default), a100, l4 or t4
//	STANDIN_DEVICES      the number of GPUs (1)
//	STANDIN_SMS          the multiprocessors of each (4)
//	STANDIN_ALLOCATABLE  the KiB past which allocations fail, although more seems free
//	STANDIN_FAIL         CALL:N makes the N-th call of that name from now on fail
//	STANDIN_RACES        if 0, races are not reported
//	STANDIN_WATCHDOG     the instructions after which a warp's launch is ended; the card then reports a watchdog
//	STANDIN_IDLE_LOADS   if 1, loading a module while a launch is in flight is an error
package standin
