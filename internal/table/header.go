package table

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/myriad/myriad/internal/badinput"
)

// Tidy makes equal the texts that look equal: it joins accents to their letters and makes each gap one space.
func Tidy(text string) string { return strings.Join(strings.Fields(norm.NFC.String(text)), " ") }

// Fold is [Tidy] in lower case, and with full-width letters as plain ones.
func Fold(text string) string { return strings.ToLower(Tidy(width.Fold.String(text))) }

// loose also forgives "Mean Radius" for "mean_radius".
func loose(name string) string { return Fold(wordBreaks.Replace(name)) }

var wordBreaks = strings.NewReplacer("_", " ", "-", " ")

// findHeader takes the header, and all above it, off the queue.
func (r *Reader) findHeader(options Options) error {
	if r.strict {
		return r.takeHeader(r.queue[0].cells, 0)
	}
	wanted := nameSet(options.Wanted)
	at := headerRow(r.queue, options.Wanted)
	names, first, last := joinHeader(r.queue, at, options)
	byPlace := len(r.queue) == 1 && len(wanted) > 0 && !slices.ContainsFunc(options.Wanted, func(name string) bool { return !strings.HasPrefix(name, "column ") })
	if first == last && matches(names, wanted) == 0 && (byPlace || holdsValues(names, r.queue[at+1:])) {
		r.numberColumns(at)
		return nil
	}
	switch line := r.queue[first].line; {
	case first < last:
		r.note("took lines %d to %d as the header", line, r.queue[last].line)
	case first > 0:
		r.note("took line %d as the header, and passed over what is above it", line)
	}
	for _, row := range r.queue[first : last+1] {
		r.headerRows = append(r.headerRows, row.cells)
	}
	if err := r.takeHeader(names, last); err != nil {
		return err
	}
	if r.delimiter == ' ' && r.Header[0] == "#" && len(r.queue) > 0 && len(r.queue[0].cells) < len(r.Header) {
		r.Header = r.Header[1:] // as NumPy writes a header
	} else if name, ok := strings.CutPrefix(r.Header[0], "# "); ok && !wanted[loose(r.Header[0])] {
		r.Header[0] = strings.TrimSpace(name)
		r.headerRows = append(r.headerRows, append([]Cell{{Text: r.Header[0]}}, names[1:]...))
	}
	if !r.sparse && hasRowNames(r.queue, len(r.Header)) {
		r.Header = slices.Insert(r.Header, 0, "")
	}
	return nil
}

// takeHeader names the columns, and drops the queue's rows up to and including the last.
func (r *Reader) takeHeader(names []Cell, last int) error {
	r.headerLine, r.queue = r.queue[last].line, r.queue[last+1:]
	for _, cell := range names {
		if !utf8.ValidString(cell.Text) {
			return badinput.At(r.Place(r.headerLine), "%w", errNotUTF8)
		}
		r.Header = append(r.Header, cell.String())
	}
	return nil
}

// numberColumns names the columns of a table with no header by their places. Row at is one of its first rows.
func (r *Reader) numberColumns(at int) {
	for at > 0 && (r.sparse || len(r.queue[at-1].cells) == len(r.queue[at].cells)) && holdsValues(r.queue[at-1].cells, r.queue[at:]) {
		at--
	}
	r.headless, r.headerLine, r.queue = true, r.queue[at].line, r.queue[at:]
	width := len(r.queue[0].cells)
	for _, row := range r.queue[:len(r.queue)*count(r.sparse)] {
		width = max(width, len(row.cells))
	}
	for column := range width {
		r.Header = append(r.Header, placeName(column))
	}
	r.note("found no header, so took line %d as the first row of data", r.headerLine)
}

func placeName(column int) string { return fmt.Sprintf("column %d", column+1) }

