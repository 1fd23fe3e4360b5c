package document

import (
	"bufio"
	"strings"
)

// markdownText covers what CommonMark or GitHub would act on within a line: emphasis, code, links, HTML, entities, cell
// borders, mathematics, emoji and bare addresses. GitHub finds email addresses after it has undone escapes, so an @ gets
// a word joiner, which cannot be seen.
var markdownText = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", `*`, `\*`, `_`, `\_`, `[`, `\[`, `]`, `\]`, `<`, `\<`, `>`, `\>`, `&`, `\&`, `|`, `\|`, `~`, `\~`, `#`, `\#`, `$`, `\$`,
	`: `, `: `, `:`, `\:`, `www.`, `www\.`, `@`, `&#8288;@`,
)

func escapeMarkdown(text string) string { return markdownText.Replace(Plain(text)) }

// Markdown is the [Format] of GitHub and Pandoc, with pipe tables. A note must not begin with a user's text.
func Markdown(w *bufio.Writer, s Section) {
	if s.Title != "" {
		line(w, "### ", escapeMarkdown(s.Title))
	}
	for i, row := range s.Rows {
		if i == 0 {
			line(w, "")
		}
		line(w, "| ", joinCells(row, escapeMarkdown, " | "), " |")
		if i == 0 {
			line(w, "|:--|", strings.Repeat("--:|", len(row)-1))
		}
	}
	for i, note := range s.Notes {
		if i > 0 || s.Title != "" {
			line(w, "")
		}
		line(w, escapeMarkdown(note))
	}
}
