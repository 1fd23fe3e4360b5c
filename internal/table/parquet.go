package table

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/myriad/myriad/internal/badinput"
)

const parquetBatch = 64

// A parquetSource reads one Parquet file.
type parquetSource struct {
	name     string
	header   []string
	rowCount int
	groups   []parquet.RowGroup // not yet begun
	rows     parquet.Rows
	buffer   []parquet.Row
	pending  []parquet.Row
	convert  []func(parquet.Value) Cell
	cells    []Cell
	line     int // 0 is the header
}

func readParquet(name string, content *io.SectionReader, options Options) (*Reader, error) {
	from, err := openParquet(name, content)
	if err != nil {
		return nil, err
	}
	return newParquetReader(name, from, from.rowCount, options)
}

func newParquetReader(name string, from source, rows int, options Options) (*Reader, error) {
	reader, err := newReader(name, from, layout{strict: true}, options)
	if err != nil {
		return nil, err
	}
	reader.rows = rows
	return reader, nil
}

// survive turns the library's panic on a damaged file into an error.
func survive(name string, err *error) {
	if cause := recover(); cause != nil {
		*err = badinput.At(name, "the Parquet file is damaged: %v", cause)
	}
}

func openParquet(name string, content *io.SectionReader) (_ *parquetSource, err error) {
	defer survive(name, &err)
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, badinput.At(name, "the Parquet file is damaged: %w", err)
	}
	for _, group := range file.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			if chunk.MetaData.Codec == format.LZO {
				return nil, badinput.At(name, "it is compressed with LZO, which cannot be read; write it again with snappy, zstd or gzip")
			}
		}
	}
	from := &parquetSource{name: name, rowCount: int(file.NumRows()), groups: file.RowGroups(), buffer: make([]parquet.Row, parquetBatch)}
	units := durationUnits(file)
	elements := slices.DeleteFunc(slices.Clone(file.Metadata().Schema), func(e format.SchemaElement) bool { return !e.Type.Valid })
	for i, path := range file.Schema().Columns() {
		leaf, _ := file.Schema().Lookup(path...)
		logical := elements[i].LogicalType.Value // the library's own type forgets float16, but knows the older annotations
		if annotation := leaf.Node.Type().LogicalType(); logical == nil && annotation != nil {
			logical = annotation.Value
		}
		convert := converter(logical)
		if leaf.MaxRepetitionLevel > 0 {
			convert, path = listCell, path[:1]
		} else if unit, ok := units[path[0]]; ok {
			convert = durationConverter(unit)
		}
		column := trim(strings.Join(path, "."))
		from.convert, from.header, from.cells = append(from.convert, convert), append(from.header, column), append(from.cells, Cell{Text: column})
	}
	return from, nil
}

func (s *parquetSource) next() (_ row, err error) {
	defer survive(s.name, &err)
	if s.line > 0 {
		if err := s.refill(); err != nil {
			return row{}, err
		}
		if s.line == 1 {
			clear(s.cells)
		}
		for i := range s.pending[0] {
			s.store(&s.pending[0][i])
		}
		s.pending = s.pending[1:]
	}
	s.line++
	return row{cells: s.cells, line: s.line - 1}, nil
}

// store puts a value in its column's cell. Each row has one for every column, or several for a list. Floats are most of
// a large file, so they set only the fields that differ from the row before.
func (s *parquetSource) store(value *parquet.Value) {
	column := value.Column()
	switch cell, kind := &s.cells[column], value.Kind(); {
	case value.IsNull():
		if value.RepetitionLevel() == 0 {
			*cell = Cell{}
		}
	case kind == parquet.Float && cell.Typed:
		cell.Number = float64(value.Float())
	case kind == parquet.Double && cell.Typed:
		cell.Number = value.Double()
	default:
		*cell = s.convert[column](*value)
	}
}

func (s *parquetSource) refill() error {
	for len(s.pending) == 0 {
		if s.rows == nil {
			if len(s.groups) == 0 {
				return io.EOF
			}
			s.rows, s.groups = s.groups[0].Rows(), s.groups[1:]
		}
		n, err := s.rows.ReadRows(s.buffer)
		if s.pending = s.buffer[:n]; n == 0 && (err == nil || errors.Is(err, io.EOF)) {
			err, s.rows = s.rows.Close(), nil
		}
		if err != nil && !errors.Is(err, io.EOF) {
			return badinput.At(s.name, "the Parquet file is damaged: %w", err)
		}
	}
	return nil
}

func (s *parquetSource) Close() error {
	if s.rows != nil {
		return s.rows.Close()
	}
	return nil
}
