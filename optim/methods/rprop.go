package methods

import (
	"math"

	"github.com/myriad/myriad/kernels"
)

// rprop is Igel and Hüsken's iRprop−. Each weight moves downhill by a step of its own, which starts at first_step, its one
// setting, grows by a fifth while the gradient keeps its sign, and halves when the sign flips. After a flip the weight
// holds still once.
type rprop struct{}

func init() {
	keys := register(4, "rprop", rprop{}, nil).Keys
	keys.Number("first_step", 0.1, leastStep, greatestStep, "each weight's first step in rprop")
}

// The least step keeps it from underflowing to a zero that it could not grow from.
const leastStep, greatestStep = 1e-12, 50

// Step moves every weight at once.
func (rprop) Step(s *kernels.Step) {
	w, size, lastSign := s.Weights(), s.Vector("step"), s.Vector("sign")
	_, g := s.Gradient(w)
	sign := g.Finite().Select(g.Sign(), number(math.NaN())) // so that the run is seen to diverge
	agreement := sign.Mul(lastSign)
	flipped := agreement.Less(zero)
	factor := flipped.Select(number(0.5), agreement.Select(number(1.2), one))
	size.Set(size.Select(size.Mul(factor).Clamp(leastStep, greatestStep), s.Setting("first_step")))
	lastSign.Set(flipped.Select(zero, sign))
	w.Set(w.Sub(lastSign.Mul(size)))
}
