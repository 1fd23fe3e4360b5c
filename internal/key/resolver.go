package key

import (
	"fmt"
	"reflect"
	"strings"
)

// A Resolver fills in the defaults of one configuration. It notes each key as it is read, so the keys that a
// configuration uses follow from the code that uses them.
type Resolver struct {
	// Choices holds the value of each key that has been read and has one, and Keys the declaration of each that has been read.
	Choices map[string]any
	Keys    map[string]*Key
	// Revisions holds, by the key's name, the revision of each choice that has been corrected since the first release.
	Revisions map[string]int

	given map[string]any
	err   error
}

// NewResolver takes the values that a spec gives, as [Scalar] returns them.
func NewResolver(given map[string]any) *Resolver {
	const usualKeys = 32
	return &Resolver{given: given, Choices: make(map[string]any, usualKeys), Keys: make(map[string]*Key, usualKeys), Revisions: map[string]int{}}
}

// An Error is a key whose value is wrong, alone or among the others.
type Error struct {
	Key string
	Err error
}

func (e *Error) Error() string { return e.Key + ": " + e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Err is the first fault found, as an [*Error]. Reading goes on after a fault, with defaults in place of wrong values.
func (r *Resolver) Err() error { return r.err }

// Fail notes a fault of a key.
func (r *Resolver) Fail(name, format string, args ...any) {
	if r.err == nil {
		r.err = &Error{name, fmt.Errorf(format, args...)}
	}
}

// Read is the key's value: the one given, or else the default, or else T's zero value.
func (k Of[T]) Read(r *Resolver) T { return k.typed(r.read(k.Key, r.defaultOf(k.Key))) }

// ReadOr is [Of.Read] for a key whose default depends on the data.
func (k Of[T]) ReadOr(r *Resolver, fallback T) T { return k.typed(r.read(k.Key, Scalar(fallback))) }

func (Of[T]) typed(value any) (typed T) {
	if value != nil {
		reflect.ValueOf(&typed).Elem().Set(reflect.ValueOf(value).Convert(reflect.TypeFor[T]()))
	}
	return typed
}

// ReadAll reads every key of a group, and returns their values.
func (r *Resolver) ReadAll(g *Group) map[string]any {
	values := make(map[string]any, len(g.Keys))
	for _, k := range g.Keys {
		values[k.Name] = r.read(k, r.defaultOf(k))
	}
	return values
}

func (r *Resolver) defaultOf(k *Key) any {
	fallback := k.Default
	for _, exception := range k.Exceptions {
		if r.Choices[exception.Key] == exception.Value {
			fallback = exception.Default
		}
	}
	return fallback
}

func (r *Resolver) read(k *Key, fallback any) any {
	if first := r.Keys[k.Name]; first != nil && first.Owner != k.Owner {
		if first.Own && k.neutral != nil { // the user had the name before myriad did
			return k.neutral
		}
		r.Fail(k.Name, "%q is a key of both %s and %s, and one value cannot serve both; give your own key another name", k.Name, first.Owner, k.Owner)
		return fallback
	}
	r.Keys[k.Name] = k
	value, given := r.given[k.Name]
	if !given {
		value = fallback
	} else if err := k.Check(value); err != nil {
		r.Fail(k.Name, "%w", err)
		value = fallback
	}
	if value != nil {
		r.Choices[k.Name] = value
	}
	if text, ok := value.(string); ok {
		if word, _, _ := strings.Cut(text, ":"); k.revisions[word] > 0 {
			r.Revisions[k.Name] = k.revisions[word]
		}
	}
	return value
}
