package grid

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/myriad/myriad/internal/badinput"
)

// Origins says where each key was written. A key's path is like "train.rate", "method.2.rate" or "data.1.path".
type Origins struct {
	// File is empty for a spec written in Go.
	File  string
	lines map[string]int
	// overridden holds the paths that --set gave.
	overridden map[string]bool
}

// FindLines records the line of every table and key of a valid document.
func (o *Origins) FindLines(text []byte) {
	o.lines = map[string]int{}
	var parser unstable.Parser
	parser.Reset(text)
	line, counted := 1, 0
	var visit func(node *unstable.Node, path string) string
	visit = func(node *unstable.Node, path string) string {
		for parts := node.Key(); parts.Next(); {
			offset := max(counted, int(parts.Node().Raw.Offset))
			line, counted = line+bytes.Count(text[counted:offset], []byte("\n")), offset
			path = Join(path, string(parts.Node().Data))
			if _, seen := o.lines[path]; !seen {
				o.lines[path] = line
			}
		}
		if node.Kind == unstable.KeyValue && node.Value().Kind == unstable.InlineTable {
			for entries := node.Value().Children(); entries.Next(); {
				if entries.Node().Kind == unstable.KeyValue {
					visit(entries.Node(), path)
				}
			}
		}
		return path
	}
	table, entries := "", map[string]int{}
	for parser.NextExpression() {
		switch node := parser.Expression(); node.Kind {
		case unstable.KeyValue:
			visit(node, table)
		case unstable.Table:
			table = visit(node, "")
		case unstable.ArrayTable:
			name := visit(node, "")
			table = EntryPath(name, entries[name])
			entries[name]++
			o.lines[table] = line
		default:
		}
	}
}

// Join is the path of a key in the table at a path.
func Join(table, key string) string { return strings.TrimPrefix(table+"."+key, ".") }

// EntryPath is the path of the i-th [[method]] or [[data]] table.
func EntryPath(name string, i int) string { return fmt.Sprintf("%s.%d", name, i+1) }

// describe names a path as "sweep.toml:12: train.rate" or "--set train.rate".
func (o *Origins) describe(path string) string {
	if o.overridden[path] {
		return "--set " + path
	}
	for enclosing := path; enclosing != ""; enclosing = enclosing[:max(strings.LastIndexByte(enclosing, '.'), 0)] {
		if line, found := o.lines[enclosing]; found {
			return fmt.Sprintf("%s:%d: %s", o.File, line, path)
		}
	}
	if o.File == "" || path == "" {
		return o.File + path
	}
	return o.File + ": " + path
}

// Errorf returns bad input that names the line of a key, such as "train.rate", or the file for "".
func (o *Origins) Errorf(path, format string, args ...any) error {
	return badinput.At(o.describe(path), format, args...)
}

// DataPath is the path of the i-th of so many [data] tables.
func (o *Origins) DataPath(i, tables int) string {
	if _, listed := o.lines[EntryPath("data", i)]; listed || tables > 1 {
		return EntryPath("data", i)
	}
	return "data"
}

// LocateData adds the line to an error that package dataset gave for a key of the i-th [data] table.
func (g *Grid) LocateData(i int, err error) error {
	if bad, ok := errors.AsType[*badinput.Error](err); ok {
		if name, isKey := strings.CutPrefix(bad.Place, "data."); bad.Place == "data" || isKey && g.OtherKeys[name] == InData {
			return g.Errorf(g.DataPath(i, g.DataSets)+strings.TrimPrefix(bad.Place, "data"), "%w", bad.Cause)
		}
	}
	return err
}

// MarkOverridden notes that --set gave the key at a path.
func (o *Origins) MarkOverridden(path string) {
	if o.overridden == nil {
		o.overridden = map[string]bool{}
	}
	o.overridden[path] = true
}
