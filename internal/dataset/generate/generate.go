// Package generate makes the problems of the two papers that myriad reproduces.
package generate

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Version changes whenever a generator's rows do, so that old results are not taken for new ones.
const Version = 1

// A Generator makes rows of inputs followed by one target.
type Generator struct {
	Inputs int
	// Relevant is how many of the first inputs the target depends on.
	Relevant int
	// Rows is the default number of training, validation and test rows.
	Rows [3]int
	// Signed is true where the target is a class, −1 or 1.
	Signed bool
	// Fresh is true where rows are random. Otherwise there are exactly Rows[0] of them.
	Fresh bool
	// Fill writes the rows, training rows first. It is safe for concurrent use.
	Fill func(rows iter.Seq[[]float64], random *rand.Rand)
}

// Names lists the generators.
func Names() []string {
	names := []string{"spirals", "parity:N", "artificial:N"}
	for _, process := range Processes {
		names = append(names, "finnoff:"+process.Name)
	}
	return names
}

// Find returns the generator of a name.
func Find(name string) (*Generator, error) {
	family, argument, _ := strings.Cut(name, ":")
	sized := func(least, most int, build func(n int) *Generator) (*Generator, error) {
		n, err := strconv.Atoi(argument)
		if err != nil || n < least || n > most {
			return nil, fmt.Errorf(`%q needs a number of bits from %d to %d, as in "%s:8"`, name, least, most, family)
		}
		return build(n), nil
	}
	switch {
	case name == "spirals":
		return spirals(), nil
	case family == "parity":
		return sized(1, 20, parity)
	case family == "artificial":
		return sized(8, 64, artificial)
	case family == "finnoff":
		for _, process := range Processes {
			if process.Name == argument {
				return process.generator(), nil
			}
		}
	}
	return nil, fmt.Errorf("%q is not one of %s", name, strings.Join(Names(), ", "))
}
