package train

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/online"
)

// A Sampler is an endless stream of batches of one size, in which an id may
// repeat. Package sampler makes them.
type Sampler interface {
	// Next appends the ids of the next batch to dst.
	Next(dst []int) []int
	// State returns the place in the stream, and Restore goes back to it.
	State() ([]byte, error)
	Restore([]byte) error
}

// Settings tune [Run]. The zero value works.
type Settings struct {
	// Steps is the number of batches. Zero means 1000.
	Steps int
	// Batch is the number of samples in each. Zero means 100, and it is never
	// more than there are. A Sampler sets it, and it must then be zero or agree.
	Batch int
	// Sampler draws the batches. Give each run a new one: a resumed run moves it
	// to its place. Nil means passes over all the samples, each in a new order.
	Sampler Sampler
	// Rescore is the number of steps, such as an epoch's, after which the table's losses
	// become the Sampler's difficulties, again and again. The Sampler needs the method
	// SetDifficulty of package sampler's. Zero means never.
	Rescore int
	// Prefetch is the number of batches, up to 256, that are loaded ahead, each
	// on its own goroutine: the problem's Batch must be safe for that. An
	// [nn.Preloader] is also sent each batch during the step before. It changes no
	// result. Zero means that a batch is loaded when it is needed.
	Prefetch int

	// Optimizer moves the parameters. Nil means SGD with a momentum of 0.9.
	Optimizer nn.Optimizer
	// Rate is the learning rate before any decay. Zero means 0.05 for SGD and
	// 0.001 for AdamW.
	Rate float64
	// Decay lowers the rate over the run. Nil means Cosine.
	Decay Decay
	// RateWarmUp is the number of first steps over which the rate rises, in a
	// straight line from 0. Zero means none.
	RateWarmUp int
	// ClipNorm is the greatest length of the gradient of all the parameters
	// together, to which a longer one is scaled down. Zero means no limit.
	ClipNorm float64
	// Start has starting values, such as pretrained ones, for any of the model's
	// parameters and held tensors. A name that the model lacks is an error.
	Start nn.Tensors
	// Seed sets the starting parameters, the batches and what Batch draws.
	Seed uint64

	// Table says how losses become weights: see [online.Classifier]. Its default
	// warm-up is cut short at half the run.
	Table online.Settings
	// Confirmed are the ids in the table whose weight stays 1.
	Confirmed []int
	// Plain keeps every weight at 1. The table still gathers the losses.
	Plain bool
	// Judge, if not nil, takes the place of the Table's.
	Judge online.Judge
	// Refresh is the age, in steps, at which a loss is too old for a v-step. Such
	// samples, and those not yet seen, are first evaluated without learning.
	// Otherwise one that a sampler seldom draws is judged by the loss of a much
	// worse model. Zero means never.
	Refresh int
	// FinalPass evaluates every sample with the final model, for the result.
	FinalPass bool

	// Recorder, if not nil, sees every step. It may run programs of its own on
	// the engine that learn nothing. An error from it ends the run.
	Recorder func(Progress) error
	// Checkpoint, if not nil, is given the state after the last step, when the
	// context is cancelled, and every CheckpointEvery steps unless that is zero.
	Checkpoint      func(*State) error
	CheckpointEvery int
	// Resume, if not nil, is the checkpoint to go on from. With the same problem
	// and settings, the run ends as it would have if left alone.
	Resume *State
}

const maxPrefetch = 256

