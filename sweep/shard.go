package sweep

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
)

// maxShards is the most parts that a sweep may be cut into.
const maxShards = 1_000_000

// A Shard is part Index, counted from 0, of Count parts of a sweep. Runs are assigned round-robin, replicate by
// replicate, so that every shard has its share of each configuration. The zero value is the whole sweep.
type Shard struct{ Index, Count int }

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(first)
	count, badCount := strconv.Atoi(second)
	if badIndex != nil || badCount != nil || count < 1 {
		return Shard{}, badinput.At("shard", "%q must be I/N, such as 0/4", text)
	}
	shard := Shard{index, count}
	return shard, shard.check()
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.count()) }

func (s Shard) count() int { return max(s.Count, 1) }

func (s Shard) check() error {
	switch {
	case s.Count < 0 || s.Count > maxShards:
		return badinput.At("shard", "%d shards are out of range: from 1 to %d", s.Count, maxShards)
	case s.Index < 0 || s.Index >= s.count():
		return badinput.At("shard", "%v is out of range: shards count from 0, so the last is %d/%d", s, s.count()-1, s.count())
	}
	return nil
}
