package experiments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/idx"
	"github.com/go-spl/spl/dataset/noisy"
	"github.com/go-spl/spl/run"
)

const (
	tailCase, evenCase, noisyTailCase = "long tail", "even", "noisy tail"

	// The commonest class has at most tailHead images, which is tailRatio times the rarest's.
	tailHead, tailRatio  = 2000, 100
	tailNoise, tailSteps = 0.2, 1500
)

// A method is a sampler, alone or with one of these after its name.
const byLosses, andSPL, andSPLD = " by losses", " + SPL", " + SPLD"

var tailMethods = []string{
	uniformDraws, repeatFactors, diverseDraws, balancedDraws, easyFirst + byLosses, balancedDraws + byLosses,
	uniformDraws + andSPL, uniformDraws + andSPLD, balancedDraws + andSPL, balancedDraws + andSPLD,
}

// The measures are over classes, each counting alike. The rare ones are the later half.
var (
	meanAccuracy, commonAccuracy, rareAccuracy = measure{name: "accuracy"}, measure{name: "common accuracy", unplotted: true}, measure{name: "rare accuracy"}
	// tailWeights are the mean final weights, by the label given.
	tailWeights = []measure{
		{name: "weight of right common labels", unplotted: true}, {name: "weight of wrong common labels", unplotted: true, lowerIsBetter: true},
		{name: "weight of right rare labels", unplotted: true}, {name: "weight of wrong rare labels", unplotted: true, lowerIsBetter: true},
	}
)

// A tailStudy trains a classifier under each sampler, on classes of very unequal size.
type tailStudy struct {
	noiseStudy
	// tail and even are the number of images that those cases take of each class.
	tail, even []int
}

func longTail(ctx context.Context, settings Settings) (*Report, error) {
	study, err := newTailStudy(settings)
	if err != nil {
		return nil, err
	}
	network := "A perceptron"
	if settings.Pretrained != "" {
		network, study.recipe.Model = "The head of a frozen "+settings.Pretrained, "resnet"
		study.freeze(ctx, settings.Pretrained)
	}
	start, err := digestPretrained(ctx, settings.Pretrained)
	if err != nil {
		return nil, err
	}
	c := comparison{
		name: "long-tail", cases: []string{tailCase, evenCase, noisyTailCase}, methods: tailMethods, baseline: uniformDraws, repeats: 5,
		measures: append([]measure{meanAccuracy, commonAccuracy, rareAccuracy}, tailWeights...),
		contrasts: []contrast{
			{meanAccuracy, diverseDraws, []string{uniformDraws}},
			{meanAccuracy, balancedDraws, []string{uniformDraws, repeatFactors}},
			{meanAccuracy, balancedDraws + andSPL, []string{balancedDraws, uniformDraws + andSPL, balancedDraws + andSPLD}},
		},
		recipe: network + start, try: study.try,
	}
	return c.study(ctx, settings, fmt.Sprintf("%s, trained for %d steps on %s. The long tail falls from %d images a class to %d, and the even case has %d of each.",
		network, study.recipe.Steps, study.source, study.tail[0], slices.Min(study.tail), study.even[0]))
}

func newTailStudy(settings Settings) (*tailStudy, error) {
	if settings.Model != "" {
		return nil, errors.New("it trains a perceptron or, given pretrained weights, a frozen ResNet, and takes no other model")
	}
	data, err := openTailData(settings)
	if err != nil {
		return nil, err
	}
	s := &tailStudy{noiseStudy: noiseStudy{noisyData: data, device: settings.Device, gpu: settings.GPU}}
	s.recipe.Steps = cmp.Or(settings.Steps, s.recipe.Steps, tailSteps)
	classes := data.clean.Classes
	counts := make([]int, classes)
	for _, label := range data.clean.Labels {
		counts[label]++
	}
	if classes < 2 || slices.Min(counts) < tailRatio {
		return nil, fmt.Errorf("a long tail needs at least two classes, with %d training images of each", tailRatio)
	}
	head, total := float64(min(tailHead, counts[0])), 0
	for class, count := range counts {
		s.tail = append(s.tail, min(count, int(math.Round(head*math.Pow(tailRatio, -float64(class)/float64(classes-1))))))
		total += s.tail[class]
	}
	s.even = slices.Repeat([]int{min(total/classes, slices.Min(counts))}, classes)
	// Only the images of some case are kept, as a frozen network's features are costly.
	for class := range counts {
		counts[class] = max(s.tail[class], s.even[class])
	}
	s.clean = imagesWhere(s.clean, firstOfEachClass(s.clean, counts))
	return s, nil
}

