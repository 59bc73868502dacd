package plots

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	maxPanels           = 64
	panelGap  vg.Length = 10
)

// Panels returns one figure that shows up to 64 plots in a grid, row by row. Zero
// columns means up to three. If all the plots have the same key, it is drawn once.
// The plots are copied, so change them first.
func Panels(columns int, panels ...*plot.Plot) (*plot.Plot, error) {
	switch {
	case len(panels) == 0 || len(panels) > maxPanels:
		return nil, fmt.Errorf("a figure holds 1 to %d panels, but got %d", maxPanels, len(panels))
	case slices.Contains(panels, nil):
		return nil, errors.New("a panel is nil")
	case columns < 0:
		return nil, fmt.Errorf("a figure cannot have %d columns", columns)
	}
	if columns == 0 {
		columns = evenColumns(len(panels), 3)
	}
	columns = min(columns, len(panels))
	rows := (len(panels) + columns - 1) / columns

	shared := sharedKey(panels)
	copies := make([]plot.Plot, len(panels))
	var cell vg.Point
	for i, p := range panels {
		copies[i] = asPanel(*p, shared != nil)
		l := layoutOf(&copies[i])
		cell = vg.Point{X: max(cell.X, l.size.X+l.key.size().X), Y: max(cell.Y, l.size.Y)}
	}
	size := vg.Point{X: vg.Length(columns)*(cell.X+panelGap) - panelGap, Y: vg.Length(rows)*(cell.Y+panelGap) - panelGap}
	tiles := draw.Tiles{Rows: rows, Cols: columns, PadX: panelGap, PadY: panelGap}
	return newBoard("", size, shared, func(c draw.Canvas, _ *plot.Plot) {
		for i, p := range copies {
			if tile := tiles.At(c, i%columns, i/columns); tile.Size().X < 0.9*cell.X || tile.Size().Y < 0.8*cell.Y {
				drawFitted(tile, p)
			} else {
				p.Draw(tile)
			}
		}
	}), nil
}

// evenColumns returns the fewest columns that need no more rows than the most do.
func evenColumns(n, most int) int {
	rows := (n + most - 1) / most
	return (n + rows - 1) / rows
}

// sharedKey returns the key that all the panels have, or nil.
func sharedKey(panels []*plot.Plot) key {
	first := layoutOf(panels[0]).key
	for _, p := range panels[1:] {
		if !reflect.DeepEqual(layoutOf(p).key, first) {
			return nil
		}
	}
	return first
}

// asPanel gives a single figure a panel's size, and fits its labels to that.
func asPanel(p plot.Plot, dropKey bool) plot.Plot {
	l := layoutOf(&p)
	if l.size == figureSize {
		l.size = panelSize
		p.Title.Text = wrap(p.Title.Text, p.Title.TextStyle.Font.Size, panelSize.X-axisWidth, 3)
		p.X.Label.Text = wrap(p.X.Label.Text, p.X.Label.TextStyle.Font.Size, 0.75*panelSize.X, 2)
		p.Y.Label.Text = wrap(p.Y.Label.Text, p.Y.Label.TextStyle.Font.Size, 0.7*panelSize.Y, 2)
	}
	if dropKey {
		l.key = nil
	}
	l.apply(&p)
	p.BackgroundColor = nil
	return p
}
