package train

import (
	"context"
	"fmt"
	"math"
)

// vStep brings the table's losses up to date, and sets the weights from them.
func (l *loop) vStep(ctx context.Context) error {
	if l.Refresh > 0 {
		// A checkpoint falls between steps, so this one must end even if it is cancelled.
		if err := l.evaluate(context.WithoutCancel(ctx), l.table.Stale(l.Refresh), fmt.Sprint("refresh ", l.step)); err != nil {
			return err
		}
	}
	if err := l.table.VStep(); err != nil {
		return err
	}
	l.admitted = l.table.Admitted()
	return l.weighParts()
}

// weighParts waits for the end of the warm-up.
func (l *loop) weighParts() error {
	if l.problem.Parts == nil || l.table.Lambda() == 0 {
		return nil
	}
	return l.problem.Parts.VStep()
}

// finish completes the table. It comes after the last checkpoint, so that doing
// it again from there gives the same result.
func (l *loop) finish(ctx context.Context) (*Result, error) {
	age := math.MaxInt
	if l.FinalPass {
		age = 0
	}
	if err := l.evaluate(ctx, l.table.Stale(age), "batch"); err != nil {
		return nil, err
	}
	if err := l.table.Finish(); err != nil {
		return nil, err
	}
	if err := l.weighParts(); err != nil {
		return nil, err
	}
	table := l.tableState()
	return &Result{Losses: table.Losses, Weights: table.Weights, Lambda: table.Lambda, Terms: table.Terms, Draws: table.Draws, Table: table}, nil
}

// evaluate records the losses of some samples under the model as it is, and learns
// nothing. The purpose sets its randomness apart from that of other calls.
func (l *loop) evaluate(ctx context.Context, ids []int, purpose string) error {
	chunk := func(index int) []int { return ids[index*l.Batch : min(len(ids), (index+1)*l.Batch)] }
	batches := l.newFeed((len(ids)+l.Batch-1)/l.Batch, func(b *batch, index int) error {
		b.rng, b.ids = randomFor(l.Seed, purpose, l.step+1+index), b.ids[:0]
		own := chunk(index)
		for i := range l.Batch { // a short last batch repeats itself, and keeps the shape
			b.ids = append(b.ids, own[i%len(own)])
		}
		return nil
	})
	defer batches.close()
	for index := range batches.length {
		if err := ctx.Err(); err != nil {
			return err
		}
		out, err := l.run(batches, 0, false)
		if err != nil {
			return err
		}
		report, err := l.report(out, len(chunk(index)))
		if err == nil {
			err = l.table.Record(report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
