package dataset

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/myriad/myriad/internal/table"
)

// labelKey is equal for the spellings of one label. "3.0" is how pandas writes 3 in a column with gaps.
func labelKey(word string, caseSensitive bool) string {
	if whole, ok := strings.CutSuffix(word, ".0"); ok && strings.Trim(whole, "-0123456789") == "" {
		word = whole
	}
	if caseSensitive {
		return table.Tidy(word)
	}
	if word = table.Fold(word); len(word) > 1 {
		return strings.TrimSuffix(word, ".")
	}
	return word
}

// levels are the categories of a column, in order.
type levels struct {
	labels []string
	keys   []string // of each label, with a number as a format that stores numbers gives it
	codes  []int32  // for each of the column's words
	merged []string // two spellings of one category, if there are any
	// caseFound is true where the data showed that letter case matters.
	caseFound bool
}

func (v *levels) of(value float64) int32 {
	if word := table.WordOf(value); word >= 0 {
		return v.codes[word]
	}
	return missingCode(v.labels)
}

// missingCode is the category of a missing value: the last, where blank is one.
func missingCode(categories []string) int32 {
	if last := len(categories) - 1; categories[last] == "" {
		return int32(last)
	}
	return missingCategory
}

// A spelling is one of a column's words.
type spelling struct {
	word, rows int
	// label is the word as it is shown, and plain the same with a number in its shortest digits.
	label, plain string
	key          string
	number       float64 // +Inf for other text
}

// spellingsOf turns the column's numbers into words, and lists the words that its rows hold.
func (l *loader) spellingsOf(column *table.Column) ([]spelling, error) {
	column.Spell()
	rows := make([]int, len(column.Words))
	for row, value := range column.All() {
		word := table.WordOf(value)
		if word < 0 {
			continue
		}
		if rows[word]++; rows[word] == 1 {
			if err := table.CheckText(func() string { return l.frame.At(row, column) }, column.Words[word]); err != nil {
				return nil, err
			}
		}
	}
	var spellings []spelling
	for word, text := range column.Words {
		if rows[word] == 0 {
			continue
		}
		s := spelling{word: word, rows: rows[word], label: text, plain: text}
		if value, isNumber := column.Values[word]; isNumber && !table.IsZeroPadded(text) {
			// 1.1 and 1.10 may be two versions or codes, but 3, +3 and 3.00 are one.
			if s.plain = table.FormatNumber(value); value == math.Trunc(value) && math.Abs(value) < 1<<53 && strings.Trim(text, "+-0123456789., ") == "" {
				s.label = s.plain
			}
		}
		spellings = append(spellings, s)
	}
	return spellings, nil
}

// findLevels merges the spellings of each category under the commonest. Numbers come first, by value, then words.
// The witnesses are the columns that could show two spellings to be different things.
func (l *loader) findLevels(column *table.Column, witnesses []*table.Column) (*levels, error) {
	spellings, err := l.spellingsOf(column)
	if err != nil {
		return nil, err
	}
	v := &levels{codes: make([]int32, len(column.Words))}
	v.caseFound = !l.spec.CaseSensitive && caseMatters(column, spellings, witnesses, l.uses[column.Index].target)
	caseSensitive := l.spec.CaseSensitive || v.caseFound
	for i := range spellings {
		s := &spellings[i]
		s.key, s.plain = labelKey(s.label, caseSensitive), labelKey(s.plain, caseSensitive)
		if s.number, err = strconv.ParseFloat(s.plain, 64); err != nil {
			s.number = math.Inf(1)
		}
	}
	slices.SortStableFunc(spellings, func(a, b spelling) int {
		return cmp.Or(cmp.Compare(a.number, b.number), cmp.Compare(a.key, b.key), cmp.Compare(b.rows, a.rows))
	})
	for i, s := range spellings {
		text := table.Tidy(s.label)
		if i == 0 || s.key != spellings[i-1].key {
			v.labels, v.keys = append(v.labels, text), append(v.keys, s.plain)
		} else if label := v.labels[len(v.labels)-1]; v.merged == nil && labelKey(text, true) != labelKey(label, true) {
			v.merged = []string{text, label}
		}
		v.codes[s.word] = int32(len(v.labels) - 1)
	}
	return v, nil
}

// dropTestOnly makes the categories that only test rows have unseen ones, so that those rows cannot shape the network.
// A column that only they fill stays as it is, and is switched off by scaling.
func (v *levels) dropTestOnly(column *table.Column, test []int32) {
	seen := make([]bool, len(v.labels))
	for row, value := range column.All() {
		if len(test) > 0 && int(test[0]) == row {
			test = test[1:]
		} else if word := table.WordOf(value); word >= 0 {
			seen[v.codes[word]] = true
		}
	}
	if !slices.Contains(seen, true) {
		return
	}
	var labels, keys []string
	codes := slices.Repeat([]int32{unseenCategory}, len(seen))
	for code, label := range v.labels {
		if seen[code] {
			codes[code], labels, keys = int32(len(labels)), append(labels, label), append(keys, v.keys[code])
		}
	}
	for word, code := range v.codes {
		v.codes[word] = codes[code]
	}
	v.labels, v.keys = labels, keys
}

// otherSpellings lists the column's words that stand for a missing value, or for a category and are not its label.
func (v *levels) otherSpellings(column *table.Column) (texts []string) {
	texts = slices.Clone(column.MissingTexts)
	listed := make([]bool, len(column.Words))
	for _, value := range column.All() {
		if word := table.WordOf(value); word >= 0 && !listed[word] {
			if listed[word] = true; v.codes[word] >= 0 && column.Words[word] != v.labels[v.codes[word]] {
				texts = append(texts, column.Words[word])
			}
		}
	}
	slices.Sort(texts)
	return texts
}

func (l *loader) noteSpellings(column *table.Column, v *levels) {
	if v.caseFound {
		l.note("kept capital and small letters, and full stops, apart in column %s, where they mark different things", table.Quote(column.Name))
	}
	if v.merged != nil {
		l.note("took %s as %s in column %s, and others like it; case_sensitive keeps them apart",
			table.Quote(v.merged[0]), table.Quote(v.merged[1]), table.Quote(column.Name))
	}
}
