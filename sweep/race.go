package sweep

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/engine"
	"github.com/myriad/myriad/sweep/internal/plan"
)

// checkRace refuses a race that could only go by training rows, where those do not tell which configuration is best.
func checkRace(sweep *plan.Sweep) error {
	for p := range sweep.Rounds {
		if noChoice(sweep.Plan, p) != "" {
			return badinput.At("race", "%q has no validation rows to race on, and training rows would keep the most overfit. "+
				"Give it some with split or folds, or set race = false", sweep.Problems[p].Name)
		}
	}
	return nil
}

// describeRace is like "a race in 3 rounds: 12 configurations to 1 seed, 4 to 2, 2 to 8".
func describeRace(rounds []plan.Round) string {
	steps := make([]string, len(rounds))
	for i, round := range rounds {
		steps[i] = fmt.Sprintf("%d to %d", round.Configurations, round.Seeds)
	}
	steps[0] = fmt.Sprintf("%d configurations to 1 seed", rounds[0].Configurations)
	return fmt.Sprintf("a race in %d rounds: %s", len(rounds), strings.Join(steps, ", "))
}

// backlog finds the runs of a shard that a folder lacks and that can be trained now.
func (j *job) backlog(folder *Folder, shard Shard) *plan.Backlog {
	return j.Backlog(folder.stored, j.races(folder), shard.Index, shard.count())
}

// races are those of the job's own spec, which may have only some of the folder's configurations.
func (j *job) races(folder *Folder) []*plan.Race {
	return j.Races(folder.stored, folder.sortByFirstSeeds)
}

// largeRace is the runs past which a round's reading of the folder is collected at once, so that it does not lie beside the next.
const largeRace = 100_000

// trainRounds trains a backlog, and in a race the rounds that follow. A shard stops after one round. It cannot wait for the
// others, which may not be running or may write to another folder; and if the last of them went on, it would do so alone.
func (j *job) trainRounds(ctx context.Context, backend engine.Backend, backlog *plan.Backlog, dir string, options *Options) (*Folder, error) {
	if !j.IsRace() || options.Shard.count() > 1 {
		return j.trainOn(ctx, backend, backlog, dir, options)
	}
	lookahead := plan.NewLookahead()
	for trained := 0; ; {
		if options.Time > 0 { // so that the time does not go to the seeds of one finalist
			backlog = backlog.FirstSeedsFirst()
		}
		before, later, ofRound := trained, backlog.Later, *options
		backlog.LookAhead(lookahead)
		if options.Progress != nil {
			ofRound.Progress = func(done, total int) {
				trained = before + done
				options.Progress(trained, before+total+later)
			}
		}
		folder, err := j.trainOn(ctx, backend, backlog, dir, &ofRound)
		if err != nil || !backlog.AddsRecords() {
			return folder, err
		}
		if backlog = j.backlog(folder, options.Shard); backlog.Runs == 0 {
			return folder, nil
		}
		if j.Plan.Runs() > largeRace {
			runtime.GC()
		}
	}
}

// noteNextRound tells a shard if it has runs in a later round.
func (j *job) noteNextRound(folder *Folder, options *Options) {
	if !j.IsRace() || options.Shard.count() == 1 {
		return
	}
	if backlog := j.backlog(folder, options.Shard); backlog.Later > 0 || backlog.AddsRecords() {
		options.note("a shard trains one round of a race; run it again once %s has all the shards' runs of this round", folder.Dir)
	}
}
