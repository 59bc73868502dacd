package table

import (
	"bytes"
	"slices"
)

// usualWidth returns the length of row that accounts for most cells. Counting
// cells, not rows, lets a short table outweigh a long title.
func usualWidth(records []record) int {
	rows := map[int]int{}
	for _, r := range records {
		if !r.isComment() {
			rows[len(r.cells)]++
		}
	}
	if len(rows) == 0 && len(records) > 0 {
		// Every row starts with "#", so they are not comments.
		return len(records[len(records)-1].cells)
	}
	// One row's length is no evidence, but it breaks ties: the first long row wins.
	weight := func(width int) int { return max(2*(rows[width]-1)*width, min(rows[width]*width, 2)) }
	usual := 1
	for _, r := range records {
		if weight(len(r.cells)) > weight(usual) {
			usual = len(r.cells)
		}
	}
	return usual
}

// evenOut gives the rows the width of their header, so that those that leave out
// their last cells or end in a marked remark count like the others.
func (r *reading) evenOut() {
	first := len(r.records) - len(r.body())
	allText := !slices.ContainsFunc(r.body(), func(row record) bool { return row.numbers() > 0 })
	if first < len(r.records) && (allText || !r.startsWithNames()) {
		if header := slices.IndexFunc(r.records[:first], func(row record) bool { return r.heads(row, first) }); header >= 0 {
			first, r.width = header, r.records[header].extent()
			r.records[first] = r.records[first].resized(r.width)
		}
	}
	for i, row := range r.records[first:] {
		isData := row.numbers() > 0 || allText && len(row.cells) > 1
		if r.width > 1 && isData && !row.isComment() && (len(row.cells) < r.width || len(row.cells) > r.width && isMarked(row.cells[r.width])) {
			r.records[first+i] = row.resized(r.width)
			r.uneven++
		}
	}
}

// heads reports whether a record above the first row of the usual width is the
// header, although its own width is another. A row of that width shows it. Without
// one, names right above the rows will do, unless they are spaced like a sentence.
func (r *reading) heads(names record, first int) bool {
	width, usual := names.extent(), r.records[first]
	if width < 2 || width == r.width || names.numbers() > 0 || names.isComment() {
		return false
	}
	if width < r.width && (usual.numbers() == 0 || usual.extent() <= width || isMarked(usual.cells[width])) {
		return usual.numbers() > 0 && isMarked(usual.cells[width])
	}
	shown := slices.ContainsFunc(r.records, func(row record) bool {
		return row.number > names.number && len(row.cells) == width && row.numbers() >= usual.numbers()
	})
	spaced := func(row record) bool { return bytes.Contains(row.text, []byte{r.separator, ' '}) }
	return shown || width > r.width && r.separator != spaces && names.number+names.lines == usual.number && (!spaced(names) || spaced(usual))
}
