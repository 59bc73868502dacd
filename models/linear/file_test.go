package linear_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset/table"
	"github.com/go-spl/spl/models/linear"
)

func TestSavedModelComesBackExactly(t *testing.T) {
	design := realTables(t)["hbk"]
	fit, err := linear.FitTable(t.Context(), design, linear.Settings{})
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "model.json")
	require.NoError(t, fit.Save(path))
	loaded, err := linear.Load(path)
	require.NoError(t, err)
	require.Equal(t, &fit.Predictor, loaded)
	predictions, err := loaded.Predict(design.X)
	require.NoError(t, err)
	require.InDeltaSlice(t, fit.Fitted, predictions, 1e-12)
}

// The samples are never rewritten: every release must open them.
func TestVersion1Opens(t *testing.T) {
	rows, err := table.Read(strings.NewReader("town,area\nb,10\na,-1\n"), "rows", table.Options{})
	require.NoError(t, err)
	for path, want := range map[string][]float64{"regression-v1.json": {24, -1}, "classes-v1.json": {2, 0}} {
		model, err := linear.Load(filepath.Join("testdata", path))
		require.NoError(t, err)
		got, err := model.PredictTable(rows)
		require.NoError(t, err)
		require.Equal(t, want, got, path)
	}
}

func TestVersion2Opens(t *testing.T) {
	cells, err := table.Read(strings.NewReader("area,town,years\n40,a,2\n"), "rows", table.Options{})
	require.NoError(t, err)
	model, err := linear.Load("testdata/formula-v2.json")
	require.NoError(t, err)
	rows, err := model.Encode(cells, false)
	require.NoError(t, err)
	got, err := model.Intervals(rows, 0.95)
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{9.520346735, 8.678433757, 10.443935449}, []float64{got[0].Value, got[0].Confidence[0], got[0].Confidence[1]}, 1e-8)
}

func TestProbabilitiesAreTheSoftmax(t *testing.T) {
	model := linear.Predictor{Loss: linear.Logistic, Plane: linear.Plane{Coefficients: []float64{1}}}
	got, err := model.Probabilities(mat.NewDense(2, 1, []float64{1, -1e4}))
	require.NoError(t, err)
	require.InDeltaSlice(t, []float64{0.268941, 0.731059, 1, 0}, got.RawMatrix().Data, 1e-6)
}

func loadText(t *testing.T, text string) (*linear.Predictor, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.json")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return linear.Load(path)
}

func TestBadModelFilesAreRefused(t *testing.T) {
	const head = `{"format":"spl-linear","version":1,`
	for want, text := range map[string]string{
		"not a whole":        head,
		"not a saved linear": `{}`,
		"upgrade spl":        `{"format":"spl-linear","version":3,"intercept":[]}`,
		`loss "x"`:           head + `"loss":"x"}`,
		"features make 1":    head + `"loss":"squared","features":[{"name":"a"}]}`,
		"names 1 classes":    head + `"loss":"hinge","classes":["a"]}`,
	} {
		_, err := loadText(t, text)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "model.json")
	}
}

// Whatever loads can predict, and predicts a class that it has.
func FuzzLoad(f *testing.F) {
	for _, name := range []string{"regression-v1.json", "classes-v1.json", "formula-v2.json"} {
		sample, err := os.ReadFile(filepath.Join("testdata", name))
		require.NoError(f, err)
		f.Add(string(sample))
	}
	f.Fuzz(func(t *testing.T, text string) {
		model, err := loadText(t, text)
		if err != nil {
			return
		}
		if got, err := model.Predict(mat.NewDense(1, 2, []float64{1, 0})); err == nil && model.Classes != nil {
			require.Less(t, int(got[0]), len(model.Classes))
		}
	})
}
