package sampler

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/go-spl/spl/mm"
)

// A Kind is a rule for drawing examples. Its letter case does not matter.
type Kind string

// The kinds. The package's comment explains d, u and t.
const (
	Uniform    Kind = "uniform"    // w = 1
	Curriculum Kind = "curriculum" // w = (1 − d·exp(−γt))ᵏ
	Inverse    Kind = "inverse"    // w = (1 + d·exp(−γt))ᵏ
	Diverse    Kind = "diverse"    // w = (1 − (αd + (1−α)u)·exp(−γt))ᵏ
	Classic    Kind = "classic"    // w = 1 within a growing easiest share, else 0
	// Balanced is for classes of unequal size. Its diversity does not fade, and is taken for
	// each object: w = Σ (1 − αd·exp(−γt) − (1−α)u)ᵏ, with u that of the object's class.
	Balanced Kind = "balanced"
	// RepeatFactor is the sampler of Gupta, Dollár and Girshick's LVIS. If a share f of the
	// examples has the example's rarest class, w = max(1, √(Threshold/f)).
	RepeatFactor Kind = "repeat-factor"
)

// Kinds lists the kinds.
func Kinds() []Kind {
	return []Kind{Uniform, Curriculum, Inverse, Diverse, Classic, Balanced, RepeatFactor}
}

// A Scaling maps the difficulties onto −1 to 1. If all are equal, they become 0.
type Scaling string

const (
	// MinMax maps them linearly, as the paper does. One extreme score squeezes all
	// the others together.
	MinMax Scaling = "min-max"
	// Rank maps their ranks linearly. Equal scores share their mean rank.
	Rank Scaling = "rank"
)

// Settings describe a stream. The zero value is the paper's diverse sampler.
// A kind ignores the settings that it has no use for.
type Settings struct {
	// Kind is the rule. Empty means Diverse.
	Kind Kind
	// Seed picks the stream.
	Seed uint64
	// Batch is the number of examples in a batch, over all workers, up to 2²⁴.
	// Zero means 4.
	Batch int
	// Steps is the number of batches that the run will take. It only sets the
	// defaults of Gamma and Ramp: the stream never ends. Zero means unknown.
	Steps int

	// Scaling is how difficulties are scaled. Empty means MinMax.
	Scaling Scaling
	// Alpha, from 0 to 1, is the part that difficulty plays beside diversity.
	// Nil means the paper's 0.5.
	Alpha *float64
	// Gamma is how fast the weights even out, per batch; at 0 they never do. For
	// Diverse, nil means 1/Steps, which like the paper's runs ends with over a third
	// of the bias: class balance counts most at the end. For the others it means
	// 5/Steps, which leaves under 1%. Without Steps it means the paper's 6e-5.
	Gamma *float64
	// K sharpens the weights, like an inverse temperature. It need not be whole.
	// Zero means the paper's 5.
	K float64

	// Start is the easiest share that Classic draws from at first. Zero means 0.2.
	Start float64
	// Ramp is the number of batches after which Classic draws from all the
	// examples. Zero means four fifths of Steps.
	Ramp int
	// Schedule is the curve on which Classic's share grows. Empty means linear.
	Schedule mm.Schedule

	// Threshold is the share of the examples under which RepeatFactor takes a class for
	// rare. Zero means the commonest class's. LVIS, with its 1,203 classes, has 0.001.
	Threshold float64

	// Worker, which counts from 0, takes the positions Worker, Worker + Workers,
	// Worker + 2·Workers and so on of the stream. Zero Workers means 1.
	Worker, Workers int
}

const maxBatch = 1 << 24

// A recipe is the settings that decide a stream, with their defaults filled in.
// Those that its kind ignores are zero. It is part of the saved state.
type recipe struct {
	Kind      Kind        `json:"kind"`
	Seed      uint64      `json:"seed"`
	Batch     int         `json:"batch"`
	Scaling   Scaling     `json:"scaling,omitempty"`
	Alpha     float64     `json:"alpha,omitempty"`
	Gamma     float64     `json:"gamma,omitempty"`
	K         float64     `json:"k,omitempty"`
	Start     float64     `json:"start,omitempty"`
	Ramp      int         `json:"ramp,omitempty"`
	Schedule  mm.Schedule `json:"schedule,omitempty"`
	Threshold float64     `json:"threshold,omitempty"`
}

