package methods

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/policy"
)

// The keys of stopping, penalties and pruning. The defaults of the last two come from bench/study/calibrate.py.
var (
	policyKeys = &key.Group{Owner: "myriad"}

	stop         = policyKeys.Text("stop", "", checkStop, "when to end: none, solved, loss:X, converged, up:N, gl:N, pq:N or patience:N").NoDefault()
	checkEvery   = policyKeys.Whole("check_every", 5, 1, MaxEpochs, "epochs between checks of the rules")
	overtraining = policyKeys.Text("overtraining", "up:2", checkRule, "the rule that signals overtraining")
	rateFactor   = policyKeys.Number("rate_factor", 1, 1e-6, 1e3, "multiplies the rate at overtraining")

	penalty         = key.Word(policyKeys, "penalty", none, []policy.Term{none, policy.Decay, policy.Elimination}, "the cost of a weight")
	penaltySchedule = key.Word(policyKeys, "penalty_schedule", policy.Constant,
		[]policy.Schedule{policy.Constant, policy.Late, policy.Adaptive, policy.Evidence}, "when the penalty applies")
	penaltyStrength = policyKeys.Number("penalty_strength", 0.001, 0, key.Huge, "the penalty's λ").When("penalty", policy.Elimination, 0.002)
	penaltyScale    = policyKeys.Number("penalty_scale", 2, 1e-6, 1e6, "weight elimination's w₀")
	penaltyStep     = policyKeys.Number("penalty_step", 1e-4, 0, key.Huge, "the step of an adaptive λ")
	desiredLoss     = policyKeys.Number("desired_loss", 0, 0, key.Huge, "the scaled training loss below which an adaptive λ always grows")

	prune = key.Word(policyKeys, "prune", none,
		[]policy.Saliency{none, policy.Magnitude, policy.OBD, policy.Statistical, policy.Epsi}, "how weights are chosen for pruning")
	pruneAt   = key.Word(policyKeys, "prune_at", "overtraining", []string{"overtraining", "convergence"}, "the event that brings a pruning")
	pruneWait = policyKeys.Whole("prune_wait", 50, 1, MaxEpochs, "epochs after which a pruning comes without the event").
			When("restart", true, 100).When("prune", policy.Epsi, 150)
	pruneShare = policyKeys.Number("prune_share", 0.05, 0, 1, "the share of the remaining weights pruned each time").
			When("prune", policy.OBD, 0.1).When("prune", policy.Statistical, 0.025)
	restart    = policyKeys.Flag("restart", false, "draw the remaining weights anew after each pruning")
	breakdown  = policyKeys.Number("breakdown", 50, 0, key.Huge, "per cent above the best validation loss at which pruning ends")
	pruneLimit = policyKeys.Number("prune_limit", 0.5, 0, 1, "the most of the weights pruned, as a share, where stop keeps the last weights")
	testRate   = policyKeys.Number("test_rate", 0.01, 1e-12, 1e6, "η in the statistical test, for optimizers with no rate")
	epsiStart  = policyKeys.Number("epsi_start", 1, 0, 1e6, "epsi-pruning's first threshold")
	epsiStep   = policyKeys.Number("epsi_step", 0.25, 1e-6, 1e6, "the rise of epsi-pruning's threshold at each pruning").When("restart", true, 0.125)
	epsiMax    = policyKeys.Number("epsi_max", 6, 0, 1e6, "epsi-pruning's last threshold")
	epsiScale  = policyKeys.Number("epsi_scale", 0.03, 0, 1e6,
		"the size, in standard deviations of its gradient, of an active weight that just passes a threshold of 1").When("restart", true, 0.01)
)

const none, solved = "none", "solved"

func checkRule(text string) error {
	_, _, err := policy.ParseRule(text)
	return err
}

func checkStop(text string) error {
	if _, isTarget, err := parseTarget(text); isTarget || text == none || text == solved {
		return err
	}
	if err := checkRule(text); err != nil {
		return fmt.Errorf("%w; or none, solved or loss:0.01", err)
	}
	return nil
}

// parseTarget reads "loss:X".
func parseTarget(text string) (loss float64, isTarget bool, err error) {
	word, digits, _ := strings.Cut(text, ":")
	if word != "loss" {
		return 0, false, nil
	}
	if loss, err = strconv.ParseFloat(digits, 64); err != nil || math.IsNaN(loss) || math.IsInf(loss, 0) {
		return 0, true, fmt.Errorf("%q needs the training loss to reach, as in loss:0.01", text)
	}
	return loss, true, nil
}

