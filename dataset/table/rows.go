package table

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/go-spl/spl/dataset/internal/cells"
)

// maxFooterLines is the most lines of text below a table that count as a footer.
const maxFooterLines = 100

// setAside takes the records that are not data, or may not be.
func (b *builder) setAside(r record) bool {
	switch extent := r.extent(); {
	case extent == 0:
		// In a single column, "" is how programs tell a missing value from an empty line.
		if b.width == 1 && string(r.text) == `""` {
			return false
		}
		if b.columns[0].Len() > 0 {
			b.gap = cmp.Or(b.gap, r.number)
		}
	case r.isRule():
		b.rules.add(r.line)
	case r.isComment() && (len(r.cells) < b.width || extent > b.width || (extent == 1 && b.numeric[0])):
		b.comments.add(r.line)
	case len(b.footer) < maxFooterLines && b.mayBeFooter(r):
		b.footer = append(b.footer, r.clone())
	default:
		return false
	}
	return true
}

var (
	// credit starts a footer even if commas and a year give it the shape of a row.
	credit = regexp.MustCompile(`(?i)^((data )?(sources?|notes?|quellen?|fuentes?|fonte|bron) ?:|©|copyright )`)
	// sentence matches three words, a label and its text, or a footnote's mark and its text.
	sentence = regexp.MustCompile(`\S+ +\S+ +\S|: |^[*†‡(\[]`)
)

// mayBeFooter reports whether a record is text that is not shaped like a row, and
// is either set off from the rows or reads like a sentence.
func (b *builder) mayBeFooter(r record) bool {
	first := r.cells[max(0, slices.IndexFunc(r.cells, func(cell []byte) bool { return len(cell) > 0 }))]
	if b.separator == spaces {
		first = trim(r.text)
	}
	if r.extent() == b.width && b.gap+len(b.footer) == 0 && bytes.IndexByte(first, ' ') < 0 {
		return false // a full row that starts with one word, as most do
	}
	if credit.Match(first) && !credit.Match(b.sample) {
		return true
	}
	numbers, words, _ := r.tally(b.numeric)
	lone := r.extent() == 1 && b.width > 1
	switch {
	case (words == 0 || words < numbers) && !lone && len(r.cells) >= b.width && r.extent() <= b.width, !slices.ContainsFunc(r.cells, isWord):
		return false
	case len(b.footer) > 0, b.gap > 0 && !b.spaced:
		return words > 0 || numbers == 0 || sentence.Match(first) && b.separator != spaces
	case r.extent() > b.width && slices.ContainsFunc(b.joinings(r), func(row record) bool { return row.numbers() > 1 || b.joined.count > 0 }):
		return false // a row whose name has several words
	case words > 0 && (len(r.cells) < b.width && b.isMisplaced(r, len(r.cells)-1) || r.extent() > b.width && sentence.Match(first) && b.joinings(r) == nil):
		return true // it has words for numbers, and could not be read as a row
	case words > numbers:
		return lone || sentence.Match(first)
	}
	return numbers == 0 && sentence.Match(first) && (lone || b.separator != spaces)
}

// fit returns a row with a cell for each column. One of another length may have
// its cells in the wrong columns, so it is taken only if its numbers stay in place.
func (b *builder) fit(r record) (record, error) {
	last := min(b.width, len(r.cells)) - 1
	if number, remark, cut := bytes.Cut(r.cells[last], []byte{' '}); cut && holds(b.numeric, last) && isNumber(number) && b.isRemark(remark) && isWord(r.cells[last]) {
		r.cells[last] = number
		b.remarked.add(r.line)
	}
	if len(r.cells) >= b.width && r.extent() <= b.width {
		return r, nil
	}
	if len(r.cells) < b.width {
		if !b.isMisplaced(r, last) && !b.skipsColumn(r) {
			b.short.add(r.line)
			return r.resized(b.width), nil
		}
	} else if joined := b.joinings(r); len(joined) == 1 && !isMarked(r.cells[b.width]) {
		b.joined.add(r.line)
		return joined[0], nil
	} else if _, words, _ := r.tally(b.numeric); words == 0 && r.endsInRemark(b.width) && !b.isMisplaced(r, last) && (!isWord(r.cells[last]) || isMarked(r.cells[b.width])) {
		b.remarked.add(r.line)
		return r.resized(b.width), nil
	}
	return r, &FormatError{Line: r.number, Reason: fmt.Sprintf("row %d has %s, but the table has %s: %s",
		b.columns[0].Len()+1, counted(len(r.cells), "cell"), counted(b.width, "column"), cells.Quote(string(r.text)))}
}

// isMisplaced reports whether a cell is a word among numbers, or a number among words.
func (b *builder) isMisplaced(r record, column int) bool {
	return holds(b.numeric, column) && isWord(r.cells[column]) || holds(b.text, column) && isNumber(r.cells[column])
}

func holds(kind []bool, column int) bool { return column < len(kind) && kind[column] }

// isRemark reports whether what follows a number in its cell is no unit.
func (b *builder) isRemark(text []byte) bool {
	return b.separator == spaces || bytes.HasPrefix(trim(text), []byte{'#'})
}

// isMarked reports whether a cell starts as remarks do.
func isMarked(cell []byte) bool { return len(cell) > 0 && bytes.ContainsAny(cell[:1], "#!*") }

// joinings returns the ways in which a long row fits once the words of a text
// column are one cell again, as the separator has split them.
func (b *builder) joinings(r record) (rows []record) {
	extent := r.extent()
	for j, text := range b.text {
		end := j + 1 + extent - b.width
		if !text || len(rows) > 1 || slices.ContainsFunc(r.cells[j:end], func(cell []byte) bool { return !isWord(cell) }) {
			continue
		}
		row := record{r.line, r.lines, slices.Concat(r.cells[:j], [][]byte{bytes.Join(r.cells[j:end], []byte{b.separator})}, r.cells[end:extent])}
		if numbers, words, _ := row.tally(b.numeric); words == 0 && numbers > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// skipsColumn reports whether a short row of aligned columns reaches under more
// of them than it has cells, so that its blank is not at the end.
func (b *builder) skipsColumn(r record) bool {
	if b.separator != spaces || !b.inCells && !bytes.Contains(r.text, []byte("  ")) && !bytes.ContainsRune(r.text, '\t') {
		return false
	}
	sample, length := bytes.Runes(b.sample), len(bytes.Runes(bytes.TrimRight(r.text, " \t")))
	s := splitter{lines: &lineReader{}, separator: spaces, inCells: b.inCells}
	above, _ := s.split(line{text: []byte(string(sample[:min(length, len(sample))]))}) // only its cells matter
	return len(above.cells) > len(r.cells)
}
