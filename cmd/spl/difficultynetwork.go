package main

import (
	"errors"
	"fmt"

	"github.com/go-spl/spl/models/difficulty"
	"github.com/go-spl/spl/nn/device"
	"github.com/go-spl/spl/nn/safetensors"
)

// networkFlags are for the difficulty estimator that reads pixels.
type networkFlags struct {
	Pretrained string `placeholder:"FILE" help:"A pretrained SqueezeNet 1.1 or ResNet as safetensors, for the estimator that reads pixels."`
	deviceFlags
}

// network returns nil without --pretrained. Call release when done, unless there is an error.
func (f networkFlags) network(c *console) (network *difficulty.Network, release func(), err error) {
	if f.Pretrained == "" {
		if f.settings().GPU() {
			return nil, nil, errors.New("--device is for the estimator that reads pixels: give --pretrained too")
		}
		return nil, func() {}, f.settings().Check()
	}
	engine, err := device.Open(f.settings())
	if err != nil {
		return nil, nil, err
	}
	closeEngine := func() { _ = engine.Close() } // it has learned nothing that could be lost
	weights, _, err := safetensors.ReadFile(f.Pretrained)
	if err != nil {
		closeEngine()
		return nil, nil, err
	}
	if network, err = difficulty.NewNetwork(engine, weights); err != nil {
		closeEngine()
		return nil, nil, fmt.Errorf("%s: %w", f.Pretrained, err)
	}
	update, finish := c.progress("reading images")
	network.Progress = func(done, total int) {
		if update(done, total); done == total { // the next set gets a new bar
			finish()
			update, finish = c.progress("reading images")
		}
	}
	return network, func() { finish(); closeEngine() }, nil
}
