package table

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"github.com/myriad/myriad/internal/badinput"
)

// Open starts reading a file, or a folder of Parquet files. A file's first bytes give the format, whatever it is called.
func Open(path string, options Options) (*Reader, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() && options.Sheet == "" {
		return readParquetFolder(path, options)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, badinput.File(path, err)
	}
	return Read(path, file, options)
}

// Read starts reading a stream. The reader closes it, as does an error.
func Read(name string, file io.ReadCloser, options Options) (*Reader, error) {
	const layers = 2 // as in a gzipped zip file
	reader, err := unpack(name, file, options, layers)
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	reader.file = file
	return reader, nil
}

// unreadable lists the formats that are often given by mistake, by their first bytes.
var unreadable = []struct{ magic, message string }{
	{"\xd0\xcf\x11\xe0", "this is an xls workbook, or one with a password; save it as plain xlsx or CSV"},
	{"PARE\x15", "this Parquet file is encrypted; write it again without encryption"},
	{"ARROW1\x00", "this is an Arrow or Feather file; save it as Parquet or CSV"},
	{"SQLite format 3\x00", "this is a SQLite database; export the table as CSV"},
	{"\x93NUMPY", "this is a NumPy array; save it as CSV"},
	{"\xfd7zXZ\x00", "this file is compressed with xz; unpack it first"},
	{"\x28\xb5\x2f\xfd", "this file is compressed with zstd; unpack it first"},
	{"BZh91AY", "this file is compressed with bzip2; unpack it first"},
	{"%PDF-", "this is a PDF document; save the table as CSV or xlsx"},
}

// unpack reads the table in a stream, through at most so many layers of compression.
func unpack(name string, file io.Reader, options Options, layers int) (*Reader, error) {
	buffered := bufio.NewReader(file)
	magic, err := buffered.Peek(16)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, badinput.File(name, err)
	}
	for _, format := range unreadable {
		if bytes.HasPrefix(magic, []byte(format.magic)) {
			return nil, badinput.At(name, "%s", format.message)
		}
	}
	switch {
	case layers < 0:
		return nil, badinput.At(name, "this is an archive of archives; unpack it first")
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		inner, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, badinput.At(name, "%w", err)
		}
		return unpack(name, inner, options, layers-1)
	case bytes.HasPrefix(magic, []byte("PK\x03\x04")):
		content, err := randomAccess(name, file, buffered)
		if err != nil {
			return nil, err
		}
		return readZip(name, content, options, layers)
	case options.Sheet != "":
		return nil, badinput.At(name, "sheet is set, but this is not an xlsx workbook")
	case isParquet(buffered):
		content, err := randomAccess(name, file, buffered)
		if err != nil {
			return nil, err
		}
		return readParquet(name, content, options)
	}
	return readText(name, buffered, options)
}

// readZip reads a workbook, or the one file in an archive.
func readZip(name string, content *io.SectionReader, options Options, layers int) (*Reader, error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, badinput.At(name, "this zip file cannot be read as an xlsx workbook: %w", err)
	}
	var files []*zip.File
	for _, file := range archive.File {
		switch {
		case file.Name == "[Content_Types].xml":
			return readWorkbook(name, archive, options)
		case file.Name == "mimetype":
			return nil, badinput.At(name, "this is an OpenDocument file; save it as xlsx or CSV")
		case !strings.HasSuffix(file.Name, "/") && !strings.HasPrefix(path.Base(file.Name), "."):
			files = append(files, file)
		}
	}
	if len(files) != 1 {
		return nil, badinput.At(name, "this zip file holds %d files, and is not an xlsx workbook; unpack it, and give the one with the table", len(files))
	}
	inner, err := files[0].Open()
	if err != nil {
		return nil, badinput.At(name, "%w", err)
	}
	return unpack(name, inner, options, layers-1)
}

// randomAccess gives the whole of a file, of which buffered has read the start. A stream that cannot seek is held in memory.
func randomAccess(name string, file, buffered io.Reader) (*io.SectionReader, error) {
	if file, ok := file.(*os.File); ok {
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() {
			return io.NewSectionReader(file, 0, info.Size()), nil
		}
	}
	content, err := io.ReadAll(io.LimitReader(buffered, unpackedLimit+1))
	if err != nil {
		return nil, badinput.File(name, err)
	}
	if int64(len(content)) > unpackedLimit {
		return nil, badinput.At(name, "%w", errUnpacked)
	}
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), nil
}

// unpackedLimit bounds a workbook's parts, and a file that is held in memory.
const unpackedLimit int64 = 4 << 30

var errUnpacked = errors.New("it unpacks to more than the limit of 4 GiB; give the table as a plain CSV or Parquet file")

// isParquet tells a Parquet file from text whose first column is called PAR1.
func isParquet(file *bufio.Reader) bool {
	start, _ := file.Peek(64)
	return bytes.HasPrefix(start, []byte("PAR1")) && bytes.ContainsFunc(start, func(r rune) bool { return r < '\t' || r > '\r' && r < ' ' })
}
