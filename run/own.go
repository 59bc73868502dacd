package run

import (
	"errors"
	"fmt"
	"maps"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run/internal/data"
)

// A Network is a classifier of the caller's own. It adds its layers to b, and returns
// the logits: a row for each image and a column for each class. The images have the
// shape (N, height, width, 3), and are standardized and augmented as a ResNet's are.
// It is called anew for training and for predicting, and b knows which.
type Network = func(b *nn.Builder, images *gorgonia.Node, classes int) *gorgonia.Node

// Own has the parts of a run that the caller has written. Any may be nil. A run's
// folder cannot store them, so give the same to resume it.
type Own struct {
	// Network takes the place of the recipe's Model, with the defaults of the tiny ResNet.
	Network Network
	// Regularizer takes the place of the recipe's, also in any [Priors].
	Regularizer regularizer.Regularizer
	// Prior is the whole v-step, in place of any regularizer and [Priors].
	Prior mm.Weigher
	// Pace takes the place of the recipe's. It sees a classifier's hinge losses, or a
	// detector's robust deviations.
	Pace mm.Pace
}

func (o Own) check(s Settings) error {
	switch {
	case o.Pace != nil && (s.Pace != "" || s.Cutoff != 0 || s.Share != 0 || data.Name(s.Regularizer, "") == none):
		return errors.New("a pace of your own needs a regularizer, and takes the place of the pace, cutoff and share")
	case (o.Regularizer != nil || o.Prior != nil) && (s.Regularizer != "" || s.Gamma != 0):
		return errors.New("a regularizer or prior of your own takes the place of the regularizer and gamma")
	case o.Prior != nil && (o.Regularizer != nil || s.Priors != Priors{}):
		return errors.New("a prior of your own is the whole v-step, and takes the place of any other regularizer and priors")
	}
	return nil
}

func (o Own) regularizer(r Recipe) (regularizer.Regularizer, error) {
	if o.Regularizer != nil {
		return o.Regularizer, nil
	}
	return regularizer.Named(r.Regularizer, r.Gamma)
}

// describe names the parts' types, so that a run is not resumed with others.
func (o Own) describe() data.Inputs {
	types := data.Inputs{
		"own regularizer": fmt.Sprintf("%T", o.Regularizer), "own prior": fmt.Sprintf("%T", o.Prior), "own pace": fmt.Sprintf("%T", o.Pace),
	}
	maps.DeleteFunc(types, func(_, name string) bool { return name == "<nil>" })
	return types
}
