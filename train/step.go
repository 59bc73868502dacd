package train

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
)

// An outcome is what the model made of a batch.
type outcome struct {
	*batch
	weights []float32
	tensors nn.Tensors
}

// run puts the next batch through the model. Its weights are read only now, since
// a v-step may have come after it was loaded.
func (l *loop) run(batches *feed, rate float64, learn bool) (out outcome, err error) {
	if out.batch, err = batches.next(); err != nil {
		return out, err
	}
	inputs := maps.Clone(out.inputs)
	out.weights = make([]float32, len(out.ids))
	if err := l.table.Weights(out.weights, out.ids); err != nil {
		return out, err
	}
	if l.problem.Parts != nil {
		if err := l.problem.Parts.Weigh(inputs, out.ids); err != nil {
			return out, err
		}
	}
	// With no weight the gradient is zero, but a training step would still move the
	// parameters by momentum and decay, the moments, and any running statistics.
	program, err := l.program(inputs, learn && slices.ContainsFunc(out.weights, func(v float32) bool { return v > 0 }))
	if err != nil {
		return out, err
	}
	inputs[weightsInput] = nn.Tensor{Shape: []int{len(out.ids)}, Data: out.weights}
	err = batches.overlap(l.engine, func() (err error) {
		out.tensors, err = program.Run(inputs, rate)
		return err
	})
	if err != nil {
		return out, err
	}
	return out, out.checkFinite(l.step)
}

// report tells any parts of the batch's first so many samples, and returns what the table is to know of them.
func (l *loop) report(o outcome, samples int) (online.Batch, error) {
	pick := func(name string) []float32 {
		all := o.tensors[name].Data
		return all[:len(all)/len(o.ids)*samples]
	}
	b := online.Batch{IDs: o.ids[:samples], Losses: pick(tableOutput), Logits: pick(logitsOutput), Terms: map[string][]float32{}}
	for _, label := range pick(labelsOutput) {
		b.Labels = append(b.Labels, int(label))
	}
	evidence := nn.Tensors{}
	for output, tensor := range o.tensors {
		if name, ok := strings.CutPrefix(output, termOutput); ok {
			b.Terms[name] = pick(output)
		} else if name, ok := strings.CutPrefix(output, evidenceOutput); ok {
			evidence[name] = tensor
		}
	}
	if l.problem.Parts == nil {
		return b, nil
	}
	if err := l.problem.Parts.Record(o.inputs, evidence, b.IDs); err != nil {
		return b, fmt.Errorf("the parts: %w", err)
	}
	return b, nil
}

func (o outcome) checkFinite(step int) error {
	sums := make([]float64, len(o.ids))
	for name, t := range o.tensors {
		if name == trainOutput || name == tableOutput || strings.HasPrefix(name, termOutput) {
			for i, loss := range t.Data {
				sums[i] += float64(loss)
			}
		}
	}
	bad := NonFiniteError{Step: step}
	for i, loss := range sums {
		if id := o.ids[i]; !finite(loss) && !slices.Contains(bad.IDs, id) {
			bad.IDs, bad.Losses = append(bad.IDs, id), append(bad.Losses, loss)
		}
	}
	if len(bad.IDs) > 0 {
		return &bad
	}
	return nil
}
