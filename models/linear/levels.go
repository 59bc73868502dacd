package linear

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/go-spl/spl/mm"
)

// A category defeats a search that learns from half the rows. A level may have
// none of its rows in that half, or only its outliers, and the other levels still
// fit well. Least absolute deviations give each level its median, so they mend
// that; they need no protection from leverage where x is only 0 or 1.

// levelSteps limits the reweighting that approaches least absolute deviations: a start need only be near.
const levelSteps = 30

// split returns two scalings: one with just the columns that are tied in half
// the rows or more, as a level's are, and one with just the others. Levels is nil
// if there are no such columns.
func (m *squares) split() (levels, amounts *scaling) {
	l, a := *m.scaling, *m.scaling
	l.inverse, a.inverse = slices.Clone(m.inverse), slices.Clone(m.inverse)
	for j, centre := range m.centre {
		var atCentre, atZero int
		for i := range m.y {
			v := m.x.At(i, j)
			atCentre, atZero = atCentre+int(indicator(v == centre)), atZero+int(indicator(v == 0))
		}
		if 2*max(atCentre, atZero) >= m.Len() {
			a.inverse[j] = 0
		} else {
			l.inverse[j] = 0
		}
	}
	if l.rank() == int(l.one) {
		return nil, &a
	}
	return &l, &a
}

// followMedians refits the given columns by least absolute deviations on all the
// sample, holding the others at beta, and searches on from there.
func (s *search) followMedians(ctx context.Context, columns *scaling, beta []float64, knee float64) (*candidate, error) {
	residuals := make([]float64, s.Len())
	s.SetParameters(beta)
	s.residuals(residuals)
	onResiduals := *columns
	onResiduals.yCentre, onResiduals.yUnit = 0, 1
	model := newSquares(s.x, residuals, &onResiduals)
	if err := model.fitDeviations(ctx, s.counts, knee, levelSteps); err != nil {
		return nil, err
	}
	floats.Add(model.beta, beta)
	return s.follow(ctx, mm.Start{Parameters: model.beta})
}

// relevel gives the best candidate's levels their medians, and returns whichever
// of the two then explains more rows.
func (s *search) relevel(ctx context.Context, levels *scaling, best *candidate) (*candidate, error) {
	mended, err := s.followMedians(ctx, levels, best.beta, best.sigma)
	if err == nil {
		mended, err = s.bestStart(ctx, []*candidate{mended})
	}
	switch limit := s.admitsUpTo(best); {
	case lostToRounding(err):
		return best, nil
	case err != nil:
		return nil, err
	case s.cappedLoss(mended, limit) < s.cappedLoss(best, limit):
		return mended, nil
	}
	return best, nil
}
