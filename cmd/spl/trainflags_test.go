package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/internal/output"
	"github.com/go-spl/spl/run"
)

func parser(t *testing.T, commands *cli) *kong.Kong {
	parser, err := kong.New(commands, kong.Vars{"regularizers": "", "version": ""})
	require.NoError(t, err)
	return parser
}

// outcomeOf trains without a folder, and returns what was learned: not the settings, which any flag would change.
func outcomeOf(t *testing.T, flags string) string {
	t.Helper()
	var commands cli
	_, err := parser(t, &commands).Parse(strings.Fields("train --out unused " + flags))
	require.NoError(t, err, flags)
	settings, err := commands.Train.settings(commands.Seed)
	require.NoError(t, err, flags)
	settings.Out = ""
	result, err := run.Train(t.Context(), settings)
	require.NoError(t, err, flags)
	outcome, err := json.Marshal([]any{result.Losses, result.Weights, result.Log, result.WrongShare})
	require.NoError(t, err)
	return string(outcome)
}

// flagFixtures writes small data sets and tables into the working folder.
func flagFixtures(t *testing.T) {
	t.Chdir(t.TempDir())
	rng := rand.New(rand.NewPCG(1, 1))
	scores, edges := "id,score\n", "from,to\n"
	for _, split := range []string{"photos/train", "photos/val", "photos/test", "others"} {
		for i := range 24 {
			picture := image.NewRGBA(image.Rect(0, 0, 16, 16))
			for j := range picture.Pix {
				picture.Pix[j] = uint8(rng.IntN(128) + (i%2+i/21)%2*120*(j/4%2))
			}
			id := fmt.Sprintf("%s/%d/%d", split, i%2*(1+i/18), i)
			require.NoError(t, output.File(id+".png", func(w io.Writer) error { return png.Encode(w, picture) }))
			if id, ok := strings.CutPrefix(id, "photos/"); ok && split == "photos/train" {
				if scores += fmt.Sprintf("%s,%d\n", id, i*i); i > 0 {
					edges += id + ",train/0/0\n"
				}
			}
		}
	}
	training, _, err := scenes.Generate(scenes.Settings{Train: 2, Val: 1, Size: 48})
	require.NoError(t, err)
	require.NoError(t, errors.Join(training.Write("scenes"), os.WriteFile("scores.csv", []byte(scores), 0o600), os.WriteFile("edges.csv", []byte(edges), 0o600)))
	require.NoError(t, os.WriteFile("corrections.csv", []byte("id,kind,label,suggestion,decision\ntrain/0/0,label,0,1,accept\n"), 0o600))
	require.Zero(t, spl(t, "", strings.Fields("train --data photos --model resnet --steps 2 --out start")...).code)
}

