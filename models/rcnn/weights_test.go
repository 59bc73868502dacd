package rcnn

import (
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
)

func TestWeightsScaleTheLossesThatBelongToThem(t *testing.T) {
	set, m := generate(t, 1, 64, 3), tiny(64, true)
	plain := inputs(t, m, set, 1, 0)
	want := run(t, trainer(t, cpu.New(), m, plain), plain, 0)
	w, err := NewBoxWeights(set, nil)
	require.NoError(t, err)
	batch := plain.Clone()
	require.NoError(t, w.Weigh(batch, []int{0}))
	program := trainer(t, cpu.New(), m, batch)
	got, boxes := run(t, program, batch, 0), float32(len(set.Examples[0].Objects))
	confused := want["confused"].Data[0]
	require.Positive(t, confused)
	require.InDelta(t, confused*(boxes-1)/boxes, got["confused"].Data[0], 1e-6)
	got["confused"] = want["confused"]
	require.Equal(t, want, got, "weights of 1 change no loss")

	fill := func(name string, weight float32) nn.Tensors {
		for i := range batch[name].Data {
			batch[name].Data[i] = weight
		}
		return run(t, program, batch, 0)
	}
	// Without its weight, a class could be any other.
	relabelled := func() nn.Tensors {
		other := batch.Clone()
		other[labelsInput].Data[0] = float32(int(other[labelsInput].Data[0])%3 + 1)
		return run(t, program, other, 0)
	}
	require.Greater(t, math.Abs(float64(want["class"].Data[0]-relabelled()["class"].Data[0])), 1e-4)
	classless := fill(classWeightsInput, 0)
	require.InDelta(t, classless["class"].Data[0], relabelled()["class"].Data[0], 1e-6)
	require.Equal(t, want["box"], classless["box"])
	require.Equal(t, confused, classless["confused"].Data[0])

	half, none := fill(boxWeightsInput, 0.5), fill(boxWeightsInput, 0)
	require.InDelta(t, (classless["own"].Data[0]+none["own"].Data[0])/2, half["own"].Data[0], 1e-5)
	require.Equal(t, none["own"].Data[0], none["objectness"].Data[0]+none["class"].Data[0], "only the background is left")
	require.InDelta(t, 1-(1-want["missed"].Data[0])/boxes, none["missed"].Data[0], 1e-6, "all boxes but one count as missed")

	copy(batch[placesInput].Data, []float32{20, 20, 44, 44})
	require.Equal(t, none, run(t, program, batch, 0))
	spared := fill(placeWeightsInput, 0)
	for _, term := range []string{"objectness", "class"} {
		require.Less(t, spared[term].Data[0], none[term].Data[0], term)
		require.Greater(t, spared[term].Data[0], none[term].Data[0]/2, term)
	}
}

// A witness plays a box head that is sure of the annotations, and of any other object that it is told of.
type witness struct {
	*testing.T
	*BoxWeights
	model  *Model
	visits uint64
}

var (
	annotated   = dataset.Box{X: 8, Y: 8, W: 32, H: 24}
	unannotated = dataset.Box{X: 70, Y: 50, W: 20, H: 30}
)

func newWitness(t *testing.T) *witness {
	set := &dataset.Set{Classes: make([]dataset.Class, 3)}
	for range 8 {
		set.Examples = append(set.Examples, blank(128, 96, dataset.Box{}, annotated)) // the first has no slot
	}
	w, err := NewBoxWeights(set, nil)
	require.NoError(t, err)
	m := tiny(64, false)
	m.Jitter = 0.25
	return &witness{T: t, BoxWeights: w, model: m}
}

// inView maps a box by where the batch has put the annotated one, and the flip.
func inView(batch nn.Tensors, box dataset.Box) []float32 {
	at := batch[boxesInput].Data
	across, down := float64(at[2]-at[0])/annotated.W, float64(at[3]-at[1])/annotated.H
	x := float64(at[0]) + across*(box.X-annotated.X)
	if batch[placementInput].Data[0] < 0 {
		x = float64(at[2]) - across*(box.MaxX()-annotated.X)
	}
	return corners(dataset.Box{X: x, Y: float64(at[1]) + down*(box.Y-annotated.Y), W: across * box.W, H: down * box.H})
}

