package cpu

import (
	"context"
	"sync"
	"time"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu/internal/vm"
	"github.com/myriad/myriad/kernels/cpu/internal/vm/opcode"
)

// Peak measures the floating-point operations in a second of all the threads, on the widest block of a matrix product
// with its operands in the first cache. It takes the best of some short trials.
func (b *backend) Peak(ctx context.Context, precision kernels.Precision) (float64, error) {
	const columns, depth, trials, trialTime = 3, 1 << 14, 8, 5 * time.Millisecond
	set := b.sets[precision]
	rows := opcode.MaxRows(set.Registers, columns)
	block := func(op opcode.Op) uint64 {
		return set.Handler(opcode.Instruction{Op: op, Rows: uint8(rows), Size: columns})
	}
	code := []uint64{block(opcode.ZeroBlock), block(opcode.MacNumber), 0, 0, 0, 0, 0, 0, depth, set.Handler(opcode.Instruction{Op: opcode.End})}
	best := 0.0
	for range trials {
		calls, began := make([]int, b.threads), time.Now()
		var threads sync.WaitGroup
		for i := range calls {
			threads.Go(func() {
				for arena := set.NewArena(set.VectorBytes); time.Since(began) < trialTime; calls[i]++ {
					arena.Run(code, new(vm.Sources), 1)
				}
			})
		}
		threads.Wait()
		total := 0
		for _, count := range calls {
			total += count
		}
		best = max(best, float64(2*total*depth*rows*columns*set.Lanes())/time.Since(began).Seconds())
	}
	return best, ctx.Err()
}
