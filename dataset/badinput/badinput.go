// Package badinput tells the errors that a user can mend, by changing a file, a setting or an argument, from other failures.
package badinput

import "github.com/myriad/myriad/internal/badinput"

// Is reports whether err is or wraps such an error. The command exits with status 2 for them.
func Is(err error) bool { return badinput.Is(err) }
