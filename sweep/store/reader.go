package store

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/myriad/myriad/kernels"
)

// A Snapshot is what a folder held when it was read. It keeps no file open, and is safe for concurrent use.
type Snapshot struct {
	*Plan
	Dir string
	// Damage lists the stretches of the logs that could not be read. The runs in them count as missing.
	Damage []Damage
	// Unplanned counts the records that belong to no configuration of the plan, and are left out.
	Unplanned int

	finished  int
	positions map[Key]int
	first     []int // configuration c has slots[first[c]:first[c+1]]
	ofProblem [][]int
	slots     []slot
	logs      []string
	devices   []string
}

// A slot is a run's outcome and place, packed and free of pointers. Its status is Running while the run is missing.
type slot struct {
	loss, error          [3]float64
	gradients            float64
	offset               int64
	rows                 [3]uint32
	epochs, weights, log uint32
	length               uint32 // of the payload
	device               uint16
	status               kernels.Status
	kept                 Kept
}

// Damage is a stretch of a log that fails its checksums.
type Damage struct {
	File       string
	Start, End int64
}

func (d Damage) String() string {
	return fmt.Sprintf("%s is damaged from byte %d to byte %d", d.File, d.Start, d.End)
}

// Read reads a folder, which may be in use. Where a run was recorded twice, the first record stands,
// unless a later one keeps more details.
func Read(dir string) (*Snapshot, error) {
	// A plan is written before its logs, so listing the logs first finds no log without its plan.
	logs, listing := listFiles(dir, "runs-", ".log")
	plan, err := readPlans(dir, nil)
	if err != nil {
		return nil, err
	}
	if listing != nil {
		return nil, listing
	}
	return readLogs(dir, plan, logs)
}

// ReadAs is [Read] for a folder that is about to take a plan: it returns what Read will after [AddPlan],
// or the error that AddPlan will give. The folder need not exist.
func ReadAs(dir string, plan *Plan) (*Snapshot, error) {
	logs, err := listFiles(dir, "runs-", ".log")
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	held, err := readPlans(dir, plan)
	if err != nil && !errors.Is(err, ErrNoSweep) {
		return nil, err
	}
	if plan, err = Merge(held, plan); err != nil {
		return nil, err
	}
	return readLogs(dir, plan, logs)
}

