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
// Under an autocorrelation ρ, a wave of frequency ω = πj/T is weaker than the mean's by 1 + 4ρ·sin²(ω/2)/(1 − ρ)², which is made up for.
func SerialSpread(values []float64, times []int) Spread {
	deviations := groupDeviations(values, times)
	count, rho := float64(len(deviations)), autocorrelation(deviations)
	sums := make([]float64, slowCosines(len(deviations), rho))
	for t, z := range deviations {
		first := math.Cos(math.Pi * (float64(t) + 0.5) / count)
		previous, cosine := 1.0, first
		for j := range sums {
			sums[j] += z * cosine
			previous, cosine = cosine, 2*first*cosine-previous // Chebyshev's recurrence
		}
	}
	spread := Spread{Freedom: float64(len(sums))}
	for j, sum := range sums {
		sine := math.Sin(math.Pi * float64(j+1) / (2 * count))
		spread.Variance += 2 * sum * sum / (count * count) * (1 + 4*rho*sine*sine/((1-rho)*(1-rho))) / spread.Freedom
	}
	return spread
}

// autocorrelation is from one deviation to the next, corrected for a sample's bias of −(1 + 3ρ)/n, and held between 0 and 0.99.
func autocorrelation(deviations []float64) float64 {
	n := len(deviations)
	rho := floats.Dot(deviations[1:], deviations[:n-1]) / floats.Dot(deviations, deviations)
	if rho += (1 + 3*rho) / float64(n); rho > 0 {
		return min(rho, 0.99)
	}
	return 0
}

// slowCosines counts the waves of n times that are at least half as strong as the mean's, which holds up to ω = (1 − ρ)/√ρ.
// Since noise can hide a slow drift from ρ, only the slowest quarter are taken from any but the shortest series.
// More than 32 would narrow an interval by under 4%.
func slowCosines(n int, rho float64) int {
	most := min(max(n/4, 4), n-1, 32)
	return int(max(1, min(float64(most), float64(n)*(1-rho)/(math.Pi*math.Sqrt(rho)))))
}
