// Package priors turns what a user names, columns and edge-list files, into a
// weigher. Its errors and notes name samples as the user does: by id, or by row from 1.
package priors

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
)

// Samples are the rows that a prior is about.
type Samples struct {
	Count int
	// Rows, if not nil, gives each sample's row in its table. Otherwise it is its index plus 1.
	Rows []int
	// Dropped lists the table's other rows.
	Dropped []int
	// IDs, if not nil, are further names, for every row of the table.
	IDs []string
}

func (s Samples) row(i int) int {
	if s.Rows != nil {
		return s.Rows[i]
	}
	return i + 1
}

func (s Samples) name(i int) string {
	if s.IDs != nil {
		return fmt.Sprintf("%q (row %d)", s.IDs[s.row(i)-1], s.row(i))
	}
	return "row " + strconv.Itoa(s.row(i))
}

// Explain says an error of the priors in terms of rows.
func (s Samples) Explain(err error) error {
	if e, ok := errors.AsType[*spcl.SampleError](err); ok {
		return fmt.Errorf("%s %s", s.name(e.Index), e.Reason)
	}
	if e, ok := errors.AsType[*spcl.CycleError](err); ok {
		return errors.New(e.Describe(s.name))
	}
	if e, ok := errors.AsType[*mm.SweepError](err); ok {
		return fmt.Errorf("the weights did not converge in %d sweeps: that of %s still moved by %.2g; lower the smoothness", e.Sweeps, s.name(e.Index), e.Change)
	}
	return err
}

// A Choice is the priors asked for. A strength that is nil follows the pace.
type Choice struct {
	Samples
	Regularizer regularizer.Regularizer

	Groups    []int
	Norm      string
	Diversity *float64

	// Curriculum is the costs themselves if there is a Budget, and otherwise
	// scores, of which only the order matters.
	Curriculum []float64
	Budget     *float64

	// Order and Graph are the paths of edge lists.
	Order, Graph string
	Smoothness   *float64
}

// Weigher reads the files and returns the v-step, with the reader's notes.
func (c Choice) Weigher() (w mm.Prior, notes []string, err error) {
	prior := spcl.Prior{Regularizer: c.Regularizer, Costs: c.Curriculum, Budget: c.Budget, Mu: c.Smoothness}
	if c.Curriculum == nil && c.Budget != nil {
		return nil, nil, errors.New("a budget needs a curriculum to give the costs")
	}
	if c.Curriculum != nil && c.Budget == nil {
		if prior.Costs, err = spcl.CostsByScore(c.Curriculum); err != nil {
			return nil, nil, c.Explain(err)
		}
	}
	files := reader{Samples: c.Samples}
	if prior.Order, err = files.order(c.Order); err != nil {
		return nil, nil, err
	}
	if prior.Graph, err = files.graph(c.Graph); err != nil {
		return nil, nil, err
	}
	switch {
	case c.Groups != nil:
		w, err = spld.New(spld.Diversity{Groups: c.Groups, Norm: spld.Norm(c.Norm), Gamma: c.Diversity}, prior)
	case c.Norm != "":
		err = fmt.Errorf("the norm %q needs groups to be diverse over", c.Norm)
	default:
		w, err = spcl.New(prior)
	}
	return w, files.notes, c.Explain(err)
}
