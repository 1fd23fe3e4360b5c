package study

import (
	"slices"

	"github.com/myriad/myriad/internal/stats"
)

const holds, reversed, notShown = "holds", "reversed", "not shown"

// A finding is one test of a claim.
type finding struct {
	favours bool
	p       float64
}

// findingOf tests the claim that a difference is below 0.
func findingOf(difference stats.Estimate) finding {
	return finding{difference.Mean < 0, difference.P()}
}

// signFinding tests the claim that pairs are more often won than lost.
func signFinding(wins, losses int) finding { return finding{wins > losses, stats.SignP(wins, losses)} }

func (f finding) verdict() string {
	switch {
	case !(f.p < 1-level):
		return notShown
	case f.favours:
		return holds
	}
	return reversed
}

// corrected is a family of findings after Holm's correction.
func corrected(findings []finding) []finding {
	p := make([]float64, len(findings))
	for i, f := range findings {
		p[i] = f.p
	}
	stats.Holm(p)
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].p = p[i]
	}
	return findings
}

// jointVerdict is the verdict that all the findings share, or else mixed.
func jointVerdict(findings []finding, mixed string) string {
	first := findings[0].verdict()
	if slices.ContainsFunc(findings, func(f finding) bool { return f.verdict() != first }) {
		return mixed
	}
	return first
}
