package table

import (
	"math"
	"regexp"

	"github.com/go-spl/spl/dataset/internal/cells"
)

var summaryWord = regexp.MustCompile(`(?i)^((grand )?totals?|totale|sum|summe|somme|suma|gesamt|all|average|mean|итого|合计|合計):?$`)

// checkTotals leaves out a last row that is labelled as a total and is one.
// With only the label or only the sums to go by, it keeps the row and warns.
func (b *builder) checkTotals() {
	last := b.columns[0].Len() - 1
	if last < 2 {
		return
	}
	label := b.summaryLabel(last)
	sums := 0
	for _, c := range b.columns {
		switch value, kind := c.At(last); {
		case kind != cells.Number || c.RowNames || value == 0 && c.sumsTo(last, 0):
		case c.sumsTo(last, value):
			sums++
		case label == "":
			return
		}
	}
	switch {
	case label != "" && sums > 0:
		b.notes.add("left out the last row (%s), which holds the sums of the rows above", cells.Quote(label))
		for _, c := range b.columns {
			c.DropLast()
		}
	case label != "":
		b.notes.add("row %d (%s) may be a summary of the rows above, but was kept as data", last+1, cells.Quote(label))
	case sums > 0 && last > 2:
		b.notes.add("row %d equals the sum of the rows above, but was kept as data", last+1)
	}
}

// summaryLabel returns the cell that marks a row as a summary, or "".
func (b *builder) summaryLabel(row int) string {
	for _, c := range b.columns {
		if label := c.Label(row); summaryWord.MatchString(label) && !c.repeats(row) {
			return label
		}
	}
	return ""
}

// repeats reports whether the text in a row also occurs above it.
func (c *column) repeats(row int) bool {
	for above := range row {
		if _, kind := c.At(above); kind == cells.Word && c.Label(above) == c.Label(row) {
			return true
		}
	}
	return false
}

// sumsTo reports whether the first rows add up to total, allowing for rounding in print.
func (c *column) sumsTo(rows int, total float64) bool {
	sum := 0.0
	for row := range rows {
		value, _ := c.At(row)
		sum += value
	}
	return math.Abs(sum-total) <= 1e-3*math.Abs(total)
}
