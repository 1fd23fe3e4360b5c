package table

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// A totals row sums or averages other rows. It is told from data by its arithmetic: the less likely it is that its
// numbers agree with those rows by chance, the less else has to mark it out. Evidence counts the decimal digits
// that agree, so 3 is a chance of about one in a thousand.

const (
	checkedColumns = 32   // of numbers, and of words
	lastRows       = 4    // of the table, where a grand total needs no label
	longestGroup   = 1000 // rows, above a subtotal that nothing marks out
)

// A tally sums a column's rows of data so far.
type tally struct {
	sum            float64
	count, nonzero int
	least, most    float64
}

// A totalsSearch goes through the rows once, downwards or upwards.
type totalsSearch struct {
	*Frame
	numeric []*Column
	steps   []float64 // of each numeric column's last digit
	wordy   []*Column
	labels  [][]labelUse // for each wordy column
	upwards bool
	// useGroups allows subtotals with no label. They are believed only where they divide the whole table between them.
	useGroups bool

	tallies []tally
	starts  [][]tally // the tallies at the table's start, and after the latest totals
}

// DropTotals leaves out the rows that total or describe others, and notes them. A table that a program gives in memory keeps all.
func (f *Frame) DropTotals() {
	if _, inMemory := f.source.(*memorySource); inMemory {
		return
	}
	var lines []int32
	for _, find := range []func(*Frame) []int{findTotals, findStatistics} {
		if len(f.Lines) < 3 {
			break
		}
		rows := find(f)
		for _, row := range rows {
			lines = append(lines, f.Lines[row])
		}
		if len(rows) > 0 {
			f.Keep(func(row int) bool {
				_, found := slices.BinarySearch(rows, row)
				return !found
			})
		}
	}
	if len(lines) == 0 {
		return
	}
	where := f.lineName(int(slices.Min(lines)))
	if len(lines) > 1 {
		where = fmt.Sprintf("%d rows, from %s to %s", len(lines), where, f.lineName(int(slices.Max(lines))))
	}
	f.note("passed over totals or statistics of the other rows: %s; keep_totals takes them as data", where)
}

// findTotals lists, in order, the rows that sum or average others.
func findTotals(f *Frame) []int {
	s := newTotalsSearch(f)
	if len(s.numeric) == 0 {
		return nil
	}
	labelledFirst := s.label(0) != nil
	rows := s.find()
	// Totals may also stand above their rows. The first row then has a label, or a column's extreme.
	extreme := false
	for i, column := range s.numeric {
		extreme = extreme || column.At(0) == s.tallies[i].most || column.At(0) == s.tallies[i].least
	}
	if len(rows) == 0 && (extreme || labelledFirst) {
		s = newTotalsSearch(f)
		s.upwards = true
		rows = s.find()
		slices.Reverse(rows)
	}
	return rows
}

func newTotalsSearch(f *Frame) *totalsSearch {
	s := &totalsSearch{Frame: f}
	for _, column := range f.Columns {
		if column == nil {
			continue
		}
		numbers, words, step := 0, 0, 1.0
		for row := range min(len(f.Lines), 50) {
			if value := column.At(row); value == value {
				if numbers++; numbers == 2 || numbers == 3 { // not the first, nor the later ones, which may be totals
					step = min(step, column.lastDigit(value))
				}
			} else if word := WordOf(value); word >= 0 && !IsFiller(column.Words[word]) {
				words++
			}
		}
		if numbers > words && len(s.numeric) < checkedColumns {
			s.numeric, s.steps = append(s.numeric, column), append(s.steps, step)
		}
		if len(column.Words) == 0 || len(s.wordy) == checkedColumns {
			continue
		}
		if labels := findLabels(column); labels != nil || words >= numbers {
			s.wordy, s.labels = append(s.wordy, column), append(s.labels, labels)
		}
	}
	return s
}

