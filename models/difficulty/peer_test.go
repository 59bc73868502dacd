//go:build peer

package difficulty

import (
	"flag"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scores"
	"github.com/go-spl/spl/dataset/voc"
)

var update = flag.Bool("update", false, "write default.json anew")

// unpack returns a folder with the named data sets.
func unpack(t *testing.T, packs ...string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	for _, pack := range packs {
		out, err := exec.Command("tar", "-xf", "../../../shared/data/"+pack+".tar.xz", "-C", dir, "--no-same-owner").CombinedOutput()
		require.NoError(t, err, string(out))
	}
	return dir
}

func TestOnHumanSearchTimes(t *testing.T) {
	dir := unpack(t, "voc2012_annotations", "difficulty")
	read := func(split string) (*dataset.Set, []float64) {
		set, err := voc.Read(filepath.Join(dir, "VOCdevkit", "VOC2012"), split)
		require.NoError(t, err)
		human, _, err := scores.Load(filepath.Join(dir, "difficulty", "VSD_dataset.csv"), set)
		require.NoError(t, err)
		return set, human
	}
	train, trainTimes := read("train")
	val, valTimes := read("val")
	fit := func(t *testing.T, settings Settings) *Model {
		model, err := Fit(t.Context(), train, trainTimes, settings)
		require.NoError(t, err)
		return model
	}
	tau := func(t *testing.T, x, y []float64) float64 {
		tau, err := Kendall(x, y)
		require.NoError(t, err)
		t.Logf("τ = %.4f", tau)
		return tau
	}

	t.Run("with classes", func(t *testing.T) {
		require.GreaterOrEqual(t, tau(t, scored(t, fit(t, Settings{}), val).Scores, valTimes), 0.41)
	})
	t.Run("the default model", func(t *testing.T) {
		require.GreaterOrEqual(t, tau(t, scored(t, Default(), val).Scores, valTimes), 0.37)
		refitted := fit(t, Settings{NoClasses: true, Credit: Default().Credit()})
		if *update {
			require.NoError(t, refitted.Save("default.json"))
			return
		}
		want, got := Default().stored.Annotations, refitted.stored.Annotations
		require.InDelta(t, *want.Intercept, *got.Intercept, 1e-9)
		require.Len(t, got.Terms, len(want.Terms))
		for i, term := range want.Terms {
			require.Equal(t, term.Name, got.Terms[i].Name)
			require.InDeltaSlice(t, []float64{*term.Mean, *term.Weight}, []float64{*got.Terms[i].Mean, *got.Terms[i].Weight}, 1e-9)
		}
	})
	t.Run("known values of τ", func(t *testing.T) {
		var objects, classes []float64
		for _, example := range append(train.Examples, val.Examples...) {
			objects, classes = append(objects, float64(len(example.Objects))), append(classes, float64(len(distinctClasses(example.Objects))))
		}
		require.InDelta(t, 0.3332, tau(t, objects, append(trainTimes, valTimes...)), 5e-5)
		require.InDelta(t, 0.3465, tau(t, classes, append(trainTimes, valTimes...)), 5e-5)
	})
}
