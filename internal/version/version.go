// Package version says which myriad this is, in the command or in a user's program.
package version

import "runtime/debug"

const module = "github.com/myriad/myriad"

// release is set by the Makefile, with -ldflags -X.
var release string

// String is the release's name, or else the module's version as the go command recorded it.
func String() string {
	if build, ok := debug.ReadBuildInfo(); ok && release == "" {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module {
				return m.Version
			}
		}
	}
	return release
}
