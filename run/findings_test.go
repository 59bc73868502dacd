package run

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset/noisy"
)

// found returns, for each image of an IDX set, 0 if a finding calls its label wrong and 1 if none does.
func found(result *Result) []float64 {
	kept := slices.Repeat([]float64{1}, result.Samples)
	for _, f := range result.Findings {
		if id, _ := strconv.Atoi(f.ID); f.Score >= 0.5 {
			kept[id-1] = 0
		}
	}
	return kept
}

func TestASmallSetIsJudgedOutOfFold(t *testing.T) {
	clean := digits(600, 1)
	settings := Settings{Images: noisy.Flip(clean, 0.2, rand.New(rand.NewPCG(1, 1))), Recipe: Recipe{Hidden: []int{64}, Steps: 400}}
	folds := 0
	settings.Preparing = func(string, int, int) { folds++ }
	result, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, 5, folds)
	require.Greater(t, f1(found(result), settings.Images.Labels, clean.Labels), 0.6)
	require.InDelta(t, 0.2, *result.WrongShare, 0.08)
	right := 0
	for _, f := range result.Findings[:40] {
		if id, _ := strconv.Atoi(f.ID); f.Suggestion == strconv.Itoa(clean.Labels[id-1]) {
			right++
		}
	}
	require.Greater(t, right, 30)

	settings.Folds, settings.Steps = 1, 20
	result, err = Train(t.Context(), settings)
	require.NoError(t, err)
	require.Contains(t, strings.Join(result.Notes, "\n"), "soon memorizes so few images")
	settings.Folds, settings.Regularizer = 0, none
	result, err = Train(t.Context(), settings)
	require.NoError(t, err)
	require.NotEmpty(t, result.Findings)
	require.Equal(t, 5, folds, "neither trains any")
}

func TestCorrectionsAreTrainedOnAndKeepTheirWeight(t *testing.T) {
	clean := digits(400, 1)
	images := noisy.Flip(clean, 0.2, rand.New(rand.NewPCG(1, 1)))
	settings := Settings{Images: images, Out: t.TempDir(), Folds: 1, Recipe: Recipe{Hidden: []int{32}, Steps: 200, WarmUp: 40, Cutoff: 1}}
	first, err := Train(t.Context(), settings)
	require.NoError(t, err)
	header, rows := table(t, files(t, settings.Out)[audit.FindingsFile])
	require.Equal(t, "id file kind score label suggestion", strings.Join(header[:6], " "))
	require.Contains(t, files(t, settings.Out), audit.PageFile)

	// The first finding is accepted, the second rejected, and the third image removed.
	rows[2][5] = ""
	text := strings.Join(header, ",") + ",decision\n"
	for i, decision := range []string{"accept", "reject", "accept"} {
		text += strings.Join(rows[i], ",") + "," + decision + "\n"
	}
	rejected, _ := strconv.Atoi(rows[1][0])
	require.Zero(t, first.Weights[rejected-1])
	labels := slices.Clone(images.Labels)
	settings.Out, settings.Corrections = t.TempDir(), textFile(t, text)
	second, err := Train(t.Context(), settings)
	require.NoError(t, err)
	require.Equal(t, labels, images.Labels, "the caller's images stay as they are")
	_, weights := table(t, files(t, settings.Out)["weights.csv"])
	got := map[string][]string{}
	for _, row := range weights {
		got[row[0]] = []string{row[1], row[3]}
	}
	require.Equal(t, [][]string{{rows[0][5], "1"}, {rows[1][4], "1"}, nil}, [][]string{got[rows[0][0]], got[rows[1][0]], got[rows[2][0]]})
	require.False(t, slices.ContainsFunc(second.Findings, func(f audit.Finding) bool { return f.ID == rows[1][0] }))

	settings.Resume, settings.Corrections = true, ""
	_, err = Train(t.Context(), settings)
	require.ErrorContains(t, err, "corrections is unset")
}

func TestCorrectionsReachAHeldOutShareAndLeaveItTheSame(t *testing.T) {
	settings := Settings{Images: digits(40, 1), ValShare: 0.25, Out: t.TempDir(), Folds: 1, Recipe: Recipe{Hidden: []int{4}, Steps: 2}}
	run := func() (ids []string, confusion string) {
		_, err := Train(t.Context(), settings)
		require.NoError(t, err)
		_, rows := table(t, files(t, settings.Out)["weights.csv"])
		for _, row := range rows {
			ids = append(ids, row[0])
		}
		return ids, files(t, settings.Out)["confusion.csv"]
	}
	want, _ := run()
	text := "id,kind,label,suggestion,decision\n"
	for i, label := range settings.Images.Labels {
		if label != 3 {
			text += fmt.Sprintf("%d,label,%d,3,accept\n", i+1, label)
		}
	}
	settings.Out, settings.Corrections = t.TempDir(), textFile(t, text)
	got, confusion := run()
	require.Equal(t, want, got)
	_, rows := table(t, confusion)
	for label, row := range rows {
		require.Equal(t, label == 3, strings.Trim(strings.Join(row[1:], ""), "0") != "", row)
	}
}

func TestAModelTooWeakToJudgeSaysSo(t *testing.T) {
	result, err := Train(t.Context(), Settings{Images: digits(40, 1), Recipe: Recipe{Hidden: []int{4}, Steps: 20}})
	require.NoError(t, err)
	require.Contains(t, strings.Join(result.Notes, "\n"), "too weak to judge")

	result, err = Train(t.Context(), Settings{Images: digits(400, 1), Folds: 1, Recipe: Recipe{Hidden: []int{16}, Steps: 20, Rate: 0.001}})
	require.NoError(t, err)
	require.Contains(t, strings.Join(result.Notes, "\n"), "too unsure to blame their labels")
}
