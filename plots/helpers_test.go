package plots

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"
)

// must returns a function that unwraps a figure, or fails the test.
func must(t testing.TB) func(*plot.Plot, error) *plot.Plot {
	return func(p *plot.Plot, err error) *plot.Plot {
		t.Helper()
		require.NoError(t, err)
		return p
	}
}

func failure(_ *plot.Plot, err error) error { return err }

func rendered(t require.TestingT, p *plot.Plot, extension string) []byte {
	file, err := Page{}.render(p, extension)
	require.NoError(t, err)
	return file
}

// texts returns the lines of text in p's SVG, which must be well formed.
func texts(t require.TestingT, p *plot.Plot) []string {
	decoder := xml.NewDecoder(bytes.NewReader(rendered(t, p, ".svg")))
	var lines []string
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return lines
		}
		require.NoError(t, err)
		if data, ok := token.(xml.CharData); ok && len(bytes.TrimSpace(data)) > 0 {
			lines = append(lines, string(data))
		}
	}
}

func prose(t require.TestingT, p *plot.Plot) string { return strings.Join(texts(t, p), " ") }

// record draws p as plot.Save would, and returns what it did and its data area.
func record(p *plot.Plot, width, height vg.Length) ([]recorder.Action, vg.Rectangle) {
	var page recorder.Canvas
	c := draw.NewCanvas(&page, width, height)
	p.Draw(c)
	return page.Actions, p.DataCanvas(c).Rectangle
}

func ramp(name string) Series {
	return Series{Name: name, X: []float64{1, 2, 3}, Y: []float64{1, 4, 9}}
}
