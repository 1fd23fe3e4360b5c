package grid

import (
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/key"
)

// methodKeys are the keys that only a [[method]] has. Neither is an axis.
var methodKeys = []string{"name", "problems"}

// problemsOf is the names of the data sets that a method is limited to, or nil. What is not text becomes "".
func problemsOf(method Table) []string {
	value, limited := method["problems"]
	items, listed := Elements(value)
	if limited && (!listed || len(items) == 0) {
		items = []any{value}
	}
	var names []string
	for _, item := range items {
		name, _ := key.Scalar(item).(string)
		names = append(names, name)
	}
	return names
}

func appliesTo(method Table, problem string) bool {
	problems := problemsOf(method)
	return problems == nil || slices.Contains(problems, problem)
}

func (g *Grid) checkMethods() error {
	// taken holds the problems on which each name is in use; "" stands for all.
	taken := map[string]map[string]bool{}
	for i, method := range g.Methods {
		path, problems := EntryPath("method", i), problemsOf(method)
		if slices.Contains(problems, "") {
			return g.Errorf(path+".problems", "it must list the names of data sets")
		}
		if value, named := method["name"]; named {
			name, _ := key.Scalar(value).(string)
			if strings.TrimSpace(name) == "" {
				return g.Errorf(path+".name", "%s must be text, in quotes and not empty", key.Show(value))
			}
			used := taken[name]
			if used != nil && (problems == nil || used[""] || slices.ContainsFunc(problems, func(problem string) bool { return used[problem] })) {
				return g.Errorf(path+".name", "two methods are named %q", name)
			}
			if used == nil {
				used = map[string]bool{"": problems == nil}
			}
			for _, problem := range problems {
				used[problem] = true
			}
			taken[name] = used
		}
		if err := g.checkTable(path, method); err != nil {
			return err
		}
	}
	return nil
}

// CheckProblems takes the names of the loaded data sets, and checks that they differ, that methods name only
// them, and that each has a method.
func (g *Grid) CheckProblems(names []string) error {
	for i, method := range g.Methods {
		for _, problem := range problemsOf(method) {
			if !slices.Contains(names, problem) {
				return g.Errorf(EntryPath("method", i)+".problems", "no data set is named %q; %s", problem, Suggest(problem, names))
			}
		}
	}
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return g.Errorf(g.DataPath(i, g.DataSets), "two data sets are named %q; give each a name", name)
		}
		if !slices.ContainsFunc(g.methods(), func(method Table) bool { return appliesTo(method, name) }) {
			return g.Errorf(g.DataPath(i, g.DataSets), "no method applies to %q", name)
		}
	}
	return nil
}
