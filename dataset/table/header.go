package table

import (
	"bytes"
	"fmt"
	"math"
	"slices"

	"github.com/go-spl/spl/dataset/internal/cells"
)

// findTop returns the index of the table's first record, and whether it is a header.
func (g grid) findTop(choice Header) (top int, isHeader bool, err error) {
	top = slices.IndexFunc(g.records, func(r record) bool { return g.fits(r) && !g.isTitle(r) })
	if top < 0 {
		return 0, false, &FormatError{Reason: "there are no rows of data"}
	}
	if choice == NoHeader {
		for top > 0 && g.couldBeBareRow(top-1) {
			top--
		}
		return top, false, nil
	}
	if header := g.findNames(top); header >= 0 {
		if choice == WithHeader && g.isFull(g.records[top]) && !slices.Contains(g.afterGap[top+1:header+1], true) {
			return top, true, nil
		}
		if choice == DetectHeader && g.recurs(header) {
			return 0, false, g.doubtHeader(header)
		}
		return header, true, nil
	}
	if top > 0 && g.headerCells(top-1) != nil {
		return top - 1, true, nil
	}
	first := g.records[top]
	mayBeIndexed, counts := g.hasIndex(top)
	_, words, _ := first.tally(g.numeric)
	likeNames := words > 0 || mayBeIndexed || g.numbersLookLikeNames(top)
	if choice == WithHeader && !likeNames && top > 0 {
		if above := g.records[top-1]; !above.isComment() && (!g.afterGap[top] || !g.isTitle(above)) {
			return 0, false, &FormatError{Line: above.number, Option: "Skip", Reason: fmt.Sprintf(
				"%s has %s, but the rows below have %d; mend it if it is the header, and skip it if it is a title",
				cells.Quote(string(above.text)), counted(above.extent(), "name"), g.width)}
		}
	}
	if choice == WithHeader || g.isPandasHeader(first) || counts {
		return top, true, nil
	}
	if top > 0 && g.couldBeBareRow(top-1) {
		return 0, false, &FormatError{Line: g.records[top-1].number, Option: "Header", Reason: fmt.Sprintf(
			"%s could be a title or a row with empty cells; skip it, or say that the table has no header", cells.Quote(string(g.records[top-1].text)))}
	}
	if likeNames {
		return 0, false, g.doubtHeader(top)
	}
	return top, false, nil
}

func (g grid) doubtHeader(i int) error {
	return &FormatError{Line: g.records[i].number, Option: "Header", Reason: fmt.Sprintf(
		"%s could be the header or a row of data; say whether the table has a header", cells.Quote(string(g.records[i].text)))}
}

// recurs reports whether, in a table without numbers to tell them apart, one of
// the names in record i is also a value of its column.
func (g grid) recurs(i int) bool {
	for j, name := range g.records[i].cells[:len(g.numeric)] {
		isValue := func(r record) bool { return g.fits(r) && bytes.Equal(r.cells[j], name) }
		if !slices.Contains(g.numeric, true) && isWord(name) && slices.ContainsFunc(g.records[i+1:], isValue) {
			return true
		}
	}
	return false
}

// couldBeBareRow reports whether record i, which looks like a title padded with
// separators, could as well be a row that has a name and no values.
func (g grid) couldBeBareRow(i int) bool {
	if !g.fits(g.records[i]) || g.records[i].isComment() || g.afterGap[i+1] {
		return false
	}
	_, words, _ := g.records[i].tally(g.numeric)
	return words == 0
}

// findNames returns the index of the header among the records from top to the
// first sure row of data, or -1. It is the first full row of names, so that a
// row of units or a bad first row stays in the table and gets reported. But an
// empty row between two such rows sets off a block of details from the table.
func (g grid) findNames(top int) int {
	end := g.firstData()
	full, partial := -1, -1
	for i := top; i < end; i++ {
		r := g.records[i]
		switch {
		case g.isTitle(r) || !g.couldBeNames(r):
		case g.isFull(r) && (full < 0 || (g.afterGap[i] && !g.afterGap[min(i+1, len(g.records)-1)] && end < len(g.records))):
			full = i
		case partial < 0 || g.afterGap[i]:
			partial = i
		}
	}
	if full >= 0 {
		return full
	}
	return partial
}

// headerCells returns the names in record i, or nil if it cannot be a header.
// It knows two headers that do not look like a row: NumPy's starts with "# ",
// and that of R's write.table has no cell above the row names.
func (g grid) headerCells(i int) [][]byte {
	r := g.records[i]
	if g.fits(r) && !g.isTitle(r) {
		return r.cells
	}
	names := slices.Clone(r.cells)
	switch {
	case r.isComment() && bytes.HasPrefix(names[0], []byte{'#'}):
		if names[0] = trim(names[0][1:]); len(names[0]) == 0 && g.separator == spaces {
			names = names[1:]
		}
	case len(names) == g.width-1 && g.hasRowNames(g.records[i+1:]):
		names = slices.Insert(names, 0, nil)
	default:
		return nil
	}
	if header := (record{cells: names}); !g.isFull(header) || !g.couldBeNames(header) {
		return nil
	}
	return names
}

