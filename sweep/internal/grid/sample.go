package grid

import (
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/splitmix"
)

// A sampler is a checked distribution.
type sampler struct {
	kind string
	// values holds the two bounds, or the values to choose from.
	values []any
}

func newSampler(distribution Table) (*sampler, error) {
	var s sampler
	for kind, value := range distribution {
		s.kind = kind
		s.values, _ = Elements(value)
	}
	bounded := s.kind == "uniform" || s.kind == "log_uniform" || s.kind == "integer"
	if len(distribution) != 1 || !bounded && s.kind != "choice" || len(s.values) == 0 {
		return nil, errors.New("a table here must be {uniform = [low, high]}, {log_uniform = [low, high]}, {integer = [low, high]} or {choice = [...]}")
	}
	if !bounded {
		return &s, nil
	}
	low, high, ok := s.bounds()
	switch {
	case !ok || low > high || math.IsInf(high-low, 0):
		return nil, fmt.Errorf("%s takes two numbers, the lower first", s.kind)
	case s.kind == "log_uniform" && low <= 0:
		return nil, errors.New("the bounds of log_uniform must be above 0")
	case s.kind == "integer" && (low != math.Trunc(low) || high != math.Trunc(high)):
		return nil, errors.New("the bounds of integer must be whole numbers")
	}
	return &s, nil
}

func (s *sampler) bounds() (low, high float64, ok bool) {
	low, first := key.Scalar(s.values[0]).(float64)
	high, second := key.Scalar(s.values[len(s.values)-1]).(float64)
	return low, high, first && second && len(s.values) == 2
}

// draw gives the i-th sample of a key. It depends on nothing else, so that adding samples or keys keeps the earlier draws.
func (s *sampler) draw(seed uint64, name string, i int) any {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	stream := rand.NewPCG(hash.Sum64()^seed, uint64(i)*splitmix.Increment)
	u := float64(stream.Uint64()>>11) / (1 << 53)
	low, high, _ := s.bounds()
	value := low + u*(high-low)
	switch s.kind {
	case "choice":
		return s.values[int(u*float64(len(s.values)))]
	case "integer":
		return min(low+math.Floor(u*(high-low+1)), high)
	case "log_uniform":
		value = math.Exp((1-u)*math.Log(low) + u*math.Log(high))
	}
	// Ten digits hide the last bits, in which processors differ and which would change a run's id.
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 10, 64), 64)
	return min(max(value, low), high)
}
