package stage

import "slices"

func (c *cutter) findReads() {
	for _, r := range c.reads {
		buffer := c.Row
		if r.node != nil {
			buffer = c.Buffers[r.node]
		}
		if buffer == nil {
			continue
		}
		if !slices.Contains(r.by.Reads, buffer) {
			r.by.Reads = append(r.by.Reads, buffer)
		}
		if r.how != aligned {
			r.by.crosses = append(r.by.crosses, buffer)
		}
	}
}

// arrange puts each sink as early as it can go, so that a layer's deltas can overwrite its activations.
func (c *cutter) arrange(makers, sinks []*Stage) {
	made := map[*Buffer]bool{}
	flush := func() {
		sinks = slices.DeleteFunc(sinks, func(sink *Stage) bool {
			ready := !slices.ContainsFunc(sink.Reads, func(b *Buffer) bool { return !made[b] })
			if ready {
				c.Stages = append(c.Stages, sink)
			}
			return ready
		})
	}
	flush()
	for _, maker := range makers {
		made[maker.Buffer] = true
		c.Stages = append(c.Stages, maker)
		flush()
	}
	for id, s := range c.Stages {
		if s.Buffer != nil {
			s.Buffer.ID = id
		}
	}
}

// allocate lets each buffer overwrite one that its stage is the last to read, element for element,
// or else gives it the lowest free offset.
func (c *cutter) allocate() {
	lastRead := map[*Buffer]int{}
	for i, s := range c.Stages {
		for _, b := range s.Reads {
			lastRead[b] = i
		}
	}
	var live []*Buffer // by offset
	for i, s := range c.Stages {
		if s.Buffer == nil {
			continue
		}
		live = slices.DeleteFunc(live, func(b *Buffer) bool { return lastRead[b] < i })
		replaced := slices.IndexFunc(live, func(b *Buffer) bool {
			return lastRead[b] == i && b.Width == s.Buffer.Width && !slices.Contains(s.crosses, b)
		})
		if replaced >= 0 {
			s.Buffer.Offset, live[replaced] = live[replaced].Offset, s.Buffer
			continue
		}
		position := 0
		for ; position < len(live) && live[position].Offset < s.Buffer.Offset+s.Buffer.Width; position++ {
			s.Buffer.Offset = live[position].Offset + live[position].Width
		}
		live = slices.Insert(live, position, s.Buffer)
		c.Features = max(c.Features, s.Buffer.Offset+s.Buffer.Width)
	}
}

// Conflicts reports whether a barrier must come between two stages for the sake of their buffers.
func (s *Stage) Conflicts(other *Stage) bool { return s.overwrites(other) || other.overwrites(s) }

func (s *Stage) overwrites(other *Stage) bool {
	return s.Buffer.overlaps(other.Buffer) || slices.ContainsFunc(other.Reads, s.Buffer.overlaps)
}

func (b *Buffer) overlaps(other *Buffer) bool {
	return b != nil && other != nil && b.Offset < other.Offset+other.Width && other.Offset < b.Offset+b.Width
}
