package model

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/safetensors"
)

// Pretrained is a file of starting weights.
type Pretrained struct {
	path    string
	tensors nn.Tensors
}

// ReadPretrained returns nil if path is empty.
func ReadPretrained(path string) (*Pretrained, error) {
	if path == "" {
		return nil, nil
	}
	tensors, _, err := safetensors.ReadFile(path)
	if err == nil && len(tensors) == 0 {
		err = fmt.Errorf("%s holds no weights", path)
	}
	return &Pretrained{path, tensors}, err
}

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

// start returns what a model's Adapt takes from any pretrained file, and notes what that is.
func (j Job) start(adapt func(nn.Tensors) (*resnet.Pretrained, error)) (nn.Tensors, error) {
	if j.Pretrained == nil {
		return nil, nil
	}
	taken, err := adapt(j.Pretrained.tensors)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", j.Pretrained.path, err)
	}
	j.Notes = append(j.Notes, taken.Notes...)
	return taken.Params, nil
}

// export writes the model's weights for other programs.
func (j Job) export(dir, model string) error {
	learned, err := j.Engine.State()
	if err != nil {
		return err
	}
	return safetensors.WriteFile(filepath.Join(dir, modelFile), learned.Params, map[string]string{"format": "pt", "model": model, "backbone": j.Backbone})
}
