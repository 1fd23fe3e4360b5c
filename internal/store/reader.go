package store

import (
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"slices"
	"sync"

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
	seedLimit int // replicates from this one on are hidden
	positions map[Key]int
	first     []int // configuration c has slots[first[c]:first[c+1]]
	ofProblem [][]int
	slots     []slot
	logs      []string
	hardware  []Hardware
	// supplements holds, by slot, the further records that have parts of a run.
	supplements map[int][]location
	readGraphs  func() (graphTexts, error)
}

// Damage is a stretch of a log that fails its checksums.
type Damage struct {
	File       string
	Start, End int64
}

func (d Damage) String() string {
	return fmt.Sprintf("%s is damaged from byte %d to byte %d", d.File, d.Start, d.End)
}

// Read reads a folder, which may be in use. A run that was recorded more than once has the details of all its records.
func Read(dir string) (*Snapshot, error) {
	// A plan is written before its logs, so listing the logs first finds no log without its plan.
	logs, listing := listLogs(dir)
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
	logs, err := listLogs(dir)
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
	s := &Snapshot{Plan: plan, Dir: dir, logs: logs, seedLimit: MaxRuns, positions: plan.positions(), first: make([]int, len(plan.Configurations)+1)}
	s.ofProblem, s.supplements = make([][]int, len(plan.Problems)), map[int][]location{}
	s.readGraphs = sync.OnceValues(func() (graphTexts, error) { return readGraphs(dir) })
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
	file, err := openLog(s.Dir, s.logs[log])
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	if !ownLogName.MatchString(s.logs[log]) && !beginsWithFrame(file) {
		return nil
	}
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
			s.hardware = append(s.hardware, parseHardware(device))
		}
		run.device, run.log, run.offset, run.length = number, uint32(log), frame.start, uint32(len(payload))
		s.add(key, seed, &run)
		return true
	})
	for _, span := range damaged {
		s.Damage = append(s.Damage, Damage{file.Name(), span.start, span.end})
	}
	return err
}

// beginsWithFrame tells a log that was renamed from a file of the user's.
func beginsWithFrame(file *os.File) bool {
	var header [headerBytes]byte
	_, err := file.ReadAt(header[:], 0)
	_, _, intact := parseHeader(header[:])
	return err == nil && intact
}

// Hardware lists what the folder's records were made on.
func (s *Snapshot) Hardware() []Hardware { return slices.Clone(s.hardware) }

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

// FirstSeeds returns a view that has the records of only the first so many replicates. Its counts are still of all.
func (s *Snapshot) FirstSeeds(seeds int) *Snapshot {
	view := *s
	view.seedLimit = seeds
	return &view
}

// Kept says whether a run has a record, and with which details.
func (s *Snapshot) Kept(c, seed int) (kept Kept, finished bool) {
	if s.slots == nil || seed < 0 || seed >= min(s.Configurations[c].Seeds, s.seedLimit) {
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
	return Record{ID: s.Configurations[c].Key.Run(seed), Configuration: c, Seed: seed, Kept: run.kept, Outcome: s.outcome(run)}, true
}

// Replicates yields the finished runs of configuration c, by seed.
func (s *Snapshot) Replicates(c int) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		for seed := range min(s.Configurations[c].Seeds, s.seedLimit) {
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
	i, details := s.first[record.Configuration]+record.Seed, &Details{}
	for _, at := range append([]location{s.slots[i].location}, s.supplements[i]...) {
		if err := s.readDetails(at, details); err != nil {
			return nil, err
		}
	}
	return details, nil
}

func (s *Snapshot) readDetails(at location, details *Details) error {
	file, err := openLog(s.Dir, s.logs[at.log])
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // only read
	frame := make([]byte, headerBytes+int(at.length))
	if _, err := file.ReadAt(frame, at.offset); ignoreEnd(err) != nil {
		return err
	}
	payload, intact := unseal(frame)
	d := decoder{rest: payload}
	_, _, run, _ := d.summary()
	if d.details(&run, details); !intact || d.failed {
		return errors.New(Damage{file.Name(), at.offset, at.offset + int64(len(frame))}.String())
	}
	return nil
}
