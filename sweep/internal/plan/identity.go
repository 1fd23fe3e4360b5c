package plan

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"slices"
	"strconv"

	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/internal/store"
)

// names tells apart two configurations that have the same settings and data.
type names struct{ problem, method, preset string }

// identify hashes all that decides a run's result, apart from its seed: the data, the starting weights, the code of the
// user's own components, the revisions of the built-in ones, and the value of each key that is not neutral.
// Folders hold these hashes, so the text that is hashed must never change for a configuration that could be run before.
//
// Names do not count, except that a second method or problem with the very same settings gets runs of its own.
// isNew is false for a point that repeats an earlier one of its method.
func (b *builder) identify(r *resolvedPoint) (hash store.Key, isNew bool) {
	g := b.groups[r.group]
	b.text = append(append(b.text[:0], b.Problems[g.problem].Hash...), g.network.startHash...)
	if len(g.ownCode)+len(r.revisions) > 0 {
		for _, component := range slices.Sorted(maps.Keys(g.ownCode)) {
			b.text = key.Append(b.text, "(code of "+component+")", g.ownCode[component])
		}
		for _, component := range slices.Sorted(maps.Keys(r.revisions)) {
			b.text = key.Append(b.text, "(revision of "+component+")", float64(r.revisions[component]))
		}
	}
	for _, k := range r.keys {
		if value := r.choices[k.Name]; k.Identifies(value) {
			b.text = key.Append(b.text, k.Name, value)
		}
	}
	number, known := b.numberOfNames[r.names]
	if !known {
		number = len(b.numberOfNames)
		b.numberOfNames[r.names] = number
	}
	for {
		sum := sha256.Sum256(b.text)
		hash = store.Key(binary.BigEndian.Uint64(sum[:]))
		if earlier, taken := b.namesOfHash[hash]; !taken || earlier == number {
			b.namesOfHash[hash] = number
			return hash, !taken
		}
		b.text = strconv.AppendQuote(strconv.AppendQuote(strconv.AppendQuote(b.text, r.names.problem), r.names.method), r.names.preset)
	}
}
