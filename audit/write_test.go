package audit

import (
	"encoding/base64"
	"encoding/json"
	"image"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
)

func readPage(t *testing.T, dir string) (p page) {
	_, data, _ := strings.Cut(readFile(t, dir, PageFile), `type="application/json">`)
	data, _, _ = strings.Cut(data, "</script>")
	require.NoError(t, json.Unmarshal([]byte(data), &p))
	return p
}

func TestTheTableFollowsItsContract(t *testing.T) {
	dir, set := t.TempDir(), twoCats(2)
	set.Examples[1].File = "+b.png"
	listed, err := Write(t.Context(), dir, set, []Finding{
		{ID: "001", Kind: Spurious, Score: 0.2, Label: cat, Box: left},
		{ID: "002", Kind: Missing, Score: 0.5, Suggestion: comma, SuggestedBox: dataset.Box{X: -1, Y: 2.126, W: 3, H: 4}},
		{ID: "001", Kind: WrongClass, Score: 0.75, Label: cat, Box: left, Suggestion: dog},
	}, nil)
	require.NoError(t, err)
	require.Len(t, listed, 2)
	require.Equal(t, `id,file,kind,score,label,suggestion,x,y,width,height,suggested_x,suggested_y,suggested_width,suggested_height
001,,class,0.75,cat,'=dog,0,0,20,20,,,,
002,'+b.png,missing,0.5,,"a, ""b""",,,,,-1,2.13,3,4
`, readFile(t, dir, FindingsFile))
}

func TestWhatWasReviewedIsCarriedOverAndNotListedAgain(t *testing.T) {
	applied, err := ReadCorrections(sample)
	require.NoError(t, err)
	set, _, err := Apply(twoCats(5), applied)
	require.NoError(t, err)
	fresh := Finding{ID: "004", Kind: Spurious, Score: 0.4, Label: cat, Box: left}
	findings := []Finding{
		fresh,
		{ID: "001", Kind: WrongClass, Score: 1, Label: dog, Box: left, Suggestion: cat}, // disputes a correction
		{ID: "003", Kind: Spurious, Score: 1, Label: cat, Box: left},                    // of a removed image
		{ID: "002", Kind: Missing, Score: 1, Suggestion: cat, SuggestedBox: dataset.Box{Y: 41, W: 10, H: 10}},
	}
	for _, c := range applied {
		findings = append(findings, c.Finding)
	}
	dir := t.TempDir()
	listed, err := Write(t.Context(), dir, set, findings, applied)
	require.NoError(t, err)
	require.Equal(t, []Finding{fresh}, listed)
	require.Len(t, readPage(t, dir).Applied, len(applied))
}

func TestThePageHoldsImagesUpToItsLimitAndLinksToTheRest(t *testing.T) {
	noise := image.NewRGBA(image.Rect(0, 0, 64, 64))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	set := labelled(2400)
	for i := range set.Examples {
		e := &set.Examples[i]
		e.Width, e.Height, e.File, e.Load = 0, 0, "/data/a #1?.png", func() (image.Image, error) { return noise, nil }
	}
	set.Examples[1].Load, set.Examples[2399].File = nil, ""
	findings, err := Labels(set, slices.Repeat([]float64{1}, set.Len()), make([]int, set.Len()))
	require.NoError(t, err)
	dir := t.TempDir()
	_, err = Write(t.Context(), dir, set, findings, nil)
	require.NoError(t, err)

	images := readPage(t, dir).Images
	decoded, _, err := image.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(strings.TrimPrefix(images[0].Source, "data:image/png;base64,"))))
	require.NoError(t, err)
	want, err := set.Examples[0].Image()
	require.NoError(t, err)
	require.Equal(t, want.At(5, 9), decoded.At(5, 9))
	require.Contains(t, images[1].Error, "a #1?.png")
	require.Regexp(t, `^file:///.*data/a%20%231%3F\.png$`, images[2398].Source)
	require.True(t, strings.HasPrefix(images[2399].Source, "data:"), "an image without a file is always held")
	require.Less(t, len(readFile(t, dir, PageFile)), maxEmbedded+1<<20)
}