// lastDigit is the place value of a number's last digit: 0.01 for 3.25, and 1 for any whole number.
func (c *Column) lastDigit(value float64) float64 {
	_, fraction, _ := strings.Cut(c.Format(value), ".")
	return math.Pow10(-len(fraction))
}

// followsBlank is false in a file that has a blank row after every row.
func (s *totalsSearch) followsBlank(row, before int) bool {
	gap := s.Lines[row] - s.Lines[before]
	return max(gap, -gap) > min(s.Lines[1]-s.Lines[0], s.Lines[2]-s.Lines[1])
}

// isApart is true of a row that follows a blank one, or that lacks a word which the row before it has.
func (s *totalsSearch) isApart(row, before int) bool {
	return s.followsBlank(row, before) || slices.ContainsFunc(s.wordy, func(column *Column) bool {
		value := column.At(row)
		return value != value && WordOf(value) < 0 && WordOf(column.At(before)) >= 0
	})
}

// find lists the totals rows, in the order of the search. It scans again whenever it has believed too much.
func (s *totalsSearch) find() []int {
	s.useGroups = true
	for scans := 1; ; scans++ {
		const mostScans = 6
		rows, labelsHold, groupsHold := s.scan()
		switch {
		case !groupsHold:
			s.useGroups = false
			s.keepLabels(func(labelUse) bool { return true })
		case s.keepLabels(func(use labelUse) bool { return scans < mostScans && 4*use.confirmed >= 3*use.rows }):
			s.useGroups = true
		case !labelsHold:
			s.keepLabels(func(labelUse) bool { return false })
		default:
			return rows
		}
	}
}

// scan makes one pass. Labels, and groups, hold where the evidence for all of them together outweighs the number of tries.
func (s *totalsSearch) scan() (rows []int, labelsHold, groupsHold bool) {
	s.clearTallies()
	s.starts = [][]tally{slices.Clone(s.tallies)}
	var labelled, confirmed, groups int
	var forLabels, forGroups, forBestGroup float64
	since, ungrouped := 0, 0 // the rows of data after the latest total, and after the latest group
	for i, before, n := 0, 0, len(s.Lines); i < n; i++ {
		row := s.rowAt(i)
		use, total := s.label(row), false
		c := candidate{row: row, last: i >= n-lastRows}
		if use != nil {
			c.label, c.last = use.kind, i >= n-longestFooter
			use.rows, labelled = use.rows+1, labelled+1
		}
		if i > 0 && (use != nil || c.last || s.useGroups && since <= longestGroup) {
			c.apart = since == 0 || s.isApart(row, before)
			evidence, whole := s.evidence(c)
			switch {
			case evidence < 0, c.label == otherLabel:
			case use != nil:
				total, ungrouped = true, 0
				forLabels += evidence + float64(count(i >= n-lastRows && whole))
			case c.last && whole && (evidence >= 4 || c.apart && evidence >= 2):
				total = true
			case s.useGroups && since > 0 && (!c.last || !whole):
				tries := 1 + float64(since*count(!c.apart))
				evidence -= math.Log10(tries) + 0.5
				total, groups, ungrouped = true, groups+1, 0
				forGroups, forBestGroup = forGroups+evidence, max(forBestGroup, evidence)
			}
		}
		if before = row; !total {
			s.add(row)
			since, ungrouped = since+1, ungrouped+1
			continue
		}
		if use != nil {
			use.confirmed, confirmed = use.confirmed+1, confirmed+1
		}
		if rows = append(rows, row); since > 0 {
			const mostGroups = 64 // within a larger group
			if s.starts, since = append(s.starts, slices.Clone(s.tallies)), 0; len(s.starts) > mostGroups {
				s.starts = slices.Delete(s.starts, 1, 2)
			}
		}
	}
	labelsHold = confirmed == 0 || forLabels >= 1.5+math.Log10(float64(labelled))
	// A grand total alone must not vouch for a row above it that is a sum by chance.
	groupsHold = groups == 0 || ungrouped == 0 && forGroups >= 3 && forGroups-forBestGroup >= 1
	return rows, labelsHold, groupsHold
}

