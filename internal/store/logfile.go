package store

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// A copy of a growing log is a prefix of it, and copying that back would cut the log short. So a log has its final
// name, runs-X.log, only once it is closed. Until then it is written twice: to runs-X.open.log, which `cp from/* to/`
// takes along, and to the hidden .runs-X.open.log, which that command never overwrites and which gets the final name.
const (
	logSuffix     = ".log"
	openLogSuffix = ".open.log"
)

var (
	anyLogName = regexp.MustCompile(`^\.?runs-.*\.log$`)
	// ownLogName matches the names that a [Writer] gives. Another name is a renamed log, or a file of the user's.
	ownLogName = regexp.MustCompile(`^\.?runs-\d{8}T\d{6}\.\d{3}-[A-Z2-7]{8}(\.open)?\.log$`)
)

// closedName is the final name of the log that has a name now.
func closedName(name string) string {
	if stem, open := strings.CutSuffix(name, openLogSuffix); open {
		return strings.TrimPrefix(stem, ".") + logSuffix
	}
	return name
}

// listLogs returns the longest copy of each log, in the order in which the logs were begun.
func listLogs(dir string) ([]string, error) {
	names, err := listFiles(dir, anyLogName)
	size := func(name string) int64 {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return -1
		}
		return info.Size()
	}
	longest := map[string]string{}
	for _, name := range names {
		if other, seen := longest[closedName(name)]; !seen || size(name) >= size(other) {
			longest[closedName(name)] = name
		}
	}
	var logs []string
	for _, closed := range slices.Sorted(maps.Keys(longest)) {
		logs = append(logs, longest[closed])
	}
	return logs, err
}

// openLog opens a log for reading, even if its writer has closed it since it was listed.
func openLog(dir, name string) (*os.File, error) {
	file, err := os.Open(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return os.Open(filepath.Join(dir, closedName(name)))
	}
	return file, err
}

// A growingLog is the two files of a log that is being written.
type growingLog struct {
	hidden, visible *os.File
	size            int64
}

func createLog(dir string) (*growingLog, error) {
	// Names sort by time, so that the first record of a run stays the first.
	name := fmt.Sprintf("runs-%s-%.8s%s", time.Now().UTC().Format("20060102T150405.000"), rand.Text(), openLogSuffix)
	const flags = os.O_WRONLY | os.O_CREATE | os.O_EXCL | os.O_APPEND
	hidden, err := os.OpenFile(filepath.Join(dir, "."+name), flags, 0o666)
	if err != nil {
		return nil, err
	}
	visible, err := os.OpenFile(filepath.Join(dir, name), flags, 0o666)
	if err != nil {
		return nil, errors.Join(err, hidden.Close())
	}
	return &growingLog{hidden: hidden, visible: visible}, nil
}

func (l *growingLog) append(frames []byte) error {
	l.size += int64(len(frames))
	if _, err := l.hidden.Write(frames); err != nil {
		return err
	}
	_, err := l.visible.Write(frames)
	return err
}

// close gives the log its final name. Windows refuses that while a reader has it open; both files then stay, as after a crash.
func (l *growingLog) close() error {
	if err := cmp.Or(l.hidden.Close(), l.visible.Close()); err != nil {
		return err
	}
	dir, name := filepath.Split(l.visible.Name())
	if os.Rename(l.hidden.Name(), filepath.Join(dir, closedName(name))) == nil {
		_ = os.Remove(l.visible.Name()) // one that stays only takes room
	}
	return nil
}
