//go:build gpu

package card

import (
	"context"
	"slices"
	"testing"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/myriad/myriad/kernels/cuda/internal/driver"
)

func TestCooperativeLaunchesShareTheCardWhileTheyFit(t *testing.T) {
	c := &Card{Device: driver.Device{Multiprocessors: 10}, freeSMs: semaphore.NewWeighted(10)}
	admit := func(cooperative bool, blocks int, want bool) func() {
		t.Helper()
		patience := time.Minute
		if !want {
			patience = time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		defer cancel()
		leave, err := c.admit(ctx, &driver.Kernel{Block: driver.Block{Cooperative: cooperative}}, blocks)
		if (err == nil) != want {
			t.Fatalf("admitting %d blocks returned %v", blocks, err)
		}
		return leave
	}
	first, second := admit(true, 6, true), admit(true, 4, true)
	admit(true, 2, false)
	admit(false, 1000, true)
	first()
	admit(true, 20, false)
	second()
	admit(true, 20, true)
}

// freeing is memory that notes its size when it is freed.
type freeing struct {
	size  int
	freed *[]int
}

func (f freeing) Free() error {
	*f.freed = append(*f.freed, f.size)
	return nil
}

func TestAllocatorKeepsTheLatestBlocks(t *testing.T) {
	var allocated, freed []int
	s := allocator[freeing]{limit: 100, allocate: func(size int) (freeing, error) {
		allocated = append(allocated, size)
		return freeing{size, &freed}, nil
	}}
	for _, size := range []int{90, 30, 30, 101, 50, 30} {
		b, err := s.take(size)
		if err != nil || s.give(b) != nil {
			t.Fatal("memory that cannot fail has failed")
		}
	}
	if !slices.Equal(allocated, []int{90, 30, 101, 50}) || !slices.Equal(freed, []int{90, 101}) {
		t.Errorf("it allocated %v and freed %v", allocated, freed)
	}
}
