package train

import (
	"fmt"
	"maps"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
)

// The names of what the loop adds to a model's graph.
const (
	weightsInput   = "train.weights"
	trainOutput    = "train"
	tableOutput    = "table"
	logitsOutput   = "logits"
	labelsOutput   = "labels"
	meanOutput     = "mean"
	termOutput     = "term."     // followed by the term's name
	evidenceOutput = "evidence." // likewise
)

// program returns the step for the batch's shapes, compiling it the first time.
func (l *loop) program(inputs nn.Tensors, learn bool) (nn.Program, error) {
	key := fmt.Append(nil, learn)
	for _, name := range slices.Sorted(maps.Keys(inputs)) {
		key = fmt.Appendf(key, "%q%v", name, inputs[name].Shape)
	}
	if p, ok := l.programs[string(key)]; ok {
		return p, nil
	}
	step, err := l.build(inputs, learn)
	if err != nil {
		return nil, err
	}
	if l.step == 1 && len(l.programs) == 0 && l.Start != nil {
		if err := l.start(step); err != nil {
			return nil, err
		}
	}
	compiled, err := l.compile(step)
	if err != nil {
		return nil, err
	}
	if l.programs[string(key)] = compiled; len(l.programs) == 1 {
		l.compileAhead()
	}
	return compiled, nil
}

// start gives the engine the starting parameters. The engine would take any
// name, and a misspelt one would leave its layer untrained without a word.
func (l *loop) start(step nn.Step) error {
	shapes := map[string][]int{}
	for _, node := range slices.Concat(step.Params, step.Held) {
		shapes[node.Name()] = node.Shape()
	}
	for _, name := range slices.Sorted(maps.Keys(l.Start)) {
		shape, ok := shapes[name]
		if !ok {
			return fmt.Errorf("the model has no parameter %q to start from a given value", name)
		}
		if err := l.Start[name].Check(shape...); err != nil {
			return fmt.Errorf("the starting value of %q: %w", name, err)
		}
	}
	return l.engine.Restore(nn.State{Params: l.Start})
}

func (l *loop) build(inputs nn.Tensors, learn bool) (nn.Step, error) {
	b := nn.NewBuilder(gorgonia.NewGraph(), l.Seed)
	losses, err := l.model(b, inputs)
	if err != nil {
		return nn.Step{}, err
	}
	if losses.Table == nil {
		losses.Table = losses.Train
	}
	outputs := map[string]*gorgonia.Node{trainOutput: losses.Train, tableOutput: losses.Table}
	if losses.terms != nil {
		for name, term := range *losses.terms {
			outputs[termOutput+name] = term
		}
	}
	if losses.Logits != nil {
		outputs[labelsOutput] = losses.Labels
	}
	for _, name := range slices.Sorted(maps.Keys(outputs)) {
		if loss := outputs[name]; loss == nil || !slices.Equal(loss.Shape(), []int{l.Batch}) {
			return nn.Step{}, fmt.Errorf("the model must give one loss for each of the batch's %d samples, and its %q does not", l.Batch, name)
		}
	}
	if losses.Logits != nil {
		outputs[logitsOutput] = losses.Logits
	}
	if losses.evidence != nil {
		for name, output := range *losses.evidence {
			outputs[evidenceOutput+name] = output
		}
	}
	mean := b.WeightedMean(losses.Train, b.Input(weightsInput, l.Batch))
	outputs[meanOutput] = mean
	if !learn {
		return b.Step(outputs)
	}
	step, err := b.TrainingStep(mean, l.Optimizer, outputs)
	step.ClipNorm = l.ClipNorm
	return step, err
}

// model adds the problem's model to b.
func (l *loop) model(b *nn.Builder, inputs nn.Tensors) (losses Losses, err error) {
	defer func() {
		// After a mistake the builder gives nil nodes, on which stock ops panic.
		if b.Err() != nil {
			_, err = recover(), b.Err()
		}
	}()
	return l.problem.Build(b, maps.Clone(inputs))
}
