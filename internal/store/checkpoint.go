package store

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	checkpointPrefix = "checkpoint-"
	checkpointSuffix = ".bin"
)

var checkpointPattern = regexp.MustCompile(`^checkpoint-r[0-9a-f]{16}\.bin$`)

// ErrDamagedCheckpoint says that a checkpoint fails its checksum, so that its run must start over.
var ErrDamagedCheckpoint = errors.New("the checkpoint is damaged")

func checkpointName(id ID) string { return checkpointPrefix + id.String() + checkpointSuffix }

func listCheckpoints(dir string) (map[ID]bool, error) {
	names, err := listFiles(dir, checkpointPattern)
	ids := map[ID]bool{}
	for _, name := range names {
		if id, ok := ParseID(strings.TrimSuffix(strings.TrimPrefix(name, checkpointPrefix), checkpointSuffix)); ok {
			ids[id] = true
		}
	}
	return ids, err
}

// Checkpoints is the set of runs that have a checkpoint.
func (w *Writer) Checkpoints() map[ID]bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return maps.Clone(w.checkpointed)
}

// SaveCheckpoint replaces a run's checkpoint with a state, whose layout has a name of up to 255 bytes.
// The file goes once the run's record is on the disk.
func (w *Writer) SaveCheckpoint(id ID, layout string, state []float64) error {
	frame := append(openFrame(make([]byte, 0, headerBytes+1+len(layout)+8*len(state))), byte(len(layout)))
	frame = appendDoubles(append(frame, layout...), state...)
	sealFrame(frame)
	w.mutex.Lock()
	w.checkpointed[id] = true
	w.mutex.Unlock()
	return WriteFile(w.dir, checkpointName(id), frame)
}

// LoadCheckpoint returns the state saved for a run, or nil if there is none with that layout.
func (w *Writer) LoadCheckpoint(id ID, layout string) ([]float64, error) {
	frame, err := os.ReadFile(filepath.Join(w.dir, checkpointName(id)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	payload, intact := unseal(frame)
	d := decoder{rest: payload}
	saved := string(d.take(int(d.byte())))
	if !intact || d.failed {
		return nil, ErrDamagedCheckpoint
	}
	if saved != layout {
		return nil, nil
	}
	state := make([]float64, len(d.rest)/8)
	for i := range state {
		state[i] = d.double()
	}
	return state, nil
}

func dropCheckpoint(dir string, id ID) {
	_ = os.Remove(filepath.Join(dir, checkpointName(id))) // one that stays only takes room
}

// DropCheckpoints deletes the checkpoints that a crash has left in a folder whose runs have all finished.
func DropCheckpoints(dir string) {
	ids, _ := listCheckpoints(dir)
	for id := range ids {
		dropCheckpoint(dir, id)
	}
}
