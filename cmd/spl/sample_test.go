package main

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// petFolder writes three VOC files and their scores. The easiest image, b, has two
// cats and a difficult dog; c has no objects.
func petFolder(t *testing.T) (data, scores string) {
	t.Helper()
	object := func(name string, side, difficult int) string {
		return fmt.Sprintf(`<object><name>%s</name><difficult>%d</difficult>
			<bndbox><xmin>1</xmin><ymin>1</ymin><xmax>%d</xmax><ymax>%[3]d</ymax></bndbox></object>`, name, difficult, side)
	}
	data, scores = t.TempDir(), filepath.Join(t.TempDir(), "scores.csv")
	for id, objects := range map[string]string{
		"a": object("dog", 10, 0), "b": object("cat", 90, 0) + object("cat", 50, 0) + object("dog", 5, 1), "c": "",
	} {
		text := "<annotation><size><width>100</width><height>100</height></size>" + objects + "</annotation>"
		require.NoError(t, os.WriteFile(filepath.Join(data, id+".xml"), []byte(text), 0o600))
	}
	require.NoError(t, os.WriteFile(scores, []byte("id,score\nc,4\nb,2.5\na,7\n"), 0o600))
	return data, scores
}

func TestSampleReportsItsSchedule(t *testing.T) {
	data, scores := petFolder(t)
	out := filepath.Join(t.TempDir(), "schedule.csv")
	got := splJSON[struct {
		Objects map[string]int `json:"objects"`
		Mean    float64        `json:"mean_difficulty"`
		Gamma   float64        `json:"gamma"`
	}](t, "", "sample", "--data", data, "--difficulty", scores, "--steps", "50", "--batch", "3", "--out", out)

	file, err := os.ReadFile(out)
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(file))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 151)
	drawn := map[string]int{}
	for i, row := range rows[1:] {
		require.Equal(t, []string{strconv.Itoa(i / 3), strconv.Itoa(strings.Index("abc", row[2]))}, row[:2])
		drawn[row[2]]++
	}
	require.Equal(t, map[string]int{"cat": 2 * drawn["b"], "dog": drawn["a"]}, got.Objects)
	require.InDelta(t, (7*float64(drawn["a"])+2.5*float64(drawn["b"])+4*float64(drawn["c"]))/150, got.Mean, 1e-12)
	require.Equal(t, 0.02, got.Gamma)
}

func TestSampleTakesZeroForAlphaAndGamma(t *testing.T) {
	data, scores := petFolder(t)
	dogs := func(args ...string) int {
		args = append([]string{"sample", "--data", data, "--difficulty", scores, "--steps", "200", "--gamma", "0"}, args...)
		return splJSON[sampleResult](t, "", args...).Objects["dog"]
	}
	require.Zero(t, dogs("--sampler", "Curriculum"), "the hardest image keeps a weight of 0")
	require.Greater(t, dogs("--alpha", "0"), 400, "the classes are drawn equally, at two cats an image")
}

func TestSampleBalancesWithoutScores(t *testing.T) {
	data, _ := petFolder(t)
	sample := func(args ...string) sampleResult {
		return splJSON[sampleResult](t, "", append([]string{"sample", "--data", data, "--steps", "200", "--sampler"}, args...)...)
	}
	got := sample("Balanced")
	require.Zero(t, got.MeanDifficulty)
	require.InDelta(t, got.Objects["cat"], got.Objects["dog"], 12)
	// The image without objects is the only one that is not repeated.
	require.Greater(t, sample("repeat-factor", "--threshold", "1").Objects["cat"], sample("repeat-factor").Objects["cat"])
}

func TestSampleNeedsNoData(t *testing.T) {
	out := t.TempDir()
	args := []string{"sample", "--steps", "300", "--scaling", "rank"}
	got := splJSON[sampleResult](t, "", append(args, "--out", out)...)
	for _, name := range []string{"schedule.csv", "objects.csv", "objects.png", "difficulty.png"} {
		require.Contains(t, got.Files, filepath.Join(out, name))
		require.FileExists(t, filepath.Join(out, name))
	}
	require.Equal(t, got.Objects, splJSON[sampleResult](t, "", args...).Objects)
	require.NotEqual(t, got.Objects, splJSON[sampleResult](t, "", append(args, "--seed", "2")...).Objects)
	require.Contains(t, spl(t, "", args...).stdout, "diverse, for 300 batches of 4")
}

func TestSampleRefusesBadInput(t *testing.T) {
	data, scores := petFolder(t)
	require.NoError(t, os.WriteFile(scores, []byte("id,score\nc,4\na,7\n"), 0o600))
	whole := evalFile(t, "objects.csv", "id,score\na,1\nb,2\nc,3\n")
	for cause, args := range map[string][]string{
		`"easy"`: {"--sampler", "easy"}, "--steps is 0": {"--steps", "0"}, "--k is 0": {"--k", "0"},
		"alpha is 2": {"--alpha", "2"}, "gamma is -1": {"--gamma", "-1"}, "train and val": {"--split", "test"},
		"figures too":             {"--out", filepath.Join(data, "objects.png")},
		"a preview takes":         {"--data", data, "--difficulty", whole, "--steps", "5000000000"},
		"too many for a schedule": {"--data", data, "--difficulty", whole, "--steps", "500000000", "--out", t.TempDir()},
		"input " + whole:          {"--data", data, "--difficulty", whole, "--out", filepath.Dir(whole)},
		"would overwrite":         {"--data", data, "--difficulty", scores, "--out", scores},
		"scores.csv":              {"--data", data, "--difficulty", scores},
	} {
		requireFailure(t, spl(t, "", append([]string{"sample"}, args...)...), cause)
	}
}

func TestSampleSaysWhatItAssumed(t *testing.T) {
	got := spl(t, "", "sample", "--steps", "10", "--sampler", "curriculum", "--alpha", "0.3", "--k", "2", "--ramp", "5")
	require.Zero(t, got.code, got.stderr)
	require.Contains(t, got.stderr, "generated scenes")
	require.Contains(t, got.stderr, "the curriculum sampler does not use --alpha, --ramp\n")
	require.NotContains(t, got.stdout, "at the start", "40 draws are one stretch")
}

func TestSampleQuotesControlCharacters(t *testing.T) {
	data := evalFile(t, "truth.json", strings.Replace(evalTruth, `"cat"`, `"c\u001bat"`, 1))
	require.Contains(t, spl(t, "", "sample", "--data", data, "--steps", "10").stdout, `"c\x1bat"`)
}

func TestAnEmptyPathIsNotTheDefault(t *testing.T) {
	for _, args := range [][]string{
		{"sample", "--data"},
		{"sample", "--difficulty"},
		{"difficulty", "score", "--model"},
		{"eval", "--detections", "found.json", "--data"},
		{"eval", "--detections", "found.json", "--data", "truth.json", "--difficulty"},
	} {
		requireFailure(t, spl(t, "", append(args, "")...), args[len(args)-1]+" is empty")
	}
}