// readPolicy reads the keys that the chosen policies use. A number that it reads and drops reaches them as a setting.
func (c *Configuration) readPolicy(r *key.Resolver, hasValidation, hasRate bool) {
	p, fallback := &c.Method.Policy, none
	if hasValidation {
		fallback = "patience:10"
	}
	stopping := stop.ReadOr(r, fallback)
	p.Stop, c.Method.UntilSolved = c.rule(stop.Name, stopping), stopping == solved
	if target, isTarget, _ := parseTarget(stopping); isTarget {
		c.Method.UntilLoss, c.Settings[TargetSetting] = true, target
	}
	p.Slowing = hasRate && rateFactor.Read(r) != 1
	p.Penalty, p.Pruning = readPenalty(r), readPruning(r, hasRate)
	if p.Penalty.Schedule == policy.Evidence {
		c.checkEvidence(r)
	}
	switch {
	case c.Prunes() && p.Stop.Validates():
		breakdown.Read(r)
	case c.Prunes() && p.Pruning.By != policy.Epsi:
		p.Pruning.Limited = true
		pruneLimit.Read(r)
	}
	if p.WatchesOvertraining() {
		p.Overtraining = c.rule(overtraining.Name, overtraining.Read(r))
	}
	if p.Checks() {
		if c.usesLM() && !p.NeedsProgress() { // it can overfit within five epochs, and a check costs little beside one of them
			p.CheckEvery = checkEvery.ReadOr(r, 1)
		} else {
			p.CheckEvery = checkEvery.Read(r)
		}
	}
	if !hasValidation && p.NeedsValidation() {
		culprit := prune.Name
		switch {
		case p.Stop.Validates():
			culprit = stop.Name
		case p.Slowing:
			culprit = rateFactor.Name
		case p.Penalty.Schedule == policy.Late:
			culprit = penaltySchedule.Name
		}
		refuse(r, culprit, "needs validation rows, and the split has none")
	}
}

// rule parses a rule, and makes its number the setting of that name. It gives Never for the words that are not rules.
func (c *Configuration) rule(name, text string) policy.Rule {
	rule, limit, err := policy.ParseRule(text)
	if err == nil {
		c.Settings[name] = limit
	}
	return rule
}

func readPenalty(r *key.Resolver) policy.Penalty {
	term := penalty.Read(r)
	if term == none {
		return policy.Penalty{}
	}
	if term == policy.Elimination {
		penaltyScale.Read(r)
	}
	schedule := penaltySchedule.Read(r)
	if schedule == policy.Adaptive {
		penaltyStep.Read(r)
		desiredLoss.Read(r)
	} else {
		penaltyStrength.Read(r)
	}
	return policy.Penalty{Term: term, Schedule: schedule}
}

func (c *Configuration) usesLM() bool { return c.Choices["optimizer"] == "lm" && !c.Method.Own }

// checkEvidence refuses what MacKay's formulas do not cover.
func (c *Configuration) checkEvidence(r *key.Resolver) {
	p := &c.Method.Policy.Penalty
	p.Gaussian = c.Loss == "squared"
	if !c.usesLM() || p.Term != policy.Decay || (!p.Gaussian && c.Loss != "cross-entropy") {
		refuse(r, penaltySchedule.Name, `needs optimizer = "lm", penalty = "decay", and the squared or cross-entropy loss`)
	}
}

func readPruning(r *key.Resolver, hasRate bool) policy.Pruning {
	p := policy.Pruning{By: prune.Read(r), Rate: rate.Name}
	if p.By == none {
		return policy.Pruning{}
	}
	p.AtConvergence, p.Restart = pruneAt.Read(r) == "convergence", restart.Read(r)
	pruneWait.Read(r)
	if !hasRate && (p.By == policy.Statistical || p.By == policy.Epsi) {
		p.Rate = testRate.Name
		testRate.Read(r)
	}
	if p.By != policy.Epsi {
		pruneShare.Read(r)
		return p
	}
	for _, setting := range []key.Of[float64]{epsiStart, epsiStep, epsiMax, epsiScale} {
		setting.Read(r)
	}
	return p
}
