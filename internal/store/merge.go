package store

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A ConflictError says that two plans may not share a folder, because each has a configuration that the other lacks.
type ConflictError struct {
	// Change describes one difference, as in "epochs was 100 and is now 50".
	Change string
}

func (e *ConflictError) Error() string { return e.Change }

// Merge returns the plan of a folder that holds both: the one that contains the other's configurations,
// each with the larger number of seeds. Where both have the same configurations, the newer gives the names.
// The older may be nil.
func Merge(older, newer *Plan) (*Plan, error) {
	merged := newer
	if older != nil && older != newer {
		larger, smaller := *newer, older
		if len(older.Configurations) > len(newer.Configurations) {
			larger, smaller = *older, newer
		}
		larger.Configurations = slices.Clone(larger.Configurations)
		positions := larger.positions()
		for _, configuration := range smaller.Configurations {
			c, found := positions[configuration.Key]
			if !found {
				return nil, &ConflictError{describeChange(older, newer)}
			}
			larger.Configurations[c].addSeeds(&configuration)
		}
		merged = &larger
	}
	if runs := merged.Runs(); runs > MaxRuns {
		return nil, &ConflictError{fmt.Sprintf("it would hold %d runs, and the limit is %d", runs, MaxRuns)}
	}
	return merged, nil
}

// describeChange takes an old configuration that is gone, and compares it with the most similar new one.
func describeChange(older, newer *Plan) string {
	const candidates = 2000 // enough for a good message, and quick on any sweep
	old := absent(older, newer, 1)[0]
	var fewest []string
	for i, c := range absent(newer, older, candidates) {
		if changes := differences(older, old, newer, c); i == 0 || len(changes) < len(fewest) {
			fewest = changes
		}
	}
	if len(fewest) == 0 {
		return "the network or optimizer of " + older.Label(old) + " has changed"
	}
	return strings.Join(fewest[:min(len(fewest), 3)], ", ")
}

// absent returns up to limit configurations of p that other lacks.
func absent(p, other *Plan, limit int) []int {
	var found []int
	positions := other.positions()
	for c := 0; c < len(p.Configurations) && len(found) < limit; c++ {
		if _, shared := positions[p.Configurations[c].Key]; !shared {
			found = append(found, c)
		}
	}
	return found
}

func differences(older *Plan, old int, newer *Plan, c int) []string {
	var changes []string
	if older.Problem(old).Hash != newer.Problem(c).Hash {
		changes = append(changes, fmt.Sprintf("the values or [data] settings of %q have changed", older.Problem(old).Name))
	}
	if was, now := older.Method(old), newer.Method(c); was != now {
		changes = append(changes, fmt.Sprintf("the method was %q and is now %q", was, now))
	}
	before, after := older.Choices(old), newer.Choices(c)
	keys := maps.Clone(before)
	maps.Copy(keys, after)
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		if before[key] != after[key] {
			changes = append(changes, fmt.Sprintf("%s was %s and is now %s", key, show(before[key]), show(after[key])))
		} else if was, now := older.Family(old), newer.Family(c); was.OwnCode[key] != now.OwnCode[key] {
			changes = append(changes, fmt.Sprintf("the code of the %s %s has changed", key, show(after[key])))
		} else if was.Revisions[key] != now.Revisions[key] {
			changes = append(changes, fmt.Sprintf("myriad's %s %s has changed since the version that began the folder", key, show(after[key])))
		}
	}
	return changes
}

func show(value any) string {
	if value == nil {
		return "not set"
	}
	return fmt.Sprintf("%#v", value)
}
