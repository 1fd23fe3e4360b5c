package bench

import (
	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/methods"
)

// A Selection asks for workloads: each of the named ones and each of the shapes, with every optimizer and precision.
type Selection struct {
	// Names are workloads or groups. With neither names nor shapes, the group is "standard".
	Names, Shapes []string
	// Rows is the training rows of the shapes.
	Rows int
	// The rest, where not zero, replace each workload's own.
	Optimizers, Precisions []string
	Batch, Epochs          int
}

// Workloads lists and checks them.
func (s Selection) Workloads() ([]Workload, error) {
	if len(s.Names)+len(s.Shapes) == 0 {
		s.Names = []string{"standard"}
	}
	var all []Workload
	for _, name := range s.Names {
		found, err := Find(name)
		if err != nil {
			return nil, err
		}
		all = append(all, found...)
	}
	for _, shape := range s.Shapes {
		sizes, err := ParseSizes(shape)
		if err != nil {
			return nil, err
		}
		all = append(all, Workload{Name: shape, Sizes: sizes, Rows: s.Rows, Choices: choices{"epochs": 100}})
	}
	all = vary(all, s.Optimizers, func(w Workload, name string) Workload { return w.With(w.Name+"/"+name, choices{"optimizer": name}) })
	all = vary(all, s.Precisions, func(w Workload, name string) Workload { return w.With(w.Name, choices{"precision": name}) })
	for i := range all {
		for key, value := range map[string]int{"batch": s.Batch, "epochs": s.Epochs} {
			if value != 0 {
				all[i] = all[i].With(all[i].Name, choices{key: value})
			}
		}
		if _, err := methods.Configure(all[i].Choices, methods.Context{HasValidation: true, Targets: methods.Targets{Classes: true}}); err != nil {
			return nil, badinput.Errorf("%w", err)
		}
	}
	return all, nil
}

func vary(workloads []Workload, values []string, change func(Workload, string) Workload) []Workload {
	if len(values) == 0 {
		return workloads
	}
	var varied []Workload
	for _, w := range workloads {
		for _, value := range values {
			varied = append(varied, change(w, value))
		}
	}
	return varied
}
