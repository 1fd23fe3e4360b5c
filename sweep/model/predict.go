package model

import (
	"context"
	"math"
	"slices"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/dataset"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/kernels/cpu"
)

// batchValues is about how many inputs and outputs a batch holds, so that it stays in the cache.
const batchValues = 1 << 16

// leastScore is the floor of a class's score, which keeps the sum of a row's scores above zero.
const leastScore = 1e-30

// Predictions are a model's answers, one for each row.
type Predictions struct {
	// Labels and Probabilities are a classification's. The probabilities are in the order of the schema's Classes.
	Labels        []string
	Probabilities [][]float64
	// Values are a regression's, in the targets' own units and in the order of the schema's Targets.
	Values [][]float64
	// Summary says what was missing, unknown or out of range in the rows.
	Summary []string
}

// Predict answers for rows of raw numbers, in the order of [dataset.Schema.ColumnNames]. NaN is a missing value.
func (m *Model) Predict(ctx context.Context, rows [][]float64) (*Predictions, error) {
	p, err := m.newPredictor()
	if err != nil {
		return nil, err
	}
	for i, row := range rows {
		if len(row) != p.inputs {
			return nil, badinput.Errorf("row %d has %d inputs, but the model takes %d", i+1, len(row), p.inputs)
		}
		if at := slices.IndexFunc(row, func(x float64) bool { return math.Abs(x) > dataset.MaxMagnitude }); at >= 0 {
			return nil, badinput.Errorf("row %d, input %d: %g is out of range: numbers must lie within ±%g", i+1, at+1, row[at], dataset.MaxMagnitude)
		}
	}
	all := &Predictions{}
	for batch := range slices.Chunk(rows, p.batchRows) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		answers, err := p.predict(slices.Concat(batch...))
		if err != nil {
			return nil, err
		}
		all.add(answers)
	}
	return all, nil
}

// PredictTable answers for a table, whose columns it finds by name.
func (m *Model) PredictTable(ctx context.Context, source dataset.Source) (*Predictions, error) {
	all := &Predictions{}
	summary, err := m.stream(ctx, source, func(_ dataset.Batch, answers *Predictions) error {
		all.add(answers)
		return nil
	})
	if err != nil {
		return nil, err
	}
	all.Summary = summary
	return all, nil
}

func (p *Predictions) add(more *Predictions) {
	p.Labels = append(p.Labels, more.Labels...)
	p.Probabilities = append(p.Probabilities, more.Probabilities...)
	p.Values = append(p.Values, more.Values...)
}

// stream reads one batch while the one before is predicted and passed to use. It returns the stream's summary.
func (m *Model) stream(ctx context.Context, source dataset.Source, use func(dataset.Batch, *Predictions) error) ([]string, error) {
	p, err := m.newPredictor()
	if err != nil {
		return nil, err
	}
	rows, err := m.Schema.Open(source)
	if err != nil {
		return nil, err
	}
	defer func() { _ = rows.Close() }()
	done := make(chan error, 1)
	done <- nil
	for {
		batch, readErr := rows.Read(p.batchRows)
		for _, err := range []error{<-done, readErr, ctx.Err()} {
			if err != nil {
				return nil, err
			}
		}
		if batch.Rows == 0 {
			return rows.Summary(), nil
		}
		go func() {
			answers, err := p.predict(batch.Values)
			if err == nil {
				err = use(batch, answers)
			}
			done <- err
		}()
	}
}

// A predictor serves one call.
type predictor struct {
	*Model
	// inputs is the length of a raw row.
	inputs, batchRows int
	rows              []int32 // 0, 1, 2, ...
	networks          []*compiledPart
}

type compiledPart struct {
	*Model
	forward *cpu.Predictor
	// sources is the place in a raw row of each input of the network.
	sources       []int
	origin, units []float64
}

