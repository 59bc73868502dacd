package priors

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/table"
)

// An edgeFile is a table with a row for each edge, whose ends are still names.
type edgeFile struct {
	from, to []string
	weights  []float64
	notes    []string
}

// endNames are the headers that say which column is which end of an edge.
var endNames = [][2]string{{"from", "to"}, {"source", "target"}, {"src", "dst"}, {"before", "after"}, {"parent", "child"}}

func readEdgeFile(path string, byID names, weighted bool) (file edgeFile, err error) {
	t, options, err := readTable(path, byID)
	if err != nil {
		return file, err
	}
	ends, weight, err := columns(t, weighted)
	if err != nil {
		return file, err
	}
	headed := ends != [2]string{"x1", "x2"}
	if !headed && byID.anyDecimal() {
		return file, fmt.Errorf("%s needs a header of from and to, or ids such as 1.10 would be read as numbers", path)
	}
	if headed && len(byID) > 0 { // 1.10 and 1.1 may be two ids
		options.Verbatim = ends[:]
		if t, err = table.ReadFile(path, options); err != nil {
			return file, err
		}
	}
	file.notes = t.Notes()
	if headed && findEndNames(t) < 0 {
		// It may as well be an edge between two mistyped ids.
		file.notes = append(file.notes, fmt.Sprintf("%s: took the first line as a header, and the edges as going from %q to %q; name the columns from and to", path, ends[0], ends[1]))
	}
	if weight != "" {
		if file.weights, err = t.Numbers(weight); err != nil {
			return file, err
		}
	}
	if file.from, err = t.Labels(ends[0]); err != nil {
		return file, err
	}
	file.to, err = t.Labels(ends[1])
	return file, err
}

// readTable also returns the separator that it took. Ids are words, so nothing but
// they can tell an edge from a header, or two ends from one cell with a space.
func readTable(path string, byID names) (*dataset.Table, table.Options, error) {
	var options table.Options
	t, err := table.ReadFile(path, options)
	if err == nil && findEndNames(t) >= 0 {
		return t, options, nil
	}
	bare, bareErr := table.ReadFile(path, table.Options{Header: table.NoHeader})
	if bareErr == nil && len(bare.Names()) == 1 {
		options.Separator = ' '
		t, err = table.ReadFile(path, options)
		bare, bareErr = table.ReadFile(path, table.Options{Header: table.NoHeader, Separator: ' '})
	}
	var headless bool
	if format, ok := errors.AsType[*table.FormatError](err); ok {
		headless = bareErr == nil && (format.Option == "Header" || startsWithID(bare, byID))
	} else if err == nil {
		headless = bareErr == nil && findEndNames(t) < 0 && slices.ContainsFunc(t.Names(), byID.has)
	}
	if headless {
		return bare, options, nil
	}
	return t, options, err
}

func startsWithID(t *dataset.Table, byID names) bool {
	first, _ := t.Labels("1")
	return len(first) > 0 && byID.has(first[0])
}

func findEndNames(t *dataset.Table) int {
	return slices.IndexFunc(endNames, func(ends [2]string) bool { return t.Has(ends[0]) && t.Has(ends[1]) })
}

// columns finds the edges' ends and weights by name, or else by place.
func columns(t *dataset.Table, weighted bool) (ends [2]string, weight string, err error) {
	names, k := t.Names(), findEndNames(t)
	switch {
	case k >= 0 && weighted && t.Has("weight"):
		return endNames[k], "weight", nil
	case k >= 0 && (!weighted || !hasOtherNumbers(t, endNames[k])):
		return endNames[k], "", nil
	case k < 0 && len(names) == 2:
		return [2]string(names), "", nil
	case k < 0 && len(names) == 3 && weighted:
		return [2]string(names), names[2], nil
	}
	return ends, "", fmt.Errorf("%s has the columns %.200s; an edge list has from and to, and for a graph perhaps weight", t.Source(), fmt.Sprintf("%q", names))
}

// hasOtherNumbers reports whether a column may be weights by another name. The
// first may only number the rows.
func hasOtherNumbers(t *dataset.Table, ends [2]string) bool {
	return slices.ContainsFunc(t.Names()[1:], func(name string) bool {
		_, err := t.Numbers(name)
		return err == nil && !strings.EqualFold(name, ends[0]) && !strings.EqualFold(name, ends[1])
	})
}
