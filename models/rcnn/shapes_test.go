package rcnn

import (
	"fmt"
	"image"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
)

// mixedSizes has images that are padded to three sizes, and one that is crowded.
func mixedSizes() (*Model, *dataset.Set) {
	m, set := tiny(64, false), &dataset.Set{}
	m.MinSize, m.MaxSize = 32, 64
	for i, size := range [][2]int{{40, 40}, {80, 40}, {40, 80}, {20, 20}, {40, 40}} {
		picture := image.NewRGBA(image.Rect(0, 0, size[0], size[1]))
		set.Examples = append(set.Examples, dataset.Example{
			ID: fmt.Sprint(i), Width: size[0], Height: size[1], Load: func() (image.Image, error) { return picture, nil },
			Objects: slices.Repeat([]dataset.Object{{Box: dataset.Box{W: 9, H: 9}}}, 1+i/4*fewestSlots),
		})
	}
	return m, set
}

func TestShapeTellsWhichBatchesAreAlike(t *testing.T) {
	m, set := mixedSizes()
	batches, byName, byShapes := m.Batches(set), map[string]string{}, map[string]bool{}
	for pair := range set.Len() * set.Len() {
		ids, batch := []int{pair / set.Len(), pair % set.Len()}, nn.Tensors{}
		require.NoError(t, batches.Inputs(batch, ids, rand.New(rand.NewPCG(1, 1))))
		shapes := fmt.Sprint(batch[imagesInput].Shape, batch[boxesInput].Shape)
		if earlier, seen := byName[batches.Shape(ids)]; seen {
			require.Equal(t, earlier, shapes)
		}
		byName[batches.Shape(ids)], byShapes[shapes] = shapes, true
	}
	require.Len(t, byShapes, 7)
	require.Len(t, byName, 7)
}

// precompiler is the CPU engine, which counts what it is asked to precompile.
type precompiler struct {
	nn.Engine
	steps int
}

func (p *precompiler) Precompile(step nn.Step) (nn.Program, error) {
	p.steps++
	return p.Compile(step)
}

func TestPredictorPrecompilesAllThatASetNeeds(t *testing.T) {
	m, set := mixedSizes()
	engine := &precompiler{Engine: cpu.New()}
	predictor := m.Predictor(engine)
	require.NoError(t, predictor.Precompile(set))
	require.Equal(t, 3, engine.steps)
	_, err := predictor.Detect(t.Context(), set)
	require.NoError(t, err)
	require.Equal(t, 3, engine.steps)
}
