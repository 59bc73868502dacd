package train

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
)

// firstParts returns each sample's first id in the table, and then the number of ids.
func (p Problem) firstParts() ([]int, error) {
	if p.Parts != nil && (len(p.Parts) != p.Samples || p.Samples < 1 || slices.Min(p.Parts) < 0) {
		return nil, fmt.Errorf("the parts need a count, of 0 or more, for each of %d samples", p.Samples)
	}
	first := make([]int, 1+max(0, p.Samples))
	for id := range p.Samples {
		if first[id+1] = first[id] + 1; p.Parts != nil {
			first[id+1] = first[id] + p.Parts[id]
		}
	}
	return first, nil
}

// samplesOf returns the samples that hold the table's ids, which are in order.
func (l *loop) samplesOf(parts []int) (ids []int) {
	for _, part := range parts {
		next, _ := slices.BinarySearch(l.firstPart, part+1)
		ids = append(ids, next-1)
	}
	return slices.Compact(ids)
}

// An outcome is what the model made of a batch.
type outcome struct {
	tensors nn.Tensors
	width   int // a sample's places in a loss
	// For all that is weighed: its id in the table, its place in a loss, and its weight.
	ids, places []int
	weights     []float32
}

// run puts the next batch through the model. Its weights are read only now, since
// a v-step may have come after it was loaded.
func (l *loop) run(batches *feed, rate float64, learn bool) (b *batch, out outcome, err error) {
	if b, err = batches.next(); err != nil {
		return nil, out, err
	}
	for _, id := range b.ids {
		for part := l.firstPart[id]; part < l.firstPart[id+1]; part++ {
			out.ids = append(out.ids, part)
		}
	}
	out.weights = make([]float32, len(out.ids))
	if err := l.table.Weights(out.weights, out.ids); err != nil {
		return nil, out, err
	}
	// With no weight the gradient is zero, but a training step would still move the
	// parameters by momentum and decay, the moments, and any running statistics.
	program, err := l.program(b, learn && slices.ContainsFunc(out.weights, func(v float32) bool { return v > 0 }))
	if err != nil {
		return nil, out, err
	}
	inputs := maps.Clone(b.inputs)
	weights := inputs.Resize(weightsInput, program.shape...)
	out.width = len(weights) / len(b.ids)
	for i, id := range b.ids {
		parts := l.firstPart[id+1] - l.firstPart[id]
		if parts > out.width {
			return nil, out, fmt.Errorf("sample %d has %d parts, but the model gives it %d losses", id, parts, out.width)
		}
		for place := i * out.width; place < i*out.width+parts; place++ {
			weights[place], out.places = out.weights[len(out.places)], append(out.places, place)
		}
	}
	err = batches.overlap(l.engine, func() (err error) {
		out.tensors, err = program.Run(inputs, rate)
		return err
	})
	if err != nil {
		return nil, out, err
	}
	return b, out, out.checkFinite(b.ids, l.step)
}

// report returns what the table is to know of the batch's first so many samples.
func (o outcome) report(samples int) online.Batch {
	n, _ := slices.BinarySearch(o.places, samples*o.width)
	pick := func(name string) (values []float32) {
		all := o.tensors[name].Data
		size := len(all) / len(o.tensors[trainOutput].Data)
		for _, place := range o.places[:n] {
			values = append(values, all[place*size:][:size]...)
		}
		return values
	}
	b := online.Batch{IDs: o.ids[:n], Losses: pick(tableOutput), Logits: pick(logitsOutput), Terms: map[string][]float32{}}
	for _, label := range pick(labelsOutput) {
		b.Labels = append(b.Labels, int(label))
	}
	for output := range o.tensors {
		if name, ok := strings.CutPrefix(output, termOutput); ok {
			b.Terms[name] = pick(output)
		}
	}
	return b
}

func (o outcome) checkFinite(ids []int, step int) error {
	sums := make([]float64, len(o.places))
	for name, t := range o.tensors {
		if name == trainOutput || name == tableOutput || strings.HasPrefix(name, termOutput) {
			for i, place := range o.places {
				sums[i] += float64(t.Data[place])
			}
		}
	}
	bad := NonFiniteError{Step: step}
	for i, loss := range sums {
		if id := ids[o.places[i]/o.width]; !finite(loss) && !slices.Contains(bad.IDs, id) {
			bad.IDs, bad.Losses = append(bad.IDs, id), append(bad.Losses, loss)
		}
	}
	if len(bad.IDs) > 0 {
		return &bad
	}
	return nil
}
