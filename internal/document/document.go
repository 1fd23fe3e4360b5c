// Package document writes titled tables with notes as text, Markdown or LaTeX. Whatever a cell holds stays text.
package document

import (
	"bufio"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"unicode"
)

// A Section is a table with a title and notes. One without Rows has no table, and one without a Title is only notes.
type Section struct {
	Title string
	// Rows begin with the header. Each has its name in the first cell.
	Rows  [][]string
	Notes []string
}

// A Format writes one section. A failure to write sticks, and Flush returns it.
type Format func(w *bufio.Writer, s Section)

// Write puts an empty line between sections.
func (f Format) Write(w io.Writer, sections []Section) error {
	out := bufio.NewWriter(w)
	for i, s := range sections {
		if i > 0 {
			line(out, "")
		}
		f(out, s)
	}
	return out.Flush()
}

func line(w *bufio.Writer, parts ...string) {
	for _, part := range parts {
		_, _ = w.WriteString(part)
	}
	_ = w.WriteByte('\n')
}

func joinCells(cells []string, escape func(string) string, separator string) string {
	escaped := make([]string, len(cells))
	for i, cell := range cells {
		escaped[i] = escape(cell)
	}
	return strings.Join(escaped, separator)
}

// Plain keeps users' text from moving the cursor or breaking a line.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// WriteColumns aligns rows of cells in columns.
func WriteColumns(w io.Writer, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		if _, err := fmt.Fprintln(table, joinCells(row, Plain, "\t")); err != nil {
			return err
		}
	}
	return table.Flush()
}

// Text is the [Format] for a terminal.
func Text(w *bufio.Writer, s Section) {
	if s.Title != "" {
		line(w, Plain(s.Title))
	}
	_ = WriteColumns(w, s.Rows)
	if s.Rows != nil && s.Notes != nil {
		line(w, "")
	}
	for _, note := range s.Notes {
		line(w, Plain(note))
	}
}
