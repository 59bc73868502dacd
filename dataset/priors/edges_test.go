package priors

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// An edge list is refused with its file's name, or gives weights.
func FuzzEdgeList(f *testing.F) {
	for _, text := range []string{"a,b\nb,c\n", "from;to;weight\n1;2;0,5\n", "1 2\n2 1\n", "to,from\n", "a\n"} {
		f.Add(text, true)
		f.Add(text, false)
	}
	path := filepath.Join(f.TempDir(), "edges.csv")
	f.Fuzz(func(t *testing.T, text string, ordered bool) {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		choice := Choice{Samples: Samples{Count: 3, IDs: []string{"a", "b", "c"}}, Graph: path}
		if ordered {
			choice.Order, choice.Graph = path, ""
		}
		w, _, err := choice.Weigher()
		if err != nil {
			require.ErrorContains(t, err, path)
			return
		}
		weights := make([]float64, 3)
		require.NoError(t, w.Weigh(weights, []float64{0.1, 2, 0.4}, 1))
		for _, v := range weights {
			require.True(t, v >= 0 && v <= 1, "%v", weights)
		}
	})
}
