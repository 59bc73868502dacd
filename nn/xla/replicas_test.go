//go:build peer || gpu

package xla_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
	"github.com/go-spl/spl/nn/xla"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/sampler"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
	"github.com/go-spl/spl/train"
)

func detectorProblem(model *rcnn.Model, set *dataset.Set) train.Problem {
	return train.Problem{
		Samples: set.Len(), Batch: model.Batches(set).Inputs,
		Build: func(b *nn.Builder, batch nn.Tensors) (train.Losses, error) {
			losses := model.Losses(b, batch)
			terms := outputs{"objectness": losses.Image.Objectness, "class": losses.Image.Class, "missed": losses.Missed}
			return train.Losses{Train: losses.Batch.Total, Table: losses.Image.Total}.WithTerms(terms).WithEvidence(losses.Evidence()), nil
		},
	}
}

// selfPaced returns the settings with the diverse sampler and self-paced weights.
func selfPaced(t testing.TB, s train.Settings, set *dataset.Set, difficulty []float64) train.Settings {
	t.Helper()
	var examples sampler.Examples
	for i, example := range set.Examples {
		var classes []int
		for _, object := range example.Objects {
			classes = append(classes, object.Class)
		}
		examples.Add(difficulty[i], classes...)
	}
	stream, err := sampler.New(&examples, sampler.Settings{Kind: sampler.Diverse, Seed: 1, Batch: s.Batch, Steps: s.Steps})
	require.NoError(t, err)
	s.Sampler, s.Judge, s.Plain = stream, train.Spread{}, false
	return s
}

func replicas(count int) xla.Settings { return xla.Settings{Float32: true, Replicas: count} }

// Of two replicas the second has no weight in the second batch, and of four, three have none.
// Three get parts of two, two and none.
func TestReplicasMatchTheCPU(t *testing.T) {
	lopsided, weightless := smallBatch(5), smallBatch(6)
	lopsided["weights"], weightless["weights"] = vector(0, 0.3, 0, 0), vector(0, 0, 0, 0)
	for count := 2; count <= 4; count++ {
		t.Run(fmt.Sprint(count), func(t *testing.T) {
			step := smallStep(t, nn.AdamW{Epsilon: 1e-3})
			step.ClipNorm = 0.1
			matchCPU(t, newEngine(t, replicas(count)), step, 1e-4, smallBatch(4), lopsided, weightless, smallBatch(7))
		})
	}
}

func TestAFaultOnOneReplicaChangesNone(t *testing.T) {
	step, engine := smallStep(t, nn.SGD{Momentum: 0.9}), newEngine(t, replicas(2))
	bad := smallBatch(1)
	bad["labels"] = vector(0, 1, 2, 7)
	_, err := compile(t, engine, step).Run(bad, 0.1)
	require.ErrorContains(t, err, "the label at index 3 is 7")
	matchCPU(t, engine, step, 1e-4, smallBatch(2), smallBatch(3))
}

func TestOneSampleTakesOneReplica(t *testing.T) {
	engine := newEngine(t, replicas(2))
	learned := follow(t, engine, smallStep(t, nn.SGD{}), 0.1, smallBatch(1))
	b := newBuilder()
	step, err := b.Step(outputs{"y": b.Linear("out", b.Input("x", 1, 6), 3)})
	require.NoError(t, err)
	reference, batch := cpu.New(), nn.Tensors{"x": normal(1, 1, 6)}
	require.NoError(t, reference.Restore(learned.State))
	require.NoError(t, engine.Preload(batch)) // for the first run
	want, got := follow(t, reference, step, 0, batch), follow(t, engine, step, 0, batch, batch)
	assertClose(t, want.outputs[0], got.outputs[0], 1e-5)
	assertClose(t, want.outputs[0], got.outputs[1], 1e-5)
}

