//go:build gpu

package card

import (
	"time"

	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

// checkpoint saves each run that has gone unsaved for CheckpointEvery. It reads the slots at half that interval.
// A run can be saved only at a multiple of its program's Period, so if one is due elsewhere, the next launch
// is told to pause there, and the slots are read again after it.
func (f *feeder) checkpoint() error {
	now := time.Now()
	if f.source.Checkpoint == nil || f.occupied == 0 || f.launch.Pause == 0 && now.Sub(f.scanned) < f.source.CheckpointEvery/2 {
		return nil
	}
	f.scanned, f.launch.Pause = now, 0
	size := f.SlotSize()
	step := max(stagingSize/size, 1)
	for first := 0; first < f.slots; first += step {
		slots, err := f.staging.bytes(min(step, f.slots-first) * size)
		if err != nil {
			return err
		}
		f.launches.Download(slots, driver.Address(f.launch.Slots)+driver.Address(first*size))
		if err := f.launches.Wait(); err != nil {
			return err
		}
		for ; len(slots) > 0; slots = slots[size:] {
			if err := f.save(slots, now); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *feeder) save(slot []byte, now time.Time) (err error) {
	id := record.Occupant(slot)
	active, occupied := f.active[id]
	switch {
	case !occupied || now.Sub(active.saved) < f.source.CheckpointEvery:
		return nil
	case !active.saved.IsZero():
		state := f.Checkpoint(slot)
		if state == nil {
			f.launch.Pause = 1
			return nil
		}
		err = f.source.Checkpoint(int(id)-1, state)
	}
	active.saved = now
	f.active[id] = active
	return err
}
