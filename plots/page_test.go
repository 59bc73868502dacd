package plots

import (
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/go-spl/spl/latentloss"
	"github.com/go-spl/spl/regularizer"
)

func TestAColumnHasRoomForTitleAndData(t *testing.T) {
	var all []Named
	for _, name := range regularizer.Names() {
		r, err := regularizer.Named(name, 0)
		require.NoError(t, err)
		all = append(all, Named{Name: name, Regularizer: r})
	}
	pair, _, err := Equivalence(GemanMcClure, EquivalenceSettings{})
	require.NoError(t, err)
	data := ResidualData{Fitted: []float64{1, 2, 3, 4}, Residuals: []float64{0.1, -0.2, 9, 0}, Cutoff: 1, Names: []string{"a", "b", "c", "d"}}
	const title = "A title that is a good deal longer than any column of a paper is wide"
	for _, p := range []*plot.Plot{pair, must(t)(Weights(all, TheorySettings{})), must(t)(Psi(all, TheorySettings{})), must(t)(Leverage(data, data.Fitted, 2.5)), must(t)(QQ(data, 0.2))} {
		var area vg.Rectangle
		p.Add(painter(func(c draw.Canvas, _ *plot.Plot) { area = c.Rectangle }))
		page := Page{Width: 3.25 * vg.Inch, Height: 2.4 * vg.Inch, Title: new(title)}
		size, zoom := page.measure(layoutOf(p))
		var canvas recorder.Canvas
		page.draw(draw.NewCanvas(&canvas, size.X, size.Y), *p, zoom)
		require.Greater(t, zoom*area.Size().X, 0.7*size.X)
		require.Greater(t, zoom*area.Size().Y, 0.3*size.Y)
		var words []string
		for _, action := range canvas.Actions {
			if text, ok := action.(*recorder.FillString); ok && text.Size == titleFont {
				words = append(words, text.String)
				require.Positive(t, text.Point.X)
				require.Less(t, zoom*(text.Point.X+textWidth(text.String, titleFont)), size.X)
			}
		}
		require.Equal(t, title, strings.Join(words, " "))
		file, err := page.render(p, ".svg")
		require.NoError(t, err)
		require.Contains(t, string(file), `width="234pt" height="172.8pt"`)
	}
}

func TestOverlayTellsAMatchFromAMiss(t *testing.T) {
	own := Named{Name: "own", Regularizer: regularizer.Log{}, Lambda: 2}
	for lambda, exact := range map[float64]bool{2: true, 3: false} {
		_, gap, err := Overlay(own, "log", latentloss.Func(func(l float64) float64 { return 7 + math.Log1p(l/lambda) }), TheorySettings{})
		require.NoError(t, err)
		require.Equal(t, exact, gap.Exact)
		require.Equal(t, exact, gap.Weight < 1e-6)
	}
	for _, pair := range RobustPairs() {
		_, gap, err := Equivalence(pair, EquivalenceSettings{Lambda: 3})
		require.NoError(t, err)
		require.Less(t, gap.Largest+gap.Weight, 1e-8, pair)
	}
}

func TestLeverageCountsAndNamesItsRows(t *testing.T) {
	data := ResidualData{Residuals: []float64{0.1, 5, 9, 0}, Cutoff: 1, Names: []string{"regular", "vertical", "bad", "<good>"}}
	words := prose(t, must(t)(Leverage(data, []float64{1, 1.2, 8, 6}, 2.5)))
	for _, want := range []string{"1 good, 1 bad", "vertical", "<good>"} {
		require.Contains(t, words, want)
	}
	require.NotContains(t, words, "regular")
}
