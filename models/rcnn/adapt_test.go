package rcnn

import (
	"maps"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/cpu"
)

// stateDict returns the tensors of a tiny Mask R-CNN with batch norm and 3 classes.
func stateDict(t *testing.T) nn.Tensors {
	m, engine := tiny(64, true), cpu.New()
	m.Norm = resnet.BatchNorm
	trainer(t, engine, m, inputs(t, m, generate(t, 1, 64, 2), 0, 0))
	state, err := engine.State()
	require.NoError(t, err)
	return state.Params
}

func renamed(file nn.Tensors, rename func(string) string) nn.Tensors {
	result := nn.Tensors{}
	for name, tensor := range file {
		result[rename(name)] = tensor
	}
	delete(result, "")
	return result
}

func TestAdapt(t *testing.T) {
	file := stateDict(t)
	assert.Equal(t, []int{32, 32, 2, 2}, file["roi_heads.mask_predictor.conv5_mask.weight"].Shape)
	assert.Equal(t, []int{12, 32, 1, 1}, file["rpn.head.bbox_pred.weight"].Shape)

	t.Run("older names in a wrapper", func(t *testing.T) {
		older := strings.NewReplacer("conv.0.0.", "conv.", "mask_head.0.0.", "mask_head.mask_fcn1.", "mask_head.1.0.", "mask_head.mask_fcn2.",
			"blocks.0.0.", "blocks.0.", "blocks.1.0.", "blocks.1.", "blocks.2.0.", "blocks.2.")
		old := renamed(file, func(name string) string { return "module." + older.Replace(name) })
		old["module.backbone.body.stem.1.num_batches_tracked"] = nn.NewTensor()
		m := tiny(64, true)
		got, err := m.Adapt(old)
		require.NoError(t, err)
		assert.Equal(t, file, got.Params)
		assert.Empty(t, got.Unused)
		assert.Equal(t, resnet.Body{Backbone: resnet.Tiny, Norm: resnet.FrozenNorm, FrozenStages: 2}, m.Body)
	})
	t.Run("other classes and no masks", func(t *testing.T) {
		m := tiny(64, false)
		m.Classes = 5
		got, err := m.Adapt(file)
		require.NoError(t, err)
		assert.Len(t, got.Fresh, 4)
		assert.Len(t, got.Unused, 12)
		assert.Contains(t, got.Notes, "The box predictor starts anew: the file's is for another number of classes.")
	})
	t.Run("a classifier, whose frozen stages then stay", func(t *testing.T) {
		classifier := renamed(file, func(name string) string {
			_, rest, _ := strings.Cut(name, "backbone.body.")
			return rest
		})
		classifier["fc.bias"] = nn.NewTensor(10)
		m, engine := tiny(64, false), cpu.New()
		got, err := m.Adapt(classifier)
		require.NoError(t, err)
		assert.Len(t, got.Params, len(classifier)-1)
		assert.Equal(t, []string{"fc.bias"}, got.Unused)

		require.NoError(t, engine.Restore(nn.State{Params: got.Params}))
		batch := inputs(t, m, generate(t, 1, 64, 2), 0, 0)
		run(t, trainer(t, engine, m, batch), batch, 0.01)
		state, err := engine.State()
		require.NoError(t, err)
		for name, before := range got.Params {
			learns := len(before.Shape) == 4 && (strings.Contains(name, ".b.") || strings.Contains(name, ".c."))
			assert.Equal(t, learns, !assert.ObjectsAreEqual(before, state.Params[name]), name)
		}
	})
}

func TestAdaptKeepsWhatNormsComputeUnderAnotherEpsilon(t *testing.T) {
	scale := func(adapt func(nn.Tensors) (*resnet.Pretrained, error), file nn.Tensors, layer string) float32 {
		channels := len(file[layer+".weight"].Data)
		file[layer+".weight"].Data[0], file[layer+".running_var"].Data[0] = 3e-4, 1e-8
		got, err := adapt(file)
		require.NoError(t, err)
		require.EqualValues(t, float32(3e-4), file[layer+".weight"].Data[0], "the file was changed")
		b, engine := nn.NewBuilder(gorgonia.NewGraph(), 0), cpu.New()
		node, _ := b.FrozenScaleShift(layer, channels)
		step, err := b.Step(map[string]*gorgonia.Node{"scale": node})
		require.NoError(t, err)
		require.NoError(t, engine.Restore(nn.State{Params: nn.Tensors{layer + ".weight": got.Params[layer+".weight"], layer + ".running_var": got.Params[layer+".running_var"]}}))
		program, err := engine.Compile(step)
		require.NoError(t, err)
		return run(t, program, nil, 0)["scale"].Data[0]
	}
	const withNone, withTheUsual = 3, 0.094821
	m, file := tiny(64, true), stateDict(t)
	assert.InDelta(t, withTheUsual, scale(m.Adapt, file, "backbone.body.stem.1"), 1e-5)
	none := func(file nn.Tensors) (*resnet.Pretrained, error) { return m.AdaptWithEpsilon(file, 0) }
	assert.InDelta(t, withNone, scale(none, file, "backbone.body.stem.1"), 1e-5)
	file["backbone.body.stem.1.running_var"].Data[1] = 0
	_, err := none(file)
	require.ErrorContains(t, err, "stem.1.running_var holds 0")

	b, coco := nn.NewBuilder(gorgonia.NewGraph(), 0), &Model{Body: resnet.Body{Backbone: resnet.ResNet50, Norm: resnet.FrozenNorm}, Classes: 2}
	coco.Features(b, "backbone.body.", b.Input("images", 1, 32, 32, 3), false)
	b.Linear("roi_heads.box_predictor.cls_score", b.Input("hidden", 1, 1024), 91)
	b.Linear("roi_heads.box_predictor.bbox_pred", b.Input("the same", 1, 1024), 4*91)
	step, err := b.Step(nil)
	require.NoError(t, err)
	file = nn.Tensors{}
	for _, node := range append(step.Params, step.Held...) {
		file[node.Name()] = nn.Tensor{Shape: node.Shape(), Data: node.Value().Data().([]float32)}
	}
	assert.InDelta(t, withNone, scale(coco.Adapt, file, "backbone.body.bn1"), 1e-5)
}

func TestAdaptRefuses(t *testing.T) {
	file := stateDict(t)
	for message, spoil := range map[string]func(nn.Tensors){
		"none of the file's 1 tensors":         func(f nn.Tensors) { clear(f); f["features.0.weight"] = nn.NewTensor(3) },
		"lacks rpn.head.cls_logits.bias":       func(f nn.Tensors) { delete(f, "rpn.head.cls_logits.bias") },
		"also has backbone.body.d.conv1":       func(f nn.Tensors) { f["backbone.body.d.conv1.weight"] = nn.NewTensor(3) },
		"fc7.bias has the shape [9], not [256": func(f nn.Tensors) { f["roi_heads.box_head.fc7.bias"] = nn.NewTensor(9) },
		"cls_logits.bias holds NaN": func(f nn.Tensors) {
			f["rpn.head.cls_logits.bias"] = nn.Tensor{Shape: []int{3}, Data: []float32{0, float32(math.NaN()), 0}}
		},
	} {
		spoiled, m := maps.Clone(file), tiny(64, true)
		spoil(spoiled)
		_, err := m.Adapt(spoiled)
		require.ErrorContains(t, err, message)
		assert.Equal(t, tiny(64, true), m)
	}
}
