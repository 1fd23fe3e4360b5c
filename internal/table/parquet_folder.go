package table

import (
	"bufio"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
)

// A folderSource reads the Parquet files under a folder as one table, in the order of their paths. Its columns are
// those of all the files, matched by name, and then the keys of Hive's partitions: the folders called key=value.
type folderSource struct {
	header  []string
	parts   []part // the first is the one being read
	others  []string
	file    *os.File
	current *parquetSource
	cells   []Cell
	line    int // 0 is the header
}

type part struct {
	path       string
	partitions []partition
	columns    []int // in the header, for each of the file's own
}

type partition struct {
	key    string
	value  Cell
	column int
}

// logFolders mark tables whose folder also holds the files of deleted rows and of earlier versions.
var logFolders = map[string]string{"_delta_log": "Delta Lake", ".hoodie": "Hudi"}

func readParquetFolder(path string, options Options) (*Reader, error) {
	from := &folderSource{}
	if err := from.walk(path, nil, 0); err != nil {
		return nil, err
	}
	if len(from.parts) == 0 {
		return nil, badinput.At(path, "this folder holds no Parquet files; give the path of one file")
	}
	rows := 0
	known := map[string][]int{} // a file may have several columns of one name
	place := func(name string, nth int) int {
		if nth == len(known[name]) {
			known[name], from.header = append(known[name], len(from.header)), append(from.header, name)
		}
		return known[name][nth]
	}
	for i := range from.parts {
		p := &from.parts[i]
		if err := from.open(p.path); err != nil {
			return nil, err
		}
		before, seen := len(from.header), map[string]int{}
		for _, name := range from.current.header {
			p.columns = append(p.columns, place(name, seen[name]))
			seen[name]++
		}
		rows += from.current.rowCount
		_ = from.Close()
		if i > 0 && len(p.columns) > 0 && slices.Min(p.columns) >= before {
			return nil, badinput.At(p.path, "it shares no column with %s, so the folder is not one table; give the path of one file", from.parts[0].path)
		}
		if err := CheckSize(path, rows, 1); err != nil {
			return nil, err
		}
	}
	holders := map[int]int{} // how many files have each column
	for _, p := range from.parts {
		for _, column := range p.columns {
			holders[column]++
		}
		for i := range p.partitions {
			p.partitions[i].column = place(p.partitions[i].key, 0)
			holders[p.partitions[i].column] += count(!slices.Contains(p.columns, p.partitions[i].column))
		}
	}
	var lacking []string
	for column, name := range from.header {
		if from.cells = append(from.cells, Cell{Text: name}); holders[column] < len(from.parts) {
			lacking = append(lacking, name)
		}
	}
	files := len(from.parts)
	reader, err := newParquetReader(path, from, rows, options)
	if err != nil {
		return nil, err
	}
	reader.note("read %s as one table", Plural(files, "Parquet file"))
	if lacking != nil {
		reader.note("some of the files lack %s, whose values are missing in their rows", List(lacking))
	}
	if from.others != nil {
		reader.note("passed over what is not Parquet: %s", List(from.others))
	}
	return reader, nil
}

// walk lists the files. Like Spark and Arrow, it passes over the names that start with "." or "_", such as _SUCCESS.
func (s *folderSource) walk(folder string, partitions []partition, depth int) error {
	const deepest = 32
	entries, err := os.ReadDir(folder)
	if err != nil {
		return badinput.File(folder, err)
	}
	if depth > deepest {
		return badinput.At(folder, "the folders lie more than %d deep; does a link lead back to a folder above it?", deepest)
	}
	for _, entry := range entries {
		name, path := entry.Name(), filepath.Join(folder, entry.Name())
		kind, logged := logFolders[name]
		if strings.HasSuffix(name, ".metadata.json") {
			kind, logged = "Iceberg", true
		}
		if logged {
			return badinput.At(path, "this is part of a %s table, whose files may hold deleted rows; export the table as plain Parquet", kind)
		}
		key, value, isPartition := strings.Cut(name, "=")
		if name[0] == '.' || name[0] == '_' && !isPartition {
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			err = badinput.File(path, err)
		case info.IsDir() && isPartition:
			err = s.walk(path, append(slices.Clip(partitions), partition{key: unescape(key), value: partitionCell(value)}), depth+1)
		case info.IsDir():
			err = s.walk(path, partitions, depth+1)
		case strings.HasSuffix(name, ".parquet") || info.Mode().IsRegular() && startsAsParquet(path):
			s.parts = append(s.parts, part{path: path, partitions: slices.Clone(partitions)})
		case info.Size() > 0:
			s.others = append(s.others, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// startsAsParquet is also true of a file that cannot be opened, so that reading it reports why.
func startsAsParquet(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer func() { _ = file.Close() }()
	return isParquet(bufio.NewReader(file))
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		text = plain
	}
	return trim(text)
}

// partitionCell types a fraction, since a program wrote it with a point whatever decimal says.
func partitionCell(value string) Cell {
	if value == "__HIVE_DEFAULT_PARTITION__" {
		return Cell{}
	}
	cell := Cell{Text: unescape(value)}
	if isPlain(cell.Text, '.') && strings.Contains(cell.Text, ".") {
		cell.Number, cell.Typed = parseFloat(cell.Text)
	}
	return cell
}

func (s *folderSource) open(path string) (err error) {
	if s.file, err = os.Open(path); err != nil {
		return badinput.File(path, err)
	}
	content, err := randomAccess(path, s.file, s.file)
	if err == nil {
		s.current, err = openParquet(path, content)
	}
	if err != nil {
		_ = s.file.Close()
		return err
	}
	s.current.line++ // past the header
	return nil
}

func (s *folderSource) next() (row, error) {
	for s.line > 0 {
		if len(s.parts) == 0 {
			return row{}, io.EOF
		}
		p := s.parts[0]
		if s.current == nil {
			if err := s.open(p.path); err != nil {
				return row{}, err
			}
			if len(s.current.header) != len(p.columns) {
				return row{}, badinput.At(p.path, "the file changed while the folder was being read")
			}
		}
		next, err := s.current.next()
		if errors.Is(err, io.EOF) {
			_ = s.Close()
			s.parts = s.parts[1:]
			continue
		} else if err != nil {
			return row{}, err
		}
		clear(s.cells)
		for _, partition := range p.partitions {
			s.cells[partition.column] = partition.value
		}
		for i, cell := range next.cells {
			s.cells[p.columns[i]] = cell
		}
		break
	}
	s.line++
	return row{cells: s.cells, line: s.line - 1}, nil
}

// Close closes the file that is being read.
func (s *folderSource) Close() error {
	if s.current == nil {
		return nil
	}
	err := errors.Join(s.current.Close(), s.file.Close())
	s.current = nil
	return err
}
