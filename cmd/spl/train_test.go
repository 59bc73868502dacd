package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset/scenes"
	"github.com/go-spl/spl/run"
)

func TestTrainPassesEveryFlagOn(t *testing.T) {
	out := t.TempDir()
	args := append(strings.Fields(`train --model MLP --steps 300 --batch 50 --hidden 32,16 --dropout 0 --optimizer adamw --rate 0.01
		--regularizer scad --gamma 2.5 --warm-up 200 --cutoff 1.5 --seed 7 --device cpu --checkpoint-every 100 --out`), out)
	got := splJSON[map[string]any](t, "", args...)
	require.Greater(t, got["accuracy"], 0.7)
	require.Equal(t, out, got["out"])

	text, err := os.ReadFile(filepath.Join(out, "settings.json"))
	require.NoError(t, err)
	var written struct{ Settings run.Recipe }
	require.NoError(t, json.Unmarshal(text, &written))
	require.Equal(t, run.Recipe{
		Model: "mlp", Hidden: []int{32, 16}, Dropout: new(0.0), Steps: 300, Batch: 50, Optimizer: "adamw", Rate: 0.01,
		Regularizer: "scad", Gamma: 2.5, WarmUp: 200, Cutoff: 1.5, Seed: 7,
	}, written.Settings)

	requireFailure(t, spl(t, "", args...), "already holds a run")
	requireFailure(t, spl(t, "", append(args, "--resume", "--seed", "8")...), "seed is 8, not 7")
}

func TestTrainResumesAfterAnInterrupt(t *testing.T) {
	args := []string{"train", "--steps", "20", "--hidden", "8", "--regularizer", "none", "--out", t.TempDir()}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var stderr strings.Builder
	require.Equal(t, exitInterrupted, execute(ctx, args, &console{stderr: &stderr}))
	require.Contains(t, stderr.String(), "interrupted after step 0 of 20")

	got := spl(t, "", append(args, "--resume")...)
	require.Zero(t, got.code, got.stderr)
	require.Contains(t, got.stdout, "20 steps on 3000 images")
	require.NotContains(t, got.stdout, "Flagged")
}

func TestTrainRefusesBadFlags(t *testing.T) {
	for flags, want := range map[string]string{
		"--device tpu":     `device "tpu"`,
		"--model yolo":     `model "yolo"`,
		"--steps 0":        "--steps is 0",
		"--warm-up -3":     "--warm-up is -3",
		"--rate NaN":       "--rate is NaN",
		"--hidden 0":       "layer 1 has 0 units",
		"--dropout 1":      "dropout is 1",
		"--gamma 2":        "exp",
		"--val-split t10k": "data folder",
		"--rate 1e30":      "at step 2 the loss is not finite",
	} {
		requireFailure(t, spl(t, "", append([]string{"train", "--out", t.TempDir()}, strings.Fields(flags)...)...), want)
	}
}

func TestPredictOverwritesNeitherNetworkNorImages(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"checkpoint.zip", "weights.csv", "detections.json", "model.safetensors", "t10k-labels-idx1-ubyte.gz"} {
		path := filepath.Join(dir, name)
		require.NoError(t, os.WriteFile(path, nil, 0o600))
		requireFailure(t, spl(t, "", "predict", "--run", dir, "--data", dir, "--out", path), "would overwrite the input "+path)
	}
	requireFailure(t, spl(t, "", "predict", "--run", filepath.Join(dir, "model.safetensors"), "a.png"), "give the run's folder")
}

func TestDetectorIsTrainedAppliedAndScored(t *testing.T) {
	data, out := t.TempDir(), t.TempDir()
	training, heldOut, err := scenes.Generate(scenes.Settings{Train: 4, Val: 3, Size: 48, Classes: 2})
	require.NoError(t, err)
	require.NoError(t, training.Write(data))
	require.NoError(t, heldOut.Write(data))
	trained := splJSON[run.Metrics](t, "", append(strings.Fields(`train --preset voc --backbone tiny --size 48 --max-size 64 --no-augment
		--steps 40 --batch 2 --optimizer adamw --rate 0.001 --decay constant --rate-warm-up 0 --weight-decay 0.1 --clip 5 --validations 1
		--sampler curriculum --alpha 0.4 --sampler-gamma 0.1 --k 2 --scaling rank --regularizer hard --pace geometric --share 0.9 --region`),
		"--data", data, "--out", out)...)
	require.Positive(t, *trained.AP50)

	text, err := os.ReadFile(filepath.Join(out, "settings.json"))
	require.NoError(t, err)
	var written struct{ Settings run.Recipe }
	require.NoError(t, json.Unmarshal(text, &written))
	require.Equal(t, run.Recipe{
		Model: "faster-rcnn", Backbone: "tiny", Size: 48, MaxSize: 64, NoAugment: true, Steps: 40, Batch: 2, Optimizer: "adamw", Rate: 0.001,
		Decay: "constant", RateWarmUp: new(0), WeightDecay: new(0.1), Clip: new(5.0), Validations: 1,
		Sampler: "curriculum", Alpha: new(0.4), SamplerGamma: new(0.1), K: 2, Scaling: "rank",
		Regularizer: "hard", WarmUp: 20, Pace: "geometric", Share: 0.9, Seed: 1,
	}, written.Settings)

	type predicted struct {
		AP50       *float64
		Detections []struct{ ID, Class string }
		Files      []string
	}
	got := splJSON[predicted](t, "", "predict", "--run", out, "--data", data, "--draw", "2")
	require.Equal(t, trained.AP50, got.AP50)
	require.Len(t, got.Files, 3)
	require.FileExists(t, filepath.Join(out, "predictions", "000006.found.png"))
	require.Equal(t, trained.AP50, splJSON[run.Precision](t, "", "eval", "--data", data, "--split", "val", "--detections", got.Files[0]).AP50)

	one := splJSON[predicted](t, "", "predict", "--run", out, filepath.Join(data, "val", "000005.png"), "--out", filepath.Join(out, "found.csv"))
	require.Nil(t, one.AP50)
	require.Equal(t, got.Detections[:len(one.Detections)], one.Detections)
	requireFailure(t, spl(t, "", "predict", "--run", out, "--data", data, "--out", filepath.Join(data, "instances_val.json")), "would overwrite the input")
	requireFailure(t, spl(t, "", "predict", "--run", out, "--data", data, "--out", filepath.Join(out, "metrics.json")), "would overwrite the input")
}

func TestTrainSaysWhyCrowdsTeachNothing(t *testing.T) {
	data := evalFile(t, "a.json", `{"images":[{"id":1,"width":8,"height":8}],"categories":[{"id":1,"name":"rust"}],
		"annotations":[{"image_id":1,"category_id":1,"bbox":[1,1,4,4],"iscrowd":1}]}`)
	requireFailure(t, spl(t, "", "train", "--data", data, "--model", "faster-rcnn", "--out", t.TempDir()), "iscrowd 1", "set it to 0", "rust (1)")
}
