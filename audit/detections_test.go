package audit

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scenes"
)

func seeing(set *dataset.Set, score float64) (detections []dataset.Detection) {
	for i, e := range set.Examples {
		for _, o := range e.Objects {
			detections = append(detections, dataset.Detection{Image: i, Class: o.Class, Box: o.Box, Score: score})
		}
	}
	return detections
}

func flagged(t *testing.T, set *dataset.Set, detections []dataset.Detection) []Finding {
	findings, err := Detections(set, detections)
	require.NoError(t, err)
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.Score < 0.5 })
	for k := range findings {
		findings[k].Score = 0
	}
	return findings
}

func TestEachFaultGetsItsKindAndSuggestion(t *testing.T) {
	shifted, below := dataset.Box{X: 50, W: 20, H: 20}, dataset.Box{X: 70, Y: 40, W: 10, H: 10}
	for name, c := range map[string]struct {
		objects []dataset.Object // besides the cat on the left
		want    []Finding
	}{
		"right":     {[]dataset.Object{{Box: right}}, nil},
		"class":     {[]dataset.Object{{Class: 1, Box: right}}, []Finding{{Kind: WrongClass, Label: dog, Box: right, Suggestion: cat}}},
		"box":       {[]dataset.Object{{Box: shifted}}, []Finding{{Kind: WrongBox, Label: cat, Box: shifted, Suggestion: cat, SuggestedBox: right}}},
		"missing":   {nil, []Finding{{Kind: Missing, Suggestion: cat, SuggestedBox: right}}},
		"spurious":  {[]dataset.Object{{Box: right}, {Box: below}}, []Finding{{Kind: Spurious, Label: cat, Box: below}}},
		"duplicate": {[]dataset.Object{{Box: right}, {Box: right}}, []Finding{{Kind: Spurious, Label: cat, Box: right}}},
		"difficult": {[]dataset.Object{{Class: 1, Box: right, Difficult: true}, {Box: below, Difficult: true}}, nil},
		"crowd":     {[]dataset.Object{{Box: dataset.Box{X: 30, W: 70, H: 60}, Crowd: true}}, nil},
	} {
		set := newSet(100, func(i int) []dataset.Object {
			return []dataset.Object{{Class: i % 2, Box: left}, {Class: i % 2, Box: right}}
		})
		detections := seeing(set, 0.97)
		set.Examples[0].Objects = append([]dataset.Object{{Box: left}}, c.objects...)
		for k := range c.want {
			c.want[k].ID = "001"
		}
		require.ElementsMatch(t, c.want, flagged(t, set, detections), name)
	}
}

func TestAClassThatTheDetectorHasNotLearnedIsNotFlagged(t *testing.T) {
	set := newSet(50, func(int) []dataset.Object { return []dataset.Object{{Box: left}, {Class: 1, Box: right}} })
	require.Empty(t, flagged(t, set, seeing(twoCats(50), 0.95)), "it takes every dog for a cat")
	require.Empty(t, flagged(t, set, slices.DeleteFunc(seeing(set, 0.95), func(d dataset.Detection) bool { return d.Class == 1 })), "it sees no dog")
	faint := seeing(twoCats(100), 0.05)
	faint[0].Class, faint[0].Score = 1, 0.95
	require.Empty(t, flagged(t, twoCats(100), faint), "it barely sees a cat")
}

func TestADetectorIsTrustedBetweenTheClassesThatItTellsApart(t *testing.T) {
	const king, queen, pawn = 0, 1, 2
	set := twoCats(40)
	set.Classes = []dataset.Class{{Name: "king"}, {Name: "queen"}, {Name: "pawn"}}
	detections := seeing(set, 0.9)
	for k := range detections {
		detections[k].Class = []int{king, queen, queen}[k%3]
	}
	detections[0].Class = pawn
	require.Equal(t, []Finding{{ID: "001", Kind: WrongClass, Label: "king", Box: left, Suggestion: "pawn"}}, flagged(t, set, detections))
}

func TestAWrongImageIsOneFinding(t *testing.T) {
	set := twoCats(200)
	detections := seeing(set, 0.97)
	set.Examples[7].Objects = nil
	for k := range 5 {
		set.Examples[7].Objects = append(set.Examples[7].Objects, dataset.Object{Box: dataset.Box{X: float64(20 * k), Y: 40, W: 10, H: 10}})
	}
	require.Equal(t, []Finding{{ID: "008", Kind: WrongImage}}, flagged(t, set, detections))
}

func TestAcceptingAPerfectDetectorRestoresTheTruth(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := scenes.Settings{Seed: rapid.Uint64().Draw(t, "seed"), Train: 40, Val: 1, Size: 48, Classes: 2, MaxObjects: 3}
		clean, _, err := scenes.Generate(settings)
		require.NoError(t, err)
		settings.Noise = scenes.Noise{WrongClasses: 0.05, Missing: 0.05}
		noisy, _, err := scenes.Generate(settings)
		require.NoError(t, err)
		findings, err := Detections(noisy.Set, seeing(clean.Set, 1))
		require.NoError(t, err)
		var corrections []Correction
		for _, f := range findings {
			corrections = append(corrections, Correction{f, true})
		}
		corrected, _, err := Apply(noisy.Set, corrections)
		require.NoError(t, err)
		for i, e := range clean.Set.Examples {
			overlapping := slices.ContainsFunc(e.Objects, func(a dataset.Object) bool {
				return slices.ContainsFunc(e.Objects, func(b dataset.Object) bool { return a.Box != b.Box && a.Box.Intersection(b.Box) > 0 })
			})
			if !overlapping {
				one := func(e dataset.Example) []dataset.Detection {
					return seeing(&dataset.Set{Examples: []dataset.Example{e}}, 1)
				}
				require.ElementsMatch(t, one(e), one(corrected.Examples[i]), e.ID)
			}
		}
	})
}

func TestBadDetectionsAreRefused(t *testing.T) {
	for want, d := range map[string]dataset.Detection{
		"the score 87": {Score: 87}, "the score NaN": {Score: math.NaN()}, "image 2": {Image: 2}, "class -1": {Class: -1},
	} {
		_, err := Detections(twoCats(2), []dataset.Detection{d})
		require.ErrorContains(t, err, want)
	}
	_, err := Detections(labelled(2), seeing(twoCats(2), 1))
	require.ErrorContains(t, err, "needs probabilities")
}
