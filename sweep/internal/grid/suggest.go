package grid

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Unknown refuses a key of the table at a path. It says where the key belongs, or which of the table's keys may be meant.
func (g *Grid) Unknown(table, name string, candidates []string) error {
	home, guess := g.OtherKeys[name], nearest(name, candidates)
	if declared := g.find(name); declared != nil {
		home = "in [" + declared.table + "]"
	}
	path := Join(table, name)
	switch {
	case home != "" && guess != "":
		return g.Errorf(path, "unknown key here; %q belongs %s (the nearest key here is %q)", name, home, guess)
	case home != "":
		return g.Errorf(path, "unknown key here; %q belongs %s", name, home)
	case guess != "":
		return g.Errorf(path, "unknown key; did you mean %q?", guess)
	}
	kind, _, _ := strings.Cut(table, ".")
	manual := map[string]string{"data": "docs/data.md", "train": "docs/methods.md", "method": "docs/methods.md"}[kind]
	return g.Errorf(path, "myriad has no such key, and none like it; %s lists the keys", cmp.Or(manual, "docs/spec.md"))
}

// Suggest is the end of a message about a name that is none of the candidates.
func Suggest(name string, candidates []string) string {
	if guess := nearest(name, candidates); guess != "" {
		return fmt.Sprintf("did you mean %q?", guess)
	}
	return fmt.Sprintf("the choices are %.300s", strings.Join(candidates, ", "))
}

// nearest returns the candidate that name is most likely a slip for, or "" if none is close.
// A candidate is close if it is a few edits away, or shares a word with the name, as "rate" does with "learning_rate".
func nearest(name string, candidates []string) string {
	const editsOfASharedWord = 2
	name = strings.ToLower(name[:min(len(name), 100)])
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return r == '_' || r == '-' })
	}
	distance := func(candidate string) int {
		edits := levenshtein.ComputeDistance(name, strings.ToLower(candidate))
		if slices.Contains(words(name), candidate) || slices.Contains(words(candidate), name) {
			return min(edits, editsOfASharedWord)
		}
		return edits
	}
	best := slices.MinFunc(candidates, func(a, b string) int { return distance(a) - distance(b) })
	if distance(best) > max(editsOfASharedWord, len(name)/3) {
		return ""
	}
	return best
}
