package model

import (
	"cmp"
	"reflect"

	"github.com/myriad/myriad/internal/badinput"
	"github.com/myriad/myriad/internal/program"
)

// A part is a stretch of a model's members that have one network and encoding, as a model of its own.
type part struct {
	*Model
	lowered *program.Model
}

// parts checks the model, and lowers each of its networks.
func (m *Model) parts() (parts []part, err error) {
	if len(m.Members) == 0 {
		return nil, badinput.Errorf("the model has no inputs, no network or no weights")
	}
	for _, member := range m.Members {
		own := *m
		if own.Members = nil; member.Network != nil {
			own.Network, own.Encoding = member.Network, member.Encoding
		}
		if last := len(parts) - 1; last < 0 || member.Network != nil && !reflect.DeepEqual(parts[last].Network, own.Network) ||
			parts[last].Encoding != own.Encoding || (member.Network == nil) != (parts[last].Members[0].Network == nil) {
			parts = append(parts, part{Model: &own})
		}
		last := parts[len(parts)-1]
		last.Members = append(last.Members, member)
	}
	for i := range parts {
		if parts[i].lowered, err = parts[i].lower(); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (m Member) share() float64 { return cmp.Or(m.Share, 1) }

func (m *Model) totalShare() (total float64) {
	for _, member := range m.Members {
		total += member.share()
	}
	return total
}
