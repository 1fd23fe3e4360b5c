//go:build gpu

package card

import (
	"cmp"
	"context"
	"encoding/binary"
	"time"

	"github.com/myriad/myriad/kernels/cuda/internal/build"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/emit"
)

// Peak times an [emit.Peak] kernel that fills the card, in ever longer launches, and returns its operations a second.
func (c *Card) Peak(ctx context.Context, kernel *build.Kernel) (flops float64, err error) {
	err = c.withKernel(ctx, kernel, func(function *driver.Kernel) (err error) {
		stream, err := driver.NewStream()
		if err != nil {
			return err
		}
		memory, staging := arena{allocator: c.device}, buffer{allocator: c.pinned}
		defer func() { err = cmp.Or(err, stream.Close(), memory.free(), staging.release()) }()
		argument, errTaking := memory.take(8)
		count, errPinning := staging.bytes(4)
		err = cmp.Or(errTaking, errPinning)
		blocks := function.Resident * c.Multiprocessors
		for rounds, took := 1, time.Duration(0); took < launchTime/2 && err == nil; rounds *= 2 {
			binary.LittleEndian.PutUint32(count, uint32(rounds))
			began := time.Now()
			stream.Upload(argument, count)
			stream.Launch(function, blocks, argument)
			err = stream.Wait()
			took = time.Since(began)
			flops = max(flops, 2*emit.PeakRound*float64(rounds*blocks*function.Threads)/took.Seconds())
		}
		return err
	})
	return flops, err
}
