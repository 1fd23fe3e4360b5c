package table

import (
	"slices"
	"strings"
)

// A label is the kind of statistic that a row's words announce.
type label uint8

const (
	noLabel label = iota
	sumLabel
	meanLabel
	// otherLabel is that of a statistic which is not checked. It counts only in [findStatistics].
	otherLabel
)

var (
	// These stand alone or at either end of a label, as in "North total".
	sumWords = strings.Fields(`total totals subtotal subtotals sub-total sum sums all overall
		summe gesamt zwischensumme ergebnis gesamtergebnis somme sous-total suma totale totaal итого всего 合計 小計 合计 小计 总计`)
	meanWords = strings.Fields(`average averages avg mean means mittelwert durchschnitt moyenne promedio media 平均`)

	otherLabels = []string{"min", "minimum", "max", "maximum", "range", "count", "n", "median", "mode", "variance", "var",
		"sd", "std", "stdev", "stddev", "std dev", "st dev", "standard deviation", "se", "sem", "std error", "standard error"}
)

func labelOf(text string) label {
	if len(text) > 80 {
		return noLabel
	}
	text = strings.ToLower(strings.Trim(text, ":.() *"))
	first, _, _ := strings.Cut(text, " ")
	switch last := text[strings.LastIndexByte(text, ' ')+1:]; {
	case slices.Contains(meanWords, first), slices.Contains(meanWords, last):
		return meanLabel
	case slices.Contains(sumWords, first), slices.Contains(sumWords, last):
		return sumLabel
	case slices.Contains(otherLabels, strings.ReplaceAll(text, ".", "")):
		return otherLabel
	}
	return noLabel
}

// A labelUse counts the rows that have one word as a label, and those of them that turned out to be totals.
type labelUse struct {
	kind            label
	rows, confirmed int
}

// findLabels gives a use for each of a column's words, or nil where none is a label.
func findLabels(column *Column) (uses []labelUse) {
	for word, text := range column.Words {
		if kind := labelOf(text); kind != noLabel {
			if uses == nil {
				uses = make([]labelUse, len(column.Words))
			}
			uses[word].kind = kind
		}
	}
	return uses
}

// label is the first that any of a row's words has, or nil.
func (s *totalsSearch) label(row int) *labelUse {
	for i, uses := range s.labels {
		if uses == nil {
			continue
		}
		if word := WordOf(s.wordy[i].At(row)); word >= 0 && uses[word].kind != noLabel {
			return &uses[word]
		}
	}
	return nil
}

// keepLabels forgets the labels that fail a test, as the grade "Average" must, and resets the counts. It reports whether any failed.
func (s *totalsSearch) keepLabels(test func(labelUse) bool) (failed bool) {
	for _, uses := range s.labels {
		for word, use := range uses {
			if uses[word] = (labelUse{kind: use.kind}); use.kind != noLabel && !test(use) {
				uses[word].kind, failed = noLabel, true
			}
		}
	}
	return failed
}