// visit reports an image's box with the given logits and refinement, and perhaps one more object.
func (w *witness) visit(image int, logits []float32, refined, other dataset.Box) {
	w.visits++
	batch := inputs(w.T, w.model, w.set, w.visits, image)
	evidence := nn.Tensors{}
	copy(evidence.Resize(probedOutput, 1, 1+places), slices.Concat([]float32{0, 0}, slices.Repeat([]float32{-1}, places-1)))
	copy(evidence.Resize(logitsOutput, 1, 1+places, 4), slices.Concat(logits, []float32{0, 9, 0, 0}))
	copy(evidence.Resize(foundOutput, 1, 1+places, 4), slices.Concat(inView(batch, refined), inView(batch, other)))
	require.NoError(w, w.Record(batch, evidence, []int{image}))
}

// epoch finds a wrong class in image 1, nothing in 2, the object elsewhere in 3, and one more in 4 and perhaps 5.
func (w *witness) epoch(inFifth dataset.Box) {
	right, none := []float32{0, 5, 0, 0}, dataset.Box{}
	w.visit(1, []float32{0, 0, 5, 0}, annotated, none)
	w.visit(2, []float32{7, 1, 0, 0}, annotated, none)
	w.visit(3, right, dataset.Box{X: 22, Y: 8, W: 32, H: 24}, none)
	w.visit(4, right, annotated, unannotated)
	w.visit(5, right, annotated, inFifth)
	w.visit(6, right, annotated, annotated)
	w.visit(7, right, annotated, none)
	w.visit(0, right, annotated, none)
	require.NoError(w, w.VStep())
}

// doubted returns the image, the object and the two weights of all that lacks one.
func (w *witness) doubted() (rows [][4]int) {
	for _, b := range w.Boxes() {
		if b.Weight*b.ClassWeight < 1 {
			rows = append(rows, [4]int{b.Image, b.Object, int(b.Weight), int(b.ClassWeight)})
		}
	}
	return rows
}

func TestEachFaultLosesItsOwnWeight(t *testing.T) {
	w := newWitness(t)
	w.epoch(dataset.Box{})
	w.epoch(unannotated)
	want := [][4]int{{1, 1, 1, 0}, {2, 1, 0, 1}, {3, 1, 0, 1}, {4, -1, 0, 1}}
	require.Equal(t, want, w.doubted(), "one sighting is not enough")

	state, err := w.State()
	require.NoError(t, err)
	restored := newWitness(t)
	sample, err := os.ReadFile("testdata/weights.json") // that state as first stored, never to be written again
	require.NoError(t, err)
	require.NoError(t, restored.Restore(sample))
	require.NoError(t, restored.VStep())
	require.Equal(t, want, restored.doubted())
	require.NoError(t, restored.Restore(state))
	require.Equal(t, w.Boxes(), restored.Boxes())
	restored.epoch(unannotated)
	require.Equal(t, append(want, [4]int{5, -1, 0, 1}), restored.doubted())

	for seed := range uint64(6) { // under any flip and zoom
		batch := inputs(t, w.model, w.set, seed, 4)
		require.NoError(t, w.Weigh(batch, []int{4}))
		require.InDeltaSlice(t, inView(batch, unannotated), batch[placesInput].Data[:4], 0.01)
		require.Equal(t, []float32{0, 1}, batch[placeWeightsInput].Data[:2])
	}
	require.ErrorContains(t, w.Restore([]byte(`{"places":[]}`)), "0 places")
	require.ErrorContains(t, w.Weigh(nn.Tensors{}, []int{0}), "not one that Batches.Inputs made")
}

func TestAnUnannotatedObjectBesideABoxCountsAgainstIt(t *testing.T) {
	w := newWitness(t)
	for image := range 8 {
		other := map[int]dataset.Box{1: unannotated, 2: {X: 24, Y: 8, W: 32, H: 24}}[image]
		w.visit(image, []float32{0, 0, -9, -9}, annotated, other)
	}
	require.NoError(t, w.VStep())
	require.Equal(t, [][4]int{{1, -1, 0, 1}, {2, 1, 0, 1}, {2, -1, 0, 1}}, w.doubted())
}

func TestWhatAPersonHasCheckedKeepsItsWeight(t *testing.T) {
	w := newWitness(t)
	for image, box := range map[int]dataset.Box{1: annotated, 2: annotated, 4: unannotated} {
		require.NoError(t, w.Confirm(image, box))
	}
	w.epoch(dataset.Box{})
	require.Equal(t, [][4]int{{3, 1, 0, 1}}, w.doubted())
}