// The trials of an experiment do so.
func TestEnginesShareTheirReplicas(t *testing.T) {
	var programs []nn.Program
	for range 3 {
		programs = append(programs, compile(t, newEngine(t, replicas(2)), smallStep(t, nn.SGD{})))
	}
	var trials sync.WaitGroup
	for _, program := range programs {
		trials.Go(func() {
			for range 200 {
				_, err := program.Run(smallBatch(1), 0.01)
				assert.NoError(t, err)
			}
		})
	}
	trials.Wait()
}

// A course is all that a run gave.
type course struct {
	table nn.Tensors // the losses of its steps, and the table's losses and weights
	nn.State
	halfway *train.State
}

func trainOn(t *testing.T, engine nn.Engine, problem train.Problem, settings train.Settings) course {
	t.Helper()
	var c course
	var steps []float64
	settings.Prefetch, settings.CheckpointEvery = 2, settings.Steps/2
	settings.Recorder = func(p train.Progress) error { steps = append(steps, p.Loss); return nil }
	settings.Checkpoint = func(s *train.State) error {
		if c.halfway == nil {
			c.halfway = s
		}
		return nil
	}
	result, err := train.Run(t.Context(), engine, problem, settings)
	require.NoError(t, err)
	c.State, c.table = stateOf(t, engine), nn.Tensors{}
	for name, values := range map[string][]float64{"steps": steps[len(steps)-settings.Steps/2:], "losses": result.Losses, "weights": result.Weights} {
		for i, narrow := 0, c.table.Resize(name, len(values)); i < len(values); i++ {
			narrow[i] = float32(values[i])
		}
	}
	return c
}

// gap returns the greatest distance between any of two courses' tensors, and which that is.
func (want course) gap(t *testing.T, got course) (worst float64, which string) {
	t.Helper()
	for _, pair := range [][2]nn.Tensors{{want.table, got.table}, {want.Params, got.Params}} {
		require.ElementsMatch(t, slices.Collect(maps.Keys(pair[0])), slices.Collect(maps.Keys(pair[1])))
		most := 0.0
		for name, w := range pair[0] {
			require.NoError(t, pair[1][name].Check(w.Shape...), name)
			d := distance(w.Data, pair[1][name].Data)
			require.False(t, math.IsNaN(d), name)
			if most = max(most, d); d > worst {
				worst, which = d, name
			}
		}
		t.Logf("the worst of %d tensors is off by %.1e", len(pair[0]), most)
	}
	return worst, which
}

// A comparison holds other ways to run a job against one replica.
type comparison struct {
	job  func() (train.Problem, train.Settings)
	ones map[uint64]course // by seed
}

// compareWithOne also has 2 and 4 replicas match. A cache spares further seeds the compiling.
func compareWithOne(t *testing.T, job func() (train.Problem, train.Settings)) comparison {
	t.Helper()
	t.Setenv("SPL_XLA_CACHE", t.TempDir())
	c := comparison{job, map[uint64]course{}}
	for _, count := range []int{2, 4} {
		t.Run(fmt.Sprint(count), func(t *testing.T) { c.match(t, false, func() nn.Engine { return newEngine(t, replicas(count)) }) })
	}
	return c
}

func (c comparison) run(t *testing.T, engine nn.Engine, seed uint64, from *train.State) course {
	t.Helper()
	problem, settings := c.job()
	settings.Seed, settings.Resume = seed, from
	return trainOn(t, engine, problem, settings)
}

// match wants a whole run, or its second half, to agree in every tensor. Two right runs part
// ways if rounding tips a ReLU or swaps two proposals, and the seeds with which it does differ
// from one processor to the next. A wrong sum shows with every seed, so one that agrees is enough.
func (c comparison) match(t *testing.T, resumed bool, engine func() nn.Engine) {
	t.Helper()
	const mostTries, mostSeeds, tolerance = 8, 40, 1e-4
	tries := 0
	for seed := uint64(1); tries < mostTries && seed <= mostSeeds; seed++ {
		want, ok := c.ones[seed]
		if !ok {
			want = c.run(t, newEngine(t, replicas(1)), seed, nil)
			c.ones[seed] = want
		}
		if weights := want.table["weights"].Data; slices.Max(weights)-slices.Min(weights) <= 0.1 {
			t.Logf("with seed %d the weights play no part", seed)
			continue
		}
		var from *train.State
		if resumed {
			from = want.halfway
		}
		gap, name := want.gap(t, c.run(t, engine(), seed, from))
		if tries++; gap <= tolerance {
			return
		}
		t.Logf("with seed %d, %s is off by %.1e", seed, name, gap)
	}
	t.Errorf("with none of %d seeds does the run match one replica's", tries)
}

