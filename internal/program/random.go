package program

import "github.com/myriad/myriad/internal/splitmix"

// Random numbers are hashes of a seed, a purpose and a counter, so any device computes any of them directly.

// The purposes that a run's seed is used for.
const (
	DrawPurpose    = 1
	ShufflePurpose = 2
)

// DrawKey is the key of one stream of a [Draw] statement.
func DrawKey(seed uint64, stream int) uint64 {
	return splitmix.At(splitmix.At(seed, DrawPurpose), uint64(stream))
}

// Uniform is element i of a drawn vector. It has 24 bits, so both precisions start from the same weights.
func Uniform(key uint64, i int) float64 { return float64(splitmix.At(key, uint64(i))>>40)/(1<<23) - 1 }

// A Shuffler gives each run an order of n rows for each epoch. A position's row takes two lookups and no state,
// so that many threads can work on one epoch: with fixed random permutations A and B and keys a, b and c,
//
//	row(i) = B[A[i + a] + b] + c,  all mod n.
type Shuffler struct {
	Rows int
	// Tables holds the permutations that A and B are chosen from, one after another. Few rows get more of them.
	Tables []int32
	// doubled has each table twice in a row, so that a slice of it is a rotation.
	doubled []int32
}

// NewShuffler returns the shuffler for a number of rows.
func NewShuffler(rows int) *Shuffler {
	count := min(max(2048/rows, 2), 64)
	s := &Shuffler{Rows: rows, Tables: make([]int32, count*rows)}
	for t := range count {
		table := s.Tables[t*rows : (t+1)*rows]
		for i := range table {
			j := below(splitmix.At(uint64(t), uint64(i)), i+1)
			table[i] = table[j]
			table[j] = int32(i)
		}
		s.doubled = append(append(s.doubled, table...), table...)
	}
	return s
}

// below maps a hash to [0, n).
func below(hash uint64, n int) int { return int((hash >> 32) * uint64(n) >> 32) }

// Order writes the rows, in the order of a run's epoch (from 1), into shuffled.
func (s *Shuffler) Order(shuffled, rows []int32, seed uint64, epoch int) {
	n, key := s.Rows, splitmix.At(splitmix.At(seed, ShufflePurpose), uint64(epoch))
	draw := func(counter uint64, limit int) int { return below(splitmix.At(key, counter), limit) }
	count := len(s.Tables) / n
	first, second := s.doubled[2*n*draw(0, count)+draw(2, n):][:n], s.doubled[2*n*draw(1, count)+draw(3, n):][:n]
	c := draw(4, n)
	shuffled = shuffled[:n]
	for i, j := range first {
		k := int(second[j]) + c - n
		shuffled[i] = rows[k+n&(k>>63)]
	}
}
