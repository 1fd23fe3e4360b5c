package plan

import (
	"math"
	"sort"

	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/spec"
)

// What "auto" keeps. A few dozen curves are enough for bands across seeds.
const (
	autoWeightBytes = 256 << 20
	autoCurveBytes  = 64 << 20
	autoCurveSeeds  = 32
)

// decideKeep looks only at the whole spec, so that all shards agree.
func (s *Sweep) decideKeep(keep spec.Keep) {
	weights, curves, _ := s.detailBytes()
	seeds := func(amount spec.Amount, each, budget int64, most int) int {
		switch amount {
		case spec.All:
			return s.seeds
		case spec.None:
			return 0
		case spec.Auto:
			return max(1, sort.Search(min(s.seeds, most), func(last int) bool { return s.bytesBelow(last+1, each) > budget }))
		}
		return min(int(amount), s.seeds)
	}
	s.WeightSeeds = seeds(keep.Weights, weights, autoWeightBytes, s.seeds)
	s.CurveSeeds = seeds(keep.Curves, curves, autoCurveBytes, autoCurveSeeds)
}

// bytesBelow is what the first so many replicates take, given what one takes of every configuration.
// The configurations that stay in a race are taken to be of the mean size.
func (s *Sweep) bytesBelow(seeds int, each int64) int64 {
	return int64(float64(s.runsBelow(seeds)) / float64(len(s.Plan.Configurations)) * float64(each))
}

func (p *template) realBytes() int64 {
	if p.recipe.Precision == kernels.Float64 {
		return 8
	}
	return 4
}

// detailBytes is about what one replicate of every configuration takes for each optional part of its record.
func (s *Sweep) detailBytes() (weights, curves, inputs int64) {
	const count = 4
	for _, g := range s.groups {
		model, members := g.recipe.Model, int64(len(g.members))
		weights += members * (2*count + 1 + int64(model.Weights)*g.realBytes() + int64(model.Inputs+model.Targets())*store.ColumnBytes)
		for _, member := range g.members {
			// After the start, points lie five epochs apart at first, and later a quarter further each time.
			points := 1 + min(float64(member.epochs/5), 4+math.Log(float64(member.epochs)/20+1)/math.Log(1.25))
			if g.recipe.Batch == 0 { // these also log each of their first epochs
				points += float64(min(member.epochs, 4))
			}
			curves += count + int64(points)*store.PointBytes
		}
		if g.training.Prunes() {
			inputs += members * int64(count+(model.Inputs+7)/8)
		}
	}
	return weights, curves, inputs
}

// Disk estimates the bytes of the finished folder.
func (s *Sweep) Disk() int64 {
	weights, curves, inputs := s.detailBytes()
	configurations := int64(len(s.Plan.Configurations))
	plan := configurations*int64(60+10*len(s.Plan.Axes)) + 400*int64(len(s.Plan.Families)+len(s.Plan.Problems))
	return plan + s.bytesBelow(s.seeds, configurations*store.RecordBytes+inputs) + s.bytesBelow(s.WeightSeeds, weights) + s.bytesBelow(s.CurveSeeds, curves)
}

// A Shape is one network on one problem.
type Shape struct {
	Problem string
	// Network is like "30-8-4-2 tanh, softmax".
	Network string
	Weights int
	// Rows is the training, validation and test rows of the first replicate.
	Rows [3]int
	// Runs counts, in a race, those of the first round.
	Runs int
}

// Shapes lists the networks of each problem.
func (s *Sweep) Shapes() []Shape {
	var shapes []Shape
	positions := map[Shape]int{}
	for _, g := range s.groups {
		problem := &s.Plan.Problems[g.problem]
		shape := Shape{Problem: problem.Name, Network: g.network.name, Weights: g.recipe.Model.Weights, Rows: problem.Rows}
		if _, listed := positions[shape]; !listed {
			positions[shape] = len(shapes)
			shapes = append(shapes, shape)
		}
		seeds := s.seeds
		if s.IsRace() {
			seeds = s.Rounds[g.problem][0].Seeds
		}
		shapes[positions[shape]].Runs += len(g.members) * seeds
	}
	return shapes
}
