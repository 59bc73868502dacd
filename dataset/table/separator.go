package table

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"regexp"
	"slices"
)

// reading is the start of a file, split at one separator.
type reading struct {
	separator byte
	inCells   bool
	records   []record     // without the empty ones
	afterGap  []bool       // whether an empty row comes before each record
	fault     *FormatError // the first record that could not be split
	width     int          // the number of cells in a row
	uneven    int          // the rows that were brought to that width
}

func newReading(head []line, separator byte, inCells bool) reading {
	r := reading{separator: separator, inCells: inCells}
	records := splitter{lines: &lineReader{queued: head}, separator: separator, inCells: inCells}
	for gap := false; ; {
		next, err := records.next()
		switch {
		case errors.Is(err, io.EOF):
			r.width = usualWidth(r.records)
			r.evenOut()
			return r
		case next.isRule():
			continue
		case err != nil:
			// A title may misuse quotes. Among the data, the fault is met again and reported.
			if r.fault == nil {
				r.fault, _ = errors.AsType[*FormatError](err)
			}
			if next.text != nil {
				r.records = append(r.records, record{next.line, 1, [][]byte{next.text}})
				r.afterGap = append(r.afterGap, gap)
			}
		case next.extent() > 0:
			r.records = append(r.records, next.clone())
			r.afterGap = append(r.afterGap, gap)
		}
		gap = err == nil && next.extent() == 0
	}
}

// body returns the records from the first one of the usual width.
func (r reading) body() []record {
	start := slices.IndexFunc(r.records, func(row record) bool { return len(row.cells) == r.width && !row.isComment() })
	if start < 0 {
		start = slices.IndexFunc(r.records, func(row record) bool { return len(row.cells) == r.width })
	}
	if start < 0 {
		return nil
	}
	return r.records[start:]
}

func (r reading) startsWithNames() bool {
	body := r.body()
	return len(body) > 0 && !slices.ContainsFunc(body[0].cells, isNumber)
}

// convinces reports whether the separator is unlikely to be mere punctuation, as commas often are.
func (r reading) convinces() bool {
	body := r.body()
	return r.separator != ',' || r.startsWithNames() && (len(body) == len(r.records) || body[len(body)/2].numbers() > 0)
}

// score is higher the more the reading looks like a table: rows of one length,
// cells that are numbers, and names on top. It is 0 if it is no table at all.
func (r reading) score() float64 {
	body := r.body()
	regular, numberBytes, allBytes := 0, 0, 0
	for _, row := range body {
		if len(row.cells) != r.width {
			continue
		}
		regular++
		for _, cell := range row.cells {
			if allBytes += len(cell); isNumber(cell) {
				numberBytes += len(cell)
			}
		}
	}
	if r.width < 2 || regular == 0 || (r.separator == spaces && numberBytes == 0) {
		return 0
	}
	score := (float64(regular)-float64(r.uneven)/2)/float64(len(r.records)) + float64(numberBytes)/float64(allBytes)
	switch {
	case !r.startsWithNames():
		return score
	case len(body) > 1 && body[1].numbers() > 0:
		return score + 1 // a header: it outweighs the numbers that splitting a cell such as 1;2;3 would gain
	}
	return score + 0.25
}

// separatorLine matches the first line with which Excel can be told the separator.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=(.)"?[,;\t ]*$`)

// chooseReading finds the separator, and splits head at it.
func chooseReading(head []line, options Options) (reading, error) {
	separator := byte(options.Separator)
	if match := separatorLine.FindSubmatch(head[0].text); match != nil && canSeparate(rune(match[1][0])) {
		if head = head[1:]; separator == 0 {
			separator = match[1][0]
		}
	}
	if separator != 0 {
		return newReading(head, separator, false), nil
	}

	single := newReading(head, noSeparator, false)
	best, bestScore := single, 0.0
	var fault *FormatError
	occurs := func(text ...byte) bool {
		return slices.ContainsFunc(head, func(l line) bool { return bytes.Contains(l.text, text) })
	}
	for _, separator := range []byte("\t;|, ") {
		// Spaces occur in most tables, so they separate only where nothing else does.
		if separator == spaces && bestScore > 0 && best.convinces() {
			continue
		}
		if !occurs(separator) {
			continue
		}
		candidate := newReading(head, separator, false)
		if occurs(separator, ' ') {
			if other := newReading(head, separator, true); other.score() > candidate.score() {
				candidate = other
			}
		}
		if len(candidate.records) == 0 && candidate.fault == nil {
			return candidate, nil // the file has nothing but separators
		}
		if score := candidate.score(); score > bestScore {
			best, bestScore = candidate, score
		}
		if separator != spaces {
			fault = cmp.Or(candidate.fault, fault)
		}
	}
	switch {
	case bestScore > 0 && splitsNumbers(best, single, options):
		return single, nil
	case bestScore == 0 && fault != nil && !isNumber(trim(head[len(head)-1].text)):
		// The file is not one column: it is a table that could not be split.
		return reading{}, fault
	}
	return best, nil
}

// splitsNumbers reports whether a reading cuts up a single column of numbers
// such as 0,5. The sign of that is one name above them, or the given decimal mark.
func splitsNumbers(r, single reading, options Options) bool {
	if r.startsWithNames() {
		return false
	}
	start := r.body()[0].number
	named, numbers, others := false, 0, 0
	for _, row := range single.records {
		switch {
		case row.isComment():
		case row.number < start:
			named = named || options.Header != NoHeader
		case isNumber(row.cells[0]):
			numbers++
		case isWord(row.cells[0]):
			others++
		}
	}
	return numbers > 4*others && (named || (r.separator == ',' && options.Decimal == ','))
}
