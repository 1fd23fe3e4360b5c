package sweep

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/internal/table"
)

// A file can be read otherwise than when a folder was begun: a later release guesses differently, a flag is forgotten, or a
// column is added. The folder's schema shows what was done then, and keys of [data] can overrule most guesses. The hash
// of the values tells whether that has given the folder's very table.

// A reading is a [data] table, with the keys that were added to it as TOML gives them.
type reading struct {
	dataset.Spec
	added map[string]string
}

// readAsStored loads a source so that it is a folder's problem, and says with which keys. now is how the source reads
// without them. The data is nil if no keys do that.
func readAsStored(ctx context.Context, source dataset.Spec, now *dataset.Problem, stored *store.Problem) (data *dataset.Problem, keys string) {
	const rounds = 3 // one key can bring the need for another to light
	r := reading{source, map[string]string{}}
	for round := 0; now.Hash != stored.Hash; round++ {
		before := maps.Clone(r.added)
		if r.approach(now, stored); source.Path == "" || isStream(source.Path) || round == rounds || maps.Equal(before, r.added) {
			return nil, ""
		}
		var err error
		if now, err = dataset.Load(ctx, r.Spec); err != nil {
			return nil, ""
		}
	}
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(r.added)) {
		lines = append(lines, key+" = "+r.added[key])
	}
	return now, strings.Join(lines, " and ")
}

// approach adds the keys that undo each visible difference between a problem and the stored one.
func (r *reading) approach(now *dataset.Problem, stored *store.Problem) {
	if now.Task != stored.Task {
		r.Task, r.added["task"] = stored.Task, strconv.Quote(string(stored.Task))
	}
	if now.Groups() != nil && r.GroupColumn == "" {
		r.SplitCopies, r.added["split_copies"] = true, "true"
	}
	if now.Rows < stored.Rows[0]+stored.Rows[1]+stored.Rows[2] {
		r.KeepTotals, r.added["keep_totals"] = true, "true"
	}
	was, is := inputsByName(stored.Inputs), inputsByName(now.Inputs)
	for _, input := range now.Inputs {
		if old, found := was[input.Name]; !found {
			r.list("ignore", &r.Ignore, input.Name)
		} else if old.Categories != nil {
			r.listNewlyKnown(old.Categories, input.Categories)
		}
	}
	r.listNewlyKnown(stored.Classes, now.Classes)
	for _, old := range stored.Inputs {
		switch input, found := is[old.Name]; {
		case old.Categories == nil && (!found || input.Categories != nil):
			r.list("numeric", &r.Numeric, old.Name)
		case old.Categories != nil && input.Categories == nil:
			r.list("categorical", &r.Categorical, old.Name)
		}
	}
}

// listNewlyKnown makes missing values again of the labels, such as "Na", that look like one and that the folder lacks.
func (r *reading) listNewlyKnown(was, is []string) {
	for _, label := range is {
		if table.IsAmong(label, table.UsualMissing) && !slices.Contains(was, label) {
			r.list("missing", &r.Missing, label)
		}
	}
}

func (r *reading) list(key string, names *[]string, name string) {
	if !slices.Contains(*names, name) {
		*names = append(slices.Clip(*names), name)
	}
	var quoted []string
	for _, name := range *names {
		quoted = append(quoted, strconv.Quote(name))
	}
	r.added[key] = "[" + strings.Join(quoted, ", ") + "]"
}

func inputsByName(inputs []dataset.Input) map[string]dataset.Input {
	byName := map[string]dataset.Input{}
	for _, input := range inputs {
		byName[input.Name] = input
	}
	return byName
}

// changedData is the cause to give where no keys make a file the problem of a plan.
func changedData(plan *store.Plan, name string) string {
	cause := fmt.Sprintf("the data of %q has changed since the sweep", name)
	if plan.Version == "" {
		cause += ", or else the release that began this folder misread it, which only a new folder mends (see CHANGELOG.md)"
	}
	return cause
}

// explainReading returns the conflict between the job and a folder, with a truer cause where that lies in how a file is read.
func (j *job) explainReading(ctx context.Context, earlier *store.Snapshot, conflict error) error {
	for p, problem := range j.Plan.Problems {
		at := slices.IndexFunc(earlier.Problems, func(old store.Problem) bool { return old.Name == problem.Name })
		if at < 0 || earlier.Problems[at].Hash == problem.Hash || problem.Source.Path == "" {
			continue
		}
		stored := &earlier.Problems[at]
		if data, keys := readAsStored(ctx, problem.Source, j.Problems[p], stored); data != nil {
			return badinput.At(earlier.Dir, "it holds a different sweep, which read %q with %s. Use a new folder or, to go on as before, set that under [data] or with --set data.KEY=VALUE",
				problem.Name, keys)
		}
		if earlier.Version == "" && sameKeys(problem.Source, stored.Source) {
			return badinput.At(earlier.Dir, "it holds a different sweep: %s", changedData(earlier.Plan, problem.Name))
		}
	}
	return conflict
}

func sameKeys(a, b dataset.Spec) bool {
	a.Path = b.Path
	return fmt.Sprint(a) == fmt.Sprint(b)
}
