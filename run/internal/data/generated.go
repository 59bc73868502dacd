package data

import (
	"fmt"
	"math/rand/v2"

	"github.com/go-spl/spl/dataset/noisy"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/regularizer"
)

const generatedImages, generatedHeldOut, generatedNoise = 3000, 1000, 0.3

func generateDigits(seed uint64) (*Data, error) {
	rng := rand.New(rand.NewPCG(seed, 0))
	clean := noisy.Digits(generatedImages, rng)
	flipped := noisy.Flip(clean, generatedNoise, rng)
	d, err := dataOfImages(flipped, noisy.Digits(generatedHeldOut, rng))
	if err != nil {
		return nil, err
	}
	for i, label := range clean.Labels {
		d.spoiled = append(d.spoiled, label != flipped.Labels[i])
	}
	return d, nil
}

// generateScenes gives the same scenes under every seed, so that the scores of
// other commands fit them.
func generateScenes() (*Data, error) {
	training, heldOut, err := scenes.Generate(scenes.Settings{Noise: scenes.Noise{WrongClasses: 0.1, Swapped: 0.1}})
	if err != nil {
		return nil, err
	}
	d := &Data{Training: splitOf(training.Set), HeldOut: splitOf(heldOut.Set)}
	for _, fault := range training.Faults {
		d.spoiled = append(d.spoiled, fault != scenes.Clean)
	}
	return d, nil
}

// GeneratedNotes says how well the weights found what was spoiled on purpose.
func (d *Data) GeneratedNotes(weights []float64) []string {
	if d.spoiled == nil {
		return nil
	}
	wrong, found := 0, 0
	for i, spoiled := range d.spoiled {
		if spoiled {
			wrong++
		}
		if spoiled && weights[i] < regularizer.Admitted {
			found++
		}
	}
	if d.Training.Images != nil {
		return []string{fmt.Sprintf("the data are generated digits with %d labels flipped, of which the weights flag %d", wrong, found)}
	}
	return []string{fmt.Sprintf("the data are generated scenes, %d with wrong boxes or classes, of which the weights flag %d", wrong, found)}
}
