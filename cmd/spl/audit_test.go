package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/audit"
	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/coco"
	"github.com/go-spl/spl/dataset/scenes"
)

// faultyScenes writes scenes in which three discs are annotated as squares and one
// is left out, and detections of the truth. It returns the faulty images' ids.
func faultyScenes(t *testing.T) (data, detections string, faulty []string) {
	train, _, err := scenes.Generate(scenes.Settings{Train: 100, Size: 48, Classes: 3, MaxObjects: 1})
	require.NoError(t, err)
	var found []dataset.Detection
	for i := range train.Set.Examples {
		e := &train.Set.Examples[i]
		d := dataset.Detection{Image: i, Class: e.Objects[0].Class, Box: e.Objects[0].Box, Score: 0.99}
		if d.Class == 0 && len(faulty) < 4 {
			if e.Objects[0].Class, faulty = 1, append(faulty, e.ID); len(faulty) == 4 {
				e.Objects, d.Score = nil, 0.7
			}
		}
		found = append(found, d)
	}
	data, detections = t.TempDir(), filepath.Join(t.TempDir(), "found.json")
	require.NoError(t, train.Write(data))
	require.NoError(t, coco.WriteResults(detections, train.Set, found))
	return data, detections, faulty
}

func TestAuditFindsFaultsAndWritesTheCorrectedData(t *testing.T) {
	data, detections, faulty := faultyScenes(t)
	out := t.TempDir()
	report := splJSON[auditReport](t, "", "audit", "--data", data, "--detections", detections, "--out", out)
	require.Equal(t, map[audit.Kind]int{audit.WrongClass: 3, audit.Missing: 1}, report.Kinds)
	require.Equal(t, []string{filepath.Join(out, "findings.csv"), filepath.Join(out, "review.html")}, report.Files)

	// The table, with a column of decisions, is a file of corrections.
	text, err := os.ReadFile(report.Files[0])
	require.NoError(t, err)
	lines := strings.Split(string(text), "\n")
	reviewed := lines[0] + ",decision\n"
	for k, id := range faulty {
		require.True(t, strings.HasPrefix(lines[k+1], id+","), lines[k+1])
		reviewed += lines[k+1] + ",accept\n"
	}
	corrections, corrected := filepath.Join(t.TempDir(), "corrections.csv"), filepath.Join(t.TempDir(), "new")
	require.NoError(t, os.WriteFile(corrections, []byte(reviewed), 0o600))
	require.Contains(t, spl(t, "", "audit", "--data", data, "--corrections", corrections, "--out", corrected).stdout, "100 images")
	require.Contains(t, spl(t, "", "audit", "--data", corrected, "--detections", detections, "--out", out).stdout, "Flagged  0 ")
	require.Zero(t, splJSON[auditReport](t, "", "audit", "--data", data, "--detections", detections, "--corrections", corrections, "--out", out).Flagged)

	requireFailure(t, quiet(spl(t, "", "audit", "--data", data, "--corrections", corrections, "--out", corrected)), "new or empty")
	requireFailure(t, spl(t, "", "audit", "--data", data, "--corrections", corrections, "--out", filepath.Join(data, "new")), "within")
	require.NoError(t, os.WriteFile(report.Files[0], []byte(reviewed), 0o600))
	requireFailure(t, spl(t, "", "audit", "--data", data, "--detections", detections, "--out", out), "has been changed")
}

// quiet drops the notes, which leaves the last message.
func quiet(got outcome) outcome {
	got.stderr = got.stderr[strings.LastIndex(got.stderr, "spl: "):]
	return got
}

func TestAuditNeedsOneKindOfOutputThatFitsTheData(t *testing.T) {
	data, detections, _ := faultyScenes(t)
	line := []string{"audit", "--data", data, "--out", t.TempDir()}
	requireFailure(t, spl(t, "", line...), "--probabilities or --detections")
	requireFailure(t, spl(t, "", append(line, "--detections", detections, "--probabilities", detections)...), "together")
	requireFailure(t, spl(t, "", append(line, "--probabilities", detections)...), "needs detections")
}

func TestAuditFindsWrongLabelsFromProbabilities(t *testing.T) {
	dir, labels, probabilities := t.TempDir(), "file,label\n", "file,fox,dog,cat\n"
	for i := range 90 {
		label := i % 3
		if i < 6 {
			label = (i + 1) % 3
		}
		labels += fmt.Sprintf("%d.png,%s\n", i, []string{"cat", "dog", "fox"}[label])
		probabilities += fmt.Sprintf("%d.png,%s\n", i, []string{"0.01,0.04,0.95", "0.04,0.95,0.01", "0.95,0.01,0.04"}[i%3])
	}
	t.Chdir(dir)
	require.NoError(t, cmp.Or(os.WriteFile("labels.csv", []byte(labels), 0o600), os.WriteFile("p.csv", []byte(probabilities), 0o600)))
	got := spl(t, "", "audit", "--data", "labels.csv", "--probabilities", "p.csv", "--out", "out")
	require.Contains(t, got.stdout, "Flagged  6 likely faults in 90 images: 6 label", got.stderr)
	require.Contains(t, got.stderr, "cannot show the images")
	text, err := os.ReadFile(filepath.Join("out", "findings.csv"))
	require.NoError(t, err)
	require.Regexp(t, `\n4,4\.png,label,(1|0\.[5-9]\d*),fox,dog,`, string(text))
}
