package store

import (
	"cmp"
	"os"
	"sync"
	"time"
)

// A record reaches the operating system within flushEvery, which bounds what SIGKILL can lose,
// and, while the sweep goes on, the disk within syncEvery.
const (
	flushEvery = 200 * time.Millisecond
	syncEvery  = 5 * time.Second
	flushBytes = 256 << 10
)

// A log that has reached fullLogBytes is closed at the next sync, which bounds the room that its second copy takes.
const fullLogBytes = 64 << 20

// A Writer appends records to a log of its own, which it creates with the first record. No log is ever opened for
// writing twice, so a record torn by a crash stays the last of its log. A Writer is safe for concurrent use.
type Writer struct {
	dir     string
	closing chan struct{}
	closed  chan struct{}

	mutex   sync.Mutex
	log     *growingLog
	pending []byte
	err     error // the first failure; nothing is written after it
	// checkpointed holds the runs with a checkpoint file, and superseded those of them that have since finished.
	checkpointed map[ID]bool
	superseded   []ID
}

// NewWriter returns a writer for a folder that [AddPlan] has prepared. The caller must close it.
func NewWriter(dir string) (*Writer, error) {
	checkpointed, err := listCheckpoints(dir)
	if err != nil {
		return nil, err
	}
	w := &Writer{dir: dir, closing: make(chan struct{}), closed: make(chan struct{}), checkpointed: checkpointed}
	go w.flushRegularly()
	return w, nil
}

// Append adds the record of one run. It returns the writer's first failure, which may be of an earlier record.
func (w *Writer) Append(key Key, seed int, outcome *Outcome, details *Details) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.err != nil {
		return w.err
	}
	start := len(w.pending)
	w.pending = appendRecord(openFrame(w.pending), key, seed, outcome, details)
	sealFrame(w.pending[start:])
	if id := key.Run(seed); w.checkpointed[id] {
		delete(w.checkpointed, id)
		w.superseded = append(w.superseded, id)
	}
	if len(w.pending) >= flushBytes {
		w.flush()
	}
	return w.err
}

// flush needs the mutex.
func (w *Writer) flush() {
	if w.err != nil || len(w.pending) == 0 {
		return
	}
	if w.log == nil {
		if w.log, w.err = createLog(w.dir); w.err != nil {
			return
		}
	}
	w.err = w.log.append(w.pending)
	w.pending = w.pending[:0]
}

func (w *Writer) flushRegularly() {
	defer close(w.closed)
	flushes, syncs := time.NewTicker(flushEvery), time.NewTicker(syncEvery)
	defer flushes.Stop()
	defer syncs.Stop()
	for {
		select {
		case <-flushes.C:
			w.mutex.Lock()
			w.flush()
			w.mutex.Unlock()
		case <-syncs.C:
			w.sync()
		case <-w.closing:
			return
		}
	}
}

// sync puts the log on the disk without holding up Append, then deletes the checkpoints that it supersedes.
func (w *Writer) sync() {
	w.mutex.Lock()
	w.flush()
	log, superseded, err := w.log, w.superseded, w.err
	full := err == nil && log != nil && log.size >= fullLogBytes
	if w.superseded = nil; full {
		w.log = nil
	}
	w.mutex.Unlock()
	if log == nil || err != nil {
		return
	}
	if err = log.hidden.Sync(); full {
		err = cmp.Or(err, log.close())
	}
	if err != nil {
		w.mutex.Lock()
		defer w.mutex.Unlock()
		if w.err == nil {
			w.err = err
		}
		return
	}
	for _, id := range superseded {
		dropCheckpoint(w.dir, id)
	}
}

// Close hands every record to the operating system, and returns the writer's first failure.
// It waits for the disk only where a long run's checkpoint is about to go.
func (w *Writer) Close() error {
	close(w.closing)
	<-w.closed
	w.mutex.Lock()
	long := len(w.superseded) > 0
	w.mutex.Unlock()
	if long {
		w.sync()
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.flush()
	err := w.err
	if w.log != nil {
		err = cmp.Or(err, w.log.close())
	}
	w.err = os.ErrClosed
	return err
}
