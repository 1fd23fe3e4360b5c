package dataset

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/dataset/generate"
	"github.com/myriad/myriad/internal/table"
)

// describe gives the first lines of the summary.
func (p *Problem) describe() []string {
	task := "regression of " + table.List(p.Targets)
	if p.Task == Classification {
		task = "classification into " + table.List(p.Classes)
	}
	counts := p.Counts(0)
	split := fmt.Sprintf("%d train, %d validation, %d test", counts[0], counts[1], counts[2])
	if !p.EqualCounts() {
		split = "about " + split
	}
	lines := []string{fmt.Sprintf("%s: %s (%s), %s, %s", p.Name, table.Plural(p.Rows, "row"), split, table.Plural(len(p.Inputs), "input"), task)}
	var categorical []string
	for _, input := range p.Inputs {
		if input.Categories != nil {
			categorical = append(categorical, fmt.Sprintf("%s (%d)", table.Quote(input.Name), len(input.Categories)))
		}
	}
	if categorical != nil {
		lines = append(lines, "took as categories "+strings.Join(categorical, ", "))
	}
	return lines
}

func filledNote(gaps int, columns []string) string {
	return fmt.Sprintf("filled %s from the training rows, in %s", table.Plural(gaps, "missing value"), table.List(columns))
}

// hash takes a generator by its name, since the last bits of its values may differ between processors.
func (p *Problem) hash(spec *Spec) string {
	sum := sha256.New()
	write := func(values ...any) { _, _ = fmt.Fprintf(sum, "%#v\n", values) }
	write(string(p.Task), p.scaled, p.Rows, spec.Folds, spec.Seed)
	if spec.Generator != "" {
		write(spec.Generator, generate.Version)
	} else {
		for i, input := range p.Inputs {
			write(table.Fold(input.Name), p.labelKeys[i])
		}
		write(labelKeys(p.Targets, p.CaseSensitive), p.labelKeys[len(p.Inputs)])
		hashSlice(sum.Write, p.table.Values)
		// A unit is a power of two, so it changes a run only where float32 would overflow or underflow without it.
		if slices.ContainsFunc(p.table.Units, func(unit float64) bool { return unit < 1 || unit > 1<<54 }) {
			hashSlice(sum.Write, p.table.Units)
		}
	}
	for _, rows := range p.split.rows(0) {
		write(len(rows))
		hashSlice(sum.Write, rows)
	}
	if groups, ok := p.split.(*groupSplit); ok {
		write(groups.wanted)
	}
	hashSlice(sum.Write, p.groups)
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func labelKeys(labels []string, caseSensitive bool) []string {
	keys := make([]string, len(labels))
	for i, label := range labels {
		keys[i] = labelKey(label, caseSensitive)
	}
	return keys
}

func hashSlice[T int32 | float64](write func([]byte) (int, error), values []T) {
	var buffer []byte
	for chunk := range slices.Chunk(values, 4096) {
		buffer, _ = binary.Append(buffer[:0], binary.LittleEndian, chunk)
		_, _ = write(buffer)
	}
}
