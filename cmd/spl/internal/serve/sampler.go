package serve

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/sampler"
)

// One call draws at most so many batches, and stops after the one that reaches maxDraws examples.
const maxBatches, maxDraws = 1 << 16, 1 << 24

func (s *session) openSampler(_ context.Context, r *request) (*reply, error) {
	difficulty, classes := numbers[float64](r, "difficulty"), lists(r, "classes", numbers[int](r, "classes"))
	var given struct {
		Samples, Batch, Steps, Ramp, Worker, Workers int
		Kind                                         sampler.Kind
		Seed                                         uint64
		Scaling                                      sampler.Scaling
		Alpha, Gamma                                 *float64
		K, Start, Threshold                          float64
		Schedule                                     mm.Schedule
	}
	if err := settings(r, &given); err != nil {
		return nil, err
	}
	if err := checkSamples(given.Samples, length("difficulty", difficulty), length("classes", classes)); err != nil {
		return nil, err
	}
	var examples sampler.Examples
	for i := range given.Samples {
		examples.Add(at(difficulty, i), at(classes, i)...)
	}
	opened, err := sampler.New(&examples, sampler.Settings{
		Kind: given.Kind, Seed: given.Seed, Batch: given.Batch, Steps: given.Steps, Worker: given.Worker, Workers: given.Workers,
		Scaling: given.Scaling, Alpha: given.Alpha, Gamma: given.Gamma, K: given.K, Start: given.Start, Ramp: given.Ramp, Schedule: given.Schedule,
		Threshold: given.Threshold,
	})
	if err != nil {
		return nil, err
	}
	// Without what it goes by, a sampler would silently draw like the uniform one.
	switch kind := sampler.Kind(strings.ToLower(string(given.Kind))); {
	case difficulty == nil && (kind == sampler.Curriculum || kind == sampler.Inverse || kind == sampler.Classic):
		return nil, fmt.Errorf("the %s sampler needs each example's difficulty", kind)
	case classes == nil && (kind == sampler.Balanced || kind == sampler.RepeatFactor || difficulty == nil && kind != sampler.Uniform):
		return nil, fmt.Errorf("the %s sampler needs each example's classes", cmp.Or(kind, sampler.Diverse))
	}
	s.sampler = opened
	return &reply{}, nil
}

// at returns a value, or the zero value if there are none.
func at[T any](values []T, i int) (value T) {
	if values == nil {
		return value
	}
	return values[i]
}

func nextBatches(s *sampler.Sampler, r *request) (*reply, error) {
	var given struct{ Batches int }
	if err := settings(r, &given); err != nil {
		return nil, err
	}
	if given.Batches < 1 || given.Batches > maxBatches {
		return nil, fmt.Errorf("batches is %d; it must lie between 1 and %d", given.Batches, maxBatches)
	}
	var ids, counts []int
	for len(counts) < given.Batches && len(ids) < maxDraws {
		before := len(ids)
		ids = s.Next(ids)
		counts = append(counts, len(ids)-before)
	}
	return position(s).ints("ids", ids).ints("ids_counts", counts), nil
}

func position(s *sampler.Sampler) *reply {
	return &reply{Results: map[string]float64{"step": float64(s.Step())}}
}

func saveSampler(s *sampler.Sampler, r *request) (*reply, error) {
	state, err := s.State()
	return position(s).add("state", "uint8", state), cmp.Or(r.noSettings(), err)
}

func restoreSampler(s *sampler.Sampler, r *request) (*reply, error) {
	state := r.take("state").data
	if err := r.noSettings(); err != nil {
		return nil, err
	}
	err := s.Restore(state)
	return position(s), err
}
