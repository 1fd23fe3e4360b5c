package mapping

// FillingRuns is how many runs a card trains in about the time of one. That is so while no two of their blocks share a
// multiprocessor, or while its threads are no more than half of those that keep it busy.
func (m Mapping) FillingRuns(card Card) int {
	blocks := max(1, min(busyThreads/2/m.Threads(), card.SharedPerMultiprocessor/max(1, m.Shared*m.RunsPerBlock())))
	return card.Multiprocessors * blocks * m.RunsPerBlock() / m.Blocks
}
