package resize

import (
	"image"
	"math/rand/v2"
	"testing"

	xdraw "golang.org/x/image/draw"
	"pgregory.net/rapid"
)

func noise(width, height int) *image.RGBA {
	rng, m := rand.New(rand.NewPCG(1, 1)), image.NewRGBA(image.Rect(0, 0, width, height))
	for i := range m.Pix {
		m.Pix[i] = []uint8{uint8(rng.IntN(256)), 255 * uint8(rng.IntN(2)), 255, 255}[i%4]
	}
	return m
}

func reference(from *image.RGBA, width, height int) *image.RGBA {
	to := image.NewRGBA(image.Rect(0, 0, width, height))
	xdraw.BiLinear.Scale(to, to.Rect, from, from.Rect, xdraw.Src, nil)
	return to
}

func TestStretchIsWithinALevelOfTheBilinearKernel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		side := func(most int) int { return rapid.IntRange(1, most).Draw(t, "side") }
		from, width, height := noise(side(700), side(50)), side(60), side(60)
		got := Stretch(from, width, height)
		for i, want := range reference(from, width, height).Pix {
			if gap := int(want) - int(got.Pix[i]); gap*gap > 1 || i%4 > 1 && gap != 0 {
				t.Fatalf("byte %d is %d, not %d", i, got.Pix[i], want)
			}
		}
	})
}

func BenchmarkStretch(b *testing.B) {
	from := noise(500, 375)
	for name, stretch := range map[string]func(*image.RGBA, int, int) *image.RGBA{"ours": Stretch, "x-image": reference} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				stretch(from, 224, 224)
			}
		})
	}
}
