package experiments

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/go-spl/spl/experiments/internal/pictures"
	"github.com/go-spl/spl/internal/order"
	"github.com/go-spl/spl/models/spar"
	"github.com/go-spl/spl/regularizer"
	"github.com/go-spl/spl/spcl"
)

const (
	searchItems, searchQueries = 400, 10

	// An item's three modalities describe one image, or each another of its class.
	oneImage, threeImages = "one image", "three images"

	notReranked, rocchio, fixedLabels = "no reranking", "Rocchio", "fixed labels"
	sparFree, sparOrdered             = "SPaR", "SPaR, ordered"
)

// A feedback is the settings of one way to rerank.
type feedback struct {
	positives int
	// strength is an SVM's cost C, or the weight of Rocchio's negatives.
	strength, blend float64
}

// tunedFeedback holds the best settings of each method, from BenchmarkTuneSPaR.
// The order changes nothing else.
var tunedFeedback = map[string]feedback{
	rocchio: {40, 1, 0.35}, fixedLabels: {40, 1.5, 0.2}, sparFree: {20, 12, 0.2}, sparOrdered: {20, 12, 0.2},
}

// A search is one query's results, and which of them are of the class sought.
type search struct {
	spar.Problem
	relevant []bool
}

// reranking compares ways to rerank a noisy image search without labels.
func reranking(ctx context.Context, settings Settings, source pictureSource) (*Report, error) {
	meanAP := measure{name: "MAP"}
	return comparison{
		name: "spar", cases: []string{oneImage, threeImages}, baseline: fixedLabels,
		methods:  []string{notReranked, rocchio, fixedLabels, sparFree, sparOrdered},
		measures: []measure{meanAP}, contrasts: []contrast{{meanAP, sparFree, []string{notReranked, rocchio, fixedLabels}}},
		try: func(ctx context.Context, t trial) (outcome, error) {
			found, err := tunedFeedback[t.Method].meanAP(ctx, t.Method, drawSearches(source, t.Case, t.Seed), t.Seed)
			return outcome{Numbers: map[string]float64{meanAP.name: found}}, err
		},
	}.study(ctx, settings, fmt.Sprintf("Each seed has %d queries over %d %s, in three modalities.", searchQueries, searchItems, source.name))
}

// drawSearches seeks the classes in turn. A first score is normal noise, plus 1.25
// for the class sought.
func drawSearches(source pictureSource, views string, seed uint64) []search {
	stock, rng := source.open(seed)
	searches := make([]search, searchQueries)
	for q := range searches {
		sought, s := q%stock.Classes(), &searches[q]
		items, classes := stock.Sample(searchItems, rng)
		for _, class := range classes {
			score := rng.NormFloat64()
			if class == sought {
				score += 1.25
			}
			s.Scores, s.relevant = append(s.Scores, score), append(s.relevant, class == sought)
		}
		for _, kind := range []func(pictures.Picture) []float64{pictures.Shades, pictures.Edges, pictures.Profiles} {
			if views == threeImages {
				for i, class := range classes {
					items[i] = stock.Draw(class, rng)
				}
			}
			s.Modalities = append(s.Modalities, pictures.Describe(items, kind))
		}
	}
	return searches
}

func (f feedback) meanAP(ctx context.Context, method string, searches []search, seed uint64) (mean float64, err error) {
	for _, s := range searches {
		scores, err := f.rerank(ctx, method, s.Problem, seed)
		if err != nil {
			return 0, err
		}
		mean += rankingAP(scores, s.relevant) / float64(len(searches))
	}
	return mean, nil
}

func (f feedback) rerank(ctx context.Context, method string, p spar.Problem, seed uint64) (scores []float64, err error) {
	settings := spar.Settings{Positives: f.positives, C: f.strength, Blend: &f.blend, Seed: seed}
	switch method {
	case notReranked:
		return p.Scores, nil
	case rocchio:
		return f.rocchio(p), nil
	case fixedLabels:
		settings.Plain = true
	case sparOrdered: // the weights of the first ranking's top five keep its order
		chain, err := spcl.Chains(len(p.Scores), order.Descending(p.Scores)[:5])
		if err != nil {
			return nil, err
		}
		if settings.Weigher, err = spcl.New(spcl.Prior{Regularizer: regularizer.Linear{}, Order: chain}); err != nil {
			return nil, err
		}
	}
	result, err := spar.Rerank(ctx, p, settings)
	if err != nil {
		return nil, err
	}
	return result.Scores, nil
}

// rocchio scores by the cosine with the mean of the top items, less a multiple of
// the mean of the lower half. It scales and blends as SPaR does.
func (f feedback) rocchio(p spar.Problem) []float64 {
	ranking, scores := order.Descending(p.Scores), make([]float64, len(p.Scores))
	top, tail := ranking[:f.positives], ranking[len(ranking)/2:]
	for _, x := range p.Modalities {
		z := pictures.Standardize(x)
		query := make([]float64, z.RawMatrix().Cols)
		for _, i := range top {
			floats.AddScaled(query, 1/float64(len(top)), z.RawRowView(i))
		}
		for _, i := range tail {
			floats.AddScaled(query, -f.strength/float64(len(tail)), z.RawRowView(i))
		}
		for i := range scores {
			scores[i] += floats.Dot(query, z.RawRowView(i)) / max(floats.Norm(query, 2)*floats.Norm(z.RawRowView(i), 2), 1e-300)
		}
	}
	mean, deviation := stat.PopMeanStdDev(scores, nil)
	for place, i := range ranking {
		first := -distuv.UnitNormal.Quantile((float64(place) + 0.5) / float64(len(ranking)))
		scores[i] = f.blend*first + (1-f.blend)*(scores[i]-mean)/max(deviation, 1e-300)
	}
	return scores
}
