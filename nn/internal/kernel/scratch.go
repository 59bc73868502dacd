package kernel

import "sync"

// A spare lends out working memory of type T, as its last user left it.
type spare[T any] struct{ pool sync.Pool }

func (s *spare[T]) get() *T {
	if t, ok := s.pool.Get().(*T); ok {
		return t
	}
	return new(T)
}

func (s *spare[T]) put(t *T) { s.pool.Put(t) }

// A workspace is the memory that one job of a convolution works in.
type workspace struct {
	a, b, sums []float32 // blocks of a product's operands, and of its result
	rows, to   []int     // of the pixels
	from, into []int     // of a block's rows
	terms      series
	groups     []group

	weights, spectra, patch []float32 // for Winograd's method
	tiles                   []tile
	pixels                  [points * points]int
	temp                    [points * points * lanes]float32
}

var workspaces spare[workspace]

// resized returns a slice of n arbitrary values, in s's memory if they fit.
func resized[T any](s []T, n int) []T {
	if n > cap(s) {
		return make([]T, n)
	}
	return s[:n]
}

// reserve resizes *s, and returns it.
func reserve[T any](s *[]T, n int) []T {
	*s = resized(*s, n)
	return *s
}
