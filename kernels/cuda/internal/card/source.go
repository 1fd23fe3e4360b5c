//go:build gpu

package card

import (
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/myriad/myriad/internal/engine"
)

// A Source shares a cohort's runs among the cards that ask for them.
type Source struct {
	*engine.Cohort
	// First is the cohort's first run, which the cohort is asked for only once.
	First func() engine.Run
	// LastEpoch, if not zero, finishes every run there.
	LastEpoch int
	// MaxSlots, if not zero, limits the runs that a card trains at once.
	MaxSlots int

	cards int
	mutex sync.Mutex
	next  int
}

// NewSource returns the source of a cohort for a number of cards.
func NewSource(cohort *engine.Cohort, cards int) *Source {
	return &Source{Cohort: cohort, cards: cards, First: sync.OnceValue(func() engine.Run { return cohort.Run(0) })}
}

// Left is how many runs no card has taken.
func (s *Source) Left() int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.Runs - s.next
}

// perCard divides some runs among the cards, rounding up.
func (s *Source) perCard(runs int) int { return (runs + s.cards - 1) / s.cards }

// A claim is a run that a card has taken.
type claim struct {
	engine.Run
	index int
}

// claim takes up to count runs for a card that already holds `held` runs and can train `slots` at once. Beyond its
// slots a card gets only its share of what is left, so that no run waits on one card while another card idles.
func (s *Source) claim(count, held, slots int) []claim {
	s.mutex.Lock()
	first, left := s.next, s.Runs-s.next
	count = max(min(count, left, max(slots, s.perCard(held+left))-held), 0)
	s.next += count
	s.mutex.Unlock()

	claims := make([]claim, count)
	_ = inParallel(count, 64, func(from, to int) error {
		for i := from; i < to; i++ {
			if claims[i].index = first + i; first+i == 0 {
				claims[i].Run = s.First()
			} else {
				claims[i].Run = s.Run(first + i)
			}
		}
		return nil
	})
	return claims
}

// inParallel divides a range among the cores, in parts that are worth a goroutine.
func inParallel(count, least int, work func(from, to int) error) error {
	parts := min(count/least, runtime.GOMAXPROCS(0))
	if parts <= 1 {
		return work(0, count)
	}
	var group errgroup.Group
	for i := range parts {
		group.Go(func() error { return work(count*i/parts, count*(i+1)/parts) })
	}
	return group.Wait()
}
