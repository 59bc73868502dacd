package plots

import (
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A key explains a figure's lines and markers, from a margin to its right.
type key []entry

// An entry is a line of a key. Without a pen it is a note.
type entry struct {
	label string
	pen   *pen
}

// The measures of a key.
const (
	keyGap      vg.Length = 10
	swatchWidth vg.Length = 24
	swatchGap   vg.Length = 5
	labelWidth  vg.Length = 100
	entryGap    vg.Length = 3.5
	// fontSlack leaves room for an SVG viewer that falls back on a wider font.
	fontSlack = 1.12
)

// add lists a pen, unless it has no name.
func (k *key) add(label string, p pen) {
	if label = wrap(label, keyFont, labelWidth, 2); label != "" {
		*k = append(*k, entry{label, &p})
	}
}

func (k *key) note(text string) {
	*k = append(*k, entry{label: wrap(text, noteFont, swatchWidth+swatchGap+labelWidth, 5)})
}

func (e entry) font() vg.Length {
	if e.pen == nil {
		return noteFont
	}
	return keyFont
}

func (e entry) indent() vg.Length {
	if e.pen == nil {
		return 0
	}
	return swatchWidth + swatchGap
}

func (e entry) size() vg.Point {
	lines := vg.Length(strings.Count(e.label, "\n") + 1)
	return vg.Point{X: e.indent() + textWidth(e.label, e.font()), Y: lines*lineSpacing*e.font() + entryGap}
}

// size returns the room that the key takes, with its gap from the data.
func (k key) size() vg.Point {
	var total vg.Point
	for _, e := range k {
		size := e.size()
		total = vg.Point{X: max(total.X, keyGap+fontSlack*size.X), Y: total.Y + size.Y}
	}
	return total
}

// keyMargin is the plotter of a figure's key. A plot shrinks its data area until
// every glyph box fits on the page, so a box on the right edge keeps a margin free
// however the plot is drawn.
type keyMargin struct{}

func (keyMargin) GlyphBoxes(p *plot.Plot) []plot.GlyphBox {
	return []plot.GlyphBox{{X: 1, Rectangle: vg.Rectangle{Max: vg.Point{X: layoutOf(p).key.size().X}}}}
}

func (keyMargin) Plot(c draw.Canvas, p *plot.Plot) {
	k := layoutOf(p).key
	if len(k) == 0 || c.Size().Y <= 0 {
		return
	}
	c.Push()
	defer c.Pop()
	c.Translate(vg.Point{X: c.Max.X + keyGap, Y: c.Max.Y})
	if shrink := float64(c.Size().Y / k.size().Y); shrink < 1 {
		c.Scale(shrink, shrink)
	}
	var top vg.Length
	for _, e := range k {
		e.draw(c, top)
		top -= e.size().Y
	}
}

func (e entry) draw(c draw.Canvas, top vg.Length) {
	middle := top - e.size().Y/2
	style := textStyle(e.font(), draw.XLeft, draw.YCenter)
	if e.pen == nil {
		style.Color = grey
	} else {
		e.pen.drawSwatch(c, middle)
	}
	writeLines(c, style, vg.Point{X: e.indent(), Y: middle}, e.label)
}

func (p pen) drawSwatch(c draw.Canvas, y vg.Length) {
	if p.band.A > 0 {
		fillRectangle(c, p.band, vg.Rectangle{Min: vg.Point{Y: y - 4}, Max: vg.Point{X: swatchWidth, Y: y + 4}})
	}
	if p.line.Width > 0 {
		c.StrokeLine2(p.line, 0, y, swatchWidth, y)
	}
	p.marker.draw(c, vg.Point{X: swatchWidth / 2, Y: y})
}

// drawUnder draws the key in rows along the bottom of c, and returns their height.
// It shrinks the key until they take no more than their share.
func (k key) drawUnder(c draw.Canvas) vg.Length {
	zoom := vg.Length(1)
	places, size := k.flow(c.Size().X)
	for ; zoom*size.Y > keyShare*c.Size().Y; places, size = k.flow(c.Size().X / zoom) {
		zoom *= 0.95
	}
	c.Push()
	defer c.Pop()
	c.Translate(vg.Point{X: c.Center().X - zoom*size.X/2, Y: c.Min.Y + zoom*size.Y})
	c.Scale(float64(zoom), float64(zoom))
	for _, place := range places {
		c.Push()
		c.Translate(place.at)
		place.draw(c, 0)
		c.Pop()
	}
	return zoom*size.Y + entryGap
}

// A place is an entry with its top left corner.
type place struct {
	entry
	at vg.Point
}

// flow sets the entries one after another, as the words of a paragraph of the given width.
func (k key) flow(width vg.Length) (places []place, size vg.Point) {
	var at vg.Point
	for _, e := range k {
		e.label = wrap(strings.ReplaceAll(e.label, "\n", " "), e.font(), width/fontSlack-e.indent(), 3)
		if at.X > 0 && at.X+fontSlack*e.size().X > width {
			at = vg.Point{Y: -size.Y}
		}
		places = append(places, place{e, at})
		size = vg.Point{X: max(size.X, at.X+e.size().X), Y: max(size.Y, e.size().Y-at.Y-entryGap/2)}
		at.X += fontSlack*e.size().X + swatchGap
	}
	return places, size
}
