package dataset

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/table"
)

// A categoryFinder gives the category of a new row's text. Predictions and exports both go by it.
type categoryFinder struct {
	Input
	caseSensitive  bool
	missingWords   []string
	missingNumbers []float64
	byKey          map[string]int32
	byValue        map[float64]int32
	bySingle       map[float32]int32 // the fractions, since 0.1 that has been a float32 is 0.10000000149011612
	byTruth        map[bool]int32
}

// truthWords are the ways to write a truth value.
var truthWords = map[string]bool{
	"true": true, "t": true, "yes": true, "y": true, "1": true, "false": false, "f": false, "no": false, "n": false, "0": false,
}

func (s *Schema) newCategoryFinder(input Input) *categoryFinder {
	if len(input.Categories) == 0 {
		return nil
	}
	f := &categoryFinder{
		Input: input, caseSensitive: s.CaseSensitive || input.CaseSensitive, missingWords: s.missingWords(), missingNumbers: s.MissingNumbers(),
		byKey: map[string]int32{}, byValue: map[float64]int32{}, bySingle: map[float32]int32{}, byTruth: map[bool]int32{},
	}
	for code, category := range slices.Backward(input.Categories) {
		f.byKey[labelKey(category, f.caseSensitive)] = int32(code)
		if value, ok := table.NumberIn(category, input.mark()); ok {
			if f.byValue[value] = int32(code); value != math.Trunc(value) {
				f.bySingle[float32(value)] = int32(code)
			}
		}
		if truth, ok := truthWords[labelKey(category, false)]; ok {
			f.byTruth[truth] = int32(code)
		}
	}
	if len(f.byTruth) != 2 || len(input.Categories) != 2 {
		f.byTruth = nil
	}
	return f
}

// find goes by a text's spelling or, failing that, by its value: a spreadsheet saves 007 as 7, and a database true as 1.
func (f *categoryFinder) find(text string, mark byte) int32 {
	if table.IsMissingText(text, f.missingWords, f.missingNumbers) && !slices.Contains(f.Categories, text) {
		return missingCode(f.Categories)
	}
	if code, known := f.byKey[labelKey(text, f.caseSensitive)]; known {
		return code
	}
	if value, ok := table.NumberIn(text, mark); ok {
		if code, known := f.byValue[value]; known {
			return code
		} else if code, known := f.bySingle[float32(value)]; known && value != math.Trunc(value) {
			return code
		} else if slices.Contains(f.missingNumbers, value) {
			return missingCode(f.Categories)
		}
	}
	if truth, ok := truthWords[labelKey(text, false)]; ok && f.byTruth != nil {
		return f.byTruth[truth]
	}
	if f.Codes && table.IsFiller(text) || table.IsAmong(text, f.missingWords) {
		return missingCode(f.Categories)
	}
	return unseenCategory
}

// Spellings lists ways to write each category of an input, for programs that can only compare strings: all that the
// training data had, and the usual others. The codes index Categories, and −1 is a missing value.
func (s *Schema) Spellings(input Input) (spellings []string, codes []int) {
	f := s.newCategoryFinder(input)
	words := slices.Concat(input.Categories, input.Spellings, f.missingWords)
	if input.Codes {
		words = append(words, table.Fillers...)
	}
	if f.byTruth != nil {
		words = slices.AppendSeq(words, maps.Keys(truthWords))
	}
	for _, value := range slices.AppendSeq(slices.Clone(f.missingNumbers), maps.Keys(f.byValue)) {
		words = append(words, table.FormatNumber(value), table.FormatNumber(value)+".0")
	}
	found := map[string]int32{}
	for _, word := range words {
		lower := []rune(strings.ToLower(word))
		capital := strings.ToUpper(string(lower[:min(1, len(lower))])) + string(lower[min(1, len(lower)):])
		for _, text := range []string{word, string(lower), strings.ToUpper(word), capital} {
			code := f.find(text, input.mark())
			if code == unseenCategory {
				continue
			}
			found[text], found[" "+text], found[text+" "] = code, code, code
			if text == word || code < 0 {
				for _, padding := range input.Padding {
					found[padding[0]+text+padding[1]] = code
				}
			}
		}
	}
	spellings = slices.Sorted(maps.Keys(found))
	for _, spelling := range spellings {
		codes = append(codes, int(found[spelling]))
	}
	return spellings, codes
}
