package experiments

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"

	"gorgonia.org/gorgonia"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/models/mlp"
	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/device"
	"github.com/go-spl/spl/train"
)

// A plainNetwork is the perceptron that package run trains without weights, for the
// methods that need to look inside it.
type plainNetwork struct {
	model  *mlp.Model
	engine nn.Engine
}

// trainPlainly trains a network for so many steps, and passes it to check at the given
// number of even intervals, the last of which is the end.
func (s noiseStudy) trainPlainly(ctx context.Context, images *dataset.Images, steps, checks int, check func(plainNetwork) error) (err error) {
	var n plainNetwork
	if n.model, err = mlp.New(images, s.recipe.Hidden...); err != nil {
		return err
	}
	n.model.Dropout, steps = *s.recipe.Dropout, max(1, steps)
	if n.engine, err = device.Open(s.gpu.On(s.device)); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, n.engine.Close()) }()
	_, err = train.Run(ctx, n.engine, train.Problem{
		Samples: images.Len(),
		Batch: func(dst nn.Tensors, ids []int, rng *rand.Rand) error {
			labels := dst.Resize("labels", len(ids))
			for i, id := range ids {
				labels[i] = float32(images.Labels[id])
			}
			return n.model.Inputs(dst, images, ids, rng)
		},
		Build: func(b *nn.Builder, batch nn.Tensors) (train.Losses, error) {
			return train.Losses{Train: b.CrossEntropy(n.model.Logits(b, batch), b.Input("labels", batch["labels"].Shape...))}, nil
		},
	}, train.Settings{
		Steps: steps, Batch: s.recipe.Batch, Rate: s.recipe.Rate, Seed: s.recipe.Seed, Plain: true,
		Recorder: func(p train.Progress) error {
			if (p.Step-1)*checks/steps == p.Step*checks/steps {
				return nil
			}
			return check(n)
		},
	})
	return err
}

// probabilities returns a row for each image, with a column for each class.
func (n plainNetwork) probabilities(images *dataset.Images) ([][]float32, error) {
	ids, batch := make([]int, images.Len()), nn.Tensors{}
	for i := range ids {
		ids[i] = i
	}
	if err := n.model.Inputs(batch, images, ids, nil); err != nil {
		return nil, err
	}
	b := nn.NewBuilder(gorgonia.NewGraph(), 0)
	step, err := b.Step(map[string]*gorgonia.Node{"p": b.Softmax(n.model.Logits(b, batch))})
	if err != nil {
		return nil, err
	}
	program, err := n.engine.Compile(step)
	if err != nil {
		return nil, err
	}
	outputs, err := program.Run(batch, 0)
	return slices.Collect(slices.Chunk(slices.Clone(outputs["p"].Data), n.model.Classes)), err
}

func (n plainNetwork) accuracy(images *dataset.Images) (float64, error) {
	rows, err := n.probabilities(images)
	right := 0
	for i, row := range rows {
		if slices.Index(row, slices.Max(row)) == images.Labels[i] {
			right++
		}
	}
	return float64(right) / float64(images.Len()), err
}

// splitFold returns the images outside one of so many folds, and those in it. The
// seed deals the rows to the folds, and rows lists those of this one in order.
func (s noiseStudy) splitFold(images *dataset.Images, fold, folds int) (rest, own *dataset.Images, rows []int) {
	places := rand.New(rand.NewPCG(s.recipe.Seed, 2)).Perm(images.Len())
	inFold := func(row int) bool { return places[row]%folds == fold }
	for row := range places {
		if inFold(row) {
			rows = append(rows, row)
		}
	}
	return imagesWhere(images, func(row int) bool { return !inFold(row) }), imagesWhere(images, inFold), rows
}
