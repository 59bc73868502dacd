//go:build linux || darwin

package kernel

import (
	"math/rand/v2"
	"os"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
)

// fenced returns random values that begin or end at a page which cannot be touched.
func fenced(t *testing.T, rng *rand.Rand, n int) []float32 {
	page := os.Getpagesize()
	size := ceilDiv(4*n, page) * page
	all, err := syscall.Mmap(-1, 0, size+2*page, syscall.PROT_NONE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, syscall.Munmap(all)) })
	require.NoError(t, syscall.Mprotect(all[page:][:size], syscall.PROT_READ|syscall.PROT_WRITE))
	values := unsafe.Slice((*float32)(unsafe.Pointer(&all[page+rng.IntN(2)*(size-4*n)])), n)
	copy(values, random(rng, n))
	return values
}

// A read past an operand may change no result, so only a fault can show it.
func TestLayersStayWithinTheirOperands(t *testing.T) {
	rng := rand.New(rand.NewPCG(13, 13))
	for i := range 200 {
		w, outputs := randomWindow(rng), 1+rng.IntN(36)
		switch i % 8 {
		case 0: // Winograd's
			w.C, w.Size, w.Stride, w.Pad, outputs = 32, 3, 1, 1, 48
		case 1:
			w.C += narrowPixel
		}
		values := func(n int) []float32 { return fenced(t, rng, n) }
		in, places := w.N*w.H*w.W*w.C, w.N*w.OutH()*w.OutW()
		x, dx, y, weight := values(in), values(in), values(places*outputs), values(outputs*w.C*w.Size*w.Size)
		Conv(y, x, weight, w, outputs, Finish{Bias: values(outputs), Add: values(len(y)), ReLU: true})
		ConvInputGrad(dx, weight, y, w, outputs, Finish{Add: dx, Gate: x})
		ConvWeightGrad(weight, x, y, w, outputs)
		if pooled := values(places * w.C); w.Pad < w.Size {
			MaxPool(pooled, x, w)
			MaxPoolGrad(dx, x, pooled, w)
		}
		g, moments, scale, sums := Groups{w.N, w.H * w.W, w.C, 1}, values(2*w.N), values(w.C), values(2*w.N*w.C)
		Moments(moments, x, g)
		Normalize(dx, x, moments, scale, scale, dx, g, true)
		NormSums(sums, x, moments, dx, g)
		NormInputGrad(dx, x, moments, scale, sums, dx, g)
	}
}
