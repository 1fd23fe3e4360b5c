package sweep

import (
	"errors"
	"fmt"
	"sync"
	"syscall"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/store"
)

// A Folder is the plan and the finished runs of a sweep, as they stood when it was opened.
// It keeps no file open, and is safe for concurrent use.
type Folder struct {
	// Dir is the folder's path.
	Dir string

	stored *store.Snapshot
	handle // gives stored to the packages that rank and report
	// inMemory holds, by hash, the problems that were given to [Run] as slices, which no path leads back to.
	inMemory map[string]*dataset.Problem
	// variances holds, by problem, a function that computes [Folder.targetVariance] once.
	variances sync.Map
	// scaled does the same for [Folder.hasScaledLosses].
	scaled sync.Map
	// standings replays the races, once.
	standings func() standings
}

type handle = store.Handle

func newFolder(s *store.Snapshot) *Folder {
	f := &Folder{Dir: s.Dir, stored: s, handle: store.NewHandle(s)}
	f.standings = sync.OnceValue(f.findStandings)
	return f
}

// Open reads a sweep's folder, even while the sweep is running.
func Open(dir string) (*Folder, error) {
	snapshot, err := store.Read(dir)
	if err != nil {
		return nil, folderError(dir, err)
	}
	return newFolder(snapshot), nil
}

// openAs reads a folder as it will be once it holds a plan.
func openAs(dir string, plan *store.Plan) (*Folder, error) {
	snapshot, err := store.ReadAs(dir, plan)
	if err != nil {
		return nil, folderError(dir, err)
	}
	return newFolder(snapshot), nil
}

// folderError tells the faults that lie in the choice of a folder from failures to read or write it.
func folderError(dir string, err error) error {
	conflict, _ := errors.AsType[*store.ConflictError](err)
	switch {
	case err == nil:
		return nil
	case errors.Is(err, syscall.ENOTDIR):
		return badinput.At(dir, "it is not a folder")
	case errors.Is(err, store.ErrNoSweep) || errors.Is(err, store.ErrNewerFormat) || errors.Is(err, store.ErrTwoSweeps),
		errors.Is(err, store.ErrForeignFile):
		return badinput.At(dir, "%w", err)
	case conflict != nil:
		return badinput.At(dir, "it holds a different sweep: %w. Use a new folder, or keep the old values and add the new ones to their axes", err)
	}
	return fmt.Errorf("%s: %w", dir, err)
}

// Warnings says, a line each, why the folder's results may not be the whole sweep's.
func (f *Folder) Warnings() []string {
	warnings := f.faults()
	if line := f.Incomplete(); line != "" {
		warnings = append(warnings, line)
	}
	return warnings
}

// Incomplete says how many runs are missing, or is empty if none is.
func (f *Folder) Incomplete() string {
	if f.Complete() {
		return ""
	}
	return fmt.Sprintf("the sweep is incomplete: %d of its %d runs have finished%s", f.Finished(), f.Planned(), f.raceProgress())
}

func (f *Folder) faults() []string {
	const listed = 10
	var faults []string
	for _, damage := range f.stored.Damage[:min(len(f.stored.Damage), listed)] {
		faults = append(faults, damage.String())
	}
	if len(f.stored.Damage) > listed {
		faults = append(faults, fmt.Sprintf("%d more stretches of the logs are damaged", len(f.stored.Damage)-listed))
	}
	if f.stored.Unplanned > 0 {
		faults = append(faults, fmt.Sprintf("%d records belong to no plan in the folder, and are left out", f.stored.Unplanned))
	}
	return faults
}

// Err is not nil if damage may be the reason why runs are missing. Running the sweep again mends that.
func (f *Folder) Err() error {
	if len(f.stored.Damage) > 0 && !f.Complete() {
		return fmt.Errorf("%s has lost runs to damage; run the sweep again to restore them", f.Dir)
	}
	return nil
}
