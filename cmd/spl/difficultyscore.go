package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scores"
	"github.com/go-spl/spl/models/difficulty"
)

type difficultyScoreCommand struct {
	imageFlags
	Model      string `placeholder:"FILE" help:"A model from spl difficulty fit (default: the built-in one)."`
	Out        string `short:"o" placeholder:"CSV" help:"File to write (default: standard output)."`
	Difficulty string `placeholder:"CSV" help:"Known scores, against which to measure Kendall's τ."`
	networkFlags
}

func (*difficultyScoreCommand) Help() string {
	return `Without --split, it scores every split. A score is about the share of the model's training images that are easier. The built-in model needs no class names. Its data: ` + difficulty.Default().Credit() + `

Examples:
  spl difficulty score --data VOC2007 --split trainval --out scores.csv
  spl difficulty score --data VOC2012 --split val --model model.json --difficulty human.csv --out scores.csv
  spl difficulty score --data photos --model model.json --pretrained squeezenet1_1.safetensors --out scores.csv`
}

type difficultyScoreResult struct {
	Images int       `json:"images"`
	IDs    []string  `json:"ids"`
	Scores []float64 `json:"scores"`
	Tau    *float64  `json:"kendall_tau,omitempty"`
	Out    string    `json:"out,omitempty"`
}

func (cmd *difficultyScoreCommand) Run(ctx context.Context, c *console) error {
	if err := checkOutFile(cmd.Out, []string{"id,score\n"}, cmd.Data, cmd.Difficulty, cmd.Model, cmd.Pretrained); err != nil {
		return err
	}
	result, err := cmd.score(ctx, c)
	if err != nil {
		return err
	}
	if cmd.Out != "" {
		if err := scores.WriteFile(cmd.Out, result.IDs, result.Scores); err != nil {
			return err
		}
	}
	if c.json {
		return printJSON(c, result)
	}
	report := c.stdout
	if cmd.Out == "" {
		report, err = c.stderr, scores.Write(c.stdout, result.IDs, result.Scores)
	} else {
		fmt.Fprintf(report, "Wrote      %s: %d scores from %.3g to %.3g\n", cmd.Out, result.Images, slices.Min(result.Scores), slices.Max(result.Scores))
	}
	if result.Tau != nil {
		fmt.Fprintf(report, "Kendall τ  %.4f against %s\n", *result.Tau, filepath.Base(cmd.Difficulty))
	}
	return err
}

func (cmd *difficultyScoreCommand) score(ctx context.Context, c *console) (result difficultyScoreResult, err error) {
	model := difficulty.Default()
	if cmd.Model != "" {
		if model, err = difficulty.Load(cmd.Model); err != nil {
			return result, err
		}
	}
	network, release, err := cmd.network(c)
	if err != nil {
		return result, err
	}
	defer release()
	if model, err = cmd.join(model, network); err != nil {
		return result, err
	}
	cmd.pixels = model.ReadsPixels()
	sets, err := cmd.openAll(c)
	if err != nil {
		return result, err
	}
	toScore := sets
	if model.ReadsPixels() {
		toScore = eachFileOnce(sets)
	}
	result.IDs, result.Scores, err = eachImageOnce(toScore, func(set *dataset.Set) ([]float64, error) { return estimate(ctx, c, model, set) })
	result.Images, result.Out = len(result.IDs), cmd.Out
	if err != nil || cmd.Difficulty == "" {
		return result, err
	}
	file, err := readScores(c, cmd.Difficulty)
	if err != nil {
		return result, err
	}
	_, known, err := eachImageOnce(sets, file.Align)
	if err == nil {
		result.Tau = agreement(c, result.Scores, known)
	}
	return result, err
}

// join gives a model that reads pixels its network.
func (cmd *difficultyScoreCommand) join(model *difficulty.Model, network *difficulty.Network) (*difficulty.Model, error) {
	if network == nil && !model.ReadsPixels() {
		return model, nil
	}
	joined, err := model.With(network)
	switch {
	case err == nil:
		return joined, nil
	case network == nil:
		return nil, fmt.Errorf("%w: give them with --pretrained", err)
	case !model.ReadsPixels():
		return nil, fmt.Errorf("%w: --pretrained goes with a --model from spl difficulty fit --pretrained", err)
	}
	return nil, fmt.Errorf("%s: %w", cmd.Pretrained, err)
}

// eachFileOnce leaves out the images that an earlier split has, since pixels are slow to score.
func eachFileOnce(sets []*dataset.Set) (fewer []*dataset.Set) {
	seen := map[[2]string]bool{}
	for _, set := range sets {
		rest := *set
		rest.Examples = nil
		for _, example := range set.Examples {
			if key := [2]string{example.ID, example.File}; !seen[key] || example.File == "" {
				seen[key], rest.Examples = true, append(rest.Examples, example)
			}
		}
		if rest.Len() > 0 || set.Len() == 0 {
			fewer = append(fewer, &rest)
		}
	}
	return fewer
}

// eachImageOnce joins the scores of splits that may overlap, as train and trainval do.
func eachImageOnce(sets []*dataset.Set, score func(*dataset.Set) ([]float64, error)) (ids []string, joined []float64, err error) {
	seen := map[string]float64{}
	for _, set := range sets {
		values, err := score(set)
		if err != nil {
			return nil, nil, err
		}
		for i, example := range set.Examples {
			switch earlier, found := seen[example.ID]; {
			case !found:
				seen[example.ID], ids, joined = values[i], append(ids, example.ID), append(joined, values[i])
			case earlier != values[i]:
				return nil, nil, fmt.Errorf("two splits of %s have the id %s, with different scores; choose one with --split", set.Source, example.ID)
			}
		}
	}
	return ids, joined, nil
}
