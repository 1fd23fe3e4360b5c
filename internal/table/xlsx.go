package table

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/myriad/myriad/internal/badinput"
)

// A workbook is an xlsx file (ECMA-376, part 1, section 18). It is read with encoding/xml, since
// excelize's streaming rows do not tell a text cell from a number, nor show formulas or merged cells.
type workbook struct {
	name       string
	parts      map[string]*zip.File // by name, in lower case
	sheets     []sheet
	strings    []string
	formats    []numberFormat // by a cell's style
	from1904   bool
	recomputes bool // the writer asks for all formulas to be computed on opening
}

type sheet struct {
	name, part string
	hidden     bool
}

// readWorkbook reads the named sheet, or else the one visible sheet that has the wanted columns.
func readWorkbook(name string, archive *zip.Reader, options Options) (*Reader, error) {
	book := &workbook{name: name, parts: map[string]*zip.File{}}
	for _, file := range archive.File {
		book.parts[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	if err := book.load(); err != nil {
		return nil, badinput.At(name, "this zip file cannot be read as an xlsx workbook: %w", err)
	}
	chosen, err := book.choose(options)
	if err != nil {
		return nil, err
	}
	reader, err := book.read(chosen, options)
	if err == nil && len(book.sheets) > 1 {
		reader.note("read sheet %s", Quote(chosen.name))
	}
	return reader, err
}

// open starts reading a part. It holds nothing that needs closing.
func (b *workbook) open(part string) (io.Reader, error) {
	file := b.parts[strings.ToLower(part)]
	switch {
	case file == nil:
		return nil, fmt.Errorf("it lacks the part %s", Quote(part))
	case file.UncompressedSize64 > uint64(unpackedLimit):
		return nil, errUnpacked
	}
	return file.Open()
}

func (b *workbook) decode(part string, into any) error {
	content, err := b.open(part)
	if err != nil {
		return err
	}
	return xml.NewDecoder(content).Decode(into)
}

// A link leads from one part to another. The last word of Type is the kind of part, and Target its name.
type link struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// links lists the parts to which a part, or with "" the whole file, refers.
func (b *workbook) links(part string) ([]link, error) {
	var list struct{ Relationship []link }
	folder, base := path.Split(part)
	err := b.decode(folder+"_rels/"+base+".rels", &list)
	for i, link := range list.Relationship {
		target, absolute := strings.CutPrefix(link.Target, "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		list.Relationship[i].Type, list.Relationship[i].Target = path.Base(link.Type), target
	}
	return list.Relationship, err
}

// load reads everything but the sheets' cells.
func (b *workbook) load() error {
	links, err := b.links("")
	at := slices.IndexFunc(links, func(l link) bool { return l.Type == "officeDocument" })
	if at < 0 || path.Ext(links[at].Target) != ".xml" {
		return errors.Join(err, errors.New("save it as xlsx or CSV"))
	}
	var index struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Calculation struct {
			OnLoad bool `xml:"fullCalcOnLoad,attr"`
		} `xml:"calcPr"`
		Sheets []struct {
			Name  string `xml:"name,attr"`
			State string `xml:"state,attr"`
			Link  string `xml:"id,attr"`
		} `xml:"sheets>sheet"`
	}
	if err := b.decode(links[at].Target, &index); err != nil {
		return err
	}
	b.from1904, b.recomputes = index.Properties.Date1904, index.Calculation.OnLoad
	if links, err = b.links(links[at].Target); err != nil {
		return err
	}
	worksheets := map[string]string{}
	for _, link := range links {
		switch link.Type {
		case "worksheet":
			worksheets[link.ID] = link.Target
		case "sharedStrings":
			err = errors.Join(err, b.loadStrings(link.Target))
		case "styles":
			err = errors.Join(err, b.loadFormats(link.Target))
		}
	}
	for _, s := range index.Sheets {
		if part, ok := worksheets[s.Link]; ok {
			b.sheets = append(b.sheets, sheet{s.Name, part, s.State != "" && s.State != "visible"})
		}
	}
	if err == nil && len(b.sheets) == 0 {
		return errors.New("it has no sheets")
	}
	return err
}

// richText is a string, whole or in runs of one font.
type richText struct {
	Whole string   `xml:"t"`
	Runs  []string `xml:"r>t"`
}

var escapedCharacter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

func (t richText) String() string {
	text := t.Whole + strings.Join(t.Runs, "")
	if strings.Contains(text, "_x") {
		text = escapedCharacter().ReplaceAllStringFunc(text, func(escape string) string {
			code, _ := strconv.ParseUint(escape[2:6], 16, 16)
			return string(rune(code))
		})
	}
	return text
}

func (b *workbook) loadStrings(part string) error {
	if b.parts[strings.ToLower(part)] == nil { // some writers link to the part, and leave it out where no cell needs it
		return nil
	}
	var list struct {
		Items []richText `xml:"si"`
	}
	err := b.decode(part, &list)
	for _, item := range list.Items {
		b.strings = append(b.strings, item.String())
	}
	return err
}

func (b *workbook) choose(options Options) (sheet, error) {
	names := func(sheets []sheet) string {
		var names []string
		for _, s := range sheets {
			names = append(names, s.name)
		}
		return List(names)
	}
	if options.Sheet != "" {
		at := slices.IndexFunc(b.sheets, func(s sheet) bool { return Fold(s.name) == Fold(options.Sheet) })
		if at < 0 {
			return sheet{}, badinput.At(b.name, "there is no sheet %s; the sheets are %s", Quote(options.Sheet), names(b.sheets))
		}
		return b.sheets[at], nil
	}
	var filled, fitting []sheet
	for _, s := range b.sheets {
		if len(b.sheets) == 1 {
			return s, nil
		}
		if s.hidden {
			continue
		}
		reader, err := b.read(s, options)
		if !errors.Is(err, errEmpty) {
			filled = append(filled, s)
		}
		if err == nil && reader.Index().hasAll(options.Wanted) {
			fitting = append(fitting, s)
		}
	}
	switch {
	case len(fitting) == 1:
		return fitting[0], nil
	case len(fitting) > 1:
		return sheet{}, badinput.At(b.name, "the sheets %s could each be the table; set sheet", names(fitting))
	case len(filled) == 1: // reading it tells what it lacks
		return filled[0], nil
	}
	return sheet{}, badinput.At(b.name, "none of the visible sheets has the columns %s; mend the names, or set sheet to one of %s", List(options.Wanted), names(b.sheets))
}
