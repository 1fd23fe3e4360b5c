package dataset

import (
	"math"
	"slices"

	"github.com/myriad/myriad/internal/engine"
)

// role is what a column of a table holds.
type role uint8

const (
	numberInput role = iota
	categoryInput
	numberTarget
	classTarget
	rowWeight
)

const (
	// leastDeviation, in a column's unit, is where it counts as constant: a smaller one's inverse could overflow float32.
	leastDeviation = 1e-30
	// squashMargin is the share of a squashing output's range that scaled targets leave free at each end.
	squashMargin = 0.1
)

// A scaler fits each column's map on training rows.
type scaler struct {
	roles    []role
	standard bool
	coding   Coding
}

func newScaler(p *Problem, coding Coding) scaler {
	var roles []role
	for _, input := range p.Inputs {
		if input.Categories == nil {
			roles = append(roles, numberInput)
		}
		roles = append(roles, slices.Repeat([]role{categoryInput}, len(input.Categories))...)
	}
	target := numberTarget
	if p.Task == Classification {
		target = classTarget
	}
	roles = append(roles, slices.Repeat([]role{target}, coding.Outputs)...)
	if p.Weighted() {
		roles = append(roles, rowWeight)
	}
	return scaler{roles, p.scaled, coding}
}

// moments are a column's sums, taken about one of its values so that a constant column sums to exactly 0.
type moments struct{ about, sum, squares, missing float64 }

func (s *scaler) fit(table *engine.Table, train []int32) []engine.Affine {
	width := table.Columns()
	var small [32]moments
	columns := append(small[:0], make([]moments, width)...)
	for c := range columns {
		for _, row := range train {
			if columns[c].about = table.Values[int(row)*width+c]; !math.IsNaN(columns[c].about) {
				break
			}
		}
	}
	total := float64(len(train))
	if table.Weighted {
		total = accumulateWeighted(columns, table, train)
	} else {
		accumulate(columns, table.Values, train)
	}

	affines := make([]engine.Affine, width)
	for c, m := range columns {
		var mean, deviation float64
		if n := total - m.missing; n > 0 {
			offset := m.sum / n
			mean, deviation = m.about+offset, math.Sqrt(max(0, m.squares/n-float64(offset*offset)))
		}
		unit := 1.0
		if table.Units != nil {
			unit = table.Units[c]
		}
		affines[c] = s.affine(s.roles[c], mean, deviation, unit, m.missing == total)
		if s.roles[c] == numberTarget && s.standard && s.coding.Low != s.coding.High {
			affines[c] = s.squash(table, train, c, unit)
		}
	}
	if table.Weighted {
		affines[width-1] = engine.Affine{Scale: float64(len(train)) / total}
	}
	return affines
}

// accumulate adds four rows at a time, which keeps a column's sums in registers. The conversions forbid
// fused multiply-adds, so that every processor fits the same bits.
func accumulate(columns []moments, values []float64, rows []int32) {
	width := len(columns)
	row := func(i int) []float64 { return values[int(rows[i])*width:][:width] }
	for ; len(rows) >= 4; rows = rows[4:] {
		r0, r1, r2, r3 := row(0), row(1), row(2), row(3)
		for c := range columns {
			m := &columns[c]
			d0, d1, d2, d3 := r0[c]-m.about, r1[c]-m.about, r2[c]-m.about, r3[c]-m.about
			if sum := (d0 + d1) + (d2 + d3); sum == sum {
				m.sum += sum
				m.squares += (float64(d0*d0) + float64(d1*d1)) + (float64(d2*d2) + float64(d3*d3))
			} else {
				m.add(r0[c], r1[c], r2[c], r3[c])
			}
		}
	}
	for i := range rows {
		for c, value := range row(i) {
			columns[c].add(value)
		}
	}
}

func (m *moments) add(values ...float64) {
	for _, value := range values {
		if d := value - m.about; d == d {
			m.sum += d
			m.squares += float64(d * d)
		} else {
			m.missing++
		}
	}
}

// affine fills with the training mean. An input from which training can learn nothing is switched off, so that
// its untrained weights never act. Categories are centred only: scaling would make a rare one huge.
func (s *scaler) affine(role role, mean, deviation, unit float64, empty bool) engine.Affine {
	constant := deviation < leastDeviation*unit
	switch {
	case role == classTarget, role == numberTarget && !s.standard:
		return engine.Affine{Scale: 1}
	case role == numberTarget && constant:
		return engine.Affine{Shift: mean, Scale: 1 / unit}
	case empty, role == categoryInput && mean == 0, s.standard && constant:
		return engine.Affine{Shift: mean}
	case !s.standard:
		return engine.Affine{Scale: 1, Fill: mean}
	case role == categoryInput:
		return engine.Affine{Shift: mean, Scale: 1}
	}
	return engine.Affine{Shift: mean, Scale: 1 / deviation}
}

// squash maps a target's training range into the range of a squashing output unit, which could not reach standard scores.
func (s *scaler) squash(table *engine.Table, train []int32, column int, unit float64) engine.Affine {
	least, most := math.Inf(1), math.Inf(-1)
	for _, row := range train {
		value := table.Values[int(row)*table.Columns()+column]
		least, most = min(least, value), max(most, value)
	}
	scale := 1 / unit
	if most-least >= leastDeviation*unit {
		scale = (1 - 2*squashMargin) * (s.coding.High - s.coding.Low) / (most - least)
	}
	return engine.Affine{Shift: (least+most)/2 - (s.coding.Low+s.coding.High)/2/scale, Scale: scale}
}

// origin is the median of each numeric column over a sample of training rows.
func (s *scaler) origin(table *engine.Table, train []int32) []float64 {
	const samples = 63
	origin := make([]float64, table.Columns())
	var values []float64
	for c := range origin {
		if s.roles[c] != numberInput && s.roles[c] != numberTarget {
			continue
		}
		values = values[:0]
		for i := 0; i < len(train); {
			value := table.Values[int(train[i])*len(origin)+c]
			if i++; !math.IsNaN(value) {
				values = append(values, value)
				i += len(train) / samples
			}
		}
		if slices.Sort(values); len(values) > 0 {
			origin[c] = values[len(values)/2]
		}
	}
	return origin
}
