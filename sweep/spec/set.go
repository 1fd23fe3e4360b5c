package spec

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/sweep/internal/grid"
)

// Set applies overrides of the form "seeds=4", "train.rate=[0.1,1]" or "method.quickprop.rate=0.3". A value is TOML,
// but text needs no quotes and an axis no brackets. A key under "data" applies to every data set, unless one is
// named like a method. Paths are relative to the working directory.
func (s *Spec) Set(overrides ...string) error {
	for _, override := range overrides {
		path, text, ok := strings.Cut(override, "=")
		if !ok {
			return badinput.At("--set "+override, "write it as KEY=VALUE, such as train.epochs=50")
		}
		if err := s.set(strings.TrimSpace(path), strings.TrimSpace(text)); err != nil {
			return err
		}
	}
	return nil
}

var tableNames = []string{"data", "network", "train", "method", "keep"}

func (s *Spec) set(path, text string) error {
	s.origins.MarkOverridden(path)
	table, name, nested := strings.Cut(path, ".")
	entry := ""
	if last := strings.LastIndexByte(name, '.'); last >= 0 && (table == "method" || table == "data") {
		entry, name = name[:last], name[last+1:]
	}
	value := parseValue(text, table != "data" || name == "split" || name == "rows")
	if name == "path" || name == "start" {
		value = absolute(value)
	}
	switch {
	case !nested && slices.Contains(tableNames, table):
		return s.origins.Errorf(path, "name one key of the table, as in train.epochs=50")
	case !nested:
		return s.decode(path, value)
	case table == "keep":
		return s.setKeep(name, value)
	case table == "network":
		s.Network = s.Network.with(name, value)
	case table == "train":
		s.Train = s.Train.with(name, value)
	case table == "method":
		return s.overrideMethods(path, entry, name, value)
	case table == "data":
		return s.overrideData(path, entry, name, value)
	default:
		return s.origins.Errorf(path, "unknown table %q; %s", table, grid.Suggest(table, tableNames))
	}
	return nil
}

func (s *Spec) overrideMethods(path, entry, name string, value any) error {
	if len(s.Methods) == 0 && entry == "1" { // [train] is the one method
		s.Methods = []Choices{nil}
	}
	found := false
	for i, method := range s.Methods {
		if method.goesBy(entry) || entry == strconv.Itoa(i+1) {
			s.origins.MarkOverridden(grid.Join(grid.EntryPath("method", i), name))
			s.Methods[i], found = method.with(name, value), true
		}
	}
	switch {
	case found:
		return nil
	case len(s.Methods) == 0:
		return s.origins.Errorf(path, "the spec has no [[method]] tables; set train.%s or network.%[1]s, whichever has the key", name)
	case entry == "":
		return s.origins.Errorf(path, "write method.NAME.%s, with the name or the number of a [[method]]", name)
	}
	return s.origins.Errorf(path, "no [[method]] has the name or number %q; they are numbered from 1 to %d", entry, len(s.Methods))
}

func (s *Spec) overrideData(path, entry, name string, value any) error {
	if len(s.Data) == 0 {
		s.Data = []dataset.Spec{{}}
	}
	found := false
	for i := range s.Data {
		if entry == "" || entry == s.Data[i].Name || entry == strconv.Itoa(i+1) {
			found = true
			s.origins.MarkOverridden(grid.Join(s.dataPath(i), name))
			if err := s.setData(i, name, value); err != nil {
				return err
			}
		}
	}
	if !found {
		return s.origins.Errorf(path, "no [[data]] table has the name or number %q", entry)
	}
	return nil
}

func (c Choices) goesBy(entry string) bool {
	for _, name := range grid.NameKeys {
		if value, given := c[name]; given {
			return key.Scalar(value) == entry
		}
	}
	return false
}

// with returns a copy, because the caller may share the map with another spec.
func (c Choices) with(name string, value any) Choices {
	changed := Choices{}
	maps.Copy(changed, c)
	changed[name] = value
	return changed
}

// parseValue reads TOML, or else bare text, which commas split into a list if the key may have one.
func parseValue(text string, commas bool) any {
	var document map[string]any
	if toml.Unmarshal([]byte("value = "+text), &document) == nil && len(document) == 1 {
		return document["value"]
	}
	inside, bracketed := strings.CutPrefix(text, "[")
	inside, closed := strings.CutSuffix(inside, "]")
	if bracketed = bracketed && closed; !bracketed {
		inside = text
	}
	if !bracketed && (!commas || !strings.Contains(text, ",")) || strings.ContainsAny(inside, "[]") {
		return text
	}
	var items []any
	for item := range strings.SplitSeq(inside, ",") {
		items = append(items, parseValue(strings.TrimSpace(item), false))
	}
	return items
}

// absolute makes a path, or each of a list, independent of the spec's folder.
func absolute(value any) any {
	return mapText(value, func(path string) string {
		if resolved, err := filepath.Abs(path); err == nil && path != "" {
			return resolved
		}
		return path
	})
}

// mapText applies f to all the text of a value, an axis or a distribution.
func mapText(value any, f func(string) string) any {
	if items, listed := grid.Elements(value); listed {
		for i, item := range items {
			items[i] = mapText(item, f)
		}
		return items
	}
	switch value := value.(type) {
	case string:
		return f(value)
	case Distribution:
		mapped := Distribution{}
		for kind, items := range value {
			mapped[kind] = mapText(items, f)
		}
		return mapped
	}
	return value
}