// Validate refuses the settings that [New] would, without needing the data.
func (s Settings) Validate() error {
	switch s = s.withDefaults(); {
	case !slices.Contains(Kinds(), s.Kind):
		return fmt.Errorf("unknown sampler %q; choose from %v", s.Kind, Kinds())
	case s.Scaling != MinMax && s.Scaling != Rank:
		return fmt.Errorf("unknown scaling %q; choose %s or %s", s.Scaling, MinMax, Rank)
	case s.Batch < 1 || s.Batch > maxBatch:
		return fmt.Errorf("batch is %d; it must lie between 1 and %d", s.Batch, maxBatch)
	case s.Steps < 0:
		return fmt.Errorf("steps is %d; it cannot be negative", s.Steps)
	case !(*s.Alpha >= 0 && *s.Alpha <= 1):
		return fmt.Errorf("alpha is %v; it must lie between 0 and 1", *s.Alpha)
	case !(*s.Gamma >= 0 && *s.Gamma <= math.MaxFloat64):
		return fmt.Errorf("gamma is %v; it must be finite and not negative", *s.Gamma)
	case !(s.K > 0 && s.K <= math.MaxFloat64):
		return fmt.Errorf("k is %v; it must be finite and positive", s.K)
	case !(s.Start > 0 && s.Start <= 1):
		return fmt.Errorf("start is %v; it must be a share above 0 and up to 1", s.Start)
	case s.Ramp < 0 || s.Ramp == 0 && s.Kind == Classic:
		return fmt.Errorf("ramp is %d; the classic curriculum needs a positive ramp or number of steps", s.Ramp)
	case !(s.Threshold >= 0 && s.Threshold <= 1):
		return fmt.Errorf("threshold is %v; it must be a share above 0 and up to 1", s.Threshold)
	case s.Worker < 0 || s.Worker >= s.Workers:
		return fmt.Errorf("there is no worker %d of %d; they count from 0", s.Worker, s.Workers)
	}
	return s.Schedule.Validate()
}

// The default γ is one of these over the steps. In the first release, every kind had fullFade.
const fullFade, diverseFade = 5, 1

func (s Settings) gammaFor(fade float64) float64 {
	if s.Steps > 0 {
		return fade / float64(s.Steps)
	}
	return 6e-5
}

func (s Settings) withDefaults() Settings {
	s.Kind = cmp.Or(Kind(strings.ToLower(string(s.Kind))), Diverse)
	gamma := s.gammaFor(fullFade)
	if s.Kind == Diverse {
		gamma = s.gammaFor(diverseFade)
	}
	s.Scaling = cmp.Or(Scaling(strings.ToLower(string(s.Scaling))), MinMax)
	s.Batch, s.Workers = cmp.Or(s.Batch, 4), cmp.Or(s.Workers, 1)
	s.Alpha, s.Gamma, s.K = cmp.Or(s.Alpha, new(0.5)), cmp.Or(s.Gamma, &gamma), cmp.Or(s.K, 5)
	s.Start, s.Ramp, s.Schedule = cmp.Or(s.Start, 0.2), cmp.Or(s.Ramp, s.Steps-s.Steps/5), cmp.Or(s.Schedule, mm.Linear)
	return s
}

// recipe needs the defaults to have been filled in.
func (s Settings) recipe() recipe {
	r := recipe{Kind: s.Kind, Seed: s.Seed, Batch: s.Batch}
	switch s.Kind {
	case Curriculum, Inverse:
		r.Scaling, r.Alpha, r.Gamma, r.K = s.Scaling, 1, *s.Gamma, s.K
	case Diverse, Balanced:
		r.Scaling, r.Alpha, r.Gamma, r.K = s.Scaling, *s.Alpha, *s.Gamma, s.K
	case Classic:
		r.Start, r.Ramp, r.Schedule = s.Start, s.Ramp, s.Schedule
	case RepeatFactor:
		r.Threshold = s.Threshold
	}
	return r
}
