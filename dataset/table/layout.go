package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/go-spl/spl/dataset/internal/cells"
)

// layout is what the start of a file shows about the table in it.
type layout struct {
	separator byte
	inCells   bool
	sample    []byte   // a row with every cell, which shows where aligned columns lie
	decimal   byte     // 0 leaves it to each column
	width     int      // the number of columns
	numeric   []bool   // which columns hold mostly numbers
	text      []bool   // and which mostly words
	names     []string // nil without a header
	firstLine int      // the data starts here
	notes     notes
}

func detectLayout(head []line, options Options) (layout, error) {
	if len(head) == 0 {
		if options.Skip > 0 {
			return layout{}, &FormatError{Reason: "nothing is left after skipping " + counted(options.Skip, "line"), Option: "Skip"}
		}
		return layout{}, &FormatError{Reason: "the file is empty"}
	}
	r, err := chooseReading(head, options)
	if err != nil {
		return layout{}, err
	}
	if len(r.body()) == 0 && r.fault != nil {
		return layout{}, r.fault
	}
	if len(r.records) == 0 {
		return layout{}, &FormatError{Reason: "there are no rows of data"}
	}
	g := newGrid(r)
	l := layout{separator: r.separator, inCells: r.inCells, decimal: byte(options.Decimal), width: len(g.numeric), numeric: g.numeric, text: g.text}
	top, isHeader, err := g.findTop(options.Header)
	if err != nil {
		return l, err
	}
	if err := g.checkTitles(top, isHeader); err != nil {
		return l, err
	}
	l.notes.addRun("left out %s as a title", run{g.records[0].line, top})
	first := g.records[top]
	l.sample = first.text
	if i := slices.IndexFunc(g.records[top:], func(row record) bool { return row.extent() == l.width && row.numbers() > 0 }); i >= 0 {
		l.sample = g.records[top+i].text
	}
	if isHeader {
		if options.Header == DetectHeader && slices.ContainsFunc(first.cells, isNumber) {
			l.notes.add("took line %d as the header, although it has numbers", first.number)
		}
		return l, l.takeHeader(g.headerCells(top), first)
	}
	l.firstLine = first.number
	if options.Header == DetectHeader {
		l.notes.add("found no header, so line %d is row 1 and the columns are named x1, x2, …", first.number)
	}
	return l, nil
}

func (l *layout) takeHeader(names [][]byte, header record) error {
	l.width = max(l.width, record{cells: names}.extent())
	l.firstLine = header.number + header.lines
	l.names = make([]string, min(l.width, len(names)))
	for i := range l.names {
		if !utf8.Valid(names[i]) {
			return &FormatError{Line: header.number, Reason: fmt.Sprintf(
				"the name of column %d, %s, is not UTF-8 text; save the file as UTF-8", i+1, cells.Quote(string(names[i])))}
		}
		l.names[i] = strings.Join(strings.Fields(norm.NFC.String(string(names[i]))), " ")
	}
	return nil
}

// grid is a reading, with what its rows show about the columns.
type grid struct {
	reading
	numeric []bool // which columns hold mostly numbers
	text    []bool // which mostly words
	filled  []bool // which hold anything
}

func newGrid(r reading) grid {
	rows := slices.DeleteFunc(slices.Clone(r.body()), func(row record) bool { return len(row.cells) != r.width })
	width := 1
	for _, row := range rows {
		width = max(width, row.extent())
	}
	g := grid{reading: r, numeric: make([]bool, width), text: make([]bool, width), filled: make([]bool, width)}
	for j := range width {
		numbers, words := 0, 0
		// The upper half may be titles and header.
		for _, row := range rows[len(rows)/2:] {
			g.filled[j] = g.filled[j] || len(row.cells[j]) > 0
			if isNumber(row.cells[j]) {
				numbers++
			} else if isWord(row.cells[j]) {
				words++
			}
		}
		g.numeric[j], g.text[j] = numbers > 0 && numbers >= words, words > numbers
	}
	return g
}

// fits reports whether a record has the length of a row, but for trailing separators.
func (g grid) fits(r record) bool {
	return len(r.cells) >= len(g.numeric) && r.extent() <= g.width
}

// tally counts what a record has in the numeric columns.
func (r record) tally(numeric []bool) (numbers, words, gaps int) {
	for j := range min(len(numeric), len(r.cells)) {
		switch {
		case !numeric[j]:
		case isNumber(r.cells[j]):
			numbers++
		case isWord(r.cells[j]):
			words++
		default:
			gaps++
		}
	}
	return numbers, words, gaps
}

// isFull reports whether a record fits and has a cell above every column that
// holds anything. The first may go unnamed, if others have names.
func (g grid) isFull(r record) bool {
	if !g.fits(r) {
		return false
	}
	for j, filled := range g.filled {
		if filled && len(r.cells[j]) == 0 && j > 0 {
			return false
		}
	}
	return true
}

// isTitle reports whether a record is a comment, or one text on a wider table.
func (g grid) isTitle(r record) bool {
	texts := slices.DeleteFunc(slices.Clone(r.cells), func(cell []byte) bool { return len(cell) == 0 })
	if r.isComment() {
		// A column may be called "#" or "#id", and a cell may be "#1".
		return len(g.numeric) == 1 || !g.isFull(r) || bytes.HasPrefix(r.cells[0], []byte("# ")) || g.separator == spaces
	}
	return !g.isFull(r) && len(texts) == 1 && isWord(texts[0])
}

// couldBeNames reports whether a record has words where the data has numbers.
func (g grid) couldBeNames(r record) bool {
	if !g.fits(r) {
		return false
	}
	numbers, words, gaps := r.tally(g.numeric)
	if numbers+words+gaps == 0 {
		return slices.ContainsFunc(r.cells, isWord)
	}
	// Years and the like may be names, but not a measurement.
	return words > numbers && !slices.ContainsFunc(r.cells, isFraction)
}

func isFraction(cell []byte) bool {
	value, ok := numberIn(cell)
	return ok && value != math.Trunc(value)
}

// firstData returns the index of the first record that is surely a row of
// data, or the number of records.
func (g grid) firstData() int {
	for i, r := range g.records {
		if g.fits(r) && !g.isTitle(r) {
			if numbers, words, gaps := r.tally(g.numeric); words == 0 && numbers > gaps {
				return i
			}
		}
	}
	return len(g.records)
}
