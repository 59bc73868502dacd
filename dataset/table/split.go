package table

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"unicode"
	"unicode/utf8"
)

// Separators that are not one character.
const (
	spaces      = ' '  // any run of spaces and tabs
	noSeparator = '\n' // the table has one column
)

// record is a row of the file, split into cells that have no quotes or padding.
type record struct {
	line      // where the row starts; its text is lost if the row spans lines
	lines int // how many lines it takes
	cells [][]byte
}

// splitter splits lines into records as RFC 4180 has it. Unlike encoding/csv it
// allows padding around quotes, and neither copies nor allocates for plain rows.
type splitter struct {
	lines     *lineReader
	separator byte
	inCells   bool // the separator also occurs inside cells: see isInside

	lastLine int
	cells    [][]byte
	unquoted []byte // the cells of a row that has quotes
}

// next returns the next record, which is valid until the next call, or io.EOF.
func (s *splitter) next() (record, error) {
	l, err := s.lines.next()
	if err != nil {
		return record{}, err
	}
	return s.split(l)
}

// split returns the record that starts with l, which is the line read last.
func (s *splitter) split(l line) (_ record, err error) {
	s.cells, s.lastLine = s.cells[:0], l.number
	if s.separator == spaces || s.inCells || bytes.IndexByte(l.text, '"') >= 0 {
		err = s.splitQuoted(&l)
	} else {
		s.splitPlain(l.text)
	}
	if len(s.cells) > maxColumns {
		err = &FormatError{Line: l.number, Reason: fmt.Sprintf("there are more cells than the limit of %d columns", maxColumns)}
	}
	return record{l, s.lastLine - l.number + 1, s.cells}, err
}

func (s *splitter) splitPlain(text []byte) {
	for len(s.cells) <= maxColumns {
		end := bytes.IndexByte(text, s.separator)
		if end < 0 {
			s.cells = append(s.cells, trim(text))
			return
		}
		s.cells = append(s.cells, trim(text[:end]))
		text = text[end+1:]
	}
}

func (s *splitter) splitQuoted(start *line) error {
	s.unquoted = s.unquoted[:0]
	text := start.text
	if s.separator == spaces {
		text = trim(text)
	}
	for len(s.cells) <= maxColumns {
		from := len(s.unquoted)
		text = s.skipPadding(text)
		quoted := len(text) > 0 && text[0] == '"'
		if quoted {
			var err error
			if text, err = s.unquote(text[1:], start); err != nil {
				return err
			}
		}
		end := s.cellEnd(text)
		if quoted && len(trim(text[:end])) > 0 {
			return &FormatError{Line: start.number, Reason: fmt.Sprintf(
				"cell %d goes on after its closing quote; a quote inside a quoted cell must be doubled", len(s.cells)+1)}
		}
		s.unquoted = append(s.unquoted, text[:end]...)
		s.cells = append(s.cells, trim(s.unquoted[from:]))
		if end == len(text) {
			break
		}
		text = text[end+1:]
	}
	return nil
}

func (s *splitter) skipPadding(text []byte) []byte {
	for len(text) > 0 && (text[0] == ' ' || (text[0] == '\t' && s.separator != '\t')) {
		text = text[1:]
	}
	return text
}

func (s *splitter) cellEnd(text []byte) int {
	for end, b := range text {
		if b == s.separator && !s.isInside(text, end) || b == '\t' && s.separator == spaces {
			return end
		}
	}
	return len(text)
}

// isInside reports whether the separator at text[i] is a part of its cell's text:
// the one space in "New York" between aligned columns, or the comma in "Korea, Rep.".
func (s *splitter) isInside(text []byte, i int) bool {
	if !s.inCells || i == 0 || i+1 == len(text) {
		return false
	}
	if s.separator == spaces {
		return text[i+1] > ' '
	}
	const longestNumber = 40
	return text[i+1] == ' ' && (i > longestNumber || isWord(trim(text[:i])))
}

// unquote copies a cell up to its closing quote, reading more lines if it must,
// and returns what follows the quote.
func (s *splitter) unquote(text []byte, start *line) ([]byte, error) {
	for {
		inside, rest, closed := bytes.Cut(text, []byte{'"'})
		s.unquoted = append(s.unquoted, inside...)
		switch {
		case closed && len(rest) > 0 && rest[0] == '"':
			s.unquoted = append(s.unquoted, '"')
			text = rest[1:]
		case closed:
			return rest, nil
		default:
			start.text = nil
			l, err := s.lines.next()
			if errors.Is(err, io.EOF) || len(s.unquoted) > maxRowBytes {
				return nil, &FormatError{Line: start.number, Reason: fmt.Sprintf("the quote that opens cell %d is never closed", len(s.cells)+1)}
			}
			if err != nil {
				return nil, err
			}
			s.unquoted = append(s.unquoted, '\n')
			text, s.lastLine = l.text, l.number
		}
	}
}

// trim removes padding, including the invisible kinds that pasted text brings.
func trim(cell []byte) []byte {
	if n := len(cell); n > 0 && visible(cell[0]) && visible(cell[n-1]) {
		return cell
	}
	return bytes.TrimFunc(cell, func(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' })
}

func visible(b byte) bool { return ' ' < b && b < utf8.RuneSelf }

// extent returns the number of cells up to the last one that is not empty.
func (r record) extent() int {
	n := len(r.cells)
	for n > 0 && len(r.cells[n-1]) == 0 {
		n--
	}
	return n
}

// isComment reports whether the record starts as a comment or a Markdown fence does.
func (r record) isComment() bool {
	text := trim(r.text)
	return (bytes.HasPrefix(text, []byte("#")) && isWord(r.cells[0])) || bytes.HasPrefix(text, []byte("```"))
}

// Ruled lines hold nothing but strokes, which are longer than the dash of a missing value.
var (
	onlyStrokes = regexp.MustCompile(`^[-=_~*+.:|,;\s─-╿]+$`)
	longStroke  = regexp.MustCompile(`[-=_─━═]{3}|[~*.]{5}|(- ){4}-|:-|-:|^\|-+\|`)
)

// isRule reports whether the record is a ruled line, as Markdown and database shells draw them.
func (r record) isRule() bool {
	isAlphanumeric := func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) } // which spares most rows the patterns
	return !bytes.ContainsFunc(r.text, isAlphanumeric) && onlyStrokes.Match(r.text) && longStroke.Match(r.text)
}

// numbers counts the cells that are numbers.
func (r record) numbers() (n int) {
	for _, cell := range r.cells {
		if isNumber(cell) {
			n++
		}
	}
	return n
}

// resized returns the record's first cells, with empty ones for any that it lacks.
func (r record) resized(width int) record {
	r.cells = append(r.cells[:min(width, len(r.cells))], make([][]byte, max(0, width-len(r.cells)))...)
	return r
}

// endsInRemark reports whether what follows the first cells starts with a text.
// A number there would rather be a value that a stray separator has pushed out.
func (r record) endsInRemark(width int) bool {
	i := slices.IndexFunc(r.cells[width:], func(cell []byte) bool { return len(cell) > 0 })
	return i < 0 || !isNumber(r.cells[width+i])
}

func (r record) clone() record {
	c := record{line{r.number, bytes.Clone(r.text)}, r.lines, make([][]byte, len(r.cells))}
	for i, cell := range r.cells {
		c.cells[i] = bytes.Clone(cell)
	}
	return c
}
