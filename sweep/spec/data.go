package spec

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/myriad/myriad/dataset"
	"github.com/myriad/myriad/internal/key"
	"github.com/myriad/myriad/sweep/internal/grid"
)

// dataFields maps each key of [data] to its field of [dataset.Spec], so that the keys are listed only there.
var dataFields = sync.OnceValue(func() map[string]reflect.StructField {
	fields := map[string]reflect.StructField{}
	for field := range reflect.TypeFor[dataset.Spec]().Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("toml"), ","); name != "" && name != "-" {
			fields[name] = field
		}
	}
	return fields
})

func dataKeys() []string { return slices.Sorted(maps.Keys(dataFields())) }

// setData gives a key of the i-th problem its value. A key that takes a list also takes one value.
func (s *Spec) setData(i int, name string, value any) error {
	field, known := dataFields()[name]
	if !known {
		return s.grid().Unknown(s.dataPath(i), name, dataKeys())
	}
	path, target := grid.Join(s.dataPath(i), name), reflect.ValueOf(&s.Data[i]).Elem().FieldByIndex(field.Index)
	if target.Kind() != reflect.Slice {
		if _, listed := value.([]any); listed {
			return s.origins.Errorf(path, "it takes one value; for several data sets, write a [[data]] table for each")
		}
		return s.assign(path, target, value)
	}
	items, listed := value.([]any)
	if !listed {
		items = []any{value}
	}
	target.Set(reflect.MakeSlice(field.Type, len(items), len(items)))
	for j, item := range items {
		if err := s.assign(path, target.Index(j), item); err != nil {
			return err
		}
	}
	return nil
}

func (s *Spec) assign(path string, target reflect.Value, value any) error {
	if target.CanInt() || target.CanUint() {
		number, err := s.wholeNumber(path, value, 0)
		target.Set(reflect.ValueOf(number).Convert(target.Type()))
		return err
	}
	given := key.Scalar(value)
	if target.Kind() == reflect.String {
		given = key.NumberAsText(given)
	}
	if reflect.ValueOf(given).Kind() != target.Kind() {
		wanted := map[reflect.Kind]string{reflect.String: "text in quotes", reflect.Bool: "true or false", reflect.Float64: "a number"}
		return s.origins.Errorf(path, "%s must be %s", key.Show(value), wanted[target.Kind()])
	}
	target.Set(reflect.ValueOf(given).Convert(target.Type()))
	return nil
}

func (s *Spec) dataPath(i int) string { return s.origins.DataPath(i, len(s.Data)) }
