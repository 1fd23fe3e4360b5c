package dataset

import (
	"cmp"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset/random"
	"github.com/myriad/myriad/kernels"
)

// groupSplit keeps each group's rows in one part, so its counts only approach the shares.
type groupSplit struct {
	groupOf []int32 // of each row
	sizes   []int   // of each group
	strata  []int32 // of each group: the class of its rows, or 0
	groups  []int32 // outside the test part
	members []int32 // their rows
	test    []int32
	wanted  int     // validation rows, where there are no folds
	quotas  []int32 // the same, in each stratum
	folds   int
	seed    uint64
}

// splitByGroup takes each row's group, numbered from 0 with none empty. With classes, which must be one within each group,
// the split is stratified.
func splitByGroup(groupOf, classes []int32, shares [3]float64, spec *Spec) (splitter, error) {
	s := &groupSplit{groupOf: groupOf, sizes: make([]int, 1+slices.Max(groupOf)), folds: spec.Folds, seed: spec.Seed}
	s.strata = make([]int32, len(s.sizes))
	for row, group := range groupOf {
		if s.sizes[group]++; classes != nil {
			s.strata[group] = classes[row]
		}
	}
	outsideTest := max(spec.Folds, 1+count(shares[kernels.Validation] > 0))
	if len(s.sizes)-count(shares[kernels.Test] > 0) < outsideTest {
		return nil, badinput.At("data.group_column", "%d groups are too few for this split, which needs one for each part and fold", len(s.sizes))
	}
	sizes, err := partSizes(len(groupOf), shares)
	if err != nil {
		return nil, err
	}
	for group := range s.sizes {
		s.groups = append(s.groups, int32(group))
	}
	all := newPool(partition(len(groupOf), func(int) kernels.Part { return kernels.Train })[kernels.Train], classes)
	tests, _ := s.take(all.quotas(sizes[kernels.Test]), outsideTest, random.New(s.seed, random.Test, 0))
	s.groups = slices.DeleteFunc(s.groups, func(group int32) bool { return tests[group] })
	parts := partition(len(groupOf), func(row int) kernels.Part { return kernels.Test * kernels.Part(count(tests[groupOf[row]])) })
	s.members, s.test, s.wanted = parts[kernels.Train], parts[kernels.Test], sizes[kernels.Validation]
	if classes == nil {
		s.quotas = []int32{int32(s.wanted)}
	} else {
		s.quotas = newPool(s.members, classes).quotas(min(s.wanted, len(s.members)))
	}
	if s.wanted == 0 && s.folds == 0 {
		return &fixedSplit{parts}, nil
	}
	return s, nil
}

// take goes through the groups in random order and takes each that brings its stratum's rows nearer to the quota.
// It takes at least one, and leaves at least spare, and one in each stratum.
func (s *groupSplit) take(quotas []int32, spare int, stream random.Stream) (taken []bool, rows int) {
	taken = make([]bool, len(s.sizes))
	wanted, leftIn := slices.Clone(quotas), make([]int, len(quotas))
	for _, group := range s.groups {
		leftIn[s.strata[group]]++
	}
	left, smallest := len(s.groups), int32(-1)
	for _, i := range stream.Rand().Perm(len(s.groups)) {
		group := s.groups[i]
		if stratum, size := s.strata[group], s.sizes[group]; left > spare && leftIn[stratum] > 1 && 2*int(wanted[stratum]) > size {
			taken[group], rows, left = true, rows+size, left-1
			wanted[stratum], leftIn[stratum] = wanted[stratum]-int32(size), leftIn[stratum]-1
		}
		if smallest < 0 || s.sizes[group] < s.sizes[smallest] {
			smallest = group
		}
	}
	if rows == 0 && slices.Max(quotas) > 0 {
		taken[smallest], rows = true, s.sizes[smallest]
	}
	return taken, rows
}

// validating marks replicate k's validation groups. With folds, each shuffled group joins the smallest fold so far,
// one stratum after another.
func (s *groupSplit) validating(k int) (taken []bool, rows int) {
	if s.folds == 0 {
		return s.take(s.quotas, 1, random.New(s.seed, random.Validation, k))
	}
	taken = make([]bool, len(s.sizes))
	folds := make([]int, s.folds)
	order := random.New(s.seed, random.Folds, k/s.folds).Rand().Perm(len(s.groups))
	if len(s.quotas) > 1 {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(s.strata[s.groups[a]], s.strata[s.groups[b]]) })
	}
	for _, i := range order {
		group, fold := s.groups[i], slices.Index(folds, slices.Min(folds))
		folds[fold] += s.sizes[group]
		taken[group] = fold == k%s.folds
	}
	return taken, folds[k%s.folds]
}

func (s *groupSplit) rows(k int) [3][]int32 {
	taken, rows := s.validating(k)
	return divide(s.members, s.countsWith(rows), s.test, func(i int) bool { return taken[s.groupOf[s.members[i]]] })
}

func (s *groupSplit) counts(k int) [3]int {
	_, rows := s.validating(k)
	return s.countsWith(rows)
}

func (s *groupSplit) countsWith(validation int) [3]int {
	return [3]int{len(s.members) - validation, validation, len(s.test)}
}

func (s *groupSplit) equalCounts() bool {
	return (len(s.quotas) == 1 || s.folds > 0) && slices.Min(s.sizes) == slices.Max(s.sizes) && (s.folds == 0 || len(s.groups)%s.folds == 0)
}
