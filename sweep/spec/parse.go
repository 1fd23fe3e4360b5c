package spec

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/sweep/internal/grid"
)

// maxBytes is the size of the largest spec file.
const maxBytes = 32 << 20

// Read reads and checks a TOML file, after applying overrides such as "train.epochs=50".
//
// The file may name your own optimizers, losses and networks, and their keys. Add those components to the spec that Read
// returns; such a spec is checked when it is run, or by [Spec.Check].
func Read(path string, overrides ...string) (*Spec, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, badinput.File(path, err)
	}
	defer file.Close() //nolint:errcheck // only read
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxBytes+1))
	if err != nil {
		return nil, badinput.File(path, err)
	}
	if len(text) > maxBytes {
		return nil, badinput.At(path, "a spec may have at most %d MiB", maxBytes>>20)
	}
	return Parse(path, text, overrides...)
}

// Parse is [Read] for text in memory. The path names it in errors, and relative paths start from its folder.
func Parse(path string, text []byte, overrides ...string) (*Spec, error) {
	document := map[string]any{}
	if err := toml.Unmarshal(text, &document); err != nil {
		return nil, syntaxError(path, text, err)
	}
	if bytes.ContainsRune(text, utf8.RuneError) && strings.ContainsRune(fmt.Sprint(document), utf8.RuneError) { // outside comments
		return nil, badinput.At(path, "it has text that is not UTF-8; save it as UTF-8")
	}
	s := &Spec{Dir: filepath.Dir(path), origins: grid.Origins{File: path}}
	s.origins.FindLines(text)
	for _, name := range slices.Sorted(maps.Keys(document)) {
		if err := s.decode(name, document[name]); err != nil {
			return nil, err
		}
	}
	if err := s.Set(overrides...); err != nil {
		return nil, err
	}
	if s.grid().CheckComponents() != nil { // the caller may yet add it
		return s, nil
	}
	return s, s.Check()
}

var topKeys = []string{"seeds", "race", "ensemble", "auto", "samples", "sample_seed", "data", "network", "train", "method", "keep"}

// decode takes one top-level key of a document.
func (s *Spec) decode(name string, value any) (err error) {
	switch name {
	case "seeds":
		s.Seeds, err = s.wholeNumber(name, value, 1)
	case "race":
		s.Race, err = s.flag(name, value)
	case "auto":
		s.Auto, err = s.flag(name, value)
	case "ensemble":
		s.Ensemble, err = s.wholeNumber(name, value, 0)
	case "samples":
		s.Samples, err = s.wholeNumber(name, value, 1)
	case "sample_seed":
		var seed int
		seed, err = s.wholeNumber(name, value, 0)
		s.SampleSeed = uint64(seed)
	case "network":
		s.Network, err = s.table(name, value)
	case "train":
		s.Train, err = s.table(name, value)
	case "method":
		s.Methods, err = s.tables(name, value)
	case "keep":
		err = s.eachKey(name, value, s.setKeep)
	case "data":
		var tables []Choices
		tables, err = s.tables(name, value)
		s.Data = make([]dataset.Spec, len(tables))
		for i := 0; i < len(tables) && err == nil; i++ {
			err = s.eachKey(s.dataPath(i), map[string]any(tables[i]), func(name string, value any) error { return s.setData(i, name, value) })
		}
	default:
		err = s.grid().Unknown("", name, topKeys)
	}
	return err
}

func (s *Spec) flag(path string, value any) (bool, error) {
	flag, ok := value.(bool)
	if !ok {
		return false, s.origins.Errorf(path, "%s must be true or false", key.Show(value))
	}
	return flag, nil
}

func (s *Spec) wholeNumber(path string, value any, least int) (int, error) {
	number, ok := key.Scalar(value).(float64)
	if !ok || number != math.Trunc(number) || number < float64(least) {
		return 0, s.origins.Errorf(path, "%s must be a whole number, at least %d", key.Show(value), least)
	}
	if number >= 1<<53 {
		return 0, s.origins.Errorf(path, "%s is too large", key.Show(value))
	}
	return int(number), nil
}

func (s *Spec) table(path string, value any) (Choices, error) {
	table, ok := value.(map[string]any)
	if !ok {
		return nil, s.origins.Errorf(path, "it must be one table, headed [%s]", path)
	}
	return table, nil
}

// tables takes [[name]] tables, or one [name].
func (s *Spec) tables(name string, value any) ([]Choices, error) {
	entries, ok := value.([]any)
	if !ok {
		entries = []any{value}
	}
	tables := make([]Choices, len(entries))
	for i, entry := range entries {
		if tables[i], ok = entry.(map[string]any); !ok {
			return nil, s.origins.Errorf(name, "it must be a table, headed [[%s]]", name)
		}
	}
	return tables, nil
}

func (s *Spec) eachKey(path string, value any, set func(name string, value any) error) error {
	table, err := s.table(path, value)
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if err := set(name, table[name]); err != nil {
			return err
		}
	}
	return err
}

var keepKeys = []string{"weights", "curves"}

func (s *Spec) setKeep(name string, value any) error {
	amount := map[string]*Amount{"weights": &s.Keep.Weights, "curves": &s.Keep.Curves}[name]
	if amount == nil {
		return s.grid().Unknown("keep", name, keepKeys)
	}
	word, _ := value.(string)
	if named, ok := amountNames[word]; ok {
		*amount = named
		return nil
	}
	count, err := s.wholeNumber("keep."+name, value, 0)
	if err != nil {
		return s.origins.Errorf("keep."+name, `%s must be "auto", "all", "none" or a number of replicates`, key.Show(value))
	}
	if *amount = Amount(count); count == 0 {
		*amount = None
	}
	return nil
}
