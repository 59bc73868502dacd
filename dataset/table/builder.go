package table

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/dataset/internal/cells"
)

// builder gathers the rows below the header into columns.
type builder struct {
	layout
	columns []*column

	// lastWasPlain says that addPlain, which fills row, is worth a try.
	lastWasPlain bool
	row          []float64

	// footer holds lines of text that are a footer unless more data follows.
	footer                                   []record
	comments, rules, short, joined, remarked run

	// gap is the first empty line since the last row. It sets off a footer, and in
	// a single column it may be a missing value. spaced says that rows came after one.
	gap    int
	spaced bool
}

func newBuilder(l layout, verbatim []string) *builder {
	b := &builder{layout: l, columns: make([]*column, l.width), row: make([]float64, l.width)}
	for i := range b.columns {
		b.columns[i] = &column{mark: l.decimal}
	}
	for i, name := range l.names {
		b.columns[i].verbatim = slices.ContainsFunc(verbatim, func(v string) bool { return strings.EqualFold(v, name) })
	}
	return b
}

func (b *builder) addAll(records *splitter) error {
	for {
		l, err := records.lines.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if b.lastWasPlain && b.addPlain(l.text) {
			continue
		}
		r, err := records.split(l)
		if err != nil {
			return err
		}
		if b.setAside(r) {
			b.lastWasPlain = false
			continue
		}
		for _, held := range b.footer {
			if err := b.add(held); err != nil {
				return err
			}
		}
		b.footer = nil
		if err := b.add(r); err != nil {
			return err
		}
	}
}

// addPlain adds a line of nothing but plain numbers, one to a column, without
// splitting it first. It reports false, and adds nothing, for any other line.
func (b *builder) addPlain(text []byte) bool {
	for i, c := range b.columns {
		if i > 0 {
			if len(text) == 0 || text[0] != b.separator {
				return false
			}
			text = text[1:]
		}
		// With commas between cells, 1,5 is two of them whatever the decimal mark.
		value, length := scanPlain(text, c.mark)
		if length == 0 || c.mark == b.separator {
			return false
		}
		b.row[i], text = value, text[length:]
	}
	if len(text) > 0 {
		return false
	}
	for i, c := range b.columns {
		c.AppendNumber(b.row[i])
	}
	return true
}

func (b *builder) add(r record) error {
	r, err := b.fit(r)
	if err != nil {
		return err
	}
	if b.gap > 0 && !b.spaced && b.width == 1 {
		b.notes.add("line %d is empty; it and any other empty lines were left out, and not taken as missing values", b.gap)
	}
	b.gap, b.spaced = 0, b.spaced || b.gap > 0
	b.lastWasPlain = true
	for i, c := range b.columns {
		if value, ok := parsePlain(r.cells[i], c.mark); ok && !c.verbatim {
			c.AppendNumber(value)
		} else {
			c.add(r.cells[i])
			b.lastWasPlain = false
		}
	}
	return nil
}

func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (b *builder) finish() ([]*cells.Column, error) {
	b.notes.addRun("left out %s as a comment", b.comments)
	b.notes.addRun("left out %s as a ruled line", b.rules)
	b.notes.addRun("took the last cells of %s as empty, since there are fewer cells than columns", b.short)
	b.notes.addRun("took the separator between words as a part of their cell in %s", b.joined)
	b.notes.addRun("left out the remark after the last column in %s", b.remarked)
	if len(b.footer) > 0 {
		b.notes.addRun("left out %s as a footer", run{b.footer[0].line, len(b.footer)})
	}
	for i, name := range b.names {
		b.columns[i].Name = name
	}
	rows := b.columns[0].Len()
	b.columns = slices.DeleteFunc(b.columns, func(c *column) bool { return c.Name == "" && c.isEmpty() })
	if rows == 0 || len(b.columns) == 0 {
		return nil, &FormatError{Reason: "there are no rows of data"}
	}
	b.nameColumns()
	settleMarks(b.columns, b.separator)
	finished := make([]*cells.Column, len(b.columns))
	for i, c := range b.columns {
		if typed, value := c.interpret(); typed != "" && b.decimal == 0 {
			b.notes.add("column %s has thousands separators: %s was read as %s",
				cells.Quote(c.Name), cells.Quote(typed), cells.NumberLabel(value))
		}
		finished[i] = &c.Column
	}
	b.checkTotals()
	return finished, nil
}

// indexName matches what R, readr and pandas call a column of row names.
var indexName = regexp.MustCompile(`^(|Unnamed: 0|\.\.\.1)$`)

func (b *builder) nameColumns() {
	names := make([]string, len(b.columns))
	for i, c := range b.columns {
		if names[i] = c.Name; c.Name == "" {
			names[i] = "x" + strconv.Itoa(i+1)
		}
	}
	// The header's own names come first, so that a made-up one never displaces them.
	var order []int
	for _, madeUp := range []bool{false, true} {
		for i, c := range b.columns {
			if (c.Name == "") == madeUp {
				order = append(order, i)
			}
		}
	}
	unique := make([]string, len(order))
	for k, i := range order {
		unique[k] = names[i]
	}
	cells.Unique(unique)

	first := b.columns[0]
	first.RowNames = b.names != nil && len(b.columns) > 1 && indexName.MatchString(first.Name)
	for k, i := range order {
		c := b.columns[i]
		if c.Name != "" && c.Name != unique[k] {
			b.notes.add("column %d repeats the name %s, and is called %s", i+1, cells.Quote(c.Name), cells.Quote(unique[k]))
		}
		c.Name = unique[k]
	}
	if first.RowNames {
		b.notes.add("the first column has no name, so it is taken as row names and used only if chosen as %s", cells.Quote(first.Name))
	}
}
