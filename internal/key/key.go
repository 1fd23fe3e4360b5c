// Package key declares the keys of a spec's [network] and [train] tables. A key is declared once, beside the code that
// uses it, with its type, range, default, owner and help. A spec's checks and suggestions, a run's id and the tests of
// the manual all follow from that declaration.
//
// To add a key, declare it in its owner's [Group] and [Of.Read] it wherever it applies. If runs that are already in
// users' folders would read it too, give it a [Of.Neutral] value, so that their ids stay as they are.
package key

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
)

// Huge bounds numbers that have no natural limit, well within float32.
const Huge = 1e30

// A Key is one declaration. Several owners may declare keys of one name, as sgd and adam do "rate".
// Values are float64, string or bool.
type Key struct {
	Name, Help string
	// Owner is the component that uses the key, such as "scg".
	Owner string
	// Own is true for a key of a user's own component.
	Own bool
	// Default is nil if the key is optional, or if its default depends on the data.
	Default any
	// Exceptions replace the default. The last one that holds wins.
	Exceptions []Exception
	// Options lists the values of a key that takes one of a few words.
	Options []string
	// Check says what is wrong with a value.
	Check func(value any) error
	// Spell, if not nil, gives the one spelling of a value that can be written in several ways.
	Spell func(value any) any

	isSetting bool
	neutral   any
	notInID   bool
	revisions map[string]int
}

// An Exception is the default of a key where another key, which is read before it, has a certain value.
type Exception struct {
	Key            string
	Value, Default any
}

// Identifies reports whether a value of the key is included in a run's id.
func (k *Key) Identifies(value any) bool { return !k.notInID && !k.IsNeutral(value) }

// IsNeutral reports whether a value does what myriad did before it had the key.
func (k *Key) IsNeutral(value any) bool { return k.neutral != nil && value == k.neutral }

// Of is a key whose values the code reads as a T.
type Of[T any] struct{ *Key }

// When gives the key another default where an earlier key has a value.
func (k Of[T]) When(other string, value any, fallback T) Of[T] {
	k.Exceptions = append(k.Exceptions, Exception{other, Scalar(value), Scalar(fallback)})
	return k
}

// NoDefault makes the key optional, or leaves its default to [Of.ReadOr].
func (k Of[T]) NoDefault() Of[T] {
	k.Default = nil
	return k
}

// Neutral names the value that does what myriad did before it had the key. Ids and plans leave that value out,
// so older folders resume. It must never change, even if the default does.
func (k Of[T]) Neutral(value T) Of[T] {
	k.neutral = Scalar(value)
	return k
}

// NotInID keeps out of ids a key that only names something whose content the id covers, such as a file.
func (k Of[T]) NotInID() Of[T] {
	k.notInID = true
	return k
}

// Revised counts the corrections to what a word of the key computes, such as "obd" or the "gl" of "gl:5".
// Raise the count whenever results change by more than rounding: the word's runs then get new ids.
func (k Of[T]) Revised(word string, revision int) Of[T] {
	revisions := map[string]int{}
	maps.Copy(revisions, k.revisions) // a shared key's copies keep theirs
	revisions[word], k.revisions = revision, revisions
	return k
}

// A Group is the keys of one owner, in the order of their declarations, which is also their order as axes.
type Group struct {
	Owner string
	Own   bool
	Keys  []*Key
}

func declare[T any](g *Group, name string, fallback T, check func(any) error, help string) Of[T] {
	k := &Key{Name: name, Help: help, Owner: g.Owner, Own: g.Own, Default: Scalar(fallback), Check: check}
	g.Keys = append(g.Keys, k)
	return Of[T]{k}
}

// Number declares a number from low to high.
func (g *Group) Number(name string, fallback, low, high float64, help string) Of[float64] {
	k := declare(g, name, fallback, func(value any) error { return checkRange(value, low, high) }, help)
	k.isSetting = true
	return k
}

// Whole declares a whole number from low to high.
func (g *Group) Whole(name string, fallback, low, high int, help string) Of[int] {
	return declare(g, name, fallback, func(value any) error {
		if x, ok := value.(float64); ok && x != math.Trunc(x) {
			return fmt.Errorf("must be a whole number, not %v", x)
		}
		return checkRange(value, float64(low), float64(high))
	}, help)
}

func checkRange(value any, low, high float64) error {
	x, ok := value.(float64)
	switch {
	case !ok:
		return fmt.Errorf("must be a number, not %s", Show(value))
	case x < low || x > high:
		return fmt.Errorf("must be from %.10g to %.10g, not %.10g", low, high, x)
	}
	return nil
}

// Flag declares a key that is true or false.
func (g *Group) Flag(name string, fallback bool, help string) Of[bool] {
	return declare(g, name, fallback, func(value any) error {
		if _, ok := value.(bool); !ok {
			return fmt.Errorf("must be true or false, not %s", Show(value))
		}
		return nil
	}, help)
}

// Text declares a key that takes any text that passes a check.
func (g *Group) Text(name, fallback string, check func(string) error, help string) Of[string] {
	return declare(g, name, fallback, func(value any) error {
		if text, ok := value.(string); ok {
			return check(text)
		}
		return fmt.Errorf("must be text, not %s", Show(value))
	}, help)
}

// Word declares a key that takes one of some words.
func Word[T ~string](g *Group, name string, fallback T, options []T, help string) Of[T] {
	var words []string
	for _, option := range options {
		words = append(words, string(option))
	}
	k := declare(g, name, fallback, func(value any) error {
		if word, ok := value.(string); !ok || !slices.Contains(words, word) {
			return fmt.Errorf("must be one of %s, not %s", strings.Join(words, ", "), Show(value))
		}
		return nil
	}, help)
	k.Options = words
	return k
}

// Share declares, with the group's own default, a key that means the same to several owners.
func (g *Group) Share(shared *Key, fallback any) {
	k := *shared
	k.Owner, k.Default = g.Owner, Scalar(fallback)
	g.Keys = append(g.Keys, &k)
}

// Infer declares the keys of a user's own component, each of its default's type. It leaves Default nil for a default that is not a value.
func (g *Group) Infer(defaults map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		help := "a key of " + g.Owner
		switch fallback := defaults[name]; Scalar(fallback).(type) {
		case bool:
			g.Flag(name, false, help)
		case string:
			g.Text(name, "", func(string) error { return nil }, help)
		default:
			if reflect.ValueOf(fallback).CanInt() {
				g.Whole(name, 0, math.MinInt32, math.MaxInt32, help)
			} else {
				g.Number(name, 0, -Huge, Huge, help)
			}
		}
		g.Keys[len(g.Keys)-1].Default = Scalar(defaults[name])
	}
}

// Variant lists the choices for the group's keys other than those declared by [Group.Number].
// Configurations with equal variants differ only in settings, so they can share a graph.
func (g *Group) Variant(choices map[string]any) string {
	var text []byte
	for _, k := range g.Keys {
		if !k.isSetting {
			text = Append(text, k.Name, choices[k.Name])
		}
	}
	return string(text)
}

// Find returns the key of a name, or nil.
func (g *Group) Find(name string) *Key {
	if i := slices.IndexFunc(g.Keys, func(k *Key) bool { return k.Name == name }); i >= 0 {
		return g.Keys[i]
	}
	return nil
}
