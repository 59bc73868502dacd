package online

import (
	"cmp"
	"math"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/regularizer"
)

// WarmUpPasses is the usual warm-up. By then a network has learned what the samples
// share, and has yet to memorize the wrong ones.
const WarmUpPasses = 6

// noisePasses is the warm-up under [Noise], which finds for itself when to be firm.
const noisePasses = 3

func (s Settings) warmUpPasses() int {
	if _, ok := s.Judge.(Noise); ok {
		return noisePasses
	}
	return WarmUpPasses
}

// A Plan is the size of a run, from which its schedule follows. With no Batch, the
// schedule is that of the zero [Settings]. Steps may be 0 if it is not known.
type Plan struct{ Samples, Batch, Steps int }

// warmUp is so many passes, but enough steps for an optimizer to get going, and at most half the run.
func (p Plan) warmUp(passes, least int) int {
	if p.Batch <= 0 {
		return 0
	}
	return min(max(passes*p.Samples/p.Batch, least), cmp.Or((p.Steps+1)/2, math.MaxInt))
}

// Gradual is the schedule for a budget or a pace that must grow by degrees, even in a
// run of few passes. It returns the steps between v-steps, and the number of v-steps
// by halfway through the steps after the warm-up.
func (p Plan) Gradual(warmUp int) (every, half int) {
	const fewestVSteps = 20
	if p.Batch <= 0 || p.Steps <= 0 {
		return 0, 0
	}
	steps := p.Steps - warmUp
	every = max(1, min(p.Samples/p.Batch, steps/fewestVSteps))
	return every, 1 + steps/every/2
}

// Classifier returns the default for a classifier, which reports with
// [Table.ReportLogits]. A weight is the probability that the label is right, by the
// model of [Noise]. It needs no guess at the share of wrong labels.
//
// Any other regularizer or prior may take the Weigher's place: the weight is still one
// half at even odds. Give a prior regularizer.Exp{} to keep the default's softness.
func Classifier(classes int, plan Plan) Settings {
	return Settings{
		Judge: Noise{Classes: classes}, Pace: mm.Cutoff{Loss: math.Ln2}, Weigher: mm.Plain(regularizer.Exp{}),
		WarmUp: plan.warmUp(noisePasses, 30),
	}
}

// Generic returns the default for one loss of any other kind, such as a regression's,
// which is reported with [Table.Report].
func Generic(plan Plan) Settings {
	return Settings{Pace: Fence{}, WarmUp: plan.warmUp(WarmUpPasses, 100)}
}

// Detector returns the default for a detector, which reports with [Table.ReportTerms].
// Each image has many regions to learn from, so the warm-up is two passes.
//
// objects lists the classes of each image's objects, and masks is the number of
// those that have a mask to learn. The terms are "objectness", "class" and, with
// masks, "mask", which are losses; and "missed" and "confused", the shares of the
// regions on an image's boxes that the model takes for background and for another
// class. Box losses are not judged: they grow with the number of objects, and hardly
// with any fault.
func Detector(objects [][]int, masks int, plan Plan) Settings {
	judge := Spread{Margins: map[string]float64{}, Objects: objects}
	for _, s := range symptoms {
		if masks > 0 || s.term != maskTerm {
			judge.Terms, judge.Margins[s.term] = append(judge.Terms, s.term), s.margin
		}
	}
	all := 0
	for _, classes := range objects {
		all += len(classes)
	}
	if masks > 0 && masks < all { // or to have a mask at all would stand out
		judge.Optional = []string{maskTerm}
	}
	settings := Settings{Judge: judge, Pace: mm.Cutoff{Loss: spreadCutoff}, WarmUp: plan.warmUp(2, 200)}
	settings.Every, _ = plan.Gradual(settings.WarmUp)
	return settings
}

const maskTerm = "mask"

// symptoms are the terms that show wrong annotations, the most specific first. The
// margins were set by trial, above what sound images reach on a trained detector.
var symptoms = []struct {
	term   string
	margin float64
	fault  string
}{
	{"missed", 0.35, "empty boxes"},
	{"confused", 0.5, "wrong classes"},
	{maskTerm, 0.3, "wrong masks"},
	{"class", 0.25, "poor fit"},
	{"objectness", 0.15, "poor fit"},
}

// Faults names, by id, what is most likely wrong with an image that the judge of
// [Detector] finds to stand out: "empty boxes", "wrong classes", "wrong masks" or
// "poor fit". It goes by the first term that is two deviations out, or else by the
// farthest. Every fault raises the class loss, which therefore says least.
func (s Spread) Faults(table *State) ([]string, error) {
	deviations, err := s.Deviations(table)
	faults := make([]string, len(table.Seen))
	for id := range faults {
		farthest := math.Inf(-1)
		for _, symptom := range symptoms {
			if z := deviations[symptom.term]; z != nil && z[id] > farthest && farthest < 2 {
				faults[id], farthest = symptom.fault, z[id]
			}
		}
	}
	return faults, err
}
