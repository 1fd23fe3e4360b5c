//go:build gpu

package card

import (
	"context"
	"slices"
	"weak"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

const (
	transferSize = 1 << 18 // bytes that one core converts at a time
	stagingSize  = 1 << 24
	// prepare claims at most claimRuns runs at a time, and at most as many as have claimBytes bytes of data, counting each run's apart.
	claimRuns, claimBytes = 1 << 11, 1 << 26
)

// A transfer is some bytes to encode and copy to the card.
type transfer struct {
	to     driver.Address
	size   int
	encode func(to []byte)
}

// prepare makes jobs until so many are waiting, the runs or the room for their data give out, or the context ends.
// It claims runs a limited number at a time, so that the host never holds the data of more than a few.
func (f *feeder) prepare(ctx context.Context, jobs int) error {
	if len(f.waiting) >= jobs*f.JobSize() {
		return nil
	}
	slices.Sort(f.dataPool.free) // neighbours travel in one copy
	for len(f.waiting) < jobs*f.JobSize() && ctx.Err() == nil {
		if len(f.claimed) == 0 {
			count := min(jobs-len(f.waiting)/f.JobSize(), claimRuns, max(min(f.dataPool.available(), claimBytes/f.dataPool.size), 1))
			f.claimed = f.source.claim(count, len(f.active), f.slots)
		}
		if len(f.claimed) == 0 || !f.hasRoom(f.claimed[0].Run) {
			break
		}
		var transfers []transfer
		for ; len(f.claimed) > 0 && f.hasRoom(f.claimed[0].Run); f.claimed = f.claimed[1:] {
			var err error
			if transfers, err = f.enqueue(f.claimed[0], transfers); err != nil {
				return err
			}
			f.claimed[0] = claim{}
		}
		if err := f.upload(transfers); err != nil {
			return err
		}
	}
	return f.copies.Wait()
}

func (f *feeder) hasRoom(run engine.Run) bool {
	return (f.data[weak.Make(run.Data)] != nil || f.roomForData()) && (run.Resume == nil || f.statePool.available() > 0)
}

// enqueue makes a run's job, and appends the transfers of the data and state that the card lacks for it.
func (f *feeder) enqueue(run claim, transfers []transfer) (_ []transfer, err error) {
	data := weak.Make(run.Data)
	if f.data[data] == nil {
		if transfers, err = f.addData(run.Data, transfers); err != nil {
			return nil, err
		}
	}
	active := activeRun{data: f.data[data]}
	active.data.users++
	job := record.Job{ID: int32(run.index + 1), Seed: run.Seed, Rows: uint64(active.data.at), Settings: run.Settings}
	// A checkpoint of another program is passed over: starting again gives the same result, only later.
	if logged, ok := f.Logged(run.Resume); ok {
		if active.resume, err = f.statePool.take(); err != nil {
			return nil, err
		}
		job.Resume, job.Logged = uint64(active.resume), logged
		transfers = append(transfers, transfer{active.resume, f.StateSize(), func(to []byte) { f.EncodeState(to, run.Resume) }})
	}
	f.active[job.ID] = active
	end := len(f.waiting)
	f.waiting = slices.Grow(f.waiting, f.JobSize())[:end+f.JobSize()]
	return transfers, f.EncodeJob(f.waiting[end:], job)
}

func (f *feeder) addData(data *engine.Data, transfers []transfer) ([]transfer, error) {
	if err := f.CheckData(data); err != nil {
		return nil, err
	}
	at, err := f.dataPool.take()
	if err != nil {
		return nil, err
	}
	key := weak.Make(data)
	f.data[key], f.launch.AnyRows = &deviceData{of: key, at: at}, uint64(at)
	step := max(transferSize/f.RowSize(), 1)
	for first := 0; first < f.DataRows(); first += step {
		transfers = append(transfers, transfer{
			at + driver.Address(first*f.RowSize()), min(step, f.DataRows()-first) * f.RowSize(),
			func(to []byte) { f.EncodeRows(to, data, first) },
		})
	}
	return transfers, nil
}

// release frees what a run that has ended held.
func (f *feeder) release(id int32) {
	active := f.active[id]
	delete(f.active, id)
	if active.resume != 0 {
		f.statePool.give(active.resume)
	}
	if active.data.users--; active.data.users == 0 {
		f.dataPool.give(active.data.at)
		delete(f.data, active.data.of)
	}
}

// upload encodes transfers on all cores into one staging buffer while the other is being copied, beside any launch.
// It does not wait for the last copy.
func (f *feeder) upload(transfers []transfer) error {
	for len(transfers) > 0 {
		ends := []int{0, transfers[0].size}
		for n := 1; n < len(transfers) && ends[n]+transfers[n].size <= stagingSize; n++ {
			ends = append(ends, ends[n]+transfers[n].size)
		}
		count := len(ends) - 1
		f.staging, f.staged = f.staged, f.staging
		staging, err := f.staging.bytes(ends[count])
		if err != nil {
			return err
		}
		_ = inParallel(count, max(transferSize/max(transfers[0].size, 1), 1), func(from, to int) error {
			for i := from; i < to; i++ {
				transfers[i].encode(staging[ends[i]:ends[i+1]])
			}
			return nil
		})
		if err := f.copies.Wait(); err != nil {
			return err
		}
		for first, next := 0, 1; first < count; next++ {
			if next == count || transfers[next].to != transfers[first].to+driver.Address(ends[next]-ends[first]) {
				f.copies.Upload(transfers[first].to, staging[ends[first]:ends[next]])
				first = next
			}
		}
		transfers = transfers[count:]
	}
	return nil
}
