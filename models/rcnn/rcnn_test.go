package rcnn

import (
	"context"
	"encoding/json"
	"image"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
)

func generate(t testing.TB, images, size, objects int) *dataset.Set {
	train, _, err := scenes.Generate(scenes.Settings{Seed: 1, Train: images, Val: 1, Size: size, Classes: 3, MaxObjects: objects})
	require.NoError(t, err)
	return train.Set
}

// crop cuts an example down to its top left corner.
func crop(t testing.TB, e *dataset.Example, width, height int) {
	whole, err := e.Image()
	require.NoError(t, err)
	e.Width, e.Height = width, height
	e.Load = func() (image.Image, error) { return whole.SubImage(image.Rect(0, 0, width, height)), nil }
	var objects []dataset.Object
	for _, o := range e.Objects {
		o.Mask, err = dataset.MaskFromBitmap(width, height, o.Mask.Bitmap())
		require.NoError(t, err)
		if o.Box = o.Mask.Bounds(); !o.Box.Empty() {
			objects = append(objects, o)
		}
	}
	e.Objects = objects
}

// blank returns a black image with boxes of the first class.
func blank(width, height int, boxes ...dataset.Box) dataset.Example {
	e := dataset.Example{ID: "blank", Width: width, Height: height}
	e.Load = func() (image.Image, error) { return image.NewGray(image.Rect(0, 0, width, height)), nil }
	for _, box := range boxes {
		e.Objects = append(e.Objects, dataset.Object{Box: box})
	}
	return e
}

func corners(b dataset.Box) []float32 {
	return []float32{float32(b.X), float32(b.Y), float32(b.MaxX()), float32(b.MaxY())}
}

func tiny(size int, masks bool) *Model {
	return &Model{Body: resnet.Body{Backbone: resnet.Tiny}, Classes: 3, Masks: masks, MinSize: size, MaxSize: size}
}

func inputs(t *testing.T, m *Model, set *dataset.Set, seed uint64, ids ...int) nn.Tensors {
	batch := nn.Tensors{}
	require.NoError(t, m.Batches(set).Inputs(batch, ids, rand.New(rand.NewPCG(seed, 0))))
	return batch
}

// trainer compiles a step on the mean loss, which outputs every field of Losses.
func trainer(t *testing.T, engine nn.Engine, m *Model, batch nn.Tensors) nn.Program {
	b := nn.NewBuilder(gorgonia.NewGraph(), 1)
	l := m.Losses(b, batch)
	outputs := map[string]node{
		"total": l.Batch.Total, "own": l.Image.Total, "box": l.Image.Box, "foreground": l.foreground,
		"confused": l.Confused, "missed": l.Missed, "objectness": l.Image.Objectness, "class": l.Image.Class,
	}
	if m.Masks {
		outputs["mask"] = l.Image.Mask
	}
	step, err := b.TrainingStep(b.WeightedMean(l.Batch.Total, b.Fill(1, batch[sizesInput].Shape[0])), nn.AdamW{}, outputs)
	require.NoError(t, err)
	program, err := engine.Compile(step)
	require.NoError(t, err)
	return program
}

func run(t *testing.T, program nn.Program, batch nn.Tensors, rate float64) nn.Tensors {
	outputs, err := program.Run(batch, rate)
	require.NoError(t, err)
	return outputs.Clone()
}

func requireFinite(t *testing.T, tensors nn.Tensors) {
	for name, tensor := range tensors {
		require.False(t, slices.ContainsFunc(tensor.Data, func(v float32) bool { return !(math.Abs(float64(v)) < math.Inf(1)) }), name)
	}
}

func TestLearnsScenesAndSeesWrongAnnotations(t *testing.T) {
	set, m, engine := generate(t, 2, 64, 3), tiny(64, true), cpu.New()
	m.NoFlip = true
	program := trainer(t, engine, m, inputs(t, m, set, 0, 0, 1))
	var losses []float32
	for step := range uint64(60) {
		total := run(t, program, inputs(t, m, set, step, 0, 1), 0.002)["total"].Data
		losses = append(losses, total[0]+total[1])
	}
	assert.Less(t, losses[len(losses)-1], losses[0]/3)

	predictor := m.Predictor(engine)
	found, err := predictor.Detect(t.Context(), set)
	require.NoError(t, err)
	for _, masks := range []bool{false, true} {
		result, err := metrics.Evaluate(t.Context(), set, found, metrics.Settings{Masks: masks})
		require.NoError(t, err)
		assert.Greater(t, result.AP50, 0.8, "masks: %v", masks)
	}
	predictor.Threshold, predictor.Limit = found[0].Score-1e-6, 1
	best, err := predictor.Detect(t.Context(), &dataset.Set{Examples: set.Examples[:1]})
	require.NoError(t, err)
	require.Len(t, best, 1)
	assert.Equal(t, found[0].Box, best[0].Box)

	for i := range set.Examples[0].Objects {
		set.Examples[0].Objects[i].Class = (set.Examples[0].Objects[i].Class + 1) % 3
	}
	got := run(t, program, inputs(t, m, set, 0, 0, 1), 0)
	assert.InDeltaSlice(t, []float32{1, 0}, got["confused"].Data, 0.2)
	set.Examples[0].Objects = []dataset.Object{{Box: dataset.Box{W: 6, H: 6}}}
	assert.InDeltaSlice(t, []float32{1, 0}, run(t, program, inputs(t, m, set, 0, 0, 1), 0)["missed"].Data, 0.3)
}

