package online

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/go-spl/spl/internal/order"
)

// Spread is the [Judge] that holds each term against its own spread, since in a
// sum a large, noisy term hides a small one. A detector's box loss hides its
// class loss, and with it the images whose class labels are wrong.
//
// A sample's loss is how far its worst term lies above its baseline, in robust
// standard deviations of that term's logarithm. To be positive, that number z is
// given as log(1 + eᶻ), which is nearly z from 2 up. The baseline is learned from
// the half of the samples that stand out least and all that are like them, so more
// than half must be sound. It allows for the step at which a loss was taken, since
// losses fall as a model learns.
type Spread struct {
	// Terms names those to judge. Nil means all.
	Terms []string
	// Margins gives a term the least by which it must exceed the baseline for a loss
	// of 3. As a model learns, the baseline nears 0, and without a margin even a
	// trifle stands out. A term without one does not apply where it is 0.
	Margins map[string]float64
	// Optional names terms that have a margin, yet do not apply where they are 0: the
	// mask loss, say, if some images have no masks.
	Optional []string
	// Objects, if not nil, lists the classes of each sample's objects. A term is then
	// held against that of images as crowded and with the same classes, so neither a
	// crowd nor a class that the model has yet to learn is a fault. The price is that
	// a class is taken for hard if it is wrong in over three quarters of its images.
	Objects [][]int
}

const (
	// spreadCutoff is the loss admitted by default. A normal variable passes it once in 740 times.
	spreadCutoff = 3
	// inlierWithin is the number of deviations within which a sample helps to fit the baseline.
	inlierWithin = 2.5
	// leastDeviation keeps losses that are all but equal from standing out.
	leastDeviation = 0.05
	// The baseline is fitted to all the samples, then so many times to the better half,
	// and then so many times to all that did not stand out the last time.
	narrowingRounds, wideningRounds = 2, 6
	// A median of this many is as good as one of all, and bounds the v-step's cost.
	mostToFit = 4096
	// Among fewer samples than this, none stands out.
	leastToFit = 5
	// A slope needs this many samples at each end.
	leastForSlope = 10
)

// Losses implements [Judge].
func (s Spread) Losses(dst []float64, table *State) error {
	baselines, err := s.fit(table)
	if err != nil {
		return err
	}
	for id := range dst {
		z := worst(baselines, id)
		dst[id] = max(z, 0) + math.Log1p(math.Exp(-math.Abs(z)))
	}
	return nil
}

// Deviations says why samples stand out: for each term judged, and by id, how many
// deviations it lies above the baseline. It is −Inf where the term does not apply.
func (s Spread) Deviations(table *State) (map[string][]float64, error) {
	baselines, err := s.fit(table)
	deviations := map[string][]float64{}
	for i, n := range baselines {
		deviations[n.term] = make([]float64, len(n.logs))
		for id := range n.logs {
			deviations[n.term][id] = worst(baselines[i:i+1], id)
		}
	}
	return deviations, err
}

func (s Spread) fit(table *State) ([]baseline, error) {
	names, err := s.check(table)
	if err != nil {
		return nil, err
	}
	// Images without objects may be the most, and say nothing of those with.
	informative := slices.Clone(table.Seen)
	var covariates [][]float64
	if s.Objects != nil {
		crowding := make([]float64, len(s.Objects))
		for id, objects := range s.Objects {
			crowding[id], informative[id] = math.Log1p(float64(max(1, len(objects)))), informative[id] && len(objects) > 0
		}
		covariates = append(covariates, crowding)
	}
	if table.Visited != nil {
		covariates = append(covariates, convert(table.Visited, math.Log1p))
	}
	baselines := make([]baseline, len(names))
	for i, name := range names {
		baselines[i] = baseline{term: name, logs: s.logs(table, name), covariates: covariates, slopes: make([]float64, len(covariates)), deviation: math.Inf(1)}
		if s.Objects != nil {
			allowForClasses(baselines[i].logs, s.Objects, informative)
		}
	}
	if ids := someOf(informative); len(ids) >= leastToFit {
		fitBaselines(baselines, ids)
	}
	return baselines, nil
}

