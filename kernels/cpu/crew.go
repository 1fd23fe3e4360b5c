package cpu

import (
	"runtime"
	"sync/atomic"
	"time"
)

// A crew lets the threads that have no runs left take parts of the others' passes.
type crew struct {
	size    int
	working atomic.Int32 // threads that may still share work
	idle    atomic.Int32
	jobs    chan *job
}

type job struct {
	parts       []func()
	taken, done atomic.Int32
}

func newCrew(threads int) *crew {
	c := &crew{size: threads, jobs: make(chan *job, threads)}
	c.working.Store(int32(threads))
	return c
}

// share calls all the parts, with whatever help there is.
func (c *crew) share(parts []func()) {
	helpers := min(int(c.idle.Load()), len(parts)-1)
	if helpers == 0 {
		for _, part := range parts {
			part()
		}
		return
	}
	j := &job{parts: parts}
	for range helpers {
		select {
		case c.jobs <- j:
		default:
		}
	}
	j.work()
	for int(j.done.Load()) < len(parts) {
		runtime.Gosched()
	}
}

func (j *job) work() {
	for i := j.taken.Add(1); int(i) <= len(j.parts); i = j.taken.Add(1) {
		j.parts[i-1]()
		j.done.Add(1)
	}
}

// spinTime is how long a helper watches for the next job before it sleeps. Waking takes about as long as a small part.
const spinTime = 200 * time.Microsecond

// assist helps until every thread has called it.
func (c *crew) assist() {
	c.idle.Add(1)
	if c.working.Add(-1) == 0 {
		close(c.jobs)
	}
	for j := range c.jobs {
		j.work()
		for began := time.Now(); len(c.jobs) == 0 && time.Since(began) < spinTime; {
			continue
		}
	}
}
