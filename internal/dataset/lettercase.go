package dataset

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/myriad/myriad/internal/table"
)

// answers are the short words that people type in either case.
var answers = []string{"y", "n", "yes", "no", "t", "f", "m", "x", "ok", "on", "off", "ja", "j", "si", "sí", "oui", "non"}

// caseMatters reports whether a column's labels that differ only in letter case, or in a last full stop, are different things, as Co and CO are,
// and not one thing typed in two ways. They are where one is a genotype such as Aa, or where the witnesses tell their rows apart.
// Wrongly parted classes do more harm than wrongly parted categories, so in a target only short labels are tried.
func caseMatters(column *table.Column, spellings []spelling, witnesses []*table.Column, isTarget bool) bool {
	const shortLabel = 3
	spellings = slices.Clone(spellings)
	slices.SortStableFunc(spellings, func(a, b spelling) int { return cmp.Compare(b.rows, a.rows) })
	commonest := map[string]spelling{}
	var pairs [][2]int // of words
	for _, s := range spellings {
		key := labelKey(s.label, false)
		first, seen := commonest[key]
		switch {
		case !seen:
			commonest[key] = s
		case labelKey(first.label, true) == labelKey(s.label, true):
		case isHeterozygous(first.label), isHeterozygous(s.label):
			return true
		case s.rows >= leastWitnessed && (!isTarget || utf8.RuneCountInString(key) <= shortLabel && !slices.Contains(answers, key)):
			pairs = append(pairs, [2]int{first.word, s.word})
		}
	}
	return pairs != nil && slices.ContainsFunc(witnesses, func(witness *table.Column) bool { return tellsApart(witness, column, pairs) })
}

// isHeterozygous is true of pairs of one letter, as in Aa, A/a and AaBB, of which some pair has both cases.
func isHeterozygous(label string) (mixed bool) {
	letters := []rune(strings.NewReplacer("/", "", " ", "").Replace(label))
	for pair := range slices.Chunk(letters, 2) {
		if len(pair) < 2 || !unicode.IsLetter(pair[0]) || unicode.ToLower(pair[0]) != unicode.ToLower(pair[1]) {
			return false
		}
		mixed = mixed || pair[0] != pair[1]
	}
	return mixed
}

// leastWitnessed is the fewest rows of a spelling that can show anything.
const leastWitnessed = 5

// tellsApart reports whether a witness differs beyond doubt between the rows of the two words of some pair.
// It compares the means of its numbers, and the shares of each of its first words.
func tellsApart(witness, column *table.Column, pairs [][2]int) bool {
	const beyondDoubt, mostWords = 5, 32 // standard errors
	for word := -1; word < min(len(witness.Words), mostWords); word++ {
		sums := make([]moments, len(column.Words))
		rows := make([]float64, len(column.Words))
		about := math.NaN()
		for row, value := range column.All() {
			spelled, seen := table.WordOf(value), witness.At(row)
			if word >= 0 {
				seen = float64(count(table.WordOf(seen) == word))
			}
			if spelled < 0 || math.IsNaN(seen) {
				continue
			}
			if math.IsNaN(about) {
				about = seen
			}
			sums[spelled].about, rows[spelled] = about, rows[spelled]+1
			sums[spelled].add(seen)
		}
		for _, pair := range pairs {
			a, b, m, n := sums[pair[0]], sums[pair[1]], rows[pair[0]], rows[pair[1]]
			// The variance is that of both together, which a rare value in a small sample cannot make small.
			mean := (a.sum + b.sum) / (m + n)
			variance := (a.squares+b.squares)/(m+n) - mean*mean
			if gap := a.sum/m - b.sum/n; min(m, n) >= leastWitnessed && variance > 1e-12*mean*mean && gap*gap > beyondDoubt*beyondDoubt*variance*(1/m+1/n) {
				return true
			}
		}
	}
	return false
}
