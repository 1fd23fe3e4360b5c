package table

import (
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"time"
)

// A numberFormat is what a cell's style says of its number. Dates, times and durations are all stored as days.
type numberFormat struct {
	date, clock, elapsed bool
	digits               int // of a code that is shown with leading zeros
}

// builtInFormat gives a format of the same kind as one that ECMA-376 defines by number (section 18.8.30).
func builtInFormat(id int) string {
	switch {
	case id == 46:
		return "[h]:mm:ss"
	case id >= 18 && id <= 21, id == 32, id == 33, id == 45, id == 47:
		return "h:mm:ss"
	case id >= 14 && id <= 22, id >= 27 && id <= 36, id >= 50 && id <= 58, id >= 71 && id <= 81:
		return "yyyy-mm-dd"
	}
	return ""
}

var (
	elapsedUnit = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\[(h+|m+|s+)\]`) })
	// formatLiteral matches what a format shows as it is, its colours and its locale.
	formatLiteral = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm`) })
)

func parseFormat(code string) numberFormat {
	code = strings.ToLower(code)
	if code != "" && strings.Trim(code, "0") == "" {
		return numberFormat{digits: len(code)}
	}
	letters := formatLiteral().ReplaceAllString(code, "")
	elapsed := elapsedUnit().MatchString(code)
	if !elapsed && strings.ContainsAny(strings.ReplaceAll(letters, ".0", ""), "#?") {
		return numberFormat{}
	}
	clock := elapsed || strings.ContainsAny(letters, "hs")
	return numberFormat{date: strings.ContainsAny(letters, "yd") || !clock && strings.Contains(letters, "m"), clock: clock, elapsed: elapsed}
}

func (b *workbook) loadFormats(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Own   []format `xml:"numFmts>numFmt"`
		Cells []format `xml:"cellXfs>xf"`
	}
	err := b.decode(part, &styles)
	own := map[int]numberFormat{}
	for _, format := range styles.Own {
		own[format.ID] = parseFormat(format.Code)
	}
	for _, style := range styles.Cells {
		format, ok := own[style.ID]
		if !ok {
			format = parseFormat(builtInFormat(style.ID))
		}
		b.formats = append(b.formats, format)
	}
	return err
}

// numberCell reads a stored number in the light of its style.
func (b *workbook) numberCell(stored string, style int) Cell {
	value, ok := parseFloat(stored)
	if !ok {
		return Cell{Text: stored}
	}
	var format numberFormat
	if style >= 0 && style < len(b.formats) {
		format = b.formats[style]
	}
	const lastDay, leapYear = 2_958_465, 366 // the last day is 9999-12-31
	milliseconds := math.Round(value * 86400e3)
	switch {
	case !(math.Abs(value) <= lastDay):
	case format.elapsed, format.clock && (value < 1 || !format.date && value < leapYear):
		cell := clockCell(milliseconds / 1e3)
		if format.elapsed {
			cell.form = elapsedForm
		}
		return cell
	case (format.date || format.clock) && value >= 0:
		day := 30
		if value < 60 { // Excel counts a 29 February 1900
			day++
		}
		epoch := time.Date(1899, 12, day, 0, 0, 0, 0, time.UTC)
		if b.from1904 {
			epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
		}
		return dateCell(time.UnixMilli(epoch.UnixMilli() + int64(milliseconds)))
	}
	cell := Cell{Number: value, Typed: true}
	switch {
	case math.Abs(value) >= 1<<53: // rounding would merge groups
		cell.Text = stored
	case format.digits > 1 && value >= 0 && value == math.Trunc(value):
		cell.Text = fmt.Sprintf("%0*.0f", format.digits, value)
	}
	return cell
}
