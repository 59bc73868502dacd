package train

import (
	"maps"

	"github.com/go-spl/spl/nn"
)

// foreseenBatches is how many are looked through for new shapes. One that is rarer is compiled when it comes.
const foreseenBatches = 1000

// compile does not wait for an engine that can work in the background.
func (l *loop) compile(step nn.Step) (nn.Program, error) {
	if engine, ok := l.engine.(nn.Precompiler); ok {
		return engine.Precompile(step)
	}
	return l.engine.Compile(step)
}

// compileAhead has such an engine start on the programs that the rest of the run will
// need. A sampler cannot be asked what it will draw, so shuffled batches stand in for its own.
func (l *loop) compileAhead() {
	if _, ok := l.engine.(nn.Precompiler); !ok {
		return
	}
	shuffled := stream{seed: l.Seed, samples: l.problem.Samples}
	l.foresee(l.Steps-l.step, true, func(ids []int, index int) { shuffled.batch(ids, l.step+index) })
	if l.FinalPass || l.Refresh > 0 {
		l.foresee((l.problem.Samples+l.Batch-1)/l.Batch, false, func(ids []int, index int) {
			for i := range ids { // as evaluate has them
				ids[i] = index*l.Batch + i%min(l.Batch, l.problem.Samples-index*l.Batch)
			}
		})
	}
}

// foresee loads one of each shape among a series of batches, and asks for its program.
// It passes over errors, which the run meets again in their turn.
func (l *loop) foresee(batches int, learn bool, choose func(ids []int, index int)) {
	seen, ids, loaded := map[string]bool{}, make([]int, l.Batch), nn.Tensors{}
	for index := range min(batches, foreseenBatches) {
		choose(ids, index)
		shape := ""
		if l.problem.Shape != nil {
			shape = l.problem.Shape(ids)
		}
		if seen[shape] {
			continue
		}
		seen[shape] = true
		err := l.problem.Batch(loaded, ids, randomFor(l.Seed, "foresight", index))
		inputs := maps.Clone(loaded)
		if err == nil && l.problem.Parts != nil {
			err = l.problem.Parts.Weigh(inputs, ids)
		}
		if err == nil {
			_, _ = l.program(inputs, learn)
		}
	}
}