// check returns the names of the terms to judge.
func (s Spread) check(table *State) ([]string, error) {
	all := slices.Sorted(maps.Keys(table.Terms))
	if len(all) == 0 {
		return nil, errors.New("the model gives no loss terms to judge: add them with Losses.WithTerms, or Table.ReportTerms")
	}
	if s.Objects != nil && len(s.Objects) != len(table.Seen) {
		return nil, fmt.Errorf("objects are listed for %d samples, but there are %d", len(s.Objects), len(table.Seen))
	}
	names := s.Terms
	if len(names) == 0 {
		names = all
	}
	for _, name := range slices.Concat(names, s.Optional, slices.Sorted(maps.Keys(s.Margins))) {
		term, ok := table.Terms[name]
		if !ok {
			return nil, fmt.Errorf("there is no loss term %q to judge; the model gives %q", name, all)
		}
		if margin := s.Margins[name]; !(margin >= 0 && margin <= math.MaxFloat32) {
			return nil, fmt.Errorf("the term %q has the margin %v; it must be finite and not negative", name, margin)
		}
		if id := slices.IndexFunc(term, func(loss float64) bool { return !validLoss(loss) }); id >= 0 {
			return nil, fmt.Errorf("the term %q is %v for id %d; only what is finite and not negative can be judged", name, term[id], id)
		}
	}
	return names, nil
}

// logs returns log(loss + floor), where the floor turns the least deviation into the term's margin.
func (s Spread) logs(table *State, name string) []float64 {
	floor := s.Margins[name] / math.Expm1(spreadCutoff*leastDeviation)
	logs, optional := make([]float64, len(table.Seen)), slices.Contains(s.Optional, name)
	for id, loss := range table.Terms[name] {
		if logs[id] = math.Log(loss + floor); optional && loss == 0 {
			logs[id] = math.Inf(-1)
		}
	}
	return logs
}

// allowForClasses takes from each sample's value the mean level of its objects'
// classes. A class's level is the lower quartile over the images that have it: most
// of a rare class's images can be wrong, when a common class is mistaken for it.
func allowForClasses(logs []float64, objects [][]int, informative []bool) {
	byClass, latest := map[int][]float64{}, map[int]int{}
	var all []float64
	for id, classes := range objects {
		if !informative[id] || !finite(logs[id]) {
			continue
		}
		all = append(all, logs[id])
		for _, class := range classes {
			if latest[class] != id+1 {
				byClass[class], latest[class] = append(byClass[class], logs[id]), id+1
			}
		}
	}
	if all == nil {
		return
	}
	overall, excess := order.Quantile(all, nil, 0.25), map[int]float64{}
	for class, values := range byClass {
		excess[class] = order.Quantile(values, nil, 0.25) - overall
	}
	for id, classes := range objects {
		for _, class := range classes {
			logs[id] -= excess[class] / float64(len(classes))
		}
	}
}

func convert(counts []int, f func(float64) float64) []float64 {
	values := make([]float64, len(counts))
	for i, n := range counts {
		values[i] = f(float64(n))
	}
	return values
}

// someOf returns the ids that are marked, or a fixed random choice of them if they are many.
func someOf(marks []bool) (ids []int) {
	for id, ok := range marks {
		if ok {
			ids = append(ids, id)
		}
	}
	if len(ids) <= mostToFit {
		return ids
	}
	rng := rand.New(rand.NewChaCha8(sha256.Sum256([]byte("0 spread 0"))))
	for i := range mostToFit {
		j := i + rng.IntN(len(ids)-i)
		ids[i], ids[j] = ids[j], ids[i]
	}
	return ids[:mostToFit]
}
