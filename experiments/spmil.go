package experiments

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-spl/spl/experiments/internal/pictures"
	"github.com/go-spl/spl/models/spmil"
	"github.com/go-spl/spl/spcl"
)

const (
	// A group has so many images with the common object, and as many without.
	groupImages, mosaicGroups = 10, 4

	rightBags, wrongBags = "right bags", "20% wrong bags"

	cueAlone, miSVM, spmilWhole         = "the cue alone", "mi-SVM", "SP-MIL"
	noDiversity, noSmoothness, noPriors = "no diversity", "no smoothness", "neither prior"
)

// tunedBagCosts are the SVMs' costs, from BenchmarkTuneSPMIL. A prior left out
// changes nothing else.
var tunedBagCosts = map[string]float64{miSVM: 2, spmilWhole: 3, noDiversity: 3, noSmoothness: 3, noPriors: 3}

// A mosaicGroup is bags to learn from, of which the first are the mosaics.
type mosaicGroup struct {
	mosaics []pictures.Mosaic
	bags    []spmil.Bag
}

// cosaliency compares ways to find the object that a group of images shares.
func cosaliency(ctx context.Context, settings Settings, source pictureSource) (*Report, error) {
	ap := measure{name: "AP"}
	return comparison{
		name: "spmil", cases: []string{rightBags, wrongBags}, baseline: miSVM,
		methods:  []string{cueAlone, miSVM, noPriors, noDiversity, noSmoothness, spmilWhole},
		measures: []measure{ap}, contrasts: []contrast{{ap, spmilWhole, []string{miSVM, noDiversity, noSmoothness}}},
		try: func(ctx context.Context, t trial) (outcome, error) {
			found, err := tileAP(ctx, t.Method, bagSettings(t.Method, tunedBagCosts[t.Method]), drawMosaicGroups(source, t.Case, t.Seed))
			return outcome{Numbers: map[string]float64{ap.name: found}}, err
		},
	}.study(ctx, settings, fmt.Sprintf("Each seed has %d groups of %d mosaics of %s. AP ranks a group's tiles, of which those of the common object are relevant.",
		mosaicGroups, groupImages, source.name))
}

func drawMosaicGroups(source pictureSource, labels string, seed uint64) []mosaicGroup {
	stock, rng := source.open(seed)
	var edges []spcl.Edge
	for at := range pictures.MosaicSide * pictures.MosaicSide {
		if at%pictures.MosaicSide > 0 {
			edges = append(edges, spcl.Edge{From: at - 1, To: at})
		}
		if at >= pictures.MosaicSide {
			edges = append(edges, spcl.Edge{From: at - pictures.MosaicSide, To: at})
		}
	}
	groups := make([]mosaicGroup, mosaicGroups)
	for g, common := range rng.Perm(stock.Classes())[:mosaicGroups] {
		for k := range 2 * groupImages {
			wrong := labels == wrongBags && k%5 == 4
			m := stock.Mosaic(common, (k < groupImages) != wrong, rng)
			bag := spmil.Bag{Instances: pictures.Describe(m.Tiles, pictures.Shades, pictures.Edges), Edges: edges}
			if k < groupImages {
				bag.Positive, bag.Cue = true, m.Saliency
				groups[g].mosaics = append(groups[g].mosaics, m)
			}
			groups[g].bags = append(groups[g].bags, bag)
		}
	}
	return groups
}

func bagSettings(method string, c float64) spmil.Settings {
	if method == miSVM {
		return spmil.Settings{C: c, Plain: true}
	}
	settings := spmil.Settings{C: c}
	if method != spmilWhole && method != noSmoothness {
		settings.Diversity = new(0.0)
	}
	if method != spmilWhole && method != noDiversity {
		settings.Smoothness = new(0.0)
	}
	return settings
}

// tileAP returns the mean AP over the groups.
func tileAP(ctx context.Context, method string, settings spmil.Settings, groups []mosaicGroup) (mean float64, err error) {
	for _, group := range groups {
		var scores []float64
		var common []bool
		for _, m := range group.mosaics {
			scores, common = append(scores, m.Saliency...), append(common, m.Common...)
		}
		if method != cueAlone {
			result, err := spmil.Fit(ctx, group.bags, settings)
			if err != nil {
				return 0, err
			}
			scores = slices.Concat(result.Scores[:len(group.mosaics)]...)
		}
		mean += rankingAP(scores, common) / float64(len(groups))
	}
	return mean, nil
}
