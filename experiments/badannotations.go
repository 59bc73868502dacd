package experiments

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/dataset/splits"
	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/models/rcnn"
	"github.com/go-spl/spl/models/resnet"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/run"
)

// The cases and methods of the comparison.
const (
	cleanAnnotations   = "clean"
	swappedAnnotations = "swapped"
	rotatedAnnotations = "wrong classes"
	// These spoil single boxes.
	relabelledBoxes = "relabelled boxes"
	shiftedBoxes    = "shifted boxes"
	missingBoxes    = "missing boxes"
	mixedBoxes      = "mixed boxes"

	unweighted, wholeImages, weighted = "plain", "whole images", "self-paced"

	// studyScenes are few enough to be memorized, which is when wrong annotations hurt.
	studyScenes                 = 150
	corruptedShare, faultyShare = 0.3, 0.2 // of the images, and of the boxes
)

var boxFaults = []string{relabelledBoxes, shiftedBoxes, missingBoxes, mixedBoxes}

// badAnnotations trains a tiny Faster R-CNN on corrupted annotations. The runs are
// never told how many are corrupted.
func badAnnotations(ctx context.Context, settings Settings) (_ *Report, err error) {
	var given splits.Pair // empty for generated scenes
	shared := run.Settings{Device: settings.Device, GPU: settings.GPU, Recipe: run.Recipe{Model: boxDetector, Steps: cmp.Or(settings.Steps, 600), Validations: 4}}
	if settings.Data != "" {
		shared.Steps = cmp.Or(settings.Steps, 1000)
		if given, err = (splits.Choice{Data: settings.Data}).Open(); err != nil {
			return nil, err
		}
		if given.HeldOut == nil {
			return nil, fmt.Errorf("%s has no val or test split to score on", settings.Data)
		}
	}
	c := comparison{
		name: "bad-annotations", cases: append([]string{cleanAnnotations, swappedAnnotations, rotatedAnnotations}, boxFaults...),
		methods: []string{unweighted, wholeImages, weighted}, baseline: unweighted, repeats: 3,
		measures: []measure{
			{name: "AP50"}, {name: "AP"}, {name: "precision"}, {name: "recall"}, {name: "share flagged", unplotted: true},
			{name: "share of boxes flagged", unplotted: true},
			{name: "objects in a flagged image", unplotted: true}, {name: "objects in a kept image", unplotted: true},
		},
		traces: []trace{{"AP50", "step"}}, contrasts: []contrast{{measure{name: "AP"}, weighted, []string{unweighted, wholeImages}}},
		try: func(ctx context.Context, t trial) (outcome, error) { return tryAnnotations(ctx, t, given, shared) },
	}
	if settings.Data != "" && len(given.Training.Classes) < 2 {
		c.cases = []string{cleanAnnotations, swappedAnnotations, shiftedBoxes, missingBoxes}
	}
	return c.study(ctx, settings, fmt.Sprintf(
		"A tiny Faster R-CNN, trained for %d steps with %.0f%% of the images or %.0f%% of the boxes corrupted. AP is COCO's, at IoU 0.5 to 0.95.",
		shared.Steps, 100*corruptedShare, 100*faultyShare))
}

func tryAnnotations(ctx context.Context, t trial, data splits.Pair, settings run.Settings) (outcome, error) {
	if data.Training == nil {
		training, heldOut, err := scenes.Generate(scenes.Settings{Seed: t.Seed, Train: studyScenes, Val: 150})
		if err != nil {
			return outcome{}, err
		}
		data.Training, data.HeldOut = training.Set, heldOut.Set
	}
	// The default goes by the number of objects, so removing some could turn it on.
	sound, err := rcnn.New(resnet.Tiny, data.Training, false)
	if err != nil {
		return outcome{}, err
	}
	settings.Jitter = &sound.Jitter
	corrupt, share := corruptAnnotations, corruptedShare
	if slices.Contains(boxFaults, t.Case) {
		corrupt, share = corruptBoxes, faultyShare
	}
	set, corrupted := corrupt(data.Training, t.Case, share, rand.New(rand.NewPCG(t.Seed, 0)))
	settings.Set, settings.HeldOutSet = set, data.HeldOut
	settings.Seed, settings.Out, settings.Resume = t.Seed, t.dir, t.dir != ""
	switch t.Method {
	case unweighted:
		settings.Regularizer = "none"
	case wholeImages:
		settings.Pace = "cutoff"
	}
	result, err := run.Train(ctx, settings)
	if err != nil {
		return outcome{}, err
	}
	if result.AP50 == nil {
		return outcome{}, fmt.Errorf("the held-out images of %s have no objects", data.HeldOut.Source)
	}
	numbers := map[string]float64{}
	if t.Method != unweighted {
		numbers = flagNumbers(set, result.Weights, corrupted)
	}
	if t.Method == weighted {
		numbers["share of boxes flagged"] = flaggedBoxes(result)
	}
	strict, err := metrics.Evaluate(ctx, data.HeldOut, result.Detections, metrics.Settings{Protocol: metrics.COCO})
	if err != nil {
		return outcome{}, err
	}
	numbers["AP50"], numbers["AP"] = *result.AP50, strict.AP
	return outcome{numbers, apCurve(result)}, nil
}