// headerRow is the row, above the first row of numbers, that has most of the wanted names and is about as wide as the table.
func headerRow(head []row, wanted []string) int {
	const deepest = 100
	widths := make([]int, len(head))
	for i, row := range head {
		widths[i] = filled(row.cells)
	}
	width := slices.Sorted(slices.Values(widths))[len(widths)*3/4]
	names := nameSet(wanted)
	best, bestMatches := -1, -1
	for i, row := range head[:min(len(head), deepest)] {
		if 2*widths[i] <= width && (widths[i] < width-1 || matches(row.cells, names) == 0) {
			continue
		}
		found := matches(row.cells, names)
		if best >= 0 && isData(row.cells) && (bestMatches > 0 || found < len(wanted)) {
			break
		}
		if found > bestMatches || found == bestMatches && (widths[i] > widths[best]+1 || found > 0 && strings.HasPrefix(head[best].cells[0].Text, "# ")) {
			best, bestMatches = i, found
		}
		if isData(row.cells) && widths[i] >= width && width > 2 {
			break
		}
	}
	return max(best, 0)
}

func nameSet(names []string) map[string]bool {
	set := make(map[string]bool, len(names))
	for _, name := range names {
		name = loose(name)
		set[name], set["# "+name] = true, true
	}
	return set
}

func matches(cells []Cell, names map[string]bool) (n int) {
	for _, cell := range cells {
		if names[loose(cell.String())] {
			n++
		}
	}
	return n
}

func filled(cells []Cell) (n int) {
	for _, cell := range cells {
		if !cell.blank() {
			n++
		}
	}
	return n
}

// isData is true of a row that is mostly numbers.
func isData(cells []Cell) bool {
	numbers := 0
	for _, cell := range cells {
		if isNumber(cell) {
			numbers++
		}
	}
	return 2*numbers > filled(cells)
}

// hasRowNames finds the layout of R's write.table: each row starts with a name of its own, for which the header has no field.
func hasRowNames(rows []row, width int) bool {
	names := map[string]bool{}
	endsInValue := false
	for _, row := range rows {
		name := row.cells[0]
		if len(row.cells) != width+1 || name.blank() || names[name.Text] || isNumber(name) && strings.Trim(name.Text, "0123456789") != "" {
			return false
		}
		names[name.Text] = true
		endsInValue = endsInValue || !row.cells[width].blank()
	}
	return endsInValue && len(rows) > 1
}

// An Index finds columns by name.
type Index struct {
	reader       *Reader
	exact, loose map[string][]int
}

// Index indexes the header. A column with no name answers to "column N", counted from 1.
func (r *Reader) Index() *Index {
	index := &Index{r, map[string][]int{}, map[string][]int{}}
	for i, name := range r.Header {
		if name == "" {
			name = placeName(i)
		}
		index.exact[name] = append(index.exact[name], i)
		index.loose[loose(name)] = append(index.loose[loose(name)], i)
	}
	return index
}

// All lists the columns of exactly this name or, failing that, of this name in another letter case or spacing.
func (x *Index) All(name string) ([]int, error) {
	if found := x.exact[name]; found != nil {
		return found, nil
	}
	if found := x.loose[loose(name)]; found != nil {
		return found, nil
	}
	if r := x.reader; r.headless {
		return nil, badinput.At(r.Place(r.headerLine), `there is no header to name a column %s, since the first row holds values; add a header row, or name columns by place, from "column 1" to %q`,
			Quote(name), placeName(len(r.Header)-1))
	}
	return nil, badinput.At(x.reader.Name, "there is no column %s; the columns are %s", Quote(name), List(x.reader.Header))
}

func (x *Index) hasAll(names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return x.loose[loose(name)] == nil })
}

// Find is the one column of a name.
func (x *Index) Find(name string) (int, error) {
	found, err := x.All(name)
	if err != nil {
		return 0, err
	}
	if len(found) > 1 {
		return 0, badinput.At(x.reader.Name, "columns %d and %d are both called %s; rename one", found[0]+1, found[1]+1, Quote(name))
	}
	return found[0], nil
}

// List quotes a few texts for a message, the last of them always.
func List(texts []string) string {
	const longest = 8
	var quoted []string
	for i, text := range texts {
		switch {
		case i < longest-1 || i == len(texts)-1:
			quoted = append(quoted, Quote(text))
		case i == longest-1:
			quoted = append(quoted, "…")
		}
	}
	return strings.Join(quoted, ", ")
}
