package dataset

import (
	"slices"

	"github.com/myriad/myriad/kernels"
)

// TrainingOnTestRows is the problem with its test rows among the training rows of every replicate. The validation rows stay
// as they are, and the table is shared. It is not for a [Problem.Fresh] one.
func (p *Problem) TrainingOnTestRows() *Problem {
	return &Problem{
		Name: p.Name, Schema: p.Schema, Rows: p.Rows, Lines: p.Lines, Hash: p.Hash + " without a test part",
		table: p.table, classes: p.classes, groups: p.groups, times: p.times, labelKeys: p.labelKeys,
		split: untestedSplit{p.split}, scaled: p.scaled, signed: p.signed,
	}
}

type untestedSplit struct{ splitter }

func (s untestedSplit) rows(k int) [3][]int32 {
	parts := s.splitter.rows(k)
	train := slices.Concat(parts[kernels.Train], parts[kernels.Test])
	slices.Sort(train)
	return [3][]int32{train, parts[kernels.Validation]}
}

func (s untestedSplit) counts(k int) [3]int {
	counts := s.splitter.counts(k)
	return [3]int{counts[kernels.Train] + counts[kernels.Test], counts[kernels.Validation]}
}

// Parts lists the training, validation and test rows of replicate k.
func (p *Problem) Parts(k int) [3][]int32 { return p.split.rows(k) }

// Examples gives some rows' raw inputs, their targets and their weights, which may be nil. A class is a 1 among 0s.
// The slices are the table's own, and must not be changed.
func (p *Problem) Examples(rows []int32) (inputs, targets [][]float64, weights []float64) {
	inputs, targets = make([][]float64, len(rows)), make([][]float64, len(rows))
	for i, row := range rows {
		values := p.table.Row(row)
		inputs[i], targets[i] = values[:p.table.Inputs], values[p.table.Inputs:][:p.table.Outputs()]
	}
	return inputs, targets, p.table.RowWeights(rows)
}
