package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

// delimiters are in order of preference: a comma may also be a decimal mark.
var delimiters = []rune{'\t', ';', '|', ',', ' '}

// A dialect is how a text file cuts its rows into fields.
type dialect struct {
	delimiter rune
	endsInCR  bool
	// bareQuotes is true where a field that is not quoted holds a quote, as in 5" pipe.
	bareQuotes bool
}

// sample reads the first rows of a text. bareQuotes is true where some have a quote inside a field that is not quoted.
func (d dialect) sample(start []byte, rows int) (records [][]string, bareQuotes bool) {
	reader := newRecords(&lineInput{from: bytes.NewReader(start), endsInCR: d.endsInCR, tabsAreSpaces: d.delimiter == ' '}, d)
	reader.ReuseRecord = false
	for range rows {
		record, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err == nil {
			records = append(records, record)
		}
		bareQuotes = bareQuotes || errors.Is(err, csv.ErrBareQuote)
	}
	return records, bareQuotes
}

// findDialect picks the delimiter that cuts most of the first rows into one same number of fields.
func findDialect(start []byte, endsInCR bool, wanted []string) dialect {
	const rows = 200
	best, bestRows := dialect{delimiter: ',', endsInCR: endsInCR}, 0
	var bestRecords [][]string
	for _, delimiter := range delimiters {
		if !bytes.ContainsRune(start, delimiter) && (delimiter != ' ' || best.delimiter != '\t') {
			continue
		}
		d := dialect{delimiter: delimiter, endsInCR: endsInCR}
		records, bareQuotes := d.sample(start, rows)
		if bareQuotes {
			d.bareQuotes = true
			records, _ = d.sample(start, rows)
		}
		if delimiter == ' ' {
			records = spacedRecords(records, start, wanted)
		}
		_, most := commonestWidth(records)
		named := slices.ContainsFunc(records, func(record []string) bool {
			return len(record) > 1 && !isNumber(Cell{Text: strings.Join(record, ",")})
		})
		better := most > bestRows
		if delimiter == ' ' && best.delimiter == '\t' {
			better = most >= bestRows && tabsMiscut(bestRecords, records, wanted)
		}
		// One column of numbers with decimal commas is not two columns.
		if named && better {
			best, bestRows, bestRecords = d, most, records
		} else if !named && most > 0 && bestRows == 0 && delimiter == ',' {
			best.delimiter = ';'
		}
	}
	if !best.bareQuotes && bytes.IndexByte(start, '"') >= 0 {
		_, best.bareQuotes = best.sample(start, len(start))
	}
	return best
}

// commonestWidth is the number of fields, other than one, that most records have, and how many have it.
func commonestWidth(records [][]string) (width, most int) {
	widths := map[int]int{}
	for _, record := range records {
		if n := len(record); n > 1 {
			if widths[n]++; widths[n] > most {
				width, most = n, widths[n]
			}
		}
	}
	return width, most
}

// tabsMiscut reports whether a text's tabs are only space: they leave several numbers in one field, or give the wrong
// width to a row of numbers or to the header, and cutting at all space would not. Otherwise a field may hold spaces, or be empty.
func tabsMiscut(byTabs, bySpace [][]string, wanted []string) bool {
	wordsOf := func(text string) (words []Cell) {
		for word := range strings.FieldsSeq(text) {
			words = append(words, Cell{Text: word})
		}
		return words
	}
	severalNumbers := func(field string) bool {
		words := wordsOf(field)
		return len(words) > 1 && isData(words) && !isNumber(textCell(field))
	}
	tabWidth, _ := commonestWidth(byTabs)
	spaceWidth, _ := commonestWidth(bySpace)
	return slices.ContainsFunc(byTabs, func(record []string) bool {
		words := wordsOf(strings.Join(record, " "))
		fits := len(record) == tabWidth || len(record) >= len(words) && !slices.Contains(record[:len(words)], "")
		return len(record) == tabWidth && slices.ContainsFunc(record, severalNumbers) ||
			!fits && len(words) == spaceWidth && (isData(words) || matches(words, nameSet(wanted)) > 0)
	})
}

// spacedRecords keeps the records that speak for spaces as the delimiter. Spaces also stand inside fields, so
// they count only where no other delimiter is left over, or between quoted names, as R's write.table leaves them.
func spacedRecords(records [][]string, start []byte, wanted []string) (kept [][]string) {
	if firstLine, _, _ := bytes.Cut(start, []byte("\n")); bytes.Contains(firstLine, []byte(`" "`)) {
		return records
	}
	names := nameSet(wanted)
	for _, record := range records {
		record = slices.DeleteFunc(record, func(field string) bool { return field == "" })
		if len(record) > 1 && names[loose(strings.Join(record, " "))] {
			return nil // one column, whose name has a space
		}
		if !slices.ContainsFunc(record, func(field string) bool { return strings.ContainsAny(field, ",;|") && !isNumber(Cell{Text: field}) }) {
			kept = append(kept, record)
		}
	}
	cut := 0
	for _, record := range kept {
		cut += count(len(record) > 1)
	}
	if 2*cut <= len(records) || len(kept[0]) == 1 && names[loose(kept[0][0])] {
		return nil
	}
	return kept
}