func TestEveryTrainFlagChangesTheOutcome(t *testing.T) {
	flagFixtures(t)
	const (
		mlp        = "--data photos --hidden 4 --steps 12 --batch 6 --validations 1"
		soft       = mlp + " --regularizer linear --cutoff 1"
		sampled    = mlp + " --sampler diverse --difficulty scores.csv"
		resnet     = "--data photos --model resnet --steps 2 --validations 1"
		pretrained = resnet + " --pretrained start/model.safetensors"
		detector   = "--data scenes --model faster-rcnn --steps 1 --batch 1 --size 32 --val-split none"
	)
	changes := map[string][2]string{ // the flags without it, and what is added
		"model": {"--data photos --steps 2", "resnet"}, "data": {mlp, "others"}, "split": {mlp, "test"},
		"val-split": {mlp, "test"}, "val-data": {mlp, "others"}, "val-share": {mlp, "0.25"},
		"preset":   {detector + " --backbone tiny --max-size 48", "voc"},
		"backbone": {resnet + " --batch 2 --steps 1 --val-split none", "resnet18"}, "pretrained": {resnet, "start/model.safetensors"}, "freeze": {pretrained + " --optimizer sgd", ""},
		"size": {resnet, "24"}, "max-size": {detector, "24"}, "hidden": {"--data photos --steps 2", "5"}, "dropout": {mlp, "0"}, "no-augment": {resnet, ""},
		"jitter": {detector, "0"},

		"corrections": {mlp, "corrections.csv"}, "folds": {mlp, "1"},
		"sampler": {mlp, "uniform"}, "difficulty": {mlp + " --sampler curriculum", "scores.csv"},
		"alpha": {sampled, "0.9"}, "sampler-gamma": {sampled, "0"}, "k": {sampled, "1"}, "scaling": {sampled, "rank"},
		"difficulty-from-losses": {mlp + " --sampler curriculum", ""}, "repeat-threshold": {mlp + " --sampler repeat-factor", "0.01"},

		"regularizer": {mlp, "exp"}, "gamma": {mlp + " --regularizer mcp", "9"}, "warm-up": {soft, "2"},
		"pace": {mlp, "share"}, "cutoff": {mlp + " --pace cutoff", "0.9"}, "share": {mlp + " --pace share", "0.6"},

		"group": {soft, "classes --norm half"}, "clusters": {soft + " --group clusters --norm half", "2"}, "diversity": {soft + " --group classes --norm half", "9"},
		"norm": {mlp + " --cutoff 0.9 --group classes --diversity 0.3", "half"}, "region": {soft + " --difficulty scores.csv", ""}, "curriculum": {soft, "scores.csv"},
		"budget": {soft + " --curriculum scores.csv", "99"}, "order": {soft, "edges.csv"}, "graph": {soft, "edges.csv"},
		"smoothness": {soft + " --graph edges.csv", "50"},

		"steps": {mlp, "13"}, "batch": {mlp, "7"}, "optimizer": {mlp, "adamw"}, "rate": {mlp, "0.01"}, "decay": {mlp, "constant"},
		"rate-warm-up": {mlp, "5"}, "weight-decay": {mlp, "0.1"}, "clip": {mlp, "0.01"}, "validations": {mlp, "3"}, "seed": {mlp, "2"},
	}
	elsewhere := []string{
		"out",
		"resume", "checkpoint-every", // TestTrainResumesAfterAnInterrupt and TestCheckpointsComeAsOftenAsAsked
		"device", "plugin", "replicas", "precision", // TestDeviceFlagsChangeTheRun
		"deterministic", // which needs a GPU
	}
	commands := parser(t, &cli{}).Model.Children
	for _, flag := range commands[slices.IndexFunc(commands, func(c *kong.Node) bool { return c.Name == "train" })].Flags {
		_, tested := changes[flag.Name]
		require.True(t, tested || slices.Contains(elsewhere, flag.Name), "--%s has no test", flag.Name)
	}
	without := map[string]string{}
	for flag, change := range changes {
		if without[change[0]] == "" {
			without[change[0]] = outcomeOf(t, change[0])
		}
		assert.True(t, without[change[0]] != outcomeOf(t, change[0]+" --"+flag+" "+change[1]), "--%s changes nothing", flag)
	}
	require.True(t, without[mlp] == outcomeOf(t, mlp), "or the comparisons could not fail")
}

// watcher calls a function for each write.
type watcher func(text string)

func (w watcher) Write(p []byte) (int, error) {
	w(string(p))
	return len(p), nil
}

func TestCheckpointsComeAsOftenAsAsked(t *testing.T) {
	for every, want := range map[string]string{"3": "step 4:", "7": "step 8:"} {
		out, first := t.TempDir(), ""
		log := watcher(func(line string) { // a log gets a line for each twentieth of the run
			if _, err := os.Stat(filepath.Join(out, "checkpoint.zip")); err == nil {
				first = cmp.Or(first, line)
			}
		})
		args := []string{"train", "--hidden", "4", "--steps", "20", "--checkpoint-every", every, "--out", out}
		require.Zero(t, execute(t.Context(), args, &console{stdout: io.Discard, stderr: log}))
		require.Contains(t, first, want)
	}
}
