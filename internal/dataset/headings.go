package dataset

import (
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/table"
)

// refuseGroupHeadings refuses a first column that labels only the first row of each group, as a pivot table does, and
// as merged cells do once they are saved as text. Its blanks could mean "as above" or "missing".
func (l *loader) refuseGroupHeadings() error {
	at := slices.IndexFunc(l.frame.Columns, func(column *table.Column) bool { return column != nil && !l.isIndex(column) })
	if at < 0 || l.uses[at].categorical || l.uses[at].numeric || l.uses[at].splits || len(l.frame.Lines) < fewRows {
		return nil
	}
	column := l.frame.Columns[at]
	seen, labels, firstBlank := make([]bool, len(column.Words)), 0, -1
	for row, value := range column.All() {
		switch word := table.WordOf(value); {
		case word >= 0 && !seen[word]:
			seen[word], labels = true, labels+1
		case !isMissing(value) || row == 0:
			return nil
		case firstBlank < 0:
			firstBlank = row
		}
	}
	if labels < 2 || 2*labels > len(l.frame.Lines) {
		return nil
	}
	return badinput.At(l.frame.At(firstBlank, column), "the column has each label only once, above blank cells; fill the labels down, or, if the blanks are missing values, list the column under categorical")
}
