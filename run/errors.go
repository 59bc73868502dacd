package run

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn/xla"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/train"
)

// An explained is an error in the terms of the run, with its cause.
type explained struct {
	error
	text string
}

func (e explained) Error() string { return e.text }
func (e explained) Unwrap() error { return e.error }

// explain says an error of the loop in the terms of the run's folder.
func (r *runner) explain(err error) error {
	if bad, ok := errors.AsType[*train.NonFiniteError](err); ok {
		kind, ids := "rows", []string{}
		if r.Training.Images == nil {
			kind = "the images"
		}
		for _, id := range bad.IDs {
			ids = append(ids, r.Training.Examples[id].ID)
		}
		return explained{bad, fmt.Sprintf("at step %d the loss is not finite, in %s %s: try a lower learning rate", bad.Step, kind, data.Listed(ids))}
	}
	if empty, ok := errors.AsType[*mm.NoneAdmittedError](err); ok && !empty.ByPrior { // a network has no penalty to lower
		return explained{empty, fmt.Sprintf("every image has a weight of 0, and the least loss is %.3g: try a higher cutoff or a longer warm-up", empty.LeastLoss)}
	}
	if errors.Is(err, context.Canceled) && r.folder != "" {
		return fmt.Errorf("%w; the checkpoint in %s can be resumed", err, r.folder)
	}
	if errors.Is(err, xla.ErrOutOfMemory) && r.folder != "" && r.folder.has(checkpointFile) {
		return fmt.Errorf("%w; the checkpoint in %s is whole, and can be resumed with the same settings once there is room", err, r.folder)
	}
	return r.Training.Samples().Explain(err)
}
