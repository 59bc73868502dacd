package rcnn

import (
	"testing"

	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
)

func TestBoxesAndObjectsArePairedOneToOneTheClosestFirst(t *testing.T) {
	at := func(xs ...float64) (boxes []dataset.Box) {
		for _, x := range xs {
			boxes = append(boxes, dataset.Box{X: x, W: 30, H: 30})
		}
		return boxes
	}
	require.Equal(t, []move{{0, at(31)[0], 0.75}}, moves(at(20), []float32{0}, at(1, 31), []float32{0, 0.25}))
	require.Equal(t, []move{{1, at(31)[0], 1}}, moves(at(15, 20), []float32{0, 0}, at(31), []float32{0}))
	require.Empty(t, moves(at(20), []float32{0.5}, at(31), []float32{0}))
	require.Empty(t, moves(at(20), []float32{0}, at(31), []float32{0.5}))
}

func TestAMovedBoxIsClippedToTheView(t *testing.T) {
	w := newWitness(t)
	for image := range 8 {
		w.visit(image, []float32{0, 5, 0, 0}, annotated, map[int]dataset.Box{1: {X: -8, Y: 8, W: 32, H: 24}}[image])
	}
	require.NoError(t, w.VStep())
	for seed := range uint64(20) {
		batch := inputs(t, w.model, w.set, seed, 1)
		require.NoError(t, w.Weigh(batch, []int{1}))
		box := batch[mendedInput].Data
		require.EqualValues(t, 1, batch[movedInput].Data[0])
		require.True(t, 0 <= box[0] && box[0] < box[2] && box[2] <= batch[sizesInput].Data[1], box[:4])
	}
}

func TestAMisplacedBoxIsMovedToItsObject(t *testing.T) {
	w := newWitness(t)
	for image := range 8 {
		other := map[int]dataset.Box{1: unannotated, 2: {X: 23, Y: 10, W: 34, H: 22}, 3: {X: 8, Y: 8, W: 14, H: 24}}[image]
		logits := map[bool][]float32{true: {9, 0, 0, 0}, false: {0, 5, 0, 0}}[image == 1]
		for _, off := range []float64{-1, 1} { // which the place evens out
			w.visit(image, logits, annotated, dataset.Box{X: other.X + off, Y: other.Y, W: other.W, H: other.H})
		}
	}
	require.NoError(t, w.VStep())
	for image, want := range map[int]struct {
		box           dataset.Box
		weight, moved float32
	}{
		0: {annotated, 1, 0},
		1: {annotated, 0, 0},                              // with no object near
		2: {dataset.Box{X: 24, Y: 8, W: 32, H: 24}, 1, 1}, // all but x is near enough
		3: {dataset.Box{X: 8, Y: 8, W: 14, H: 24}, 1, 1},
	} {
		batch := inputs(t, w.model, w.set, uint64(image), image)
		require.NoError(t, w.Weigh(batch, []int{image}))
		require.InDeltaSlice(t, inView(batch, want.box), batch[mendedInput].Data[:4], 0.01, image)
		require.Equal(t, []float32{want.weight, want.moved}, []float32{batch[boxWeightsInput].Data[0], batch[movedInput].Data[0]}, image)
	}
}

func TestAMovedBoxTeachesWhereItIsButNotItsMask(t *testing.T) {
	set, m := generate(t, 1, 64, 3), tiny(64, true)
	batch := inputs(t, m, set, 1, 0)
	w, err := NewBoxWeights(set, nil)
	require.NoError(t, err)
	require.NoError(t, w.Weigh(batch, []int{0}))
	program := trainer(t, cpu.New(), m, batch)
	want := run(t, program, batch, 0)
	batch[boxesInput].Data[0] -= 9
	require.Equal(t, want, run(t, program, batch, 0))
	batch[mendedInput].Data[0] -= 9
	for i := range batch[movedInput].Data {
		batch[movedInput].Data[i] = 1
	}
	got := run(t, program, batch, 0)
	require.NotEqual(t, want["box"], got["box"])
	require.Positive(t, want["mask"].Data[0])
	require.Zero(t, got["mask"].Data[0])
	require.Greater(t, got["missed"].Data[0], want["missed"].Data[0]+0.05)
}

func TestAMovedBoxIsStillJudgedWhereItIsAnnotated(t *testing.T) {
	set, m := generate(t, 1, 64, 3), tiny(64, false)
	batch := inputs(t, m, set, 1, 0)
	w, err := NewBoxWeights(set, nil)
	require.NoError(t, err)
	require.NoError(t, w.Weigh(batch, []int{0}))
	b := nn.NewBuilder(gorgonia.NewGraph(), 1)
	step, err := b.Step(m.Losses(b, batch).Evidence())
	require.NoError(t, err)
	program, err := cpu.New().Compile(step)
	require.NoError(t, err)
	want := run(t, program, batch, 0)
	batch[mendedInput].Data[0] -= 9
	require.Equal(t, want, run(t, program, batch, 0))
	batch[boxesInput].Data[0] -= 9
	require.NotEqual(t, want, run(t, program, batch, 0))
}