func (s *totalsSearch) rowAt(i int) int {
	if s.upwards {
		return len(s.Lines) - 1 - i
	}
	return i
}

// A candidate is a row, with what marks it out.
type candidate struct {
	row         int
	label       label
	apart, last bool
}

func (s *totalsSearch) clearTallies() {
	s.tallies = slices.Repeat([]tally{{least: math.Inf(1), most: math.Inf(-1)}}, len(s.numeric))
}

func (s *totalsSearch) add(row int) {
	for i, column := range s.numeric {
		if value, t := column.At(row), &s.tallies[i]; value == value {
			t.sum, t.count, t.nonzero = t.sum+value, t.count+1, t.nonzero+count(value != 0)
			if value < t.least {
				t.least = value
			}
			if value > t.most {
				t.most = value
			}
		}
	}
}

// evidence is the most that a row has for being a total of the rows since the latest total, since an earlier one,
// or, where whole is true, since the table's start. It is negative where the row is none of those.
func (s *totalsSearch) evidence(c candidate) (evidence float64, whole bool) {
	evidence = -1
	for i, start := range slices.Backward(s.starts) {
		if i < len(s.starts)-1 && c.label == noLabel && !c.apart && (!c.last || i > 0) {
			continue
		}
		if found := s.agreement(c, start, c.last && i == 0); found > evidence {
			evidence, whole = found, i == 0
		}
	}
	return evidence, whole
}

// agreement weighs a row against the rows since a start. Most of its numbers must be their sums, or all of them
// sums and means; under a label, half are enough. Means count only under a label that says so, or in a grand total.
func (s *totalsSearch) agreement(c candidate, start []tally, grand bool) float64 {
	labelled := c.label != noLabel
	var numbers, sums, means int
	var digits float64
	for i, column := range s.numeric {
		value, t := column.At(c.row), s.tallies[i]
		n, nonzero, sum := t.count-start[i].count, t.nonzero-start[i].nonzero, t.sum-start[i].sum
		if value != value || n == 0 || value == 0 && nonzero == 0 {
			continue
		}
		// A file may hold its numbers as they are shown, each rounded to its last digit.
		rounding := s.steps[i] * math.Sqrt(float64(n)) * float64(count(s.steps[i] < 1))
		relative := 1e-9
		if column.single {
			relative = 2e-7
		}
		isSum, sumDigits := column.agrees(value, sum, rounding+relative*math.Abs(t.sum), t)
		isMean, meanDigits := false, 0.0
		if !isSum && n > 1 && (c.label == meanLabel || grand) {
			isMean, meanDigits = column.agrees(value, sum/float64(n), rounding/float64(n)+relative*math.Abs(value), t)
		}
		switch numbers++; {
		case isSum && (nonzero > 1 || labelled || c.apart):
			sums, digits = sums+1, digits+sumDigits*float64(count(nonzero > 1))
			if value > t.most || value < t.least { // the more rows, the rarer that is
				digits += min(3, float64(nonzero)/4)
			}
		case isMean:
			means, digits = means+1, digits+meanDigits/2 // the middle of a column is where its values lie
		case 2*(numbers-sums-means) > len(s.numeric):
			return -1
		}
	}
	if numbers > 0 && (labelled && 2*(sums+means) >= numbers || 2*sums > numbers || sums+means == numbers || c.apart && grand && 2*sums == numbers) {
		return digits
	}
	return -1
}

// agrees reports whether a value is a statistic, up to a slack and to its own last digit, and to how many digits of the column's range.
func (c *Column) agrees(value, statistic, slack float64, all tally) (bool, float64) {
	gap := math.Abs(value - statistic)
	if !(gap <= slack+0.5) {
		return false, 0
	}
	half := c.lastDigit(value) / 2
	return gap <= slack+half, max(0, min(8, math.Log10((all.most-all.least)/(2*max(gap, half)))))
}
