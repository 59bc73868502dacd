package experiments

import (
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/run"
)

func TestNoisyLabelsOnGeneratedDigits(t *testing.T) {
	report, err := Run(t.Context(), "noisy-labels", Settings{
		Seed: 1, Repeats: 1, Cases: []string{"40-flipped"}, Methods: []string{"plain", "self-paced", "early-stopping", "short-run", "oracle"},
	})
	require.NoError(t, err)
	of := func(name string) float64 { return report.Metrics["40_flipped_"+name] }
	plain, paced, oracle := of("plain_accuracy"), of("self_paced_accuracy"), of("oracle_accuracy")
	for _, method := range []string{"self_paced", "early_stopping", "short_run"} {
		require.Greater(t, of(method+"_accuracy"), plain+0.05, method)
		require.Less(t, of(method+"_accuracy"), oracle, method)
	}
	require.InDelta(t, (paced-plain)/(oracle-plain), of("self_paced_gap_closed"), 1e-12)
	require.InDelta(t, 2/(1/of("self_paced_precision")+1/of("self_paced_recall")), of("self_paced_f1"), 1e-12)
	require.Greater(t, of("self_paced_f1"), 0.85)
	require.Greater(t, of("self_paced_findings_f1"), 0.85)
	require.InDelta(t, 0.4, of("self_paced_estimated_share"), 0.1) // the digits are soon memorized
	require.NotContains(t, report.Metrics, "40_flipped_plain_f1")
}

func TestPlainNetworkIsThatOfARun(t *testing.T) {
	data, err := openNoisyData("", true)
	require.NoError(t, err)
	study := noiseStudy{noisyData: data}
	study.recipe.Steps, study.recipe.Seed = 30, 7
	images := study.labelled("40% flipped", 7)
	want, err := study.apply(t.Context(), unweighted, images)
	require.NoError(t, err)
	var got []float64
	require.NoError(t, study.trainPlainly(t.Context(), images, 30, 3, func(n plainNetwork) error {
		accuracy, err := n.accuracy(study.heldOut)
		got = append(got, accuracy)
		return err
	}))
	require.Len(t, got, 3)
	require.Equal(t, want.accuracy, got[2])
}

func TestFoldsShareNoRow(t *testing.T) {
	images := &dataset.Images{Height: 1, Width: 1, Channels: 1, Pixels: []uint8{0, 1, 2, 3, 4, 5, 6}, Labels: []int{0, 1, 2, 3, 4, 5, 6}}
	var all []int
	for fold := range 3 {
		rest, own, rows := noiseStudy{}.splitFold(images, fold, 3)
		require.Equal(t, rows, own.Labels)
		require.ElementsMatch(t, images.Pixels, append(rest.Pixels, own.Pixels...))
		all = append(all, rows...)
	}
	require.ElementsMatch(t, images.Labels, all)
}

func TestDistancesFromMeans(t *testing.T) {
	images := &dataset.Images{Height: 1, Width: 1, Channels: 1, Classes: 3, Pixels: []uint8{0, 3, 9, 9}, Labels: []int{0, 0, 0, 2}}
	require.Equal(t, []float64{16, 1, 25, 0}, distancesFromMeans(images))
}

// humanFolder has CIFAR-10N's layout, with blue and red images. Every fifth of the
// worst labels is wrong. The table has old replaced.
func humanFolder(t *testing.T, old, replacement string) string {
	t.Helper()
	dir, text := t.TempDir(), "file,clean_label,aggre_label,random_label1,random_label2,random_label3,worse_label\n"
	for i := range 30 {
		class, picture := i%2, image.NewRGBA(image.Rect(0, 0, 1, 1))
		picture.SetRGBA(0, 0, color.RGBA{uint8(200 * class), uint8(i), uint8(200 - 200*class), 255})
		name := fmt.Sprintf("test/%s/%d.png", []string{"blue", "red"}[class], i)
		if i < 20 {
			name = strings.Replace(name, "test", "train", 1)
			text += name + strings.Repeat(fmt.Sprint(",", class), 5) + fmt.Sprintf(",%d\n", (class+i%5/4)%2)
		}
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		file, err := os.Create(filepath.Join(dir, name))
		require.NoError(t, err)
		require.NoError(t, png.Encode(file, picture))
		require.NoError(t, file.Close())
	}
	require.NoError(t, os.WriteFile(filepath.Join(dir, humanFile), []byte(strings.Replace(text, old, replacement, 1)), 0o600))
	return dir
}

