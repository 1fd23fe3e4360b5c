package dataset

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset/random"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels"
)

var defaultShares = [3]float64{0.5, 0.25, 0.25}

// A splitter gives each replicate's training, validation and test rows, each in ascending order.
type splitter interface {
	rows(k int) [3][]int32
	counts(k int) [3]int
	equalCounts() bool
}

// fixedSplit is the same for every replicate.
type fixedSplit struct{ parts [3][]int32 }

func (s *fixedSplit) rows(int) [3][]int32 { return s.parts }
func (s *fixedSplit) counts(int) [3]int   { return (&engine.Data{Rows: s.parts}).Counts() }
func (s *fixedSplit) equalCounts() bool   { return true }

// partition lists the rows of each part.
func partition(rows int, partOf func(row int) kernels.Part) (parts [3][]int32) {
	for row := range rows {
		part := partOf(row)
		parts[part] = append(parts[part], int32(row))
	}
	return parts
}

// partSizes turns shares into numbers of rows. A part with a share has at least one.
func partSizes(rows int, shares [3]float64) ([3]int, error) {
	sizes := [3]int{rows}
	for _, part := range []kernels.Part{kernels.Validation, kernels.Test} {
		if shares[part] > 0 {
			sizes[part] = max(1, int(math.Round(shares[part]*float64(rows))))
			sizes[kernels.Train] -= sizes[part]
		}
	}
	if sizes[kernels.Train] < 1 {
		return sizes, badinput.At("data.split", "%d rows are too few to split as %.3g", rows, shares)
	}
	return sizes, nil
}

// A pool is rows in ascending order, each in a stratum: its class, or 0 in a regression.
type pool struct {
	members, strata []int32
	sizes           []int32 // of each stratum
}

func newPool(members, classes []int32) *pool {
	p := &pool{members: members, strata: make([]int32, len(members))}
	if classes != nil {
		for i, row := range members {
			p.strata[i] = classes[row]
		}
	}
	p.sizes = make([]int32, 1+slices.Max(p.strata))
	for _, stratum := range p.strata {
		p.sizes[stratum]++
	}
	return p
}

// quotas shares out n rows among the strata by largest remainder. Each keeps a row back for training if it can.
func (p *pool) quotas(n int) []int32 {
	quotas := make([]int32, len(p.sizes))
	remainders := make([]int64, len(p.sizes))
	order := make([]int, len(p.sizes))
	left := n
	for i, size := range p.sizes {
		exact := int64(size) * int64(n)
		quotas[i], remainders[i], order[i] = int32(exact/int64(len(p.members))), exact%int64(len(p.members)), i
		left -= int(quotas[i])
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(remainders[b], remainders[a]) })
	for keep := int32(1); left > 0; {
		before := left
		for _, i := range order {
			if left > 0 && quotas[i]+keep < p.sizes[i] {
				quotas[i]++
				left--
			}
		}
		if left == before {
			keep = 0
		}
	}
	return quotas
}

// draw takes each stratum's quota, n rows in all, in one pass that keeps the order (Knuth's algorithm S):
// a row is taken with probability wanted/left. It has no branch on chance, which could not be predicted.
func (p *pool) draw(quotas []int32, n int, stream random.Stream) (rest, taken []int32) {
	type tally struct{ wanted, left uint64 }
	var small [16]tally
	tallies := small[:0]
	for i, quota := range quotas {
		tallies = append(tallies, tally{uint64(quota), uint64(p.sizes[i])})
	}
	// Each row is written to both lists, so each has a spare place.
	both := make([]int32, len(p.members)+2)
	taken, rest = both[:n+1], both[n+1:]
	inTaken := 0
	for i, row := range p.members {
		t := &tallies[p.strata[i]]
		place, _ := bits.Mul64(stream.Uint64(), t.left)
		take := (place - t.wanted) >> 63
		t.wanted -= take
		t.left--
		taken[inTaken], rest[i-inTaken] = row, row
		inTaken += int(take)
	}
	return slices.Clip(rest[:len(rest)-1]), slices.Clip(taken[:n])
}

// randomSplit redraws the validation rows for each replicate, with the same number from each class.
type randomSplit struct {
	*pool
	validation []int32 // quotas
	size       int     // their sum
	test       []int32
	seed       uint64
}

func (s *randomSplit) rows(k int) [3][]int32 {
	train, validation := s.draw(s.validation, s.size, random.New(s.seed, random.Validation, k))
	return [3][]int32{train, validation, s.test}
}

func (s *randomSplit) counts(int) [3]int { return [3]int{len(s.members) - s.size, s.size, len(s.test)} }
func (s *randomSplit) equalCounts() bool { return true }

// splitAtRandom holds out the test rows once, and leaves the rest to be redrawn or folded. classes may be nil.
func splitAtRandom(rows int, classes []int32, shares [3]float64, spec *Spec) (splitter, error) {
	if spec.Folds > 0 {
		shares[kernels.Validation] = 0
	}
	sizes, err := partSizes(rows, shares)
	if err != nil {
		return nil, err
	}
	all := newPool(partition(rows, func(int) kernels.Part { return kernels.Train })[kernels.Train], classes)
	rest, test := all.draw(all.quotas(sizes[kernels.Test]), sizes[kernels.Test], random.New(spec.Seed, random.Test, 0))
	remaining, size := newPool(rest, classes), sizes[kernels.Validation]
	switch {
	case spec.Folds > len(rest):
		return nil, badinput.At("data.folds", "%d folds are more than the %d rows outside the test part; use fewer, as with --set data.folds=2", spec.Folds, len(rest))
	case spec.Folds > 0:
		return &foldSplit{remaining, spec.Folds, test, spec.Seed}, nil
	case size == 0:
		return &fixedSplit{[3][]int32{rest, nil, test}}, nil
	}
	return &randomSplit{remaining, remaining.quotas(size), size, test, spec.Seed}, nil
}

// foldSplit is repeated stratified k-fold validation: replicate k validates on fold k mod folds of shuffle k / folds.
type foldSplit struct {
	*pool
	folds int
	test  []int32
	seed  uint64
}

func (s *foldSplit) rows(k int) [3][]int32 {
	// The shuffled rows go to the folds round-robin, one stratum after another.
	turns := make([]int, len(s.sizes))
	for i := 1; i < len(turns); i++ {
		turns[i] = turns[i-1] + int(s.sizes[i-1])
	}
	validates := make([]bool, len(s.members))
	for _, i := range random.New(s.seed, random.Folds, k/s.folds).Rand().Perm(len(s.members)) {
		validates[i] = turns[s.strata[i]]%s.folds == k%s.folds
		turns[s.strata[i]]++
	}
	return divide(s.members, s.counts(k), s.test, func(i int) bool { return validates[i] })
}

// divide makes the parts from the rows outside the test part.
func divide(members []int32, counts [3]int, test []int32, validates func(i int) bool) [3][]int32 {
	train, validation := make([]int32, 0, counts[kernels.Train]), make([]int32, 0, counts[kernels.Validation])
	for i, row := range members {
		if validates(i) {
			validation = append(validation, row)
		} else {
			train = append(train, row)
		}
	}
	return [3][]int32{train, validation, test}
}

func (s *foldSplit) counts(k int) [3]int {
	size := (len(s.members) - k%s.folds + s.folds - 1) / s.folds
	return [3]int{len(s.members) - size, size, len(s.test)}
}

func (s *foldSplit) equalCounts() bool { return len(s.members)%s.folds == 0 }
