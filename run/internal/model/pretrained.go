package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/safetensors"
	"github.com/go-spl/spl/run/internal/hub"
)

// Pretrained is a file of starting weights.
type Pretrained struct {
	// Path is the file's, and name what the user called it.
	Path, name string
	tensors    nn.Tensors
	// mean and deviation are the colours' that the weights expect, or zeros if they do not say.
	mean, deviation [3]float32
	// epsilon is that of their batch norm, or nil if they do not say.
	epsilon *float64
}

const hubWeights, hubConfig = "model.safetensors", "config.json"

// ReadPretrained opens a file, a folder laid out as a repository of the hub, or one of
// those by its name. It returns nil if the name is empty.
func ReadPretrained(ctx context.Context, name string, progress func(what string, done, total int)) (p *Pretrained, err error) {
	if name == "" {
		return nil, nil
	}
	p = &Pretrained{Path: name, name: name}
	config := ""
	switch info, missing := os.Stat(name); {
	case missing == nil && info.IsDir():
		p.Path, config = filepath.Join(name, hubWeights), filepath.Join(name, hubConfig)
	case missing != nil && hub.IsName(name) && !slices.Contains([]string{".safetensors", ".pth", ".pt", ".bin"}, strings.ToLower(filepath.Ext(name))):
		if config, err = hub.File(ctx, name, hubConfig, nil); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if p.Path, err = hub.File(ctx, name, hubWeights, func(done, total int) { progress("downloading "+name, done, total) }); err != nil {
			return nil, err
		}
	}
	var metadata map[string]string
	if p.tensors, metadata, err = safetensors.ReadFile(p.Path); err != nil {
		return nil, err
	}
	if len(p.tensors) == 0 {
		return nil, fmt.Errorf("%s holds no weights", name)
	}
	if text, given := metadata["eps"]; given {
		epsilon, err := strconv.ParseFloat(text, 64)
		if p.epsilon = &epsilon; err != nil || !(epsilon >= 0 && epsilon < 1) {
			return nil, fmt.Errorf("%s gives its batch norm the eps %q, which is not a number from 0 to under 1", name, text)
		}
	} else if metadata["backbone"] != "" { // a run's own export
		p.epsilon = new(1e-5)
	}
	return p, p.readNormalization(metadata, config)
}

// readNormalization takes it from timm's config.json, if there is one, or else from the metadata that Export writes.
func (p *Pretrained) readNormalization(metadata map[string]string, config string) error {
	text, err := os.ReadFile(config)
	if errors.Is(err, fs.ErrNotExist) {
		text, err = fmt.Appendf(nil, `{"pretrained_cfg": {"mean": %s, "std": %s}}`, cmp.Or(metadata["mean"], "null"), cmp.Or(metadata["std"], "null")), nil
	}
	var timm struct {
		Config struct{ Mean, Std [3]float32 } `json:"pretrained_cfg"`
	}
	if err := cmp.Or(err, json.Unmarshal(text, &timm)); err != nil {
		return fmt.Errorf("the normalization of %s: %w", p.name, err)
	}
	if own := timm.Config; own.Mean != imageNetMean || own.Std != imageNetDeviation { // which a model has already
		p.mean, p.deviation = own.Mean, own.Std
	}
	return nil
}

var imageNetMean, imageNetDeviation = [3]float32{0.485, 0.456, 0.406}, [3]float32{0.229, 0.224, 0.225}

// Backbone tells a file's backbone by a layer that the smaller ones lack.
func (p *Pretrained) Backbone() string {
	for _, mark := range []struct {
		layer    string
		backbone resnet.Backbone
	}{{"layer3.22.", resnet.ResNet101}, {"layer3.5.", resnet.ResNet50}, {"layer4.1.", resnet.ResNet18}} {
		for name := range p.tensors {
			if strings.Contains(name, mark.layer) {
				return string(mark.backbone)
			}
		}
	}
	return string(resnet.Tiny)
}

// adapter returns a detector's Adapt, with the file's own ε if it has one.
func (p *Pretrained) adapter(m *rcnn.Model) func(nn.Tensors) (*resnet.Pretrained, error) {
	if p == nil || p.epsilon == nil {
		return m.Adapt
	}
	return func(file nn.Tensors) (*resnet.Pretrained, error) { return m.AdaptWithEpsilon(file, *p.epsilon) }
}

// start returns what a model's Adapt takes from any pretrained file, and notes what that is.
func (j Job) start(body *resnet.Body, adapt func(nn.Tensors) (*resnet.Pretrained, error)) (nn.Tensors, error) {
	if j.Pretrained == nil {
		return nil, nil
	}
	body.Mean, body.Deviation = j.Pretrained.mean, j.Pretrained.deviation
	taken, err := adapt(j.Pretrained.tensors)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.Pretrained.name, err)
	}
	j.Notes = append(j.Notes, taken.Notes...)
	return taken.Params, nil
}

// export writes the parameters with all that another program needs to use them.
func (j Job) export(path string, params nn.Tensors, model string, body resnet.Body, sizes map[string]int) error {
	if body.Deviation == [3]float32{} {
		body.Mean, body.Deviation = imageNetMean, imageNetDeviation
	}
	classes, _ := json.Marshal(j.Training.ClassNames()) // text and finite numbers always encode
	mean, _ := json.Marshal(body.Mean)
	std, _ := json.Marshal(body.Deviation)
	metadata := map[string]string{"format": "pt", "model": model, "backbone": j.Backbone, "classes": string(classes), "mean": string(mean), "std": string(std)}
	for name, size := range sizes {
		metadata[name] = strconv.Itoa(size)
	}
	return safetensors.WriteFile(path, params, metadata)
}
