package table

import "slices"

// findStatistics lists the rows at a table's end that hold statistics which arithmetic does not confirm: medians,
// deviations, or sums that are out of date. Each such row must be unlike all the rows of data, and the block must be
// so in two ways: it follows the only blank row, has labels of its own, lacks words, or has numbers far out of range.
func findStatistics(f *Frame) (rows []int) {
	s, n := newTotalsSearch(f), len(f.Lines)
	first := max(3, n-longestFooter)
	// Two ways include one that needs no look at the rows of data.
	marked := false
	for row := first; row < n; row++ {
		marked = marked || s.label(row) != nil || s.isApart(row, row-1)
	}
	if !marked {
		return nil
	}
	s.clearTallies()
	full, gapped := slices.Clone(s.wordy), false // the columns that have a word in each row of data so far
	for row := range n {
		if use := s.label(row); use != nil {
			use.rows++
		}
	}
	for row := range n {
		afterGap := row > 0 && s.followsBlank(row, row-1)
		if row >= first && s.waysUnlike(row, full)+count(afterGap && !gapped) >= 2 {
			for ; row < n; row++ {
				rows = append(rows, row)
			}
			return rows
		}
		s.add(row)
		full, gapped = slices.DeleteFunc(full, func(column *Column) bool { return WordOf(column.At(row)) < 0 }), gapped || afterGap
	}
	return nil
}

// waysUnlike counts the ways in which the rows from one on differ from those above it. Each label is one way.
// It is 0 where any of them is like the rows above.
func (s *totalsSearch) waysUnlike(from int, full []*Column) int {
	var labels int
	var lacking, outside bool
	for row := from; row < len(s.Lines); row++ {
		use := s.label(row)
		labelled := use != nil && use.rows == 1
		lacks := slices.ContainsFunc(full, func(column *Column) bool { return WordOf(column.At(row)) < 0 })
		far := s.isFarOut(row)
		if !labelled && !lacks && !far {
			return 0
		}
		labels, lacking, outside = labels+count(labelled), lacking || lacks, outside || far
	}
	return labels + count(lacking) + count(outside)
}

// isFarOut is true where half or more of a row's numbers lie beyond their columns' range by twice its width.
func (s *totalsSearch) isFarOut(row int) bool {
	numbers, far := 0, 0
	for i, column := range s.numeric {
		value, t := column.At(row), s.tallies[i]
		margin := 2 * (t.most - t.least)
		numbers += count(value == value)
		far += count(t.count >= 10 && margin > 0 && (value > t.most+margin || value < t.least-margin))
	}
	return far > 0 && 2*far >= numbers
}
