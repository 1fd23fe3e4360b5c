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
	reader := newRecords(&lineInput{from: bytes.NewReader(start), endsInCR: d.endsInCR}, d)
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
	for _, delimiter := range delimiters {
		if !bytes.ContainsRune(start, delimiter) {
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
		widths, most, named := map[int]int{}, 0, false
		for _, record := range records {
			if len(record) > 1 {
				widths[len(record)]++
				most = max(most, widths[len(record)])
				named = named || !isNumber(Cell{Text: strings.Join(record, ",")})
			}
		}
		// One column of numbers with decimal commas is not two columns.
		if named && most > bestRows {
			best, bestRows = d, most
		} else if !named && most > 0 && bestRows == 0 && delimiter == ',' {
			best.delimiter = ';'
		}
	}
	if !best.bareQuotes && bytes.IndexByte(start, '"') >= 0 {
		_, best.bareQuotes = best.sample(start, len(start))
	}
	return best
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
		if !slices.ContainsFunc(record, func(field string) bool { return strings.ContainsAny(field, ",;|\t") && !isNumber(Cell{Text: field}) }) {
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