// residual returns a ResNet with batch norm, and its problem on 16 images of noise.
func residual(backbone resnet.Backbone) (*resnet.Model, train.Problem) {
	const count, side, classes = 16, 64, 4
	rng := rand.New(rand.NewPCG(1, 1))
	images := &dataset.Images{Height: side, Width: side, Channels: 1, Classes: classes, Pixels: make([]uint8, count*side*side)}
	for i := range images.Pixels {
		images.Pixels[i] = uint8(rng.IntN(256))
	}
	images.Labels = slices.Repeat([]int{0, 1, 2, 3}, count/classes)
	model := &resnet.Model{Body: resnet.Body{Backbone: backbone, Norm: resnet.BatchNorm}, Classes: classes, Height: side, Width: side, Augment: true}
	return model, train.Problem{
		Samples: count,
		Batch: func(dst nn.Tensors, ids []int, rng *rand.Rand) error {
			for i, labels := 0, dst.Resize("labels", len(ids)); i < len(ids); i++ {
				labels[i] = float32(images.Labels[ids[i]])
			}
			return model.Inputs(dst, images, ids, rng)
		},
		Build: func(b *nn.Builder, batch nn.Tensors) (train.Losses, error) {
			return train.Losses{Train: b.CrossEntropy(model.Logits(b, batch, true), b.Input("labels", batch["labels"].Shape...))}, b.Err()
		},
	}
}

func TestResNetReplicasMatchOne(t *testing.T) {
	_, problem := residual(resnet.Tiny)
	settings := train.Settings{Steps: 8, Batch: 8, Rate: 0.01, Table: train.TableSettings{
		Weigher: mm.Plain(regularizer.Linear{}), Pace: mm.Cutoff{Loss: 1}, WarmUp: 2, Every: 1,
	}}
	c := compareWithOne(t, func() (train.Problem, train.Settings) { return problem, settings })
	assert.NotEqual(t, nn.NewTensor(16), c.ones[1].Params["stem.1.running_mean"])

	t.Run("resumed on the CPU engine", func(t *testing.T) { c.match(t, true, func() nn.Engine { return cpu.New() }) })
	t.Run("resumed on 3", func(t *testing.T) { c.match(t, true, func() nn.Engine { return newEngine(t, replicas(3)) }) })
}

func TestMaskRCNNReplicasMatchOne(t *testing.T) {
	split, _, err := scenes.Generate(scenes.Settings{Seed: 1, Train: 6, Val: 1, Size: 64})
	require.NoError(t, err)
	model, err := rcnn.New(resnet.Tiny, split.Set, true)
	require.NoError(t, err)
	costs, err := spcl.CostsByScore(split.Difficulty)
	require.NoError(t, err)
	compareWithOne(t, func() (train.Problem, train.Settings) {
		problem := detectorProblem(model, split.Set)
		problem.Parts, err = rcnn.NewBoxWeights(split.Set, nil)
		require.NoError(t, err)
		prior, err := spld.New(spld.Diversity{Groups: []int{0, 0, 0, 1, 1, 2}, Norm: spld.Half}, spcl.Prior{Regularizer: regularizer.Linear{}, Costs: costs})
		require.NoError(t, err)
		table := train.TableSettings{Weigher: prior, Pace: mm.Cutoff{Loss: 3}, WarmUp: 2, Every: 1}
		return problem, selfPaced(t, train.Settings{Steps: 6, Batch: 4, Rate: 0.005, ClipNorm: 10, Table: table}, split.Set, split.Difficulty)
	})
}