func TestNoisyLabelsOnHumanLabels(t *testing.T) {
	t.Setenv("SPL_PYTHON", filepath.Join(t.TempDir(), "absent"))
	settings := Settings{Data: humanFolder(t, "", ""), Repeats: 1, Steps: 20, Cases: []string{"worst"}}
	data, err := openNoisyData(settings.Data, true)
	require.NoError(t, err)
	red := data.clean.Image(1)
	require.Equal(t, []uint8{200, 1, 0}, []uint8{red[0], red[256], red[512]})

	report, err := Run(t.Context(), "noisy-labels", settings)
	require.NoError(t, err, "no method needs Python unless it is named")
	require.Equal(t, 1.0, report.Metrics["worst_oracle_accuracy"])
	for _, method := range []string{"pairs", "one_cutoff", "linear", "huber", "spld", "spcl"} {
		require.Contains(t, report.Metrics, "worst_"+method+"_recall")
	}

	settings.Methods = []string{"cleanlab"}
	_, err = Run(t.Context(), "noisy-labels", settings)
	require.ErrorContains(t, err, "SPL_PYTHON")
}

func TestNoisyLabelsNameBadData(t *testing.T) {
	for want, dir := range map[string]string{
		"row 2 has the clean_label 2,":   humanFolder(t, "red/1.png,1", "red/1.png,2"),
		"row 2 has the clean_label 0.5,": humanFolder(t, "red/1.png,1", "red/1.png,0.5"),
		"worse_label":                    humanFolder(t, "worse_label", "other"),
		"lost.png":                       humanFolder(t, "red/1.png", "red/lost.png"),
		"or CIFAR-10N":                   t.TempDir(),
	} {
		_, err := Run(t.Context(), "noisy-labels", Settings{Data: dir})
		require.ErrorContains(t, err, want)
	}
}

// tinyWeights returns a file that can stand in for a pretrained network.
func tinyWeights(t *testing.T, data string) string {
	t.Helper()
	out := t.TempDir()
	_, err := run.Train(t.Context(), run.Settings{Data: data, Out: out, Recipe: run.Recipe{Model: "resnet", Size: 8, Steps: 2, Regularizer: "none"}})
	require.NoError(t, err)
	return filepath.Join(out, "model.safetensors")
}

func TestNoisyLabelsOnResNets(t *testing.T) {
	data := humanFolder(t, "", "")
	for network, settings := range map[string]Settings{"A tiny ResNet": {Model: "ResNet", Steps: 10}, "The head of a frozen": {Pretrained: tinyWeights(t, data), Steps: 100}} {
		settings.Data, settings.Repeats, settings.Cases = data, 1, []string{"worst"}
		report, err := Run(t.Context(), "noisy-labels", settings)
		require.NoError(t, err)
		require.Contains(t, report.Findings[0], network)
		require.Equal(t, 1.0, report.Metrics["worst_oracle_accuracy"], network)
		require.Contains(t, report.Metrics, "worst_self_paced_estimated_share")
	}
	_, err := Run(t.Context(), "noisy-labels", Settings{Model: "mlp", Pretrained: "any"})
	require.ErrorContains(t, err, "choose mlp or resnet")
	_, err = Run(t.Context(), "paces", Settings{Model: "resnet"})
	require.ErrorContains(t, err, "chooses its own model")
}
