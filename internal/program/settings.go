package program

import "fmt"

// Settings are the numbers, such as a rate, that may differ between the runs of a cohort.
type Settings map[string]float64

// Get returns a setting, or an error that names it.
func (s Settings) Get(name string) (float64, error) {
	value, ok := s[name]
	if !ok {
		return 0, fmt.Errorf("the method uses the setting %q, which has no value", name)
	}
	return value, nil
}

// Zeros returns the settings that are zero.
func Zeros(settings Settings) Settings {
	zeros := Settings{}
	for name, value := range settings {
		if value == 0 {
			zeros[name] = 0
		}
	}
	return zeros
}
