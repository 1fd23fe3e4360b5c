package sweep

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels/cpu"
)

func hardwareOf(backend engine.Backend) store.Hardware {
	hardware := store.Hardware{Device: backend.Name()}
	if vectorised, ok := backend.(interface{ Instructions() string }); ok {
		hardware.Instructions = vectorised.Instructions()
	}
	return hardware
}

// completeDetails gives weights and curves to the records that were made with another instruction set than the sweep's
// own. They must match the record's bits, so each run is trained again with its set. A record of format 1 names none,
// and the vector sets are tried in turn. So is plain Go on arm64, where format 1 had no other.
func (j *job) completeDetails(ctx context.Context, folder *Folder, options *Options) (*Folder, error) {
	lacking := j.backlog(folder, options.Shard).OnlyDetails()
	for _, set := range cpu.InstructionSets() {
		hardware := store.Hardware{Device: "cpu", Instructions: set}
		tooSlowToGuess := set == "go" && runtime.GOARCH != "arm64" && !slices.Contains(folder.stored.Hardware(), hardware)
		if tooSlowToGuess || slices.Contains(j.tried, hardware) || lacking.For(hardware).Runs == 0 {
			continue
		}
		backend, err := cpu.New(cpu.Options{Threads: options.Threads, Instructions: set})
		if err != nil {
			return nil, err
		}
		if folder, err = j.trainOn(ctx, backend, lacking, folder.Dir, options); err != nil {
			return nil, err
		}
		lacking = j.backlog(folder, options.Shard).OnlyDetails()
	}
	if lacking.Runs > 0 {
		options.note("warning: %d runs still lack weights or curves, because training them here does not give the bits of their records (made on %s). "+
			"Run this where they were made, or use a new folder", lacking.Runs, listHardware(folder.stored.Hardware()))
	}
	return folder, nil
}

// mixedRounding is a warning if a folder's records are known to come from different hardware, and empty otherwise.
func mixedRounding(f *Folder) string {
	all := f.stored.Hardware()
	known := slices.DeleteFunc(slices.Clone(all), func(h store.Hardware) bool {
		return h.Instructions == "" && slices.ContainsFunc(all, func(other store.Hardware) bool { return other.Device == h.Device && other != h })
	})
	if len(known) < 2 {
		return ""
	}
	return fmt.Sprintf("%s has runs from %s, which agree only to within rounding; each record names its own", f.Dir, listHardware(known))
}

func listHardware(list []store.Hardware) string {
	names := make([]string, len(list))
	for i, hardware := range list {
		names[i] = hardware.String()
	}
	return strings.Join(names, " and ")
}