// resolve fills in the defaults.
func (s Settings) resolve(samples int) (Settings, error) {
	var err error
	if s.Sampler != nil {
		if s.Batch, err = batchSize(s.Sampler, s.Batch); err != nil {
			return s, err
		}
	}
	if s.Decay == nil {
		s.Decay = Cosine
	}
	if s.Judge != nil {
		s.Table.Judge = s.Judge
	}
	s.Steps, s.Batch = cmp.Or(s.Steps, 1000), cmp.Or(s.Batch, 100)
	if s.Optimizer == nil {
		s.Optimizer = nn.SGD{Momentum: 0.9}
	}
	if s.Optimizer, err = s.Optimizer.Resolve(); err != nil {
		return s, err
	}
	if _, adam := s.Optimizer.(nn.AdamW); adam {
		s.Rate = cmp.Or(s.Rate, 0.001)
	}
	s.Rate = cmp.Or(s.Rate, 0.05)
	switch _, rescores := s.Sampler.(rescorable); {
	case s.Steps < 0:
		return s, fmt.Errorf("the number of steps is %d; it must be positive", s.Steps)
	case s.Batch < 0:
		return s, fmt.Errorf("the batch size is %d; it must be positive", s.Batch)
	case !(s.Rate > 0 && s.Rate <= math.MaxFloat32):
		return s, fmt.Errorf("the learning rate is %v; it must be positive and finite", s.Rate)
	case s.Table.WarmUp > s.Steps && !s.Plain:
		return s, fmt.Errorf("the warm-up is %d steps, so the run's %d would end before any weights", s.Table.WarmUp, s.Steps)
	case s.CheckpointEvery < 0:
		return s, errors.New("the steps between checkpoints cannot be negative")
	case s.Prefetch < 0 || s.Prefetch > maxPrefetch:
		return s, fmt.Errorf("%d batches are to be loaded ahead; choose from 0 to %d", s.Prefetch, maxPrefetch)
	case s.RateWarmUp < 0:
		return s, fmt.Errorf("the rate's warm-up is %d steps; it cannot be negative", s.RateWarmUp)
	case !(s.ClipNorm >= 0 && s.ClipNorm <= math.MaxFloat32):
		return s, fmt.Errorf("the gradient's greatest length is %v; it must be finite and not negative", s.ClipNorm)
	case s.Rescore < 0 || s.Rescore > 0 && !rescores:
		return s, fmt.Errorf("rescoring every %d steps needs a positive number, and a sampler with SetDifficulty", s.Rescore)
	case s.Refresh < 0:
		return s, fmt.Errorf("losses are to be refreshed after %d steps; that cannot be negative", s.Refresh)
	}
	if s.Sampler == nil {
		s.Batch = min(s.Batch, samples)
	}
	if s.Plain {
		s.Table.WarmUp = math.MaxInt
	} else if half := (s.Steps + 1) / 2; s.Table.WarmUp == 0 && half*s.Batch < online.WarmUpPasses*samples {
		s.Table.WarmUp = half
	}
	return s, nil
}

// batchSize looks at the sampler's next batch, and puts it back.
func batchSize(sampler Sampler, wanted int) (int, error) {
	state, err := sampler.State()
	if err != nil {
		return 0, err
	}
	size := len(sampler.Next(nil))
	if size == 0 || wanted != 0 && size != wanted {
		return 0, fmt.Errorf("the sampler draws batches of %d, not %d", size, max(1, wanted))
	}
	return size, sampler.Restore(state)
}

// A Decay gives the factor on the learning rate once step of a run's steps are
// done. It must depend on nothing else, or a resumed run would differ.
type Decay func(step, steps int) float64

// Cosine is the [Decay] that falls from 1 to 0 along a half cosine.
func Cosine(step, steps int) float64 {
	return (1 + math.Cos(math.Pi*float64(step)/float64(steps))) / 2
}

// Constant is the [Decay] that stays at 1.
func Constant(_, _ int) float64 { return 1 }

// Drops returns the decay that multiplies the rate by factor as each of the
// given shares of the run is done. Detectors often use Drops(0.1, 2./3, 8./9).
func Drops(factor float64, shares ...float64) Decay {
	return func(step, steps int) float64 {
		product := 1.0
		for _, share := range shares {
			if float64(step) >= math.Round(share*float64(steps)) {
				product *= factor
			}
		}
		return product
	}
}

// rate returns the learning rate of the step that follows the given number.
func (s *Settings) rate(done int) float64 {
	rate := s.Rate * s.Decay(done, s.Steps)
	if done < s.RateWarmUp {
		rate *= float64(done+1) / float64(s.RateWarmUp)
	}
	return rate
}
