package spec

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/myriad/myriad/internal/badinput"
)

// syntaxError gives the line of a fault in TOML. The parser names only the first byte of a character that it did not
// expect, so this names those that come with text pasted from a web page or a word processor.
func syntaxError(path string, text []byte, err error) error {
	cause := strings.TrimPrefix(err.Error(), "toml: ")
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := syntax.Position()
		path = fmt.Sprintf("%s:%d", path, line)
		for range line - 1 {
			_, text, _ = bytes.Cut(text, []byte("\n"))
		}
		switch r, _ := utf8.DecodeRune(text[min(max(column-1, 0), len(text)):]); {
		case r < utf8.RuneSelf || r == utf8.RuneError:
		case unicode.IsSpace(r) || unicode.Is(unicode.Cf, r):
			cause = fmt.Sprintf("it has a no-break space or another invisible character (%U); delete it, or type a plain space", r)
		case unicode.Is(unicode.Quotation_Mark, r):
			cause = fmt.Sprintf(`it has the curly quote %c; type " in its place`, r)
		default:
			cause = fmt.Sprintf("the character %c (%[1]U) may stand only in quotes or in a comment", r)
		}
	}
	return badinput.At(path, "this is not valid TOML: %s", cause)
}
