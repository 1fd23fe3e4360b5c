package store

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
)

// A folder keeps the choices that decide how its runs round, so that later invocations give the same bits.
// One that cannot be read is made afresh.

const deviceFile = "device"

// devicePattern tells that file from one of the user's with the same name.
var devicePattern = regexp.MustCompile(`^\S+\n$`)

// Device returns the device that [KeepDevice] recorded, or "".
func Device(dir string) string {
	text, _ := os.ReadFile(filepath.Join(dir, deviceFile))
	return string(bytes.TrimSpace(devicePattern.Find(text)))
}

// KeepDevice records the device of a folder's first invocation.
func KeepDevice(dir, device string) error {
	if info, err := os.Stat(filepath.Join(dir, deviceFile)); err == nil && info.Size() > 0 {
		return nil
	}
	return WriteFile(dir, deviceFile, []byte(device+"\n"))
}

var sizesPattern = regexp.MustCompile(`^sizes-[0-9a-f]{16}\.json$`)

func sizesName(content []byte) string { return "sizes-" + ContentName(content) + ".json" }

// KeepSizes records the number of runs of each named cohort, unless the folder has one for it, and returns those that stand.
func KeepSizes(dir string, sizes map[string]int) (map[string]int, error) {
	names, err := listFiles(dir, sizesPattern)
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
