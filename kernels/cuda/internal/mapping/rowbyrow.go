package mapping

import "github.com/myriad/myriad/kernels/cuda/internal/record"

// alone lists the mappings of one thread for each run, for batches of very few rows.
func (s shape) alone() []Mapping {
	m := Mapping{
		Kind: Lane, Team: 1, Blocks: 1, Rows: 1, Shared: s.sharedEach(laneSharedBlocks)/Warp - 16,
		Sums: record.Pad((laneRegisters - s.words(s.features)) * 4 / s.size),
	}
	var all []Mapping
	if dealt := s.deal(m); dealt.Dealt {
		all = append(all, dealt)
	}
	if 2*s.vector() <= m.Shared { // the weights and their gradient
		all = append(all, m)
	}
	return all
}

// units lists the two narrowest teams whose registers hold a run, or wider ones if those would leave the card idle.
func (s shape) units() []Mapping {
	var all []Mapping
	for team := 2; team <= Warp && len(all) < 2; team *= 2 {
		m := s.deal(Mapping{Kind: Unit, Team: team, Blocks: 1, Rows: 8})
		if !m.Dealt {
			continue
		}
		// The odd stride between runs can take two more of what a team reads at once.
		m.Shared = s.sharedEach(busyThreads/Warp)/m.RunsPerBlock() - 2*max(16, team*s.size)
		buffers := func() int { return record.Pad(max(s.features*m.Pitch(), s.step.Features)) * s.size }
		for m.Rows > 1 && buffers()+s.vector() > m.Shared {
			m.Rows /= 2
		}
		widens := team < Warp && s.idle(team) && s.held(team) > narrowHand && 4*s.held(2*team) <= 3*s.held(team)
		if buffers() <= m.Shared && !widens {
			all = append(all, m)
		}
	}
	return all
}

// held is the registers that the vectors of a step take in each lane of a team.
func (s shape) held(team int) int { return s.words(len(s.step.Vectors) * s.step.Deal(team).Size) }

// deal makes a mapping dealt if its registers allow.
func (s shape) deal(m Mapping) Mapping {
	if s.step == nil {
		return m
	}
	held, kept := s.held(m.Team), 0
	if m.Team == 1 {
		kept = s.words(s.step.Features)
	}
	m.Dealt = held <= laneRegisters && held+kept <= stepRegisters
	m.Ahead = m.Dealt && held+kept+s.words(record.Pad((s.line+m.Team-1)/m.Team)) <= stepRegisters
	return m
}
