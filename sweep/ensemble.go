package sweep

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/scores"
	"github.com/myriad/myriad/internal/store"
	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/sweep/internal/blend"
	"github.com/myriad/myriad/sweep/model"
)

// An ensemble mixes some configurations of a folder, each as the mean of its kept runs.
type ensemble struct {
	configurations []int
	shares         []float64
	// outOfFold has, for each row of the table, the mixed answer of the runs that validated on it, or nil if a configuration has none.
	outOfFold [][]float64
}

// candidates returns the first so many leaders of a folder's one problem that can be members of one model.
func (f *Folder) candidates(limit int) (configurations []int) {
	for _, leader := range f.Leaders(0, math.MaxInt) {
		c := leader.Configuration
		if len(configurations) < limit && len(f.KeptRuns(c)) > 0 && (configurations == nil || f.canMix(configurations[0], c)) {
			configurations = append(configurations, c)
		}
	}
	return configurations
}

func (f *Folder) canMix(a, b int) bool {
	same := func(key string) bool { return f.stored.Choice(a, key) == f.stored.Choice(b, key) }
	return same("output") && same("precision") && same("graph") && f.stored.Choice(a, "graph") == nil
}

// fitEnsemble finds the shares on the rows that all the candidates have validated on, and leaves out those that get none.
func (f *Folder) fitEnsemble(ctx context.Context, data *dataset.Problem, candidates []int) (*ensemble, error) {
	answers := make([][][]float64, len(candidates))
	for i, c := range candidates {
		var err error
		if answers[i], err = f.outOfFold(ctx, data, c); err != nil {
			return nil, err
		}
	}
	var rows []int32
	common := make([][][]float64, len(candidates))
	for row := range data.Rows {
		if blend.AllAnswer(answers, row) {
			rows = append(rows, int32(row))
			for i := range common {
				common[i] = append(common[i], answers[i][row])
			}
		}
	}
	shares := []float64{1}
	if rows != nil {
		shares = blend.Shares(common, truthOf(data, rows))
	}
	e := &ensemble{}
	var chosen [][][]float64
	for i, share := range shares {
		if share > 0 {
			e.configurations, e.shares, chosen = append(e.configurations, candidates[i]), append(e.shares, share), append(chosen, answers[i])
		}
	}
	e.outOfFold = blend.Mix(chosen, e.shares)
	return e, nil
}

func truthOf(data *dataset.Problem, rows []int32) blend.Truth {
	_, targets, weights := data.Examples(rows)
	return blend.Truth{Targets: targets, Weights: weights, Classifies: data.Task == dataset.Classification}
}

// outOfFold gives each row the mean answer of a configuration's runs that validated on it, or nil.
func (f *Folder) outOfFold(ctx context.Context, data *dataset.Problem, c int) ([][]float64, error) {
	means, counts := make([][]float64, data.Rows), make([]float64, data.Rows)
	for _, run := range f.KeptRuns(c) {
		m, err := f.modelOf(c, []store.Record{run}, nil)
		if err != nil {
			return nil, err
		}
		rows := data.Parts(run.Seed)[kernels.Validation]
		answers, err := answer(ctx, m, data, rows)
		if err != nil {
			return nil, err
		}
		for i, row := range rows {
			if counts[row]++; means[row] != nil {
				floats.Scale(1/counts[row], answers[i])
				floats.AddScaled(answers[i], 1-1/counts[row], means[row])
			}
			means[row] = answers[i]
		}
	}
	return means, nil
}

// answer gives a model's values or probabilities for some rows of a table.
func answer(ctx context.Context, m *model.Model, data *dataset.Problem, rows []int32) ([][]float64, error) {
	inputs, _, _ := data.Examples(rows)
	predictions, err := m.Predict(ctx, inputs)
	if err != nil {
		return nil, err
	}
	return append(predictions.Values, predictions.Probabilities...), nil
}

// mixedModel has the kept runs of each configuration, which divide its share among them.
func (f *Folder) mixedModel(configurations []int, shares []float64) (mixed *model.Model, err error) {
	for i, c := range configurations {
		m, err := f.modelOf(c, f.KeptRuns(c), nil)
		if err != nil || len(configurations) == 1 {
			return m, err
		}
		members := m.Members
		if i == 0 {
			mixed, m.Members = m, nil
		}
		for _, member := range members {
			member.Share, member.Network, member.Encoding = shares[i]/float64(len(members)), m.Network, m.Encoding
			mixed.Members = append(mixed.Members, member)
		}
	}
	return mixed, nil
}

// nonNegative marks the numeric targets that are never below 0 and have their long tail above, as prices and counts do.
func nonNegative(truth blend.Truth) (marks []bool) {
	for j := range truth.Targets[0] {
		values := scores.Column(truth.Targets, j)
		marks = append(marks, !truth.Classifies && slices.Min(values) >= 0 && stat.Skew(values, nil) > 0)
	}
	if !slices.Contains(marks, true) {
		return nil
	}
	return marks
}
