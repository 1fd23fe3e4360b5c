// Package build turns a recipe into a compiled kernel: it tries the mappings in turn, compiles several kernels
// at a time, and keeps them on disk.
package build

import (
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"runtime"
	"strconv"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/emit"
	"github.com/myriad/myriad/kernels/cuda/internal/mapping"
)

// A Compiler compiles CUDA C for an architecture, given as 10·major + minor.
type Compiler interface {
	// Identity is everything but the source that decides what Compile returns.
	Identity(arch int) string
	Compile(source string, arch int) (image []byte, log string, err error)
}

// A Builder builds kernels. It is safe for concurrent use.
type Builder struct {
	Cache    Cache
	compiler Compiler
	cores    *semaphore.Weighted
	building singleflight.Group
}

// New returns a builder.
func New(compiler Compiler, cache Cache) *Builder {
	return &Builder{Cache: cache, compiler: compiler, cores: semaphore.NewWeighted(int64(runtime.GOMAXPROCS(0)))}
}

// A Kernel is a compiled kernel.
type Kernel struct {
	*emit.Kernel
	Binary
	// Key is a hash of the source and the compiler.
	Key string
}

// A Binary is what the compiler leaves.
type Binary struct {
	Image []byte
	Log   string
}

var (
	registers = regexp.MustCompile(`Used (\d+) registers`)
	stack     = regexp.MustCompile(`(\d+) bytes stack frame`)
)

// Registers is the registers of each thread.
func (b Binary) Registers() int { return b.largest(registers) }

// Spilled is the bytes of each thread's values that did not get registers.
func (b Binary) Spilled() int { return b.largest(stack) }

func (b Binary) largest(pattern *regexp.Regexp) int {
	largest := 0
	for _, match := range pattern.FindAllStringSubmatch(b.Log, -1) {
		n, _ := strconv.Atoi(match[1]) // digits, by the pattern
		largest = max(largest, n)
	}
	return largest
}

// slightSpill is the bytes of a spill that costs less than the next mapping would.
const slightSpill = 32

// Build returns the first of a recipe's candidates that spills at most slightly, or else the one that spills least.
func (b *Builder) Build(ctx context.Context, recipe kernels.Recipe, runs int, card mapping.Card, only string) (*Kernel, error) {
	candidates, err := emit.Candidates(recipe, runs, card, only)
	if err != nil {
		return nil, err
	}
	var best *Kernel
	for _, print := range candidates {
		printed, err := print()
		if err != nil {
			return nil, err
		}
		kernel, err := b.Compile(ctx, printed, card.Arch)
		if err != nil || kernel.Spilled() <= slightSpill {
			return kernel, err
		}
		if best == nil || kernel.Spilled() < best.Spilled() {
			best = kernel
		}
	}
	return best, nil
}

// Compile compiles one kernel, unless the cache has it. If the context ends first, the compiler finishes in the background.
func (b *Builder) Compile(ctx context.Context, printed *emit.Kernel, arch int) (*Kernel, error) {
	key := Key(b.compiler.Identity(arch), printed.Source)
	compiled := b.building.DoChan(key, func() (any, error) {
		var binary Binary
		if b.Cache.Get(key, &binary) {
			return binary, nil
		}
		err := b.cores.Acquire(context.WithoutCancel(ctx), 1) // another caller may be waiting for the same kernel
		if err != nil {
			return nil, err
		}
		defer b.cores.Release(1)
		if binary.Image, binary.Log, err = b.compiler.Compile(printed.Source, arch); err != nil {
			return nil, fmt.Errorf("compiling a kernel (%v): %w", printed.Mapping, err)
		}
		b.Cache.Put(key, binary)
		return binary, nil
	})
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case result := <-compiled:
		if result.Err != nil {
			return nil, result.Err
		}
		return &Kernel{printed, result.Val.(Binary), key}, nil
	}
}

// Key hashes some texts into a name for the cache.
func Key(texts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", texts)))
}
