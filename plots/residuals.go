package plots

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// ResidualData is a regression's result, row by row.
type ResidualData struct {
	Fitted, Residuals []float64
	// Cutoff is the size of residual beyond which a row is an outlier. It is 0
	// for a fit that is exact on most rows.
	Cutoff float64
	// Flagged marks the outliers. Nil means the rows beyond the cutoff.
	Flagged []bool
	// Rows are the numbers by which to label the rows. Nil counts from 1.
	Rows []int
	// Names, if not nil, label the rows in place of their numbers.
	Names []string
	// Labels name the figure. The axes default to "fitted value" and "residual".
	Labels Labels
}

const (
	maxRowLabels = 12
	// Residuals of more than linearReach cutoffs make the axis logarithmic far
	// from 0, and those of more than logReach are pinned to its ends.
	linearReach, logReach = 8, 1e4
)

// Residuals draws residuals against fitted values, with a band for the cutoff. It
// marks the flagged rows, and labels the worst twelve with their numbers where
// there is room. If large residuals would flatten the rest, the axis turns
// logarithmic away from 0. Large data is thinned. The key says so.
func Residuals(data ResidualData) (*plot.Plot, error) {
	if err := data.check(); err != nil {
		return nil, err
	}
	return data.draw(guide{band: true}), nil
}

// A guide is what a figure of residuals has besides them.
type guide struct {
	band   bool // of the cutoff
	name   string
	paint  painter
	across []float64 // values that the horizontal axis must reach
	named  []int     // rows to label besides the worst
}

var guidePen = pen{line: draw.LineStyle{Color: blue, Width: 0.9, Dashes: []vg.Length{5, 2.5}}}

func (d ResidualData) draw(g guide) *plot.Plot {
	flagged := d.flags()
	unit := d.unit(flagged)
	up, stretched := d.extent(unit)
	v := view{window(d.Fitted, flagged).with(g.across...), up}
	worst := d.worst(flagged)

	var k key
	band := pen{band: rgb(0xDCECF7)}
	if d.Cutoff > 0 && g.band {
		k.add("cutoff ±"+number(d.Cutoff), band)
	}
	k.add(g.name, guidePen)
	dots := flaggedDots(&k, v, d.Fitted, d.Residuals, flagged, worst)
	if len(worst) > 0 && len(d.Names) == 0 {
		k.note("The worst rows are numbered.")
	}
	if stretched {
		k.note(asinhNote)
	}
	labels := Labels{d.Labels.Title, cmp.Or(d.Labels.X, "fitted value"), cmp.Or(d.Labels.Y, "residual")}
	p := newFigure(labels, figureSize, k)
	setLinear(&p.X, v.x, false)
	setLinear(&p.Y, v.y, false)
	if stretched {
		asinhAxis{unit}.set(&p.Y, v.y)
	}
	tags := d.tags(append(worst, g.named...), dots)
	cutoff := d.Cutoff
	p.Add(painter(func(c draw.Canvas, p *plot.Plot) {
		across, up := []float64{p.X.Min, p.X.Max}, span{p.Y.Min, p.Y.Max}
		corners := project(c, p, across, []float64{up.clamp(-cutoff), up.clamp(cutoff)})
		if g.band {
			fillRectangle(c, band.band, vg.Rectangle{Min: corners[0], Max: corners[1]})
		}
		if g.paint != nil {
			g.paint(c, p)
		}
		referencePen.stroke(c, project(c, p, across, []float64{0, 0})...)
		drawTags(c, tags, drawDots(c, p, dots))
	}))
	return p
}

func (d ResidualData) check() error {
	n := len(d.Fitted)
	switch {
	case !span{0, largest}.holds(d.Cutoff):
		return fmt.Errorf("the cutoff must be finite and at least 0, but is %v", d.Cutoff)
	case len(d.Rows) != 0 && len(d.Rows) != n:
		return fmt.Errorf("there are %d row numbers for %d rows", len(d.Rows), n)
	case len(d.Names) != 0 && len(d.Names) != n:
		return fmt.Errorf("there are %d names for %d rows", len(d.Names), n)
	}
	return cmp.Or(checkColumn("Fitted", d.Fitted, n), checkColumn("Residuals", d.Residuals, n), checkFlags(d.Flagged, n))
}

func (d ResidualData) flags() []bool {
	if len(d.Flagged) > 0 {
		return d.Flagged
	}
	flagged := make([]bool, len(d.Residuals))
	for i, r := range d.Residuals {
		flagged[i] = math.Abs(r) > d.Cutoff
	}
	return flagged
}

// unit returns the size of residual that the figure must resolve: the cutoff, or
// that of a typical outlier if the cutoff is 0 or only rounding error.
func (d ResidualData) unit(flagged []bool) float64 {
	kept, out := split(len(flagged), flagged)
	unit := d.Cutoff
	if unit <= 1e-12*typicalSize(d.Fitted, kept) {
		unit = cmp.Or(typicalSize(d.Residuals, out), unit, typicalSize(d.Residuals, kept), 1)
	}
	return max(unit, 1e-280)
}

// typicalSize returns about the median size of the values in the rows, 0 for none.
func typicalSize(values []float64, rows []int) float64 {
	if len(rows) == 0 {
		return 0
	}
	sizes := gather(values, spread(rows, 2000))
	for i, v := range sizes {
		sizes[i] = math.Abs(v)
	}
	slices.Sort(sizes)
	return sizes[(len(sizes)-1)/2]
}

// extent returns the range of residuals to show, and whether it needs an axis
// that is logarithmic far from 0.
func (d ResidualData) extent(unit float64) (shown span, stretched bool) {
	shown = span{-d.Cutoff, d.Cutoff}
	all := shown.with(d.Residuals...)
	for _, r := range d.Residuals {
		if math.Abs(r) <= logReach*unit {
			shown = shown.with(r)
		}
	}
	if size := max(-shown.low, shown.high); size > linearReach*unit {
		// Pinned rows get a place of their own beyond the others.
		return span{max(all.low, 2*min(shown.low, -unit)), min(all.high, 2*max(shown.high, unit))}, true
	}
	return shown.leavingRoomFor(all), false
}

// worst returns the flagged rows with the largest residuals, largest first.
func (d ResidualData) worst(flagged []bool) []int {
	_, out := split(len(flagged), flagged)
	slices.SortFunc(out, func(a, b int) int {
		return cmp.Or(cmp.Compare(math.Abs(d.Residuals[b]), math.Abs(d.Residuals[a])), a-b)
	})
	return out[:min(len(out), maxRowLabels)]
}

// tags labels those of the rows that are among the dots.
func (d ResidualData) tags(rows []int, dots []dot) (tags []tag) {
	const widest = 70
	for _, row := range rows {
		label := strconv.Itoa(row + 1)
		if len(d.Names) > 0 {
			label = wrap(d.Names[row], noteFont, widest, 1)
		} else if len(d.Rows) > 0 {
			label = strconv.Itoa(d.Rows[row])
		}
		if at := slices.IndexFunc(dots, func(d dot) bool { return d.row == row }); at >= 0 {
			tags = append(tags, tag{label, at})
		}
	}
	return tags
}