func readLogs(dir string, plan *Plan, logs []string) (*Snapshot, error) {
	s := &Snapshot{Plan: plan, Dir: dir, logs: logs, positions: plan.positions(), first: make([]int, len(plan.Configurations)+1)}
	s.ofProblem = make([][]int, len(plan.Problems))
	for c, configuration := range plan.Configurations {
		problem := plan.Family(c).Problem
		s.first[c+1], s.ofProblem[problem] = s.first[c]+configuration.Seeds, append(s.ofProblem[problem], c)
	}
	if len(logs) > 0 {
		s.slots = make([]slot, s.Planned())
	}
	devices := map[string]uint16{}
	for log := range logs {
		if err := s.readLog(log, devices); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Snapshot) readLog(log int, devices map[string]uint16) error {
	path := filepath.Join(s.Dir, s.logs[log])
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	info, err := file.Stat()
	if err != nil {
		return err
	}
	damaged, err := scanFrames(file, info.Size(), func(frame span, payload []byte) bool {
		d := decoder{rest: payload}
		key, seed, run, device := d.summary()
		number, known := devices[string(device)]
		if d.failed || !known && len(devices) > math.MaxUint16 {
			return false
		}
		if !known {
			number = uint16(len(devices))
			devices[string(device)] = number
			s.devices = append(s.devices, string(device))
		}
		run.device, run.log, run.offset, run.length = number, uint32(log), frame.start, uint32(len(payload))
		s.add(key, seed, &run)
		return true
	})
	for _, span := range damaged {
		s.Damage = append(s.Damage, Damage{path, span.start, span.end})
	}
	return err
}

func (s *Snapshot) add(key Key, seed uint32, run *slot) {
	c, planned := s.positions[key]
	if !planned || seed >= uint32(s.Configurations[c].Seeds) {
		s.Unplanned++
		return
	}
	held := &s.slots[s.first[c]+int(seed)]
	if held.status == kernels.Running {
		s.finished++
		*held = *run
	} else if !held.kept.Has(run.kept) {
		*held = *run
	}
}

// Planned is the number of runs in the whole sweep.
func (s *Snapshot) Planned() int { return s.first[len(s.first)-1] }

// Finished is the number of runs that have a record.
func (s *Snapshot) Finished() int { return s.finished }

// Complete reports whether every planned run has a record.
func (s *Snapshot) Complete() bool { return s.finished == s.Planned() }

// Position returns the index in Configurations of the one with a key.
func (s *Snapshot) Position(key Key) (c int, found bool) {
	c, found = s.positions[key]
	return c, found
}

// OfProblem yields the configurations of a problem, which indexes Problems.
func (s *Snapshot) OfProblem(problem int) iter.Seq[int] { return slices.Values(s.ofProblem[problem]) }

// Kept says whether a run has a record, and with which details.
func (s *Snapshot) Kept(c, seed int) (kept Kept, finished bool) {
	if s.slots == nil || seed < 0 || seed >= s.Configurations[c].Seeds {
		return 0, false
	}
	run := &s.slots[s.first[c]+seed]
	return run.kept, run.status != kernels.Running
}

// Record returns replicate seed of configuration c, if it has finished.
func (s *Snapshot) Record(c, seed int) (Record, bool) {
	if _, finished := s.Kept(c, seed); !finished {
		return Record{}, false
	}
	run := &s.slots[s.first[c]+seed]
	return Record{
		ID: s.Configurations[c].Key.Run(seed), Configuration: c, Seed: seed, Kept: run.kept,
		Outcome: Outcome{
			Device: s.devices[run.device], Status: run.status,
			Epochs: int(run.epochs), Gradients: run.gradients, Weights: int(run.weights),
			Rows: [3]int{int(run.rows[0]), int(run.rows[1]), int(run.rows[2])}, Loss: run.loss, Error: run.error,
		},
	}, true
}

// Replicates yields the finished runs of configuration c, by seed.
func (s *Snapshot) Replicates(c int) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for seed := range s.Configurations[c].Seeds {
			if record, finished := s.Record(c, seed); finished && !yield(record) {
				return
			}
		}
	}
}

// Records yields the finished runs by configuration, then by seed, whatever order they were written in.
func (s *Snapshot) Records() iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for c := range s.Configurations {
			for record := range s.Replicates(c) {
				if !yield(record) {
					return
				}
			}
		}
	}
}

// Find returns the finished run that has an id.
func (s *Snapshot) Find(id ID) (Record, bool) {
	for c, configuration := range s.Configurations {
		for seed := range configuration.Seeds {
			if configuration.Key.Run(seed) == id {
				return s.Record(c, seed)
			}
		}
	}
	return Record{}, false
}

// Details reads the optional parts of one of the snapshot's records from its log.
func (s *Snapshot) Details(record Record) (*Details, error) {
	kept, finished := s.Kept(record.Configuration, record.Seed)
	if !finished || kept == 0 {
		return &Details{}, nil
	}
	run := &s.slots[s.first[record.Configuration]+record.Seed]
	path := filepath.Join(s.Dir, s.logs[run.log])
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read
	frame := make([]byte, headerBytes+int(run.length))
	if _, err := file.ReadAt(frame, run.offset); ignoreEnd(err) != nil {
		return nil, err
	}
	payload, intact := unseal(frame)
	d := decoder{rest: payload}
	d.summary()
	details := d.details(kept)
	if !intact || d.failed {
		return nil, errors.New(Damage{path, run.offset, run.offset + int64(len(frame))}.String())
	}
	return details, nil
}
