package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/run/internal/data"
	"github.com/go-spl/spl/train"
)

// Network is run.Network.
type Network = func(b *nn.Builder, images *gorgonia.Node, classes int) *gorgonia.Node

// own adapts a caller's network. All but the layers is as for the tiny ResNet.
type own struct {
	residual
	build Network
}

var errNoNetwork = errors.New("the model own needs its network, which only the Go program that defines it can give")

func (m *own) Traits() Traits {
	traits := m.residual.Traits()
	traits.Model = "own"
	return traits
}

func (m *own) Resolve(o Options) (Options, error) {
	switch {
	case m.build == nil:
		return o, errNoNetwork
	case o.Backbone != "" || o.Pretrained || len(o.Hidden) > 0 || o.Dropout != nil || o.MaxSize != 0:
		return o, errors.New("backbone, pretrained, hidden, dropout and max-size do nothing with a network of your own")
	}
	o, err := m.residual.Resolve(o)
	o.Backbone = ""
	return o, err
}

func (m *own) Prepare(ctx context.Context, job Job) (Prepared, error) {
	job.Backbone = string(resnet.Tiny)
	ready, err := m.residual.Prepare(ctx, job)
	if err != nil {
		return ready, err
	}
	m.job.Backbone = ""
	return ready, cmp.Or(m.Restore(ready.Stored, ready.Known, nil), m.start(job.Engine, job.Batch))
}

func (m *own) Restore(stored Stored, known data.Known, state *train.State) error {
	err := m.residual.Restore(stored, known, state)
	m.needs, m.logits = m.Traits().Needs, func(b *nn.Builder, batch nn.Tensors, training bool) *gorgonia.Node {
		if !training {
			b.Eval()
		}
		if m.build == nil {
			b.Fail(errNoNetwork)
			return nil
		}
		images := batch["images"].Shape
		logits := m.build(b, b.Input("images", images...), known.Classes)
		if want := []int{images[0], known.Classes}; logits != nil && !slices.Equal(logits.Shape(), want) {
			b.Fail(fmt.Errorf("the network's logits have the shape %v, not %v for the images and classes", logits.Shape(), want))
		}
		return logits
	}
	return err
}
