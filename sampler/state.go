package sampler

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
)

const (
	stateFormat  = "spl-sampler"
	stateVersion = 1
	maxPosition  = 1 << 53 // what any reader of JSON holds exactly
)

// A state is a place in a stream, with enough to recognise the stream.
type state struct {
	Format   string `json:"format"`
	Version  int    `json:"version"`
	Settings recipe `json:"settings"`
	Examples int    `json:"examples"`
	Digest   string `json:"digest"`
	Step     int    `json:"step"`
	Objects  []int  `json:"objects"`
}

// State returns the sampler's place in its stream, as JSON with one number for
// each class. All the workers of a stream have the same state, so any one can save
// it, and it can be restored by another number of workers.
func (s *Sampler) State() ([]byte, error) {
	return json.Marshal(state{stateFormat, stateVersion, s.recipe, s.examples.Len(), s.dataDigest(), s.step, s.drawn})
}

// Restore moves the sampler to where [Sampler.State] was called, in this release
// or an earlier one. It refuses the state of other examples or settings, names the
// difference, and then leaves the sampler as it was. A stream that began when the
// default γ was another keeps its own.
func (s *Sampler) Restore(data []byte) error {
	var saved state
	err := json.Unmarshal(data, &saved)
	recipe := s.recipe
	if recipe.Kind == Diverse && slices.Contains(s.gammas, saved.Settings.Gamma) {
		recipe.Gamma = saved.Settings.Gamma
	}
	switch {
	case saved.Format == stateFormat && saved.Version > stateVersion:
		return fmt.Errorf("the sampler's state has format version %d, and this release reads up to %d; upgrade spl", saved.Version, stateVersion)
	case err != nil:
		return fmt.Errorf("not a sampler's state: %w", err)
	case saved.Format != stateFormat || saved.Version < 1:
		return fmt.Errorf("not a sampler's state: its format is %q, version %d", saved.Format, saved.Version)
	case saved.Settings != recipe:
		return saved.Settings.difference(recipe)
	case saved.Examples != s.examples.Len():
		return fmt.Errorf("the sampler's state is for %d examples, not %d", saved.Examples, s.examples.Len())
	case saved.Digest != s.dataDigest():
		return errors.New("the sampler's state is for examples with other difficulties or classes, or in another order")
	case saved.Step < 0 || saved.Step > maxPosition/s.recipe.Batch:
		return fmt.Errorf("the sampler's state is damaged: its step is %d", saved.Step)
	case len(saved.Objects) != len(s.drawn) || slices.ContainsFunc(saved.Objects, func(n int) bool { return n < 0 || n > maxPosition }):
		return fmt.Errorf("the sampler's state is damaged: it needs a count of objects for each of %d classes", len(s.drawn))
	}
	if recipe != s.recipe {
		s.recipe, s.rule = recipe, newRule(&s.examples, recipe)
	}
	s.step = saved.Step
	copy(s.drawn, saved.Objects)
	return nil
}

// difference names the first setting in which two unequal recipes differ.
func (r recipe) difference(now recipe) error {
	return cmp.Or(
		differs("kind", r.Kind, now.Kind), differs("seed", r.Seed, now.Seed), differs("batch", r.Batch, now.Batch),
		differs("scaling", r.Scaling, now.Scaling), differs("alpha", r.Alpha, now.Alpha),
		differs("gamma (which by default follows the steps)", r.Gamma, now.Gamma), differs("k", r.K, now.K),
		differs("start", r.Start, now.Start), differs("ramp (which by default follows the steps)", r.Ramp, now.Ramp),
		differs("schedule", r.Schedule, now.Schedule), differs("threshold", r.Threshold, now.Threshold),
	)
}

func differs[T comparable](setting string, saved, now T) error {
	if saved == now {
		return nil
	}
	return fmt.Errorf("the sampler's state has %s %v, not %v", setting, saved, now)
}

// dataDigest returns a hash of the examples.
func (s *Sampler) dataDigest() string {
	if s.digest != "" {
		return s.digest
	}
	hash := sha256.New()
	var record []byte
	for i, difficulty := range s.examples.difficulty {
		objects := s.examples.objects(i)
		record = binary.LittleEndian.AppendUint64(record[:0], math.Float64bits(difficulty))
		record = binary.LittleEndian.AppendUint32(record, uint32(len(objects)))
		for _, class := range objects {
			record = binary.LittleEndian.AppendUint32(record, uint32(class))
		}
		hash.Write(record)
	}
	s.digest = hex.EncodeToString(hash.Sum(nil))
	return s.digest
}
