// Package store keeps a sweep in a folder: its plans, and an append-only, checksummed log for each writer.
// Nobody takes a lock or changes a record, so any number of processes and machines may read and write one
// folder, and folders merge by copying their files together. docs/store.md gives the format.
package store

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
)

// Format is the version of the folders that this release writes, and the newest that it reads.
const Format = 2

const (
	formatFile = "format"
	formatText = "myriad store %d\n"
)

// Errors about a folder as a whole.
var (
	ErrNoSweep     = errors.New("no sweep has been written here")
	ErrNewerFormat = errors.New("it was written by a newer myriad")
	ErrForeignFile = errors.New(`it holds a file called "format" that is not myriad's, and myriad needs that name`)
	ErrTwoSweeps   = errors.New("it holds the files of two different sweeps")
)

// listFiles returns the names of the files in dir that match a pattern, in order. All others are the user's.
func listFiles(dir string, pattern *regexp.Regexp) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var names []string
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && pattern.MatchString(name) {
			names = append(names, name)
		}
	}
	return names, err
}

// WriteFile puts a whole file into a folder, such that no reader sees a part of it. It does not wait for the disk, which
// would take longer than a small sweep. A power cut may then leave the file empty, and readers take that for absent.
func WriteFile(dir, name string, content []byte) error {
	return replace(dir, name, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

func replace(dir, name string, write func(io.Writer) error) error {
	temporary := filepath.Join(dir, "."+rand.Text()+".tmp")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	err = write(file)
	if closing := file.Close(); err == nil {
		err = closing
	}
	if err == nil {
		err = os.Rename(temporary, filepath.Join(dir, name))
	}
	if err != nil {
		_ = os.Remove(temporary) // readers ignore it
	}
	return err
}

// readFormat returns the format of a folder that this release can read.
func readFormat(dir string) (version int, err error) {
	text, err := os.ReadFile(filepath.Join(dir, formatFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(text) == 0 {
		return 0, ErrNoSweep
	} else if err != nil {
		return 0, err
	}
	if _, err := fmt.Sscanf(string(text), formatText, &version); err != nil || version < 1 {
		if plans, _ := listPlans(dir); len(plans) == 0 {
			return 0, ErrForeignFile
		}
		return 0, fmt.Errorf("the file %q is damaged; delete it and run the sweep again, which keeps the finished runs", formatFile)
	}
	if version > Format {
		return 0, fmt.Errorf("%w, in format %d; this one reads up to format %d", ErrNewerFormat, version, Format)
	}
	return version, nil
}

// raiseFormat marks a folder as one that earlier releases must not read. Its files stay as they are.
func raiseFormat(dir string) error {
	version, err := readFormat(dir)
	if version == Format || err != nil && !errors.Is(err, ErrNoSweep) {
		return err
	}
	return WriteFile(dir, formatFile, fmt.Appendf(nil, formatText, Format))
}

// ContentName is the part of a file's name that its content decides.
func ContentName(content []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(content)) }
