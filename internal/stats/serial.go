package stats

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// SerialSpread is the spread of the mean of values that may resemble their neighbours in time. The times are numbered
// in order from 0 to T − 1, there are at least two, and several values can share one.
//
// It is the equal-weighted cosine estimator. Slow waves in a series vary as its mean does, and independently of it. So with
// z the times' deviations, the variance is the mean over j = 1…ν of 2·(Σ zₜ·cos(πj(t + ½)/T))²/T², on ν degrees of freedom.
func SerialSpread(values []float64, times []int) Spread {
	deviations := groupDeviations(values, times)
	count, sums := float64(len(deviations)), make([]float64, slowCosines(deviations))
	for t, z := range deviations {
		first := math.Cos(math.Pi * (float64(t) + 0.5) / count)
		previous, cosine := 1.0, first
		for j := range sums {
			sums[j] += z * cosine
			previous, cosine = cosine, 2*first*cosine-previous // Chebyshev's recurrence
		}
	}
	freedom := float64(len(sums))
	return Spread{2 * floats.Dot(sums, sums) / (count * count * freedom), freedom}
}

// slowCosines is how many cosines are slow enough. Under an autocorrelation ρ the spectrum has fallen to half at the
// frequency (1 − ρ)/√ρ, and cosine j has the frequency πj/T. Since noise can hide a slow drift from ρ, only the
// slowest quarter are taken from any but the shortest series. More than 32 would narrow an interval by under 4%.
func slowCosines(deviations []float64) int {
	n := len(deviations)
	most := min(max(n/4, 4), n-1, 32)
	rho := floats.Dot(deviations[1:], deviations[:n-1]) / floats.Dot(deviations, deviations)
	if rho += (1 + 3*rho) / float64(n); !(rho > 0) { // the sample's ρ falls short by this much
		return most
	}
	return int(max(1, min(float64(most), float64(n)*(1-rho)/(math.Pi*math.Sqrt(rho)))))
}
