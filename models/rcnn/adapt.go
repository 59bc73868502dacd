package rcnn

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-spl/spl/models/internal/layers"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
)

// pretrainedFrozenStages are the stem and the first stage, as in torchvision.
const pretrainedFrozenStages = 2

// normEpsilon is what package nn adds to a variance, as PyTorch does by default.
const normEpsilon = 1e-5

// cocoOutputs are those of torchvision's detectors for COCO, with the background.
const cocoOutputs = 91

// Adapt takes what fits from a state_dict with the same backbone: that of a
// detector, under torchvision's present or older names, or that of a classifier,
// which gives the backbone alone. Parts that the file lacks start anew, and so do
// the last layers if the number of classes differs. Any other difference is an
// error that names a tensor.
//
// If Norm is empty, Adapt sets it to suit the file, so store the model only
// afterwards. A file with batch norm makes it [resnet.FrozenNorm], and freezes
// two stages unless FrozenStages is set.
//
// A state_dict does not hold the ε of its batch norm. Adapt takes it for 1e-5, but
// for 0 in a ResNet-50 detector with COCO's 91 outputs, as torchvision does for its
// COCO_V1 weights.
func (m *Model) Adapt(file nn.Tensors) (*resnet.Pretrained, error) {
	if m.Backbone != resnet.ResNet50 || len(layers.Tidy(file)["roi_heads.box_predictor.cls_score.bias"].Data) != cocoOutputs {
		return m.AdaptWithEpsilon(file, normEpsilon)
	}
	taken, err := m.AdaptWithEpsilon(file, 0)
	if err == nil {
		taken.Notes = append(taken.Notes, "The file is taken for one of torchvision's COCO_V1 detectors, whose batch norm has an ε of 0.")
	}
	return taken, err
}

// AdaptWithEpsilon is [Model.Adapt] for a file whose batch norm has the given ε. Frozen
// norms get the weights with which they compute the same under the usual 1e-5.
func (m *Model) AdaptWithEpsilon(file nn.Tensors, epsilon float64) (*resnet.Pretrained, error) {
	tensors := detectorNames(layers.Tidy(file))
	adapted := *m
	if m.Norm == "" && layers.Has(tensors, ".running_mean") {
		adapted.Norm, adapted.FrozenStages = resnet.FrozenNorm, cmp.Or(m.FrozenStages, pretrainedFrozenStages)
	}
	if err := adapted.Validate(); err != nil {
		return nil, err
	}
	parts := []layers.Part{
		{Name: string(m.Backbone) + " backbone", Prefix: layers.BodyPrefix, Required: true},
		{Name: "feature pyramid", Prefix: "backbone.fpn."},
		{Name: "proposal network", Prefix: "rpn."},
		{Name: "box head", Prefix: "roi_heads.box_head."},
		{Name: "box predictor", Prefix: "roi_heads.box_predictor.", ByClass: true},
		{Name: "mask head", Prefix: "roi_heads.mask_head."},
		{Name: "mask upsampler", Prefix: "roi_heads.mask_predictor.conv5_mask."},
		{Name: "mask predictor", Prefix: "roi_heads.mask_predictor.", ByClass: true},
	}
	a, err := layers.Adapt(tensors, parts, func(b *nn.Builder) {
		adapted.detections(b, imageShapes(coarsest, coarsest), 1)
	})
	if err != nil {
		return nil, err
	}
	if adapted.Norm == resnet.FrozenNorm {
		if err := changeEpsilon(a.Params, epsilon); err != nil {
			return nil, err
		}
	}
	*m = adapted
	return (*resnet.Pretrained)(&a), nil
}

// changeEpsilon keeps each norm's weight/√(variance + ε) as ε goes from the given one to
// ours. So neither the graph nor a file that is exported needs an ε of its own.
func changeEpsilon(params nn.Tensors, from float64) error {
	for _, name := range slices.Sorted(maps.Keys(params)) {
		layer, isNorm := strings.CutSuffix(name, ".running_var")
		if !isNorm || from == normEpsilon {
			continue
		}
		weight := params[layer+".weight"].Clone()
		for i, variance := range params[name].Data {
			if !(float64(variance)+from > 0) {
				return fmt.Errorf("%s holds %v, which cannot be divided by with an ε of %v", name, variance, from)
			}
			weight.Data[i] *= float32(math.Sqrt((float64(variance) + normEpsilon) / (float64(variance) + from)))
		}
		params[layer+".weight"] = weight
	}
	return nil
}

// detectorNames returns a file's tensors under the names of today's detectors.
func detectorNames(file nn.Tensors) nn.Tensors {
	older := map[string]string{"rpn.head.conv.": "rpn.head.conv.0.0."}
	for i := range 4 {
		for _, blocks := range []string{"inner_blocks", "layer_blocks"} {
			layer := fmt.Sprintf("backbone.fpn.%s.%d.", blocks, i)
			older[layer] = layer + "0."
		}
		older[fmt.Sprintf("roi_heads.mask_head.mask_fcn%d.", i+1)] = fmt.Sprintf("roi_heads.mask_head.%d.0.", i)
	}
	classifier := !layers.Has(file, layers.BodyPrefix)
	renamed := make(nn.Tensors, len(file))
	for name, tensor := range file {
		dot := strings.LastIndex(name, ".") + 1
		if layer, ok := older[name[:dot]]; ok {
			name = layer + name[dot:]
		} else if classifier && !strings.HasPrefix(name, "fc.") {
			name = layers.BodyPrefix + name
		}
		renamed[name] = tensor
	}
	return renamed
}
