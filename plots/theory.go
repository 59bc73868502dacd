package plots

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/plot"

	"github.com/go-spl/spl/latentloss"
	"github.com/go-spl/spl/regularizer"
)

// A Named is a regularizer, built in or your own, with its name and age.
type Named struct {
	Name        string
	Regularizer regularizer.Regularizer
	// Lambda is the age λ. Zero means 1.
	Lambda float64
}

// TheorySettings are the settings of the figures of regularizers.
type TheorySettings struct {
	// MaxLoss is where the loss axis ends. Zero means past every curve's bend.
	MaxLoss float64
}

const lossLabel = "loss ℓ"

// Weights draws the weight v* against the loss, for up to 50 regularizers.
func Weights(regularizers []Named, settings TheorySettings) (*plot.Plot, error) {
	p, err := compare(regularizers, settings, Labels{"Self-paced weights", lossLabel, "weight v*(ℓ)"}, Named.weight)
	if err != nil {
		return nil, err
	}
	unit := span{0, 1}.padded()
	p.Y.Min, p.Y.Max = min(p.Y.Min, unit.low), max(p.Y.Max, unit.high)
	return p, nil
}

// LatentLosses draws the latent loss F against the loss, for up to 50 regularizers.
func LatentLosses(regularizers []Named, settings TheorySettings) (*plot.Plot, error) {
	return compare(regularizers, settings, Labels{"Latent losses", lossLabel, "latent loss F(ℓ)"}, Named.latent)
}

// compare draws one function of the loss for each regularizer.
func compare(regularizers []Named, settings TheorySettings, labels Labels, f func(Named, float64) float64) (*plot.Plot, error) {
	if len(regularizers) == 0 {
		return nil, errors.New("there are no regularizers to plot")
	}
	end, err := settings.lastLoss(regularizers...)
	if err != nil {
		return nil, err
	}
	series, names := make([]Series, len(regularizers)), nameAges(regularizers, &labels)
	for i, r := range regularizers {
		if series[i], err = sample(names[i], end, func(loss float64) float64 { return f(r, loss) }); err != nil {
			return nil, err
		}
	}
	return Curves(series, CurveSettings{Labels: labels})
}

// nameAges returns the regularizers' names, each with its age unless they share one.
// That then goes into the title, if there are labels.
func nameAges(regularizers []Named, labels *Labels) (names []string) {
	oneAge := !slices.ContainsFunc(regularizers, func(r Named) bool { return r.age() != regularizers[0].age() })
	if oneAge && labels != nil {
		labels.Title += " at λ = " + number(regularizers[0].age())
	}
	for _, r := range regularizers {
		if !oneAge {
			r.Name += ", λ = " + number(r.age())
		}
		names = append(names, r.Name)
	}
	return names
}

// Surrogate draws the latent loss F under its surrogate Q, the tangent that a
// weighted fit minimizes. There is one tangent for each loss in at. With none
// given, it touches where the weight is a little over one half.
func Surrogate(r Named, at []float64, settings TheorySettings) (*plot.Plot, error) {
	end, err := settings.lastLoss(r)
	if err != nil {
		return nil, err
	}
	if len(at) == 0 {
		at = []float64{0.8 * min(r.lossAt(regularizer.Admitted), end)}
	}
	if settings.MaxLoss == 0 {
		end = max(end, 1.25*floats.Max(at))
	}
	for _, loss := range at {
		if last := cmp.Or(settings.MaxLoss, largest/2); !(loss >= 0 && loss <= last) {
			return nil, fmt.Errorf("the surrogate must touch at a loss from 0 to %v, but got %v", number(last), loss)
		}
	}
	latent, err := sample("latent loss F(ℓ)", end, r.latent)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", r.Name, err)
	}
	top := max(1.4*floats.Max(latent.Y), math.SmallestNonzeroFloat64)
	curves := []curve{{latent, seriesPen(0, false)}}
	contact := Series{Name: "point of contact ℓ₀", X: at}
	for i, loss := range at {
		// A steep tangent stops at the top, as it would otherwise flatten F.
		tangent := Series{X: []float64{0, min(end, loss+(top-r.latent(loss))/r.weight(loss))}}
		for _, x := range tangent.X {
			tangent.Y = append(tangent.Y, latentloss.Surrogate(r.Regularizer, x, loss, r.age()))
		}
		if i == 0 {
			tangent.Name = "surrogate Q(ℓ | ℓ₀)"
		}
		curves = append(curves, curve{tangent, seriesPen(1, false)})
		contact.Y = append(contact.Y, r.latent(loss))
	}
	curves = append(curves, curve{contact, pen{marker: marker{radius: 2.6, fill: black}}})
	title := fmt.Sprintf("Surrogate of %s at λ = %s", r.Name, number(r.age()))
	return drawCurves(curves, CurveSettings{Labels: Labels{title, lossLabel, "latent loss"}}), nil
}

func (r Named) age() float64 { return cmp.Or(r.Lambda, 1) }

func (r Named) weight(loss float64) float64 { return r.Regularizer.Weight(loss, r.age()) }

func (r Named) latent(loss float64) float64 { return latentloss.Value(r.Regularizer, loss, r.age()) }

// lossAt returns the greatest loss that still has the given weight.
func (r Named) lossAt(weight float64) float64 {
	low, high := -250.0, 250.0 // powers of ten
	for range 50 {
		if middle := (low + high) / 2; r.weight(math.Pow(10, middle)) >= weight {
			low = middle
		} else {
			high = middle
		}
	}
	return math.Pow(10, low)
}

// reach returns a loss by which the weight has shown its shape: past where it
// comes to 0 or, if it only tends to 0, well into its tail.
func (r Named) reach() float64 {
	half, zero := r.lossAt(regularizer.Admitted), r.lossAt(1e-6)
	switch {
	case half > 1e249 || half < 1e-249: // the weight never crosses one half
		return 4 * r.age()
	case zero <= 12*half:
		return 1.35 * zero
	}
	return min(max(4*r.age(), 1.25*half), 10*half)
}

// parameters is the range of an age, a γ and a last loss. Products of three stay finite.
var parameters = span{1e-100, 1e100}

func checkParameter(name string, value float64) error {
	if value != 0 && !parameters.holds(value) {
		return fmt.Errorf("%s must be positive, from 1e-100 to 1e100, but is %v", name, value)
	}
	return nil
}

// lastLoss checks the regularizers, and returns where their loss axis ends.
func (s TheorySettings) lastLoss(regularizers ...Named) (float64, error) {
	end := 0.0
	for _, r := range regularizers {
		if r.Regularizer == nil {
			return 0, fmt.Errorf("the regularizer %q is nil", r.Name)
		}
		if err := cmp.Or(checkParameter("λ", r.Lambda), regularizer.Validate(r.Regularizer, r.age())); err != nil {
			return 0, fmt.Errorf("%s: %w", r.Name, err)
		}
		end = max(end, r.reach())
	}
	return cmp.Or(s.MaxLoss, end), checkParameter("the greatest loss", s.MaxLoss)
}

// sample returns f from 0 to end, finely enough that a jump looks upright.
func sample(name string, end float64, f func(float64) float64) (Series, error) {
	const points = 601
	s := Series{Name: name, X: floats.Span(make([]float64, points), 0, end), Y: make([]float64, points)}
	for i, loss := range s.X {
		if s.Y[i] = f(loss); !(math.Abs(s.Y[i]) <= largest) {
			return Series{}, fmt.Errorf("%s is %v at a loss of %v", name, s.Y[i], loss)
		}
	}
	return s, nil
}
