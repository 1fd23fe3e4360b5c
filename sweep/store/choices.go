package store

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
)

// A folder keeps the choices that decide how its runs round, so that later invocations give the same bits.
// One that cannot be read is made afresh.

const deviceFile = "device"

// Device returns the device that [KeepDevice] recorded, or "".
func Device(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, deviceFile))
	return string(bytes.TrimSpace(text))
}

// KeepDevice records the device of a folder's first invocation.
func KeepDevice(dir, device string) error {
	if Device(dir) != "" {
		return nil
	}
	return WriteFile(dir, deviceFile, []byte(device+"\n"))
}

func sizesName(content []byte) string { return "sizes-" + ContentName(content) + ".json" }

// KeepSizes records the number of runs of each named cohort, unless the folder has one for it, and returns those that stand.
func KeepSizes(dir string, sizes map[string]int) (map[string]int, error) {
	names, err := listFiles(dir, "sizes-", ".json")
	if err != nil {
		return nil, err
	}
	kept, added := map[string]int{}, maps.Clone(sizes)
	for _, name := range names {
		var some map[string]int
		if content, _ := os.ReadFile(filepath.Join(dir, name)); name != sizesName(content) || json.Unmarshal(content, &some) != nil {
			continue
		}
		for cohort, size := range some {
			kept[cohort] = max(kept[cohort], size) // two specs that began at once may differ
			delete(added, cohort)
		}
	}
	if len(added) == 0 {
		return kept, nil
	}
	maps.Copy(kept, added)
	content, err := json.Marshal(added)
	if err != nil {
		return nil, err
	}
	return kept, WriteFile(dir, sizesName(content), content)
}