// corruptAnnotations returns a copy of the set with the fault in a share of its images, and which those are.
func corruptAnnotations(clean *dataset.Set, fault string, share float64, rng *rand.Rand) (*dataset.Set, []bool) {
	set, corrupted := *clean, make([]bool, clean.Len())
	if fault == cleanAnnotations {
		return clean, corrupted
	}
	set.Examples = slices.Clone(clean.Examples)
	chosen := rng.Perm(set.Len())[:int(share*float64(set.Len())+0.5)]
	for k, id := range chosen {
		e := &set.Examples[id]
		if corrupted[id] = true; fault == swappedAnnotations {
			e.Objects = boxesFor(e, &clean.Examples[chosen[(k+1)%len(chosen)]])
			continue
		}
		e.Objects = slices.Clone(e.Objects)
		for i := range e.Objects {
			e.Objects[i].Class = (e.Objects[i].Class + 1) % len(set.Classes)
		}
	}
	return &set, corrupted
}

// corruptBoxes is corruptAnnotations for a share of the boxes. Each gets another class at
// random, is moved sideways by half its width, or is removed.
func corruptBoxes(clean *dataset.Set, fault string, share float64, rng *rand.Rand) (*dataset.Set, []bool) {
	set, corrupted := *clean, make([]bool, clean.Len())
	set.Examples = slices.Clone(clean.Examples)
	var boxes [][2]int
	for id := range set.Examples {
		e := &set.Examples[id]
		e.Objects = slices.Clone(e.Objects)
		for j := range e.Objects {
			boxes = append(boxes, [2]int{id, j})
		}
	}
	for k, chosen := range rng.Perm(len(boxes))[:int(share*float64(len(boxes))+0.5)] {
		id, kind := boxes[chosen][0], fault
		o := &set.Examples[id].Objects[boxes[chosen][1]]
		if fault == mixedBoxes {
			kind = boxFaults[k%3]
		}
		switch corrupted[id] = true; kind {
		case relabelledBoxes:
			o.Class = (o.Class + 1 + rng.IntN(len(set.Classes)-1)) % len(set.Classes)
		case shiftedBoxes:
			by := o.Box.W / 2
			if o.Box.X >= by && (o.Box.MaxX()+by > float64(set.Examples[id].Width) || rng.IntN(2) == 0) {
				by = -by
			}
			o.Box.X, o.Mask = o.Box.X+by, nil
		default:
			o.Class = -1
		}
	}
	for id := range set.Examples {
		e := &set.Examples[id]
		e.Objects = slices.DeleteFunc(e.Objects, func(o dataset.Object) bool { return o.Class < 0 })
	}
	return &set, corrupted
}

// flaggedBoxes returns the share of the annotations that have lost either of their weights.
func flaggedBoxes(result *run.Result) float64 {
	var flagged, all float64
	for _, box := range result.BoxWeights {
		if box.Object < 0 {
			continue
		}
		if all++; min(box.Weight, box.ClassWeight) < regularizer.Admitted {
			flagged++
		}
	}
	return flagged / all
}

// boxesFor returns another image's objects, stretched to this one's size and without masks.
func boxesFor(e, other *dataset.Example) []dataset.Object {
	across, down := 1.0, 1.0
	if min(e.Width, e.Height, other.Width, other.Height) > 0 {
		across, down = float64(e.Width)/float64(other.Width), float64(e.Height)/float64(other.Height)
	}
	objects := slices.Clone(other.Objects)
	for i, o := range objects {
		objects[i].Mask, objects[i].Box = nil, dataset.Box{X: o.Box.X * across, Y: o.Box.Y * down, W: o.Box.W * across, H: o.Box.H * down}
	}
	return objects
}

// flagNumbers says how well the weights find the corrupted images, and whether they
// go by crowding. It leaves out what has no meaning.
func flagNumbers(set *dataset.Set, weights []float64, corrupted []bool) map[string]float64 {
	values := map[string][]float64{}
	add := func(name string, yes bool) {
		values[name] = append(values[name], map[bool]float64{true: 1}[yes])
	}
	for id, weight := range weights {
		flagged, group := weight < regularizer.Admitted, "objects in a kept image"
		if add("share flagged", flagged); corrupted[id] {
			add("recall", flagged)
		}
		if flagged && slices.Contains(corrupted, true) {
			add("precision", corrupted[id])
		}
		if flagged {
			group = "objects in a flagged image"
		}
		values[group] = append(values[group], float64(len(set.Examples[id].Objects)))
	}
	numbers := map[string]float64{}
	for name, each := range values {
		numbers[name] = stat.Mean(each, nil)
	}
	return numbers
}
