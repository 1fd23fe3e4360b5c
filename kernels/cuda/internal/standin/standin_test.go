//go:build gpu

package standin_test

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/nvrtc"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func device() *driver.Device { return &must(driver.Devices())[0] }

// withContext runs work on a new context, and returns its error and that of closing the context.
func withContext(t *testing.T, work func() error) (failure, closing error) {
	if os.Getenv("STANDIN_NVRTC") == "" {
		t.Skip("it needs the stand-in driver")
	}
	context := must(device().Open())
	return context.Do(work), context.Close()
}

// launch runs two blocks of 64 threads with 64 shared words, and returns the first word of 128 in global memory.
// They start as 0xffffffff, and `one` is a 1 that the compiler cannot fold.
func launch(t *testing.T, body string) (word uint32, err error) {
	err, _ = withContext(t, func() error {
		source := `extern __shared__ __align__(16) unsigned char shared_memory[];
			extern "C" __global__ void __launch_bounds__(64, 1) entry(unsigned *out) {
			unsigned *s = (unsigned *)shared_memory, i = threadIdx.x;
			const bool first = i + blockIdx.x == 0;
			const float one = -int(out[127]);
			` + body + "}"
		image, _, err := must(nvrtc.Find(13)).Compile(source, 10*device().Major+device().Minor)
		kernel, err := driver.LoadKernel(must(image, err), "entry", driver.Block{Threads: 64, Shared: 256})
		if err != nil {
			return err
		}
		stream, out, host := must(driver.NewStream()), must(driver.Allocate(4*128)), must(driver.Pin(4))
		stream.Launch(kernel, 2, out)
		stream.Download(host, out)
		err, word = stream.Wait(), binary.LittleEndian.Uint32(host)
		return errors.Join(err, stream.Close(), out.Free(), host.Free(), kernel.Unload())
	})
	return word, err
}

// loadBesideAWrite loads four words, with a mask of the bytes that are used, while another thread writes the last.
const loadBesideAWrite = `s[i] = i; __syncthreads(); if (i == 3) s[3] = 0;
	if (uint4 x; first) {
		asm(".pragma \"used_bytes_mask %s\"; ld.v4.u32 {%%0, %%1, %%2, %%3}, [%%4];"
		    : "=r"(x.x), "=r"(x.y), "=r"(x.z), "=r"(x.w) : "l"(s) : "memory");
		*out = x.x + x.y + x.z;
	}`

func TestRightKernelsGiveTheirValues(t *testing.T) {
	for body, want := range map[string]uint32{
		"s[i] = i; __syncthreads(); if (first) *out = s[63];": 63,
		"s[i] = i; __syncwarp(); if (first) *out = s[31];":    31,
		// The compiler may read three words with one load of four.
		fmt.Sprintf(loadBesideAWrite, "0xfff"): 3,
		// (1 + 2^-13)² − 1 is 2^-12 + 2^-26. Rounding the product first would lose the second term.
		"float x = one + 0x1p-13f; if (first) *out = __float_as_uint(x * x - 1.f);": math.Float32bits(0x1p-12 + 0x1p-26),
	} {
		if got, err := launch(t, body); err != nil || got != want {
			t.Errorf("%s gives %#x, %v; want %#x", body, got, err, want)
		}
	}
}

func TestApproximateInstructionsHaveTheirStatedError(t *testing.T) {
	for _, c := range []struct {
		instruction string
		exact       float32
		ulps        int
	}{{"ex2", float32(math.Exp2(1.5)), 2}, {"rcp", 1 / 1.5, 1}} {
		got, err := launch(t, `float x = 1.5f * one; asm("`+c.instruction+`.approx.ftz.f32 %0, %0;" : "+f"(x)); if (first) *out = __float_as_uint(x);`)
		if off := int(got) - int(math.Float32bits(c.exact)); err != nil || max(off, -off) != c.ulps {
			t.Errorf("%s is %d ulps off, %v", c.instruction, off, err)
		}
	}
}

func TestFaultyKernelsFail(t *testing.T) {
	for body, want := range map[string]string{
		"s[i] = i; __syncwarp(); if (first) *out = s[63];":                               "a race",
		"s[i] = i; i = __shfl_xor_sync(~0u, i, 1); if (first) *out = s[i];":              "a race", // a shuffle orders nothing
		fmt.Sprintf(loadBesideAWrite, "0xffff"):                                          "a race",
		"if (i == 0) *out = blockIdx.x;":                                                 "a race",
		"if (i < 40) __syncthreads();":                                                   "barrier",
		"if (i < 32) { s[i] = 0; __syncthreads(); } else { __syncthreads(); s[i] = 1; }": "barrier",
		"if (i % 2) s[i] = __shfl_xor_sync(~0u, i, 2);":                                  "shuffle",
		"s[int(i) - 1] = 0;":                                                             "outside shared memory",
		"if (first) out[128] = 0;":                                                       "outside its allocation",
		"if (first) *(uint4 *)(out + int(one)) = {i, i, i, i};":                          "misaligned",
		"if (first) *out = __float_as_uint(__sinf(one));":                                "unknown instruction sin.approx",
	} {
		if _, err := launch(t, body); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %q", body, err, want)
		}
	}
}

func TestMisuseOfTheDriverFails(t *testing.T) {
	if _, closing := withContext(t, func() error { _, err := driver.Allocate(4); return err }); closing == nil {
		t.Error("a leak passes")
	}
	if _, err := driver.Allocate(4); err == nil {
		t.Error("a call with no context passes")
	}
	failure, _ := withContext(t, func() error {
		stream := must(driver.NewStream())
		stream.Upload(must(driver.Allocate(4)), make([]byte, 4))
		return stream.Wait()
	})
	if failure == nil {
		t.Error("a copy from Go's memory passes")
	}
}
