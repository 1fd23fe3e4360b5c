package policy

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/myriad/myriad/kernels"
)

// A Rule says when training has gone far enough. Most take a number n. After Prechelt,
//
//	GL = 100·(validation loss / the least so far − 1)
//	progress = 1000·(mean / least of the strip's training losses − 1)
type Rule string

// The rules.
const (
	Never       Rule = ""
	Up          Rule = "up"        // the validation loss has risen at n checks in a row
	GL          Rule = "gl"        // GL > n
	PQ          Rule = "pq"        // GL/progress > n
	Patience    Rule = "patience"  // n checks have brought no new least validation loss
	Convergence Rule = "converged" // progress < 0.1
)

// ParseRule reads a rule and its number, as in "up:2".
func ParseRule(text string) (Rule, float64, error) {
	name, digits, hasNumber := strings.Cut(text, ":")
	rule := Rule(name)
	n, err := strconv.ParseFloat(digits, 64)
	switch {
	case rule == Convergence && !hasNumber:
		return rule, 0, nil
	case !rule.Validates():
		return Never, 0, fmt.Errorf("%q is not a rule such as up:2, gl:5, pq:1, patience:6 or converged", text)
	case (rule == Up || rule == Patience) && (err != nil || n < 1 || n > 1e6 || n != math.Trunc(n)):
		return Never, 0, fmt.Errorf("%q needs a whole number of checks from 1 to 1000000, as in %s:2", text, name)
	case err != nil || !(n >= 0 && n <= 1e9):
		return Never, 0, fmt.Errorf("%q needs a number from 0 to 1e9, as in %s:5", text, name)
	}
	return rule, n, nil
}

// Validates reports whether the rule looks at validation rows.
func (r Rule) Validates() bool     { return r == Up || r == GL || r == PQ || r == Patience }
func (r Rule) needsProgress() bool { return r == PQ || r == Convergence }

func (r Rule) status() kernels.Status {
	if r == Convergence {
		return kernels.Converged
	}
	return kernels.Stopped
}

// An observation is what a check sees.
type observation struct{ validation, progress kernels.Value }

func (o observation) converged() kernels.Value { return o.progress.Less(number(0.1)) }

// A watch is a rule with what it has seen since it was last reset.
type watch struct {
	rule            Rule
	limit           kernels.Value
	least           minimum
	count, previous kernels.Value
}

func (r Rule) watch(s *kernels.Step, name string) watch {
	return watch{r, s.Setting(name), minimumOf(s, name), s.Scalar("(" + name + " count)"), s.Scalar("(" + name + " previous)")}
}

// fires takes in an observation, and is the condition that the rule holds.
func (w watch) fires(now observation) kernels.Value {
	rose := w.least.seen.And(now.validation.Greater(w.previous))
	w.previous.Set(now.validation)
	improved := w.least.see(now.validation)
	gl := now.validation.Div(w.least.value).Sub(one).Scale(100)
	switch w.rule {
	case Up:
		w.count.Set(rose.Select(w.count.Add(one), zero))
		return w.count.AtLeast(w.limit)
	case Patience:
		w.count.Set(improved.Select(zero, w.count.Add(one)))
		return w.count.AtLeast(w.limit)
	case GL:
		return gl.Greater(w.limit)
	case PQ:
		return gl.Greater(w.limit.Mul(now.progress))
	case Convergence:
		return now.converged()
	default:
		return zero
	}
}

func (w watch) resetIf(condition kernels.Value) {
	w.least.resetIf(condition)
	w.count.SetIf(condition, zero)
}

// A strip gathers the training losses since the last check, and the one at that check where a strip is a single epoch.
type strip struct {
	sum, count, last, before kernels.Value
	least                    minimum
}

func stripOf(s *kernels.Step) strip {
	return strip{
		s.Scalar("(strip sum)"), s.Scalar("(strip count)"), s.Scalar("(strip last)"), s.Scalar("(strip before)"),
		minimumOf(s, "strip loss"),
	}
}

func (st strip) add(loss kernels.Value) {
	st.sum.Set(st.sum.Add(loss))
	st.count.Set(st.count.Add(one))
	st.before.Set(st.last)
	st.last.Set(loss)
	st.least.see(loss)
}

// close is the strip's progress. It begins the next strip.
func (st strip) close() kernels.Value {
	single := st.count.Equal(one)
	mean := single.Select(st.last.Add(st.before).Scale(0.5), st.sum.Div(st.count))
	least := single.Select(st.last.Min(st.before), st.least.value)
	st.sum.Set(zero)
	st.count.Set(zero)
	st.least.resetIf(one)
	return mean.Select(mean.Div(least).Sub(one).Scale(1000), zero)
}
