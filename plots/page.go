package plots

import (
	"cmp"
	"fmt"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A Page says how a figure is saved. The zero value gives its own size and title.
type Page struct {
	// Width and Height are from 1 to 40 inches, such as 3.25 * vg.Inch. If only one is
	// set, the other follows from it.
	Width, Height vg.Length
	// FontSize is that of the axes' labels, from 3 to 72 points; other text, lines and
	// markers keep their proportion to it. Zero means 9.5, or down to 8 on a narrow
	// page. It shrinks further if the text would leave the data no room.
	FontSize vg.Length
	// Title, if not nil, replaces the figure's. An empty one removes it.
	Title *string
}

const (
	// keyShare is the most of a page's width that a key takes beside the data, and
	// of its height under them.
	keyShare = 0.3
	// leastShare is how far a figure's own size is squeezed before its text shrinks too.
	leastShare = 0.62
)

// Validate refuses a size that is out of range.
func (page Page) Validate() error {
	for _, side := range []vg.Length{page.Width, page.Height} {
		if side != 0 && !(side >= vg.Inch && side <= 40*vg.Inch) {
			return fmt.Errorf("a figure's width and height are from 1 to 40 inches, but one is %.4g", side/vg.Inch)
		}
	}
	if page.FontSize != 0 && !(page.FontSize >= 3 && page.FontSize <= 72) {
		return fmt.Errorf("the font size is from 3 to 72 points, but is %.4g", page.FontSize)
	}
	return nil
}

// measure returns the page's size for a figure, and the zoom at which it is drawn there.
func (page Page) measure(l layout) (size vg.Point, zoom vg.Length) {
	own := l.size.Add(vg.Point{X: l.key.size().X + 2*pageMargin, Y: 2 * pageMargin})
	zoom = cmp.Or(page.FontSize/labelFont, 1)
	shape := max(own.Y/own.X, min(0.74, l.size.Y/l.size.X+0.02)) // a narrow page has its key underneath
	switch size = (vg.Point{X: page.Width, Y: page.Height}); {
	case size == vg.Point{}:
		return own.Scale(max(1, leastShare*zoom)), zoom
	case size.Y == 0:
		size.Y = size.X * shape
	case size.X == 0:
		size.X = size.Y / shape
	}
	if page.FontSize == 0 {
		zoom = max(8/labelFont, min(1, size.X/figureSize.X))
	}
	return size, min(zoom, size.X/(leastShare*l.size.X), size.Y/(leastShare*l.size.Y))
}

// draw draws p over all of c, at a zoom.
func (page Page) draw(c draw.Canvas, p plot.Plot, zoom vg.Length) {
	if p.BackgroundColor != nil {
		fillRectangle(c, p.BackgroundColor, c.Rectangle)
	}
	if zoom != 1 {
		c.Scale(float64(zoom), float64(zoom))
		c.Max = c.Max.Scale(1 / zoom)
	}
	c = draw.Crop(c, pageMargin, -pageMargin, pageMargin, -pageMargin)
	if page.Title != nil {
		p.Title.Text = *page.Title
	}
	if page == (Page{}) {
		p.Draw(c)
	} else {
		drawFitted(c, p)
	}
}

// drawFitted draws p in room of any size. It breaks the title and the labels anew,
// and puts a key that would crowd the data underneath them.
func drawFitted(c draw.Canvas, p plot.Plot) {
	l := layoutOf(&p)
	if l.key.size().X > keyShare*c.Size().X {
		c.Min.Y += l.key.drawUnder(c)
		l.key = nil
	}
	room := c.Size().Sub(vg.Point{X: l.key.size().X})
	refit := func(text *string, whole string, size, width vg.Length, lines int) {
		if strings.Join(strings.Fields(*text), " ") == strings.Join(strings.Fields(whole), " ") {
			*text = whole // without the breaks of an earlier fit
		}
		*text = wrap(*text, size, width/fontSlack, lines)
	}
	refit(&p.Title.Text, l.labels.Title, p.Title.TextStyle.Font.Size, room.X, 4)
	refit(&p.X.Label.Text, l.labels.X, p.X.Label.TextStyle.Font.Size, room.X-axisWidth, 2)
	refit(&p.Y.Label.Text, l.labels.Y, p.Y.Label.TextStyle.Font.Size, 0.8*room.Y, 2)
	// A title too wide to be centred over the data is centred over the axis too.
	l.axes = l.axes && fontSlack*p.Title.TextStyle.Width(p.Title.Text) < room.X-axisWidth
	l.apply(&p)
	p.BackgroundColor = nil
	p.Draw(c)
}
