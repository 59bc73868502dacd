// Package table reads tables as people save them: separated by commas,
// semicolons, tabs, bars or spaces, with decimal points or commas, with or
// without a header, and with titles, ruled lines and footers around the data.
//
// The reader works out the layout from the start of the file. What it leaves
// out or assumes goes in the table's Notes. Where a file can be read in two
// ways it stops, and [Options] settle the matter. It does not judge the cells:
// a bad one is an error only when its column is used.
package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/internal/cells"
)

// Header says whether a table starts with the names of its columns.
type Header int

// The choices for Options.Header.
const (
	DetectHeader Header = iota // decide from the first rows
	WithHeader                 // the first full row holds names, even if they are numbers
	NoHeader                   // the first row is data, and the columns are named x1, x2, …
)

// Options settle what a file leaves ambiguous. The zero value detects everything.
type Options struct {
	// Separator is the ASCII character between cells. A space stands for any
	// run of spaces and tabs. By default it is detected among , ; | tab and space.
	Separator rune

	// Decimal is the decimal mark, '.' or ','. The other one may then separate
	// thousands. By default it is detected for each column.
	Decimal rune

	// Header says whether the table has a header. By default it is detected.
	Header Header

	// Skip is the number of lines to pass over first, empty ones included.
	Skip int

	// Verbatim names columns, in any letter case, whose cells are text exactly as
	// typed but for padding: ids to be passed on, where 1.10 is not 1.1 and NA is
	// not missing. A name that the table lacks is passed over.
	Verbatim []string
}

func (o Options) validate() error {
	switch {
	case o.Separator != 0 && !canSeparate(o.Separator):
		return fmt.Errorf("%q cannot be the separator: it must be a tab, a space or ASCII punctuation that is no part of a number", o.Separator)
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("the decimal mark must be a point or a comma, not %q", o.Decimal)
	case o.Header < DetectHeader || o.Header > NoHeader:
		return fmt.Errorf("unknown choice of header: %d", o.Header)
	case o.Skip < 0:
		return fmt.Errorf("cannot skip %d lines", o.Skip)
	}
	return nil
}

func canSeparate(r rune) bool { return strings.ContainsRune(",;|\t :!#$%&*/=?@\\^_~\x1f", r) }

// FormatError reports a file that cannot be read as a table, or not in only one way.
type FormatError struct {
	Source string // the file
	Line   int    // the line of the file, from 1, or 0 if the fault is in no one line
	Reason string

	// Option names the field of Options that may settle the matter: "Separator",
	// "Header" or "Skip". It is empty if the file has to be mended.
	Option string
}

func (e *FormatError) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %s", e.Source, e.Reason)
	}
	return fmt.Sprintf("%s: line %d: %s", e.Source, e.Line, e.Reason)
}

// ReadFile reads the table in the file at path.
func ReadFile(path string, options Options) (*dataset.Table, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // only read from
	return Read(file, path, options)
}

// Read reads a table of at least one row from r, which errors and notes call
// name. A fault in the file's layout gives a *FormatError.
func Read(r io.Reader, name string, options Options) (*dataset.Table, error) {
	if err := options.validate(); err != nil {
		return nil, err
	}
	columns, remarks, err := read(r, options)
	if format, ok := errors.AsType[*FormatError](err); ok {
		format.Source = name
		return nil, format
	}
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", name, err)
	}
	for i, remark := range remarks {
		remarks[i] = name + ": " + remark
	}
	return (*dataset.Table)(cells.NewTable(name, columns, remarks)), nil
}

func read(r io.Reader, options Options) ([]*cells.Column, notes, error) {
	input := newLineReader(r)
	head, err := input.head(options.Skip)
	if err != nil {
		return nil, nil, err
	}
	found, err := detectLayout(head, options)
	if err != nil {
		return nil, nil, err
	}
	input.replay(head, found.firstLine)
	b := newBuilder(found, options.Verbatim)
	if err := b.addAll(&splitter{lines: input, separator: found.separator, inCells: found.inCells}); err != nil {
		return nil, nil, err
	}
	columns, err := b.finish()
	return columns, b.notes, err
}

// notes collects what the reader assumed or left out.
type notes []string

func (n *notes) add(format string, args ...any) { *n = append(*n, fmt.Sprintf(format, args...)) }

// A run is some lines of one kind, known by the first of them and their count.
type run struct {
	first line
	count int
}

func (r *run) add(l line) {
	if r.count++; r.count == 1 {
		r.first = line{l.number, bytes.Clone(l.text)}
	}
}

// addRun notes any such lines, which take the place of the format's %s.
func (n *notes) addRun(format string, r run) {
	lines := fmt.Sprintf("line %d (%s)", r.first.number, cells.Quote(string(r.first.text)))
	if r.count > 1 {
		lines += fmt.Sprintf(" and %d more", r.count-1)
	}
	if r.count > 0 {
		n.add(format, lines)
	}
}
