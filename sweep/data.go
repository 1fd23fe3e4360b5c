package sweep

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/sweep/internal/plan"
)

// Data loads a problem, counted from 0 in the order of the spec, again, as the sweep read it. It fails if the file has gone or changed, or was a pipe.
// Data that was given in memory is only in the folder that [Run] returned. A file that has moved is also looked for in the folder and beside it.
func (f *Folder) Data(ctx context.Context, problem int) (*dataset.Problem, error) {
	stored := &f.stored.Problems[problem]
	if data := f.inMemory[stored.Hash]; data != nil {
		return data, nil
	}
	source := stored.Source
	if source.Path == "" && source.Generator == "" {
		return nil, fmt.Errorf("the data of %q was given in memory, and is not in the folder", stored.Name)
	}
	candidates := []string{source.Path}
	if source.Path != "" {
		name := filepath.Base(source.Path)
		candidates = append(candidates, filepath.Join(f.Dir, name), filepath.Join(f.Dir, "..", name))
	}
	var first error
	for _, source.Path = range candidates {
		if isStream(source.Path) {
			first = cmp.Or(first, badinput.At(source.Path, "the data of %q came through a pipe or standard input", stored.Name))
			continue
		}
		data, err := dataset.Load(ctx, source)
		if err == nil {
			if data, _ = readAsStored(ctx, source, data, stored); data != nil {
				return data, nil
			}
			err = badinput.At(source.Path, "%s", changedData(f.stored.Plan, stored.Name))
		}
		first = cmp.Or(first, err)
	}
	return nil, first
}

var descriptorPath = regexp.MustCompile(`^/(dev/stdin|(dev|proc/[^/]+)/fd/\d+)$`)

// isStream reports whether a path is a pipe or a device, or leads to whatever the process was given as its input.
// Reading it again could wait for ever, or take input that is meant for another program.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return descriptorPath.MatchString(path) || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

func (f *Folder) keepDataInMemory(sweep *plan.Sweep) {
	f.inMemory = map[string]*dataset.Problem{}
	for i, stored := range sweep.Plan.Problems {
		if stored.Source.Path == "" && stored.Source.Generator == "" {
			f.inMemory[stored.Hash] = sweep.Problems[i]
		}
	}
}
