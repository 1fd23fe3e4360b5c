//go:build gpu

package cuda

import (
	"fmt"
	"strings"

	"github.com/myriad/myriad/kernels/cuda/internal/build"
)

// Latest is the kernel last trained with.
func (b *Backend) Latest() *build.Kernel { return b.latest.Load() }

// LoadBatches is how often the first GPU has been drained to load modules.
func (b *Backend) LoadBatches() int { return b.cards[0].LoadBatches() }

// PlantFault makes the backend replace some text in every kernel before it is compiled.
func (b *Backend) PlantFault(right, wrong string) {
	b.builder = build.New(editing{explore(nil).compiler, right, wrong}, b.builder.Cache)
}

type editing struct {
	build.Compiler
	right, wrong string
}

func (e editing) Identity(arch int) string { return e.Compiler.Identity(arch) + e.right + e.wrong }

func (e editing) Compile(source string, arch int) ([]byte, string, error) {
	if !strings.Contains(source, e.right) {
		return nil, "", fmt.Errorf("the kernel has no %q", e.right)
	}
	return e.Compiler.Compile(strings.ReplaceAll(source, e.right, e.wrong), arch)
}
