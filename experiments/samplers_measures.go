package experiments

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-spl/spl/metrics"
	"github.com/go-spl/spl/run"
)

// The measures of the samplers' comparison. They score masks where the model has
// them, and otherwise boxes.
var (
	overallAP = measure{name: "AP50"}
	// rareAP is the mean over the rarer half of the classes.
	rareAP      = measure{name: "rare AP50"}
	stricterAPs = []measure{{name: "AP", unplotted: true}, {name: "AP75", unplotted: true}}
	thirdAPs    = []measure{{name: "easy AP50", unplotted: true}, {name: "medium AP50", unplotted: true}, {name: "hard AP50", unplotted: true}}
)

// The other numbers of a trial. The first two go before a class's name.
const classAP, classDraws, flaggedShare, stepsTaken = "AP50 of ", "drawn of ", "share flagged", "steps"

func (s *samplerStudy) outcome(ctx context.Context, data *scoredData, result *run.Result) (outcome, error) {
	score := cmp.Or(result.Masks, result.Boxes)
	numbers := map[string]float64{
		overallAP.name: score.AP50, stricterAPs[0].name: score.AP, stricterAPs[1].name: score.AP75,
		flaggedShare: float64(result.Flagged) / float64(result.Samples), stepsTaken: float64(result.Steps),
	}
	var rare repeats
	for _, class := range score.Classes {
		name := data.HeldOut.Classes[class.Class].Name
		if numbers[classAP+name] = class.AP50; slices.Contains(s.rareClasses(), name) {
			rare = append(rare, class.AP50)
		}
	}
	if len(rare) > 0 {
		numbers[rareAP.name] = rare.mean()
	}
	for class, n := range result.Objects {
		numbers[classDraws+result.Classes[class]] += float64(n)
	}
	thirds, err := metrics.ByDifficulty(ctx, data.HeldOut, result.Detections, data.heldOut, metrics.Settings{Masks: result.Masks != nil})
	if err != nil {
		return outcome{}, err
	}
	for i, third := range []metrics.Third{thirds.Easy, thirds.Medium, thirds.Hard} {
		if len(third.Classes) > 0 {
			numbers[thirdAPs[i].name] = third.AP50
		}
	}
	var curve points
	for _, entry := range result.Log {
		if ap := cmp.Or(entry.MaskAP50, entry.AP50); ap != nil {
			curve.add(float64(entry.Step), *ap)
		}
	}
	return outcome{numbers, map[string]points{overallAP.name: curve}}, nil
}

func (s *samplerStudy) rareClasses() []string { return s.classes[(len(s.classes)+1)/2:] }
