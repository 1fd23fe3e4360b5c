package cpu

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cpu/internal/machine"
	"github.com/myriad/myriad/kernels/cpu/internal/vm"
)

// A queue is what the threads that work on a cohort share.
type queue struct {
	taken   atomic.Int64
	joined  atomic.Int64 // threads
	claimed atomic.Bool  // see fewRuns
	planned sync.Once
	// config is nil once the runs are all taken, so that a sweep of many cohorts does not keep every program.
	config atomic.Pointer[machine.Config]
	err    error
}

// A worker is one thread's work on one cohort.
type worker struct {
	*engine.Cohort
	queue *queue
	set   *vm.Set
	stop  *atomic.Bool
	crew  *crew

	trainer *machine.Machine
	// finisher measures runs that have ended. With runs in the lanes it is a machine of its own,
	// so that the other lanes do not wait for a pass that only one needs.
	finisher  *machine.Machine
	flights   []flight
	state     []float64
	saveEvery int // epochs
}

// A flight is a run in a slot.
type flight struct {
	index int
	run   engine.Run
	saved time.Time
}

// work trains runs until the cohort has none left.
func (w *worker) work() error {
	if int(w.queue.taken.Load()) >= w.Runs || w.stop.Load() {
		return nil
	}
	q := w.queue
	q.planned.Do(func() {
		config, err := w.compile()
		q.config.Store(&config)
		q.err = err
	})
	// A machine can be large, so no more are built than the runs fill.
	config := q.config.Load()
	if q.err != nil || config == nil || int(q.joined.Add(1)-1)*config.Slots() >= w.Runs {
		return q.err
	}
	defer q.config.Store(nil)
	w.build(*config)
	// Slots are refilled only between strips, so that the runs in a machine validate in the same epochs.
	for age, busy := 0, 0; !w.stop.Load(); age++ {
		if busy == 0 {
			age = 0
		}
		if busy < len(w.flights) && age%w.trainer.Program.Strip == 0 {
			added, err := w.refill()
			if busy += added; busy == 0 || err != nil {
				return err
			}
		}
		w.trainer.Epoch()
		ended, err := w.collect()
		if busy -= ended; err != nil {
			return err
		}
	}
	return nil
}

// compile is [plan], unless an earlier call has left its result with the cohort.
func (w *worker) compile() (machine.Config, error) {
	if w.Compiled == nil {
		return plan(w.Recipe, w.set)
	}
	if config, kept := (*w.Compiled).(machine.Config); kept {
		return config, nil
	}
	config, err := plan(w.Recipe, w.set)
	if err == nil {
		*w.Compiled = config
	}
	return config, err
}

func (w *worker) build(config machine.Config) {
	config.Stop, config.Threads, config.Parallel = w.stop, w.crew.size, w.crew.share
	if !config.RunsInLanes {
		w.trainer = machine.New(config, machine.Training, machine.Finishing)
		w.finisher = w.trainer
	} else {
		w.trainer = machine.New(config, machine.Training)
		config.RunsInLanes = false
		w.finisher = machine.New(config, machine.Finishing)
	}
	w.flights, w.saveEvery = make([]flight, w.trainer.Slots()), w.clockEpochs()
}

func (w *worker) refill() (added int, err error) {
	for slot := range w.flights {
		if w.trainer.Busy(slot) {
			continue
		}
		index := int(w.queue.taken.Add(1)) - 1
		if index >= w.Runs {
			break
		}
		w.flights[slot] = flight{index, w.Run(index), time.Now()}
		if err := w.trainer.Load(slot, w.flights[slot].run); err != nil {
			return added, err
		}
		added++
	}
	return added, nil
}

// collect reports the runs that have ended, and saves those that are due.
func (w *worker) collect() (ended int, err error) {
	for slot := 0; slot < len(w.flights) && err == nil && !w.stop.Load(); slot++ {
		if !w.trainer.Busy(slot) {
			continue
		}
		if status, epochs := w.trainer.Progress(slot); status != kernels.Running {
			ended, err = ended+1, w.finish(slot)
		} else if w.Checkpoint != nil && epochs%w.saveEvery == 0 {
			err = w.save(slot)
		}
	}
	return ended, err
}

// clockEpochs is how often a run may be saved. Small runs look at the clock less often, as it would show in their time.
func (w *worker) clockEpochs() int {
	const multiplicationsPerLook = 1 << 22
	period := w.trainer.Program.Period
	if w.CheckpointEvery < time.Second {
		return period
	}
	return period * (1 + multiplicationsPerLook/(period*w.Model.Weights*w.Counts[kernels.Train]))
}

func (w *worker) save(slot int) error {
	f := &w.flights[slot]
	if time.Since(f.saved) < w.CheckpointEvery {
		return nil
	}
	f.saved, w.state = time.Now(), w.trainer.Save(w.state[:0], slot)
	return w.Checkpoint(f.index, w.state)
}

func (w *worker) finish(slot int) error {
	f := w.flights[slot]
	defer w.trainer.Release(slot)
	if w.finisher != w.trainer {
		w.state = w.trainer.Save(w.state[:0], slot)
		f.run.Resume = w.state
		if err := w.finisher.Load(0, f.run); err != nil {
			return err
		}
	}
	result := w.finisher.Finish()
	if w.stop.Load() {
		return nil
	}
	return w.Done(f.index, result)
}
