package splitmix

import "testing"

func TestAt(t *testing.T) {
	// The first outputs of Vigna's reference implementation from the state 1234567.
	for i, want := range []uint64{6457827717110365317, 3203168211198807973, 9817491932198370423} {
		if got := At(1234567, uint64(i)); got != want {
			t.Errorf("output %d is %d, want %d", i, got, want)
		}
	}
}
