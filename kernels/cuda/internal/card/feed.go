//go:build gpu

package card

import (
	"context"
	"slices"
	"weak"

	"github.com/myriad/myriad/kernels"
	"github.com/myriad/myriad/kernels/cuda/internal/driver"
	"github.com/myriad/myriad/kernels/cuda/internal/record"
)

const (
	pieceSize   = 1 << 18 // what one core converts at a time
	stagingSize = 1 << 24
	// A round asks for at most roundRuns runs, whose data would take at most roundSize if they shared none.
	roundRuns, roundSize = 1 << 11, 1 << 26
)

// A piece is something to put on the card.
type piece struct {
	to     driver.Address
	size   int
	encode func(to []byte)
}

// prepare makes jobs until so many are waiting, the runs or the room for their data give out, or the context ends.
// It goes in rounds, so that the host never holds the data of more than a few.
func (l *line) prepare(ctx context.Context, jobs int) error {
	if len(l.waiting) >= jobs*l.JobSize() {
		return nil
	}
	slices.Sort(l.cells.free) // neighbours travel in one copy
	for len(l.waiting) < jobs*l.JobSize() && ctx.Err() == nil {
		if len(l.claimed) == 0 {
			count := min(jobs-len(l.waiting)/l.JobSize(), roundRuns, max(min(l.cells.available(), roundSize/l.cells.size), 1))
			l.claimed = l.supply.claim(count, len(l.flights), l.slots)
		}
		if len(l.claimed) == 0 || !l.hasRoom(l.claimed[0].Run) {
			break
		}
		var pieces []piece
		for ; len(l.claimed) > 0 && l.hasRoom(l.claimed[0].Run); l.claimed = l.claimed[1:] {
			var err error
			if pieces, err = l.board(l.claimed[0], pieces); err != nil {
				return err
			}
			l.claimed[0] = claim{}
		}
		if err := l.upload(pieces); err != nil {
			return err
		}
	}
	return l.copies.Wait()
}

func (l *line) hasRoom(run kernels.Run) bool {
	return (l.data[weak.Make(run.Data)] != nil || l.findCell()) && (run.Resume == nil || l.saves.available() > 0)
}

// board makes a run's job, and adds what the card lacks for it to the pieces.
func (l *line) board(run claim, pieces []piece) (_ []piece, err error) {
	data := weak.Make(run.Data)
	if l.data[data] == nil {
		if pieces, err = l.newCell(run.Data, pieces); err != nil {
			return nil, err
		}
	}
	flight := flight{cell: l.data[data]}
	flight.cell.users++
	job := record.Job{ID: int32(run.index + 1), Seed: run.Seed, Rows: uint64(flight.cell.at), Settings: run.Settings}
	// A checkpoint of another program is passed over: starting again gives the same result, only later.
	if logged, ok := l.Logged(run.Resume); ok {
		if flight.resume, err = l.saves.take(); err != nil {
			return nil, err
		}
		job.Resume, job.Logged = uint64(flight.resume), logged
		pieces = append(pieces, piece{flight.resume, l.StateSize(), func(to []byte) { l.EncodeState(to, run.Resume) }})
	}
	l.flights[job.ID] = flight
	end := len(l.waiting)
	l.waiting = slices.Grow(l.waiting, l.JobSize())[:end+l.JobSize()]
	return pieces, l.EncodeJob(l.waiting[end:], job)
}

func (l *line) newCell(data *kernels.Data, pieces []piece) ([]piece, error) {
	if err := l.CheckData(data); err != nil {
		return nil, err
	}
	at, err := l.cells.take()
	if err != nil {
		return nil, err
	}
	key := weak.Make(data)
	l.data[key], l.launch.AnyRows = &cell{of: key, at: at}, uint64(at)
	step := max(pieceSize/l.LineSize(), 1)
	for first := 0; first < l.Lines(); first += step {
		pieces = append(pieces, piece{
			at + driver.Address(first*l.LineSize()), min(step, l.Lines()-first) * l.LineSize(),
			func(to []byte) { l.EncodeLines(to, data, first) },
		})
	}
	return pieces, nil
}

// land frees what a run that has ended held.
func (l *line) land(id int32) {
	flight := l.flights[id]
	delete(l.flights, id)
	if flight.resume != 0 {
		l.saves.give(flight.resume)
	}
	if flight.cell.users--; flight.cell.users == 0 {
		l.cells.give(flight.cell.at)
		delete(l.data, flight.cell.of)
	}
}

// upload encodes pieces on all cores into one staging buffer while the other is being copied, beside any launch.
// It leaves the last copy in flight.
func (l *line) upload(pieces []piece) error {
	for len(pieces) > 0 {
		ends := []int{0, pieces[0].size}
		for n := 1; n < len(pieces) && ends[n]+pieces[n].size <= stagingSize; n++ {
			ends = append(ends, ends[n]+pieces[n].size)
		}
		count := len(ends) - 1
		l.staging, l.staged = l.staged, l.staging
		staging, err := l.staging.bytes(ends[count])
		if err != nil {
			return err
		}
		_ = inParallel(count, max(pieceSize/max(pieces[0].size, 1), 1), func(from, to int) error {
			for i := from; i < to; i++ {
				pieces[i].encode(staging[ends[i]:ends[i+1]])
			}
			return nil
		})
		if err := l.copies.Wait(); err != nil {
			return err
		}
		for first, next := 0, 1; first < count; next++ {
			if next == count || pieces[next].to != pieces[first].to+driver.Address(ends[next]-ends[first]) {
				l.copies.Upload(pieces[first].to, staging[ends[first]:ends[next]])
				first = next
			}
		}
		pieces = pieces[count:]
	}
	return nil
}
