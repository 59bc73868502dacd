// Package experiments reproduces the library's results. Each experiment takes
// [Settings] and returns a [Report]: tables and figures, which can be printed
// and saved.
package experiments

import (
	"context"
	"fmt"
	"strings"

	"github.com/go-spl/spl/nn/device"
	"github.com/go-spl/spl/run"
)

// Settings tune an experiment. The zero value works.
type Settings struct {
	// Seed is the first seed; the repeats use those after it.
	Seed uint64
	// Repeats is the number of seeds. Zero means the experiment's own number.
	Repeats int
	// Data is the folder of a real data set, for the experiments that take one.
	// Empty means generated data.
	Data string
	// Progress, if not nil, is told how much of the work is done.
	Progress func(done, total int)

	// The rest are for the comparisons, which run methods on cases with many seeds.

	// Out is a folder in which to keep each finished trial. A later run with the
	// same settings and data skips those. Empty means that none is kept.
	Out string
	// Workers is the number of trials to run at once. It changes no result. Zero
	// means the experiment's own number, which is mostly one for each core.
	Workers int
	// Cases and Methods pick some of a comparison's own, by name. Nil means all.
	Cases, Methods []string
	// Device is where networks are trained, and GPU how, as for a run. Empty means "cpu".
	Device string
	GPU    run.GPU
	// Steps is the length of each network's training. Zero means the experiment's own.
	Steps int

	// Preset, Pretrained and Difficulty are those of a run in package run, for the
	// samplers experiment. Empty means none.
	Preset, Pretrained, Difficulty string
	// Model is the network of the noisy-labels experiment: "mlp" or "resnet". With
	// Pretrained it is that ResNet, frozen. Empty means "mlp", unless it is pretrained.
	Model string
}

func (s Settings) progress(done, total int) {
	if s.Progress != nil {
		s.Progress(done, total)
	}
}

// counter returns a function to call after each of total pieces of work.
func (s Settings) counter(total int) func() {
	done := 0
	return func() {
		done++
		s.progress(done, total)
	}
}

// An Experiment is one reproducible result.
type Experiment struct {
	Name, Summary string

	// takesData, compares and trains say which settings it heeds: Data; Cases and
	// Methods; Device and Steps.
	takesData, compares, trains bool
	// takesPreset says the same of Preset and Difficulty, takesModel of Model, and either of Pretrained.
	takesPreset, takesModel bool
	run                     func(context.Context, Settings) (*Report, error)
}

// accept refuses the settings that the experiment would have to ignore.
func (e Experiment) accept(s Settings) error {
	switch {
	case s.Workers < 0 || s.Steps < 0:
		return fmt.Errorf("workers (%d) and steps (%d) cannot be negative", s.Workers, s.Steps)
	case s.Data != "" && !e.takesData:
		return fmt.Errorf("the %s experiment generates its own data and cannot use %s", e.Name, s.Data)
	case len(s.Cases)+len(s.Methods) > 0 && !e.compares:
		return fmt.Errorf("the %s experiment has no cases or methods to pick from", e.Name)
	case !e.trains && (s.Steps != 0 || s.Device != "" && !strings.EqualFold(s.Device, "cpu")):
		return fmt.Errorf("the %s experiment takes no device and no number of steps", e.Name)
	case !e.takesPreset && s.Preset+s.Difficulty != "":
		return fmt.Errorf("the %s experiment takes no preset or difficulty file", e.Name)
	case !e.takesModel && (s.Model != "" || s.Pretrained != "" && !e.takesPreset):
		return fmt.Errorf("the %s experiment chooses its own model", e.Name)
	}
	return nil
}

