// Package output writes the files that users name: whole or not at all, and never over anything but earlier output of the same kind.
//
// What a file is follows from its first bytes. So a data file, a spec or a file of a sweep's folder is safe under any name or link,
// also one that the command has never heard of.
package output

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/google/renameio/v2/maybe"

	"github.com/myriad/myriad/internal/badinput"
)

// A Kind is one sort of file that myriad writes.
type Kind struct {
	name string
	// start matches the first bytes of such a file, from any release.
	start *regexp.Regexp
}

// The kinds.
var (
	Report    = Kind{"a report", regexp.MustCompile(`(?s)^<!doctype html>.* · myriad report</title>`)}
	Chart     = Kind{"a chart", regexp.MustCompile(`^<svg xmlns="[^"]*" data-generator="myriad"`)}
	JSONModel = Kind{"a JSON model", regexp.MustCompile(`^\s*\{\s*"format_version"\s*:`)}
	// An ONNX file begins with two protobuf fields: ir_version, and producer_name.
	ONNXModel = Kind{"an ONNX model", regexp.MustCompile(`(?s)^\x08.\x12\x06myriad`)}
)

// startBytes is how much of an existing file is looked at.
const startBytes = 64 << 10

// Write puts content at a path. A link, a pipe or a device stays one.
func (k Kind) Write(path string, content []byte) error {
	switch existing, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return badinput.File(path, err)
	case existing.IsDir():
		return badinput.At(path, "it is a folder; give the name of a file")
	case !existing.Mode().IsRegular() || descriptorPath.MatchString(path):
		return appendTo(path, content)
	case existing.Size() > 0:
		if err := k.checkReplaceable(path); err != nil {
			return err
		}
	}
	err := maybe.WriteFile(followLinks(path), content, 0o666)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return badinput.File(path, err)
	}
	return err
}

// descriptorPath matches the names of files that the shell has opened for the process, which must not be replaced behind its back.
var descriptorPath = regexp.MustCompile(`^/(dev/std(out|err)|(dev|proc/self)/fd/\d+)$`)

func appendTo(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return badinput.File(path, err)
	}
	_, err = file.Write(content)
	return cmp.Or(err, file.Close())
}

func (k Kind) checkReplaceable(path string) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0) // a read-only file is not replaced either
	if err != nil {
		return badinput.File(path, err)
	}
	defer file.Close() //nolint:errcheck // only read
	start, err := io.ReadAll(io.LimitReader(file, startBytes))
	if err == nil && !k.start.Match(start) {
		return badinput.At(path, "this file is not %s that myriad wrote, so it is not overwritten; give another name", k.name)
	}
	return err
}

// followLinks returns the path that writing would reach, which need not exist yet. [os.Stat] has ruled out a loop.
func followLinks(path string) string {
	for {
		// The folder is resolved first, since ".." after a link does not lead back to where the link is.
		dir, name := filepath.Split(path)
		dir, err := filepath.EvalSymlinks(cmp.Or(dir, "."))
		if err != nil {
			return path
		}
		path = filepath.Join(dir, name)
		target, err := os.Readlink(path)
		if err != nil {
			return path
		}
		if path = target; !filepath.IsAbs(target) {
			path = dir + string(filepath.Separator) + target
		}
	}
}
