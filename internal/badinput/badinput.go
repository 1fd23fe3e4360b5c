// Package badinput marks the errors that a user can mend by changing a file, a setting or an argument.
// The command exits with status 2 for them.
package badinput

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode"
)

// An Error is a fault in what the user gave.
type Error struct {
	// Place is where the fault is, such as `cancer.csv:17: column "age"`. It may be empty.
	Place string
	Cause error
}

// Error gives the place and the cause on one line, whatever text of the user's they quote.
func (e *Error) Error() string {
	message := e.Cause.Error()
	if e.Place != "" {
		message = e.Place + ": " + message
	}
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, message)
}

func (e *Error) Unwrap() error { return e.Cause }

// Errorf returns an [*Error] with no place. The format may use %w.
func Errorf(format string, args ...any) error { return At("", format, args...) }

// At returns an [*Error] at a place. The format may use %w.
func At(place, format string, args ...any) error {
	return &Error{Place: place, Cause: fmt.Errorf(format, args...)}
}

// File returns an [*Error] for a file that cannot be opened or read. It names the file once.
func File(path string, err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return &Error{Place: path, Cause: err}
}

// Is reports whether err is or wraps an [*Error].
func Is(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}