// All lists the experiments.
func All() []Experiment {
	return []Experiment{
		{Name: "theory", Summary: "Weights, latent losses, and the penalties that they equal", run: theory},
		{Name: "paces", Summary: "A line's fit and weights as λ grows", run: paces},
		{Name: "classic-tables", Summary: "The default fit on tables with known outliers", run: classicTables},
		{Name: "breakdown", Summary: "Error against the share of outliers, in brief", run: breakdown},
		{Name: "contamination", Summary: "The whole grid of outliers, and efficiency on clean data", run: contamination},
		{Name: "short-tables", Summary: "Gross outliers found, and efficiency, in tables of 10 to 50 rows", run: shortTables},
		{Name: "coverage", Summary: "How often 95% intervals hold the truth, for each loss and for a curve", run: coverage},
		{Name: "spld", Summary: "Unbalanced groups, where plain weights starve the hard one", run: diversity},
		{Name: "spcl", Summary: "A non-convex fit under a good, a random and a wrong curriculum", run: curricula},
		{Name: "smoothness", Summary: "A series with bursts of outliers, with and without smooth weights", run: smoothness},
		{Name: "sampler", Summary: "What the curriculum and diversity samplers draw", run: samplerDraws},
		{Name: "label-noise", Summary: "Learning curves under label noise, plain against self-paced", takesData: true, run: labelNoise},
		{Name: "noisy-labels", Summary: "Wrong labels: the weights against early stopping, cleanlab and an oracle", takesData: true, compares: true, trains: true, takesModel: true, run: noisyLabels},
		{Name: "spmf", Summary: "Matrix factorization with gaps and outliers, and a video's background", takesData: true, compares: true, run: onPictures(factorizations)},
		{Name: "latent-svm", Summary: "Hidden motifs and rotations, self-paced against CCCP", takesData: true, compares: true, run: onPictures(latentSVM)},
		{Name: "mospl", Summary: "The front across paces and its knee, against single paces", compares: true, run: fronts},
		{Name: "spar", Summary: "Reranking a noisy image search, against Rocchio and fixed labels", takesData: true, compares: true, run: onPictures(reranking)},
		{Name: "spmil", Summary: "Finding the object that images share, against mi-SVM", takesData: true, compares: true, run: onPictures(cosaliency)},
		{Name: "aspl", Summary: "Accuracy against labels asked, beside random and uncertain queries", takesData: true, compares: true, run: onPictures(activeLearning)},
		{Name: "detector", Summary: "A short detector run with the sampler, weights and priors all on", trains: true, run: detectorTour},
		{Name: "bad-annotations", Summary: "A detector on swapped boxes and wrong classes, plain against self-paced", takesData: true, compares: true, trains: true, run: badAnnotations},
		{Name: "long-tail", Summary: "A classifier's accuracy under each sampler, with rare classes and wrong labels", takesData: true, compares: true, trains: true, takesModel: true, run: longTail},
		{Name: "samplers", Summary: "Detectors' AP under each sampler", takesData: true, compares: true, trains: true, takesPreset: true, run: compareSamplers},
	}
}

const maxRepeats = 10000

// Run runs the experiment with the given name.
func Run(ctx context.Context, name string, settings Settings) (*Report, error) {
	if settings.Repeats < 0 || settings.Repeats > maxRepeats {
		return nil, fmt.Errorf("repeats is %d; it must lie between 1 and %d", settings.Repeats, maxRepeats)
	}
	var names []string
	for _, e := range All() {
		if !strings.EqualFold(e.Name, name) {
			names = append(names, e.Name)
			continue
		}
		if err := e.accept(settings); err != nil {
			return nil, err
		}
		// A missing GPU must show before the data is read.
		if err := device.Probe(settings.GPU.On(settings.Device)); err != nil {
			return nil, err
		}
		report, err := e.run(ctx, settings)
		if err != nil {
			return nil, fmt.Errorf("experiment %s: %w", e.Name, err)
		}
		report.Name = e.Name
		return report, nil
	}
	return nil, fmt.Errorf("unknown experiment %q; choose from %s", name, strings.Join(names, ", "))
}
