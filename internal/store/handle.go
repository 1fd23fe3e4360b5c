package store

// A Handle lets a type carry a snapshot without showing it in its API. Whoever imports this package gets it back with [Of].
type Handle struct{ held *Snapshot }

// NewHandle returns a handle of a snapshot.
func NewHandle(s *Snapshot) Handle { return Handle{s} }

func (h Handle) snapshot() *Snapshot { return h.held }

// Of returns the snapshot of a value that embeds a [Handle].
func Of(holder interface{ snapshot() *Snapshot }) *Snapshot { return holder.snapshot() }