func (m *Model) newPredictor() (*predictor, error) {
	parts, err := m.parts()
	if err != nil {
		return nil, err
	}
	p, widest := &predictor{Model: m, inputs: m.Schema.Width()}, 0
	for _, part := range parts {
		compiled, err := part.compile()
		if err != nil {
			return nil, err
		}
		p.networks, widest = append(p.networks, compiled), max(widest, part.lowered.Inputs)
	}
	p.batchRows = max(64, batchValues/(widest+m.Coding.Outputs))
	for row := range p.batchRows {
		p.rows = append(p.rows, int32(row))
	}
	return p, nil
}

func (m part) compile() (p *compiledPart, err error) {
	p = &compiledPart{Model: m.Model, sources: m.Schema.Sources(m.Encoding)}
	for j, column := range m.Members[0].Columns[:m.lowered.Inputs] {
		scale := 1.0
		for _, member := range m.Members {
			scale = max(scale, math.Abs(member.Columns[j].Scale))
			if m.Encoding == dataset.Piecewise && member.Columns[j].Scale > column.Scale {
				column = member.Columns[j] // the narrowest bin has most need of float32's digits
			}
		}
		p.origin, p.units = append(p.origin, column.Shift), append(p.units, math.Ldexp(1, -math.Ilogb(scale)))
	}
	if p.forward, err = cpu.NewPredictor(m.lowered, m.Precision); err != nil {
		return nil, err
	}
	p.forward.Settings = m.Settings
	return p, nil
}

// addOutputs adds to sums the members' outputs, each in the targets' own units and times its share.
func (p *compiledPart) addOutputs(sums []float64, raw *engine.Table, rows []int32) error {
	table := dataset.RepeatColumns(raw, p.sources)
	table.Origin, table.Units = p.origin, p.units
	for _, member := range p.Members {
		outputs, err := p.forward.Predict(member.Weights, &engine.Data{Table: table, Rows: [3][]int32{rows}, Columns: member.Columns[:table.Inputs]})
		if err != nil {
			return err
		}
		share := member.share()
		for j, column := range member.Columns[table.Inputs:] {
			for i := j; i < len(sums); i += p.Coding.Outputs {
				sums[i] += share * (outputs[i]/column.Scale + column.Shift)
			}
		}
	}
	return nil
}

// predict averages the members' outputs for a batch of raw inputs.
func (p *predictor) predict(inputs []float64) (*Predictions, error) {
	rows, width := len(inputs)/p.inputs, p.Coding.Outputs
	mean := make([]float64, rows*width)
	for _, network := range p.networks {
		if err := network.addOutputs(mean, &engine.Table{Inputs: p.inputs, Values: inputs}, p.rows[:rows]); err != nil {
			return nil, err
		}
	}
	total := p.totalShare()
	for j := range width {
		for i, least := j, p.least(j); i < len(mean); i += width {
			mean[i] = max(mean[i]/total, least)
		}
	}
	if !p.classifies() {
		return &Predictions{Values: slices.Collect(slices.Chunk(mean, width))}, nil
	}
	classes := len(p.Schema.Classes)
	answers := &Predictions{Labels: make([]string, rows)}
	answers.Probabilities = slices.Collect(slices.Chunk(make([]float64, rows*classes), classes))
	for i, probabilities := range answers.Probabilities {
		answers.Labels[i] = p.Schema.Classes[p.classify(probabilities, mean[i*width:][:width])]
	}
	return answers, nil
}

// classify picks the class with the greatest output. A class's probability is its output's place between the
// coding's low and high values, cut to [0, 1] and divided by the row's sum. That leaves softmax outputs as they are.
func (m *Model) classify(probabilities, outputs []float64) (class int) {
	for j, output := range outputs {
		probabilities[j] = (output - m.Coding.Low) / (m.Coding.High - m.Coding.Low)
	}
	if len(outputs) == 1 {
		probabilities[0], probabilities[1] = 1-probabilities[0], probabilities[0]
	}
	for j, score := range probabilities {
		if score > probabilities[class] {
			class = j
		}
	}
	sum := 0.0
	for j, score := range probabilities {
		probabilities[j] = min(max(score, leastScore), 1)
		sum += probabilities[j]
	}
	for j := range probabilities {
		probabilities[j] /= sum
	}
	return class
}