func TestImageTermsIgnoreTheRestOfTheBatch(t *testing.T) {
	set, m, engine := generate(t, 2, 64, 6), tiny(64, true), cpu.New()
	batch := inputs(t, m, set, 0, 0, 1)
	both := run(t, trainer(t, engine, m, batch), batch, 0)
	for name, tensor := range batch {
		batch[name] = nn.Tensor{Shape: append([]int{1}, tensor.Shape[1:]...), Data: tensor.Data[:len(tensor.Data)/2]}
	}
	alone := run(t, trainer(t, engine, m, batch), batch, 0)
	assert.InEpsilon(t, alone["total"].Data[0], both["own"].Data[0], 1e-5)
	assert.NotEqual(t, both["total"].Data[0], both["own"].Data[0])
}

func TestOddImagesTrainAndPredict(t *testing.T) {
	var crowd []dataset.Box
	for i := range 400 {
		crowd = append(crowd, dataset.Box{X: float64(i % 20 * 3), Y: float64(i / 20 * 3), W: 3, H: 3})
	}
	for name, example := range map[string]dataset.Example{
		"no object": blank(50, 40), "hundreds": blank(60, 60, crowd...), "one pixel": blank(1, 1, dataset.Box{W: 1, H: 1}),
		"wide": blank(3000, 2, dataset.Box{X: 5, W: 900, H: 2}), "tall": blank(3, 2000, dataset.Box{W: 1, H: 1}),
	} {
		t.Run(name, func(t *testing.T) {
			set, m, engine := &dataset.Set{Examples: []dataset.Example{example}}, tiny(32, true), cpu.New()
			m.Jitter, m.Classes = maxJitter, 1
			batch := inputs(t, m, set, 0, 0)
			assert.Equal(t, len(example.Objects), slices.Index(batch[labelsInput].Data, 0), "no box is dropped")
			outputs := run(t, trainer(t, engine, m, batch), batch, 0.001)
			requireFinite(t, outputs)
			assert.Equal(t, len(example.Objects) > 0, outputs["foreground"].Data[0] > 0)
			assert.Zero(t, outputs["mask"].Data[0], "these objects have no masks to learn")
			state, err := engine.State()
			require.NoError(t, err)
			requireFinite(t, state.Params)

			predictor := m.Predictor(engine)
			predictor.Limit = 5
			found, err := predictor.Detect(t.Context(), set)
			require.NoError(t, err)
			require.NotEmpty(t, found)
			for _, d := range found {
				assert.InEpsilon(t, d.Box.Area(), d.Box.Intersection(dataset.Box{W: float64(example.Width), H: float64(example.Height)}), 1e-9)
			}
		})
	}
}

func TestDetectRefuses(t *testing.T) {
	p := tiny(32, false).Predictor(cpu.New())
	set := &dataset.Set{Examples: []dataset.Example{blank(8, 8), {ID: "lost", File: "testdata/lost.png"}}}
	_, err := p.Detect(t.Context(), set)
	require.ErrorContains(t, err, "lost.png")

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = p.Detect(cancelled, &dataset.Set{Examples: set.Examples[:1]})
	require.ErrorIs(t, err, context.Canceled)

	p.Threshold = math.NaN()
	_, err = p.Detect(t.Context(), set)
	require.ErrorContains(t, err, "threshold is NaN")
}

func TestNewSuitsTheData(t *testing.T) {
	for _, c := range []struct{ width, height, short, long int }{
		{640, 480, 240, 320}, {300, 384, 150, 192}, {96, 96, 96, 96}, {2048, 1024, 160, 320}, {8, 8, 32, 32}, {0, 0, 240, 320},
	} {
		set := &dataset.Set{Classes: make([]dataset.Class, 2), Examples: []dataset.Example{blank(c.width, c.height, dataset.Box{W: 4, H: 4})}}
		m, err := New(resnet.Tiny, set, false)
		require.NoError(t, err)
		assert.Equal(t, [2]int{c.short, c.long}, [2]int{m.MinSize, m.MaxSize})
		assert.Positive(t, m.Jitter)
		set.Examples[0].Objects = slices.Repeat(set.Examples[0].Objects, fewObjects)
		m, err = New(resnet.Tiny, set, false)
		require.NoError(t, err)
		assert.Zero(t, m.Jitter)

		_, err = New(resnet.Tiny, set, true)
		require.ErrorContains(t, err, "no masks")
		set.Examples[0].Objects = []dataset.Object{{}}
		_, err = New(resnet.Tiny, set, false)
		require.ErrorContains(t, err, "no boxes")
	}
}

func TestStoredModel(t *testing.T) {
	var m Model
	require.NoError(t, json.Unmarshal([]byte(`{"backbone":"resnet50","norm":"frozen","frozen_stages":2,"classes":20,"masks":true,
		"min_size":600,"max_size":1000,"padding":64,"no_flip":true,"jitter":0.1}`), &m))
	assert.Equal(t, Model{resnet.Body{Backbone: resnet.ResNet50, Norm: resnet.FrozenNorm, FrozenStages: 2}, 20, true, 600, 1000, 64, true, 0.1}, m)
	require.NoError(t, m.Validate())

	for message, spoil := range map[string]func(*Model){
		`no backbone "vgg"`: func(m *Model) { m.Backbone = "vgg" }, "0 classes": func(m *Model) { m.Classes = 0 },
		"-1 and 1000": func(m *Model) { m.MinSize = -1 }, "padding is 20": func(m *Model) { m.Padding = 20 },
		"jitter is 2": func(m *Model) { m.Jitter = 2 },
	} {
		bad := m
		spoil(&bad)
		require.ErrorContains(t, bad.Validate(), message)
	}
}

func TestLossesOfAnotherBatchIsAnError(t *testing.T) {
	b := nn.NewBuilder(gorgonia.NewGraph(), 0)
	tiny(32, true).Losses(b, nn.Tensors{})
	require.Error(t, b.Err())
}
