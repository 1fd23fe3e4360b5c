package generate

import (
	"iter"
	"math"
	"math/rand/v2"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/myriad/myriad/internal/dataset/random"
)

// A Process is y = √(1 − Noise)·(g(x) − mean)/deviation + √Noise·u, with x uniform in [−1, 1] and u standard normal.
type Process struct {
	Name      string
	Noise     float64
	structure *structure
}

// Processes are those of Finnoff, Hergert and Zimmermann.
var Processes = []Process{
	{"exp_0_n", 0, &bumps}, {"exp_3_n", 0.3, &bumps}, {"exp_6_n", 0.6, &bumps},
	{"id_7_n", 0.7, &linearSum}, {"id_8_n", 0.8, &linearSum}, {"id_9_n", 0.9, &linearSum},
	{"n_0_id", 0, &linearProduct}, {"n_1_id", 0.1, &linearProduct}, {"n_2_id", 0.2, &linearProduct},
	{"n_0_sin", 0, &sineProduct}, {"n_1_sin", 0.1, &sineProduct}, {"n_2_sin", 0.2, &sineProduct},
	{"net_0_n", 0, &network}, {"net_3_n", 0.3, &network}, {"net_6_n", 0.6, &network},
	{"sin_0_n", 0, &sineSum}, {"sin_3_n", 0.3, &sineSum}, {"sin_6_n", 0.6, &sineSum},
}

// A structure is a function g of the relevant inputs. It is the same in every replicate.
type structure struct {
	inputs, relevant int
	rows             [3]int
	g                func(x []float64) float64
	mean, deviation  float64 // of g
}

func (p Process) generator() *Generator {
	s := p.structure
	gain, noise := math.Sqrt(1-p.Noise)/s.deviation, math.Sqrt(p.Noise)
	fill := func(rows iter.Seq[[]float64], random *rand.Rand) {
		// Each process has rows of its own, so that a study's problems are independent.
		random = rand.New(rand.NewChaCha8(p.key(random.Uint64())))
		for row := range rows {
			for i := range s.inputs {
				row[i] = 2*random.Float64() - 1
			}
			row[s.inputs] = gain*(s.g(row[:s.relevant])-s.mean) + noise*random.NormFloat64()
		}
	}
	return &Generator{Inputs: s.inputs, Relevant: s.relevant, Rows: s.rows, Fresh: true, Fill: fill}
}

func (p Process) key(replicate uint64) (key [32]byte) {
	for i := range 8 {
		key[i] = byte(replicate >> (8 * i))
	}
	copy(key[8:], p.Name)
	return key
}

// The coefficients aₖ, which the paper does not give.
var (
	slopes             = []float64{1, -1.25, 1.5, -1.75, 2}
	sumFrequencies     = []float64{1, -1.5, 2, -2.5, 3}
	productFrequencies = []float64{1.5, 2, 2.5}
)

var (
	linearSum = structure{
		inputs: 10, relevant: 5, rows: [3]int{200, 100, 1000},
		g:         func(x []float64) float64 { return floats.Dot(slopes, x) },
		deviation: math.Sqrt(floats.Dot(slopes, slopes) / 3),
	}
	// The coefficients of a product only scale it.
	linearProduct = structure{
		inputs: 10, relevant: 3, rows: [3]int{1400, 600, 1000},
		g: floats.Prod, deviation: math.Sqrt(1.0 / 27),
	}
	sineSum = structure{
		inputs: 10, relevant: 5, rows: [3]int{400, 200, 1000},
		g: func(x []float64) (sum float64) {
			for k, a := range sumFrequencies {
				sum += math.Sin(a * x[k])
			}
			return sum
		},
		deviation: math.Sqrt(floats.Sum(sineVariances(sumFrequencies))),
	}
	sineProduct = structure{
		inputs: 10, relevant: 3, rows: [3]int{1400, 600, 1000},
		g: func(x []float64) float64 {
			product := 1.0
			for k, a := range productFrequencies {
				product *= math.Sin(a * x[k])
			}
			return product
		},
		deviation: math.Sqrt(floats.Prod(sineVariances(productFrequencies))),
	}
	// These two have no simple moments: they were measured on two million rows of a stream that no replicate uses.
	bumps   = structure{inputs: 10, relevant: 5, rows: [3]int{400, 200, 1000}, g: sumOfBumps, mean: -0.019, deviation: 0.620}
	network = structure{inputs: netInputs, relevant: netInputs, rows: [3]int{400, 200, 1000}, g: randomNetwork, mean: -0.633, deviation: 2.549}
)

// sineVariances is the variance of sin(ax) for each a: ½ − sin(2a)/4a.
func sineVariances(frequencies []float64) []float64 {
	variances := make([]float64, len(frequencies))
	for k, a := range frequencies {
		variances[k] = 0.5 - math.Sin(2*a)/(4*a)
	}
	return variances
}

// uniform draws the fixed parameters of a structure from ±limit.
func uniform(key, n int, limit float64) []float64 {
	stream := random.New(0, random.Process, key).Rand()
	values := make([]float64, n)
	for i := range values {
		values[i] = limit * (2*stream.Float64() - 1)
	}
	return values
}

const (
	bumpCount = 8
	bumpWidth = 1.0
)

var bumpCentres = sync.OnceValue(func() []float64 { return uniform(0, bumpCount*5, 1) })

// sumOfBumps is Σ (−1)ˡ exp(−|x − cₗ|²/2σ²).
func sumOfBumps(x []float64) (sum float64) {
	centres, sign := bumpCentres(), -1.0
	for l := range bumpCount {
		squared := 0.0
		for k, c := range centres[l*len(x):][:len(x)] {
			squared += (x[k] - c) * (x[k] - c)
		}
		sum += sign * math.Exp(-squared/(2*bumpWidth*bumpWidth))
		sign = -sign
	}
	return sum
}

const (
	netInputs = 50
	netHidden = 200
	// netLimit gives a hidden unit's input a deviation of about 1.2, so that it is neither linear nor saturated.
	netLimit = 0.5
)

// netWeights holds, for each hidden unit, its input weights, its bias and its weight in the output.
var netWeights = sync.OnceValue(func() []float64 { return uniform(1, netHidden*(netInputs+2), netLimit) })

func randomNetwork(x []float64) (sum float64) {
	for unit := netWeights(); len(unit) > 0; unit = unit[netInputs+2:] {
		sum += unit[netInputs+1] * math.Tanh(floats.Dot(unit[:netInputs], x)+unit[netInputs])
	}
	return sum
}
