package store

import (
	"bytes"
	"encoding/json"
	"testing"
)

// FuzzLog checks that every byte before a torn end is either read as an intact frame or reported as damage.
func FuzzLog(f *testing.F) {
	_, _, log, _ := oneLog(f)
	f.Add(log)
	f.Add(append(make([]byte, 20), log[:200]...))
	f.Fuzz(func(t *testing.T, log []byte) {
		var end, covered int64
		damaged, err := scanFrames(bytes.NewReader(log), int64(len(log)), func(frame span, payload []byte) bool {
			if _, intact := unseal(log[frame.start:frame.end]); !intact || frame.start < end || !bytes.Equal(payload, log[frame.start+headerBytes:frame.end]) {
				t.Fatalf("frame %v after %d", frame, end)
			}
			end, covered = frame.end, covered+frame.end-frame.start
			return true
		})
		must(t, err)
		for _, span := range damaged {
			end, covered = max(end, span.end), covered+span.end-span.start
		}
		if covered != end {
			t.Fatalf("%d of the first %d bytes were neither read nor reported", end-covered, end)
		}
	})
}

// FuzzRecord goes behind the checksums: a payload that decodes is written and read again to the same bytes.
func FuzzRecord(f *testing.F) {
	for seed := range 4 {
		f.Add(appendRecord(nil, 1, seed, outcome(seed), details(seed)))
	}
	recode := func(payload []byte) []byte {
		d := decoder{rest: payload}
		key, seed, run, device := d.summary()
		kept := &Details{}
		d.details(&run, kept)
		if d.failed {
			return nil
		}
		return appendRecord(nil, key, int(seed), &Outcome{Device: string(device), Status: run.status, Epochs: int(run.epochs), Gradients: run.gradients, Loss: run.loss}, kept)
	}
	f.Fuzz(func(t *testing.T, payload []byte) {
		if once := recode(payload); !bytes.Equal(once, recode(once)) {
			t.Fatalf("%x changes when it is read and written", once)
		}
	})
}

// FuzzPlan checks that a plan which is accepted can be used.
func FuzzPlan(f *testing.F) {
	content, err := json.Marshal(ratePlan(2, 1, 2))
	must(f, err)
	f.Add(content)
	f.Fuzz(func(t *testing.T, content []byte) {
		plan, err := parsePlan(content)
		if err != nil {
			return
		}
		for c := range plan.Configurations {
			_, _, _ = plan.Label(c), plan.Choices(c), plan.Problem(c)
		}
		if merged, err := Merge(ratePlan(1, 1, 5), plan); err == nil && merged.Runs() < plan.Runs() {
			t.Fatalf("merging left %d of %d runs", merged.Runs(), plan.Runs())
		}
	})
}