// hasRowNames reports whether rows start with a quoted cell, as R writes row
// names. Where no comma can be a decimal mark, a text or the row's number will do.
func (g grid) hasRowNames(rows []record) bool {
	for i, r := range rows {
		quoted := bytes.HasPrefix(r.text, []byte{'"'})
		number, isNumber := numberIn(r.cells[0])
		if !quoted && (g.separator == ',' || g.width == 2 || (isNumber && number != float64(i+1))) {
			return false
		}
	}
	return true
}

// isPandasHeader reports whether r is ",0,1,2", as pandas writes for unnamed columns.
func (g grid) isPandasHeader(r record) bool {
	for j, cell := range r.cells[1:] {
		if string(cell) != fmt.Sprint(j) {
			return false
		}
	}
	return len(r.cells[0]) == 0 && len(r.cells) > 2
}

// hasIndex reports whether record top may be a header of words with a gap above
// an index of whole numbers, as pandas and R write it, and whether that is sure
// because the index counts the rows. Otherwise the gap may be a missing value.
func (g grid) hasIndex(top int) (possible, counts bool) {
	names, rows := g.records[top].cells[:len(g.numeric)], g.records[top+1:]
	if len(names) < 2 || len(rows) == 0 || len(names[0]) > 0 || slices.ContainsFunc(names[1:], func(name []byte) bool { return !isWord(name) }) {
		return false, false
	}
	start, _ := numberIn(rows[0].cells[0])
	counts = start == 0 || start == 1
	for i, r := range rows {
		index, ok := numberIn(r.cells[0])
		if !ok || isFraction(r.cells[0]) {
			return false, false
		}
		counts = counts && index == start+float64(i)
	}
	return true, counts
}

// numbersLookLikeNames reports whether record top holds years, or counts up
// evenly as column numbers and wavelengths do, while the next row does not.
func (g grid) numbersLookLikeNames(top int) bool {
	if top+1 == len(g.records) || !g.fits(g.records[top+1]) {
		return false
	}
	first, next := g.numbersOf(g.records[top]), g.numbersOf(g.records[top+1])
	switch {
	case len(first) == 0 || len(next) == 0:
		return false
	case !slices.ContainsFunc(first, func(v float64) bool { return !isYear(v) }):
		return !isYear(next[0])
	case !risesEvenly(first):
		return false
	case first[0] == 0 && first[1] == 1:
		// A column that counts 0, 1, 2 down the rows is data.
		return next[0] != 1 || (len(first) > 2 && !risesEvenly(next))
	}
	return len(first) > 3 && !risesEvenly(next)
}

func (g grid) numbersOf(r record) []float64 {
	var values []float64
	for j, numeric := range g.numeric {
		if value, ok := numberIn(r.cells[j]); ok && numeric {
			values = append(values, value)
		}
	}
	return values
}

func risesEvenly(values []float64) bool {
	for i := 1; i < len(values); i++ {
		if step := values[i] - values[i-1]; step <= 0 || step != values[1]-values[0] {
			return false
		}
	}
	return len(values) > 1
}

func isYear(value float64) bool { return value == math.Trunc(value) && 1900 <= value && value <= 2100 }

// checkTitles refuses to pass over a record above top that may belong to the table.
func (g grid) checkTitles(top int, isHeader bool) error {
	if !isHeader && g.fault != nil && g.fault.Line < g.records[top].number {
		return g.fault
	}
	lastGap := top
	for lastGap > 0 && !g.afterGap[lastGap] {
		lastGap--
	}
	for i, r := range g.records[:top] {
		setOff := i < lastGap
		// Details such as "Rows,75" start with a word, and a lone number may be a year.
		isDetail := isWord(r.cells[0]) || len(r.cells[0]) == 0 || (r.extent() == 1 && len(g.numeric) > 1)
		switch {
		case g.isTitle(r):
		case isHeader && isDetail && (setOff || !g.isDamagedRow(r)):
		case setOff && !slices.ContainsFunc(r.cells, isNumber) && g.separator == spaces:
		case g.fits(r):
			return &FormatError{Line: r.number, Option: "Skip", Reason: fmt.Sprintf(
				"%s could be a row of data, but line %d looks like the header; skip the lines above the table, or say that it has no header",
				cells.Quote(string(r.text)), g.records[top].number)}
		default:
			return &FormatError{Line: r.number, Option: "Skip", Reason: fmt.Sprintf(
				"%s has %s, but the rows below have %d; if it is a title, skip it",
				cells.Quote(string(r.text)), counted(len(r.cells), "cell"), g.width)}
		}
	}
	return nil
}

// isDamagedRow reports whether a record above the header is more like data than like a detail.
func (g grid) isDamagedRow(r record) bool {
	if !g.fits(r) {
		return false
	}
	numbers, words, gaps := r.tally(g.numeric)
	return numbers > words+gaps
}
