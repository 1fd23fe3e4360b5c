package dataset

import (
	"math"

	"github.com/myriad/myriad/internal/splitmix"
	"github.com/myriad/myriad/internal/table"
)

// Equal rows are either copies, made by a join or by oversampling, or else separate cases that happen to agree, as they
// must in a table of a few categories. A copy among the test rows flatters the error, while a separate case is just what
// new data would bring. The two are told apart by how often a row's values would meet by chance.

// A repeat is a set of rows with the same inputs and targets.
type repeat struct {
	first, rows int
	inputs      uint64 // their hash
	// expected is how many more such rows the table would have, if each input were drawn on its own.
	expected float64
}

// A valueKey gives bits that are equal where two rows of a column hold the same.
type valueKey func(row int) uint64

func numberKey(column *table.Column) valueKey {
	return func(row int) uint64 { return math.Float64bits(column.At(row)) }
}

// groupCopies makes a group of each row and its copies, unless the spec has them split.
func (l *loader) groupCopies(inputs []inputColumn, targets []*table.Column, p *Problem) {
	switch groups, copies := l.findCopies(inputs, targets, p.classes); {
	case groups == nil:
	case l.spec.SplitCopies:
		p.SplitCopies = copies
	default:
		p.groups = groups
		l.note("%d rows are copies of others, so each stays on the same side of every split as its original; if they are separate cases, set split_copies", copies)
	}
}

// findCopies numbers the rows so that copies share a number. It returns nil where there are too few copies to matter.
func (l *loader) findCopies(inputs []inputColumn, targets []*table.Column, classes []int32) (groups []int32, copies int) {
	var inputKeys, targetKeys []valueKey
	for _, input := range inputs {
		if input.levels == nil {
			inputKeys = append(inputKeys, numberKey(input.Column))
		} else {
			inputKeys = append(inputKeys, func(row int) uint64 { return uint64(input.of(input.At(row))) })
		}
	}
	for _, target := range targets {
		targetKeys = append(targetKeys, numberKey(target))
	}
	if classes != nil {
		targetKeys = []valueKey{func(row int) uint64 { return uint64(classes[row]) }}
	}
	// A sample decides. It is taken by the inputs' hash, which keeps equal rows together.
	const samples = 1 << 14
	hashes := hashRows(len(l.frame.Lines), inputKeys)
	repeats, _ := findRepeats(hashes, math.MaxUint64/uint64(1+len(hashes)/samples), inputKeys, targetKeys)
	if len(repeats) < max(fewRows, l.spec.Folds+1) || !manyCopies(repeats, classes) {
		return nil, 0
	}
	repeats, groups = findRepeats(hashes, math.MaxUint64, inputKeys, targetKeys)
	next := int32(0)
	for row, number := range groups {
		if r := repeats[number]; row == r.first || r.expected >= 1 {
			groups[row], next = next, next+1
		} else {
			groups[row] = groups[r.first]
		}
	}
	return groups, len(groups) - int(next)
}

func hashRows(rows int, columns []valueKey) []uint64 {
	hashes := make([]uint64, rows)
	for _, column := range columns {
		for row, hash := range hashes {
			hashes[row] = splitmix.At(hash+column(row), 0)
		}
	}
	return hashes
}

// findRepeats gathers the rows whose inputs' hash is at most a bound, and gives the repeat of each of them.
func findRepeats(hashes []uint64, bound uint64, inputs, targets []valueKey) (repeats []repeat, repeatOf []int32) {
	numbers := map[uint64]int32{}
	for row, hash := range hashes {
		if hash > bound {
			continue
		}
		for _, target := range targets {
			hash = splitmix.At(hash+target(row), 0)
		}
		number, seen := numbers[hash]
		if !seen {
			number = int32(len(repeats))
			numbers[hash], repeats = number, append(repeats, repeat{first: row, inputs: hashes[row], expected: float64(len(hashes))})
		}
		repeatOf = append(repeatOf, number)
		repeats[number].rows++
	}
	if len(repeats) < len(repeatOf) {
		weighRepeats(repeats, inputs) // not by the targets, which may follow from the inputs
	}
	return repeats, repeatOf
}

// weighRepeats multiplies each repeat's expected rows by the share of the other repeats that have its value in each column.
func weighRepeats(repeats []repeat, columns []valueKey) {
	const unshared = 0.1 // stands for the count of 0
	counts := map[uint64]int{}
	for _, column := range columns {
		clear(counts)
		for _, r := range repeats {
			if r.rows > 1 {
				counts[column(r.first)] = 0
			}
		}
		for _, r := range repeats {
			if n, wanted := counts[column(r.first)]; wanted {
				counts[column(r.first)] = n + 1
			}
		}
		for i, r := range repeats {
			if r.rows > 1 {
				repeats[i].expected *= max(unshared, float64(counts[column(r.first)]-1)) / float64(len(repeats))
			}
		}
	}
}

// manyCopies reports whether the rows that chance does not explain are a twentieth of the table, or a quarter of a class.
// Columns that depend on one another, such as a town and its height, also repeat beyond chance. But such rows
// are separate cases, which shows in their targets differing.
func manyCopies(repeats []repeat, classes []int32) bool {
	const unlikely, fewCopies = 0.01, 5
	withInputs := map[uint64]int{}
	for _, r := range repeats {
		withInputs[r.inputs]++
	}
	rows, copies, disputed := 0, 0, 0
	copiesIn, rowsIn := map[int32]int{}, map[int32]int{}
	for _, r := range repeats {
		class := int32(0)
		if classes != nil {
			class = classes[r.first]
		}
		if rows, rowsIn[class] = rows+r.rows, rowsIn[class]+r.rows; r.rows > 1 && r.expected < unlikely {
			copies, copiesIn[class] = copies+r.rows-1, copiesIn[class]+r.rows-1
			disputed += (r.rows - 1) * count(withInputs[r.inputs] > 1)
		}
	}
	many := 20*copies >= rows
	for class, n := range copiesIn {
		many = many || 4*n >= rowsIn[class] && n >= fewCopies
	}
	return many && copies >= fewCopies && 4*disputed < copies
}
