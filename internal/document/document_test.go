package document

import (
	"strings"
	"testing"
)

func TestUsersTextStaysText(t *testing.T) {
	for _, c := range []struct{ text, markdown, latex string }{
		{"adam rate=0.01", "adam rate=0.01", "adam rate=0.01"},
		{"a|b\nc", `a\|b c`, `a\textbar{}b c`},
		{`*x* _y_ \`, `\*x\* \_y\_ \\`, `{*}x{*} \_y\_ \textbackslash{}`},
		{"[a](b) <i>&lt;", `\[a\](b) \<i\>\&lt;`, `{[}a{]}(b) \textless{}i\textgreater{}\&lt;`},
		{"$5 {50%} #1 ~^", `\$5 {50%} \#1 \~^`, `\$5 \{50\%\} \#1 \textasciitilde{}\textasciicircum{}`},
		{"http://a.b www.c.d e@f.g ::*", `http\://a.b www\.c.d e&#8288;@f.g \:\:\*`, "http://a.b www.c.d e@f.g ::{*}"},
		{"-0.5 ± 1 --top", "-0.5 ± 1 --top", `$-$0.5 $\pm$ 1 -{}-{}top`},
	} {
		if markdown, latex := escapeMarkdown(c.text), escapeLaTeX(c.text); markdown != c.markdown || latex != c.latex {
			t.Errorf("%q becomes %s and %s, want %s and %s", c.text, markdown, latex, c.markdown, c.latex)
		}
	}
}

func TestLayout(t *testing.T) {
	sections := []Section{{Title: "T", Rows: [][]string{{"name", "n"}, {"a", "10"}}, Notes: []string{"One.", "Two."}}, {Notes: []string{"End."}}}
	for want, format := range map[string]Format{
		"T\nname  n\na     10\n\nOne.\nTwo.\n\nEnd.\n":                           Text,
		"### T\n\n| name | n |\n|:--|--:|\n| a | 10 |\n\nOne.\n\nTwo.\n\nEnd.\n": Markdown,
	} {
		var out strings.Builder
		if err := format.Write(&out, sections); err != nil || out.String() != want {
			t.Errorf("got %q and %v, want %q", out.String(), err, want)
		}
	}
}