// openTailData reads all of an IDX folder or CIFAR-10N, with the true labels.
func openTailData(settings Settings) (data noisyData, err error) {
	if settings.Data == "" {
		rng := rand.New(rand.NewPCG(settings.Seed, 0))
		return noisyData{
			source: "generated digits", clean: noisy.Digits(8000, rng), heldOut: noisy.Digits(1000, rng), recipe: run.Recipe{Steps: 500},
		}, nil
	}
	if _, err := os.Stat(filepath.Join(settings.Data, humanFile)); err == nil {
		data, err = openNoisyData(settings.Data, settings.Pretrained == "")
		return noisyData{source: data.source, clean: data.clean, heldOut: data.heldOut}, err
	}
	if data.clean, data.heldOut, err = idx.ReadDir(settings.Data); err == nil && data.heldOut == nil {
		err = fmt.Errorf("%s has no t10k files to score on", settings.Data)
	}
	data.source = "images of " + settings.Data
	return data, err
}

// firstOfEachClass tells the rows that are among their class's first so many.
func firstOfEachClass(images *dataset.Images, counts []int) func(row int) bool {
	left, wanted := slices.Clone(counts), make([]bool, images.Len())
	for row, label := range images.Labels {
		wanted[row], left[label] = left[label] > 0, left[label]-1
	}
	return func(row int) bool { return wanted[row] }
}

// runSettings returns those of a trial's run, but for its data.
func (s *tailStudy) runSettings(t trial) run.Settings {
	settings := run.Settings{Recipe: s.recipe, Folds: 1}
	settings.Seed, settings.Regularizer = t.Seed, "none"
	settings.Sampler, _, _ = strings.Cut(t.Method, " ")
	switch strings.TrimPrefix(t.Method, settings.Sampler) {
	case byLosses:
		settings.DifficultyFromLosses = true
	case andSPL:
		settings.Regularizer = ""
	case andSPLD:
		settings.Regularizer, settings.Priors.Group = "", "classes"
	}
	return settings
}

func (s *tailStudy) try(ctx context.Context, t trial) (outcome, error) {
	images, wanted := s.clean, firstOfEachClass(s.clean, s.tail)
	switch t.Case {
	case evenCase:
		wanted = firstOfEachClass(s.clean, s.even)
	case noisyTailCase:
		images = noisy.Flip(s.clean, tailNoise, rand.New(rand.NewPCG(t.Seed, 1)))
	}
	v, err := s.train(ctx, s.runSettings(t), images, wanted)
	if err != nil {
		return outcome{}, err
	}
	values, firstRare := map[measure]repeats{}, (images.Classes+1)/2
	for _, class := range slices.Sorted(maps.Keys(v.perClass)) {
		half, accuracy := commonAccuracy, v.perClass[class]
		if class >= firstRare {
			half = rareAccuracy
		}
		values[half], values[meanAccuracy] = append(values[half], accuracy), append(values[meanAccuracy], accuracy)
	}
	for row, label := range images.Labels {
		if !wanted(row) || v.weights == nil {
			continue
		}
		kind := 2 * (label / firstRare)
		if label != s.clean.Labels[row] {
			kind++
		}
		values[tailWeights[kind]], v.weights = append(values[tailWeights[kind]], v.weights[0]), v.weights[1:]
	}
	found := outcome{Numbers: map[string]float64{}}
	for m, each := range values {
		found.Numbers[m.name] = each.mean()
	}
	return found, nil
}
