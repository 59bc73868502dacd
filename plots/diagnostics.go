package plots

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg/draw"

	"github.com/go-spl/spl/internal/order"
)

// Leverage draws residuals against each row's robust distance in x, as [Residuals]
// draws them against Fitted, which it does not need. Rows beyond the distances'
// cutoff are leverage points: good ones lie in the band, and bad ones outside it.
func Leverage(data ResidualData, distances []float64, cutoff float64) (*plot.Plot, error) {
	data.Fitted, data.Labels.X = distances, cmp.Or(data.Labels.X, "robust distance")
	if err := cmp.Or(checkColumn("the distances", distances, len(data.Residuals)), checkColumn("their cutoff", []float64{cutoff}, 1), data.check()); err != nil {
		return nil, err
	}
	var good []int
	bad, farthest, flagged := 0, 0.0, data.flags()
	for _, i := range order.Descending(distances) {
		if distances[i] <= 30*cutoff { // any beyond would flatten the rest, and are pinned to the edge
			farthest = max(farthest, distances[i])
		}
		if distances[i] > cutoff && flagged[i] {
			bad++
		} else if distances[i] > cutoff {
			good = append(good, i)
		}
	}
	return data.draw(guide{
		name: fmt.Sprintf("leverage: %s good, %s bad", count(len(good)), count(bad)), band: true,
		across: []float64{0, cutoff, farthest}, named: good[:min(len(good), maxRowLabels/3)],
		paint: func(c draw.Canvas, p *plot.Plot) {
			guidePen.stroke(c, project(c, p, []float64{cutoff, cutoff}, []float64{p.Y.Min, p.Y.Max})...)
		},
	}), nil
}

// QQ draws the sorted residuals against the normal distribution's quantiles, as
// [Residuals] draws them against Fitted, which it does not need. Normal noise with
// the standard deviation scale follows the line.
func QQ(data ResidualData, scale float64) (*plot.Plot, error) {
	n := len(data.Residuals)
	data.Fitted, data.Labels.X = make([]float64, n), cmp.Or(data.Labels.X, "normal quantile")
	if err := cmp.Or(checkColumn("the scale", []float64{scale}, 1), data.check()); err != nil {
		return nil, err
	}
	for rank, i := range order.Ascending(data.Residuals) {
		data.Fitted[i] = distuv.UnitNormal.Quantile((float64(rank) + 0.5) / float64(n))
	}
	return data.draw(guide{name: "normal, σ = " + number(scale), paint: func(c draw.Canvas, p *plot.Plot) {
		// In many pieces, as the axis may not be linear.
		line, _ := sample("", p.X.Max-p.X.Min, func(x float64) float64 { return math.Copysign(min(math.Abs(scale*(x+p.X.Min)), largest), x+p.X.Min) })
		for i := range line.X {
			line.X[i] += p.X.Min
		}
		guidePen.stroke(c, project(c, p, line.X, line.Y)...)
	}}), nil
}

// FittedCurves is [Fits] for fits that are not straight.
func FittedCurves(data Scatter, curves []Series) (*plot.Plot, error) {
	if err := cmp.Or(data.check(), CurveSettings{}.check(curves)); err != nil {
		return nil, err
	}
	var k key
	for i, curve := range curves {
		k.add(curve.Name, seriesPen(i, false))
	}
	v := view{window(data.X, data.Flagged), window(data.Y, data.Flagged)}
	dots := flaggedDots(&k, v, data.X, data.Y, data.Flagged, nil)
	p := data.figure(data.Labels.Title, v, k, dots)
	for i, curve := range curves {
		curve = curve.thin()
		p.Add(painter(func(c draw.Canvas, p *plot.Plot) {
			// A wild value would overflow the page's units.
			height, y := p.Y.Max-p.Y.Min, make([]float64, len(curve.Y))
			for j, value := range curve.Y {
				y[j] = span{p.Y.Min - 10*height, p.Y.Max + 10*height}.clamp(value)
			}
			seriesPen(i, false).stroke(c, project(c, p, curve.X, y)...)
		}))
	}
	return p, nil
}
