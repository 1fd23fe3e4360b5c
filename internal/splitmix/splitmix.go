// Package splitmix is the SplitMix64 generator, which run ids, splits, starting weights and shuffles all come from.
package splitmix

// Increment is what each step adds to the generator's state.
const Increment = 0x9e3779b97f4a7c15

// At is the number at a position, counted from 0, of the sequence that starts from a seed.
func At(seed, position uint64) uint64 {
	z := seed + (position+1)*Increment
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}
