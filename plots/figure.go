// Package plots draws the figures of self-paced learning: results in,
// [plot.Plot] out.
//
// The theory is in [Weights], [LatentLosses], [Rho], [Psi], [Equivalence],
// [Overlay] and [Surrogate]. A regression is in [Paces], [Fits], [FittedCurves],
// [Residuals], [Leverage], [QQ] and [Coefficients]. [Curves]
// draws any series, [Bars] compares counts, [Intervals] compares estimates, [Sheet]
// draws images, [Annotate] marks objects on one, and [Panels] puts figures side by side.
//
// Every figure is an ordinary gonum plot, so its title, axes and limits can be
// changed, and more can be added to it. Its key has a margin of its own and never
// covers data. [Save] writes it at a size that suits a paper, and [Page.Save] at any other.
package plots

import (
	"errors"
	"fmt"
	"image/color"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Labels are a figure's title and the names of its axes. They are plain text,
// never markup. Text too long for its place is wrapped or loses its middle.
type Labels struct {
	Title, X, Y string
}

// The sizes of a figure and of one panel among several, without their keys.
var (
	figureSize = vg.Point{X: 4.6 * vg.Inch, Y: 3.3 * vg.Inch}
	panelSize  = vg.Point{X: 2.9 * vg.Inch, Y: 2.5 * vg.Inch}
)

// A layout is what [Save] and [Panels] need to know about a figure. A plot hides
// its plotters, so the layout travels in the plot's TextHandler.
type layout struct {
	text.Handler
	size vg.Point // without the key
	key  key
	axes bool
	// labels are as they were given, before any line was broken.
	labels Labels
}

// axisWidth is about the room that a vertical axis takes.
const axisWidth vg.Length = 36

// apply gives p the layout, and centres its title over the data.
func (l layout) apply(p *plot.Plot) {
	p.TextHandler = l
	if title, ok := p.Title.TextStyle.Handler.(lettering); ok {
		title.shift = -l.key.size().X / 2
		if l.axes {
			title.shift += axisWidth / 2
		}
		p.Title.TextStyle.Handler = title
	}
}

func layoutOf(p *plot.Plot) layout {
	if l, ok := p.TextHandler.(layout); ok {
		return l
	}
	return layout{Handler: p.TextHandler, size: figureSize}
}

// newFigure returns an empty plot in the package's style.
func newFigure(labels Labels, size vg.Point, k key) *plot.Plot {
	p := plot.New()
	p.Legend.TextStyle = textStyle(keyFont, draw.XLeft, draw.YBottom)
	p.Title.TextStyle = textStyle(titleFont, draw.XCenter, draw.YTop)
	p.Title.Text = wrap(labels.Title, titleFont, size.X-axisWidth, 2)
	layout{Handler: letters, size: size, key: k, axes: true, labels: labels}.apply(p)
	p.Title.Padding = 3
	p.X.Label.Text = wrap(labels.X, labelFont, 0.8*size.X, 2)
	p.Y.Label.Text = wrap(labels.Y, labelFont, 0.7*size.Y, 2)
	p.X.Tick.Label = textStyle(keyFont, draw.XCenter, draw.YTop)
	p.Y.Tick.Label = textStyle(keyFont, draw.XRight, draw.YCenter)
	for _, axis := range []*plot.Axis{&p.X, &p.Y} {
		axis.Label.TextStyle = textStyle(labelFont, draw.XCenter, draw.YBottom)
		axis.Label.TextStyle.Handler = lettering{Plain: letters.Plain, widthless: true}
		axis.Label.Padding, axis.Padding, axis.Tick.Length = 3, 0, 3.5
		axis.Tick.Marker = linearTicks{}
	}
	p.Y.Padding = 2.5 // gonum draws this axis a little to the right of the room it takes
	p.Add(keyMargin{}, painter(drawGrid))
	return p
}

// newBoard returns a figure without axes, which paint fills.
func newBoard(title string, size vg.Point, k key, paint painter) *plot.Plot {
	p := newFigure(Labels{Title: title}, size, k)
	layout{Handler: letters, size: size, key: k, labels: Labels{Title: title}}.apply(p)
	p.HideAxes()
	p.Add(paint)
	return p
}

// A painter is a function as a [plot.Plotter].
type painter func(draw.Canvas, *plot.Plot)

func (paint painter) Plot(c draw.Canvas, p *plot.Plot) { paint(c, p) }

func drawGrid(c draw.Canvas, p *plot.Plot) {
	style := draw.LineStyle{Color: color.Gray{Y: 232}, Width: 0.4}
	toX, toY := p.Transforms(&c)
	for _, tick := range p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max) {
		if x := toX(tick.Value); !tick.IsMinor() && c.ContainsX(x) {
			c.StrokeLine2(style, x, c.Min.Y, x, c.Max.Y)
		}
	}
	for _, tick := range p.Y.Tick.Marker.Ticks(p.Y.Min, p.Y.Max) {
		if y := toY(tick.Value); !tick.IsMinor() && c.ContainsY(y) {
			c.StrokeLine2(style, c.Min.X, y, c.Max.X, y)
		}
	}
}

// largest is the greatest size of a value that leaves room for axis arithmetic.
const largest = 1e305

// checkColumn makes sure that there are n values and that all can be drawn.
func checkColumn(name string, values []float64, n int) error {
	switch {
	case len(values) != n:
		return fmt.Errorf("%s has %d values, but needs %d", name, len(values), n)
	case n == 0:
		return errors.New(name + " has no values to plot")
	}
	for i, v := range values {
		if !(math.Abs(v) <= largest) {
			return fmt.Errorf("%s is %v in row %d, which cannot be plotted", name, v, i+1)
		}
	}
	return nil
}
