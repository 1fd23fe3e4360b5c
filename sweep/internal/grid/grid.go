// Package grid checks the [network], [train] and [[method]] tables of a spec against the declared keys, and expands
// their axes and samples into points. Its errors name the line, or the --set, that a key came from.
package grid

import (
	"reflect"

	"github.com/myriad/myriad/internal/methods"
	"github.com/myriad/myriad/sweep/internal/network"
)

// A Table maps keys to values, lists of values, or distributions.
type Table = map[string]any

// InData is where the keys of [data] belong, in [Grid.OtherKeys].
const InData = "in [data]"

// A Grid is a spec's tables of keys, with all that is needed to check them.
type Grid struct {
	Network, Train Table
	// Methods is empty where Train is the one method.
	Methods    []Table
	Samples    int
	SampleSeed uint64
	// DataSets is the number of [data] tables.
	DataSets int

	// Networks and Training hold the built-in components and the user's own, with their keys.
	Networks *network.Catalogue
	Training *methods.Catalogue
	// OtherKeys says where each of a spec's other keys belongs, as a message puts it.
	OtherKeys map[string]string
	*Origins

	declared []*declarations
}

// methods is Methods, or the one method that has only the defaults.
func (g *Grid) methods() []Table {
	if len(g.Methods) == 0 {
		return []Table{nil}
	}
	return g.Methods
}

// choice is a method's value for a key, and the path of the table that gives it.
func (g *Grid) choice(method int, key string) (value any, table string) {
	if value, given := g.methods()[method][key]; given {
		return value, EntryPath("method", method)
	}
	if value, given := g.Train[key]; given {
		return value, "train"
	}
	if value, given := g.Network[key]; given {
		return value, "network"
	}
	return nil, ""
}

// Locate is the path of the key that gives a method its value, or of the method if none does.
func (g *Grid) Locate(method int, key string) string {
	if _, table := g.choice(method, key); table != "" {
		return Join(table, key)
	}
	if len(g.Methods) > 0 {
		return EntryPath("method", method)
	}
	return ""
}

// Elements returns the items of any slice.
func Elements(value any) (items []any, ok bool) {
	list := reflect.ValueOf(value)
	if list.Kind() != reflect.Slice {
		return nil, false
	}
	items = make([]any, list.Len())
	for i := range items {
		items[i] = list.Index(i).Interface()
	}
	return items, true
}
