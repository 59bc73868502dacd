package priors

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/spcl"
)

// A reader turns edge lists into an order and a graph on its samples.
type reader struct {
	Samples
	notes []string
}

func (r *reader) order(path string) (*spcl.Order, error) {
	if path == "" {
		return nil, nil
	}
	list, err := r.read(path, false)
	if err != nil {
		return nil, err
	}
	order, err := spcl.DAG(r.Count, list.edges)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, r.Explain(err))
	}
	return order, nil
}

func (r *reader) graph(path string) (*spcl.Graph, error) {
	if path == "" {
		return nil, nil
	}
	list, err := r.read(path, true)
	if err != nil {
		return nil, err
	}
	graph, err := spcl.NewGraph(r.Count, list.edges, list.weights)
	if e, ok := errors.AsType[*spcl.EdgeError](err); ok {
		return nil, fmt.Errorf("%s: row %d: the edge between %s and %s %s", path, list.rows[e.Index], r.name(e.Edge.From), r.name(e.Edge.To), e.Reason)
	}
	return graph, err
}

// An edgeList is a file's edges between the samples in use, each with its row.
type edgeList struct {
	edges   []spcl.Edge
	weights []float64 // nil if the file has none
	rows    []int
}

func (r *reader) read(path string, weighted bool) (list edgeList, err error) {
	byID := r.byID()
	file, err := readEdgeFile(path, byID, weighted)
	if err != nil {
		return list, err
	}
	r.notes = append(r.notes, file.notes...)
	samples, unknown := byID, "is not an id in the table"
	if !slices.ContainsFunc(file.from, byID.has) && !slices.ContainsFunc(file.to, byID.has) {
		samples, unknown = r.byRow(), fmt.Sprintf("is not among the rows, which run from 1 to %d", r.Count+len(r.Dropped))
		if len(byID) > 0 {
			unknown = "is no id in the table, and " + unknown
			r.notes = append(r.notes, path+" holds none of the table's ids, so its samples are taken as rows from 1")
		}
	}
	for k := range file.from {
		var ends [2]int
		for end, name := range [2]string{file.from[k], file.to[k]} {
			if !samples.has(name) {
				return list, fmt.Errorf("%s: row %d: the sample %q %s", path, k+1, name, unknown)
			}
			if ends[end] = samples[key(name)]; ends[end] == repeated {
				return list, fmt.Errorf("%s: row %d: more than one sample has the id %q", path, k+1, name)
			}
		}
		if ends[0] == dropped || ends[1] == dropped {
			continue
		}
		list.edges, list.rows = append(list.edges, spcl.Edge{From: ends[0], To: ends[1]}), append(list.rows, k+1)
		if file.weights != nil {
			list.weights = append(list.weights, file.weights[k])
		}
	}
	if lost := len(file.from) - len(list.edges); lost > 0 {
		r.notes = append(r.notes, fmt.Sprintf("%s: left out %d of its %d edges, for joining a dropped row", path, lost, len(file.from)))
	}
	return list, nil
}

// names maps a name's key to its sample, or to repeated or dropped.
type names map[string]int

const repeated, dropped = -1, -2

// key is a name as typed, less the ".0" that a whole number gets from being stored as a float.
func key(name string) string {
	if whole, ok := strings.CutSuffix(name, ".0"); ok && strings.Trim(whole, "-0123456789") == "" {
		return whole
	}
	return name
}

func (n names) has(name string) bool {
	_, ok := n[key(name)]
	return ok
}

// anyDecimal reports whether a name is a number that is not plainly whole.
func (n names) anyDecimal() bool {
	for name := range n {
		if _, err := strconv.ParseFloat(name, 64); err == nil && strings.ContainsAny(name, ".eE") {
			return true
		}
	}
	return false
}

func (s Samples) byID() names {
	samples := names{}
	if s.IDs == nil {
		return samples
	}
	for i := range s.Count {
		id, sample := s.IDs[s.row(i)-1], i
		if samples.has(id) {
			sample = repeated
		}
		samples[key(id)] = sample
	}
	for _, row := range s.Dropped {
		if id := s.IDs[row-1]; !samples.has(id) {
			samples[key(id)] = dropped
		}
	}
	return samples
}

func (s Samples) byRow() names {
	samples := names{}
	for i := range s.Count {
		samples[strconv.Itoa(s.row(i))] = i
	}
	for _, row := range s.Dropped {
		samples[strconv.Itoa(row)] = dropped
	}
	return samples
}
