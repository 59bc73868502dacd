//go:build peer

package sampling

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/scores"
	"github.com/go-spl/spl/dataset/voc"
	"github.com/go-spl/spl/models/difficulty"
	"github.com/go-spl/spl/sampler"
)

// draws returns the people and the dining tables that each sampler draws with the
// paper's settings, as means over five seeds.
func draws(t *testing.T, set *dataset.Set, scores []float64) (people, tables map[sampler.Kind]float64) {
	const seeds = 5
	people, tables = map[sampler.Kind]float64{}, map[sampler.Kind]float64{}
	for seed := range uint64(seeds) {
		settings := sampler.Settings{Seed: seed + 1, Steps: 10000, Gamma: new(6e-5)}
		c, err := Compare(t.Context(), set, set.ForSampler(scores), settings, sampler.Uniform, sampler.Curriculum, sampler.Diverse, sampler.Inverse)
		require.NoError(t, err)
		for _, run := range c.Runs {
			people[run.Settings.Kind] += float64(run.Objects[slices.Index(set.ClassNames(), "person")]) / seeds
			tables[run.Settings.Kind] += float64(run.Objects[slices.Index(set.ClassNames(), "diningtable")]) / seeds
		}
	}
	t.Logf("people %v, tables %v", people, tables)
	return people, tables
}

func TestPascalVOC(t *testing.T) {
	dir := t.TempDir()
	for _, pack := range []string{"voc2007_annotations", "voc2012_annotations", "difficulty"} {
		out, err := exec.Command("tar", "-xf", "../../../shared/data/"+pack+".tar.xz", "-C", dir, "--no-same-owner").CombinedOutput()
		require.NoError(t, err, string(out))
	}
	read := func(year, split string) *dataset.Set {
		set, err := voc.Read(filepath.Join(dir, "VOCdevkit", "VOC"+year), split)
		require.NoError(t, err)
		return set
	}
	humanScores := func(set *dataset.Set) []float64 {
		human, _, err := scores.Load(filepath.Join(dir, "difficulty", "VSD_dataset.csv"), set)
		require.NoError(t, err)
		return human
	}

	t.Run("2012 draws as an independent program does", func(t *testing.T) {
		set := read("2012", "trainval")
		people, tables := draws(t, set, humanScores(set))
		for kind, want := range map[sampler.Kind][2]float64{
			sampler.Uniform: {29450, 2065}, sampler.Curriculum: {27480, 1790}, sampler.Diverse: {9670, 1880}, sampler.Inverse: {40010, 2820},
		} {
			require.InEpsilonSlice(t, want[:], []float64{people[kind], tables[kind]}, 0.1, kind)
		}
	})
	t.Run("2007 ranks the samplers as the paper does", func(t *testing.T) {
		train, set := read("2012", "train"), read("2007", "trainval")
		totals, all := map[string]int{}, 0
		for class, count := range set.Counts() {
			totals[set.Classes[class].Name], all = count, all+count
		}
		require.Equal(t, []int{12608, 4690, 215, 229}, []int{all, totals["person"], totals["diningtable"], totals["bus"]})

		model, err := difficulty.Fit(t.Context(), train, humanScores(train), difficulty.Settings{})
		require.NoError(t, err)
		estimated, err := model.Score(t.Context(), set)
		require.NoError(t, err)
		people, tables := draws(t, set, estimated.Scores)
		require.IsIncreasing(t, []float64{people[sampler.Diverse], people[sampler.Curriculum], people[sampler.Uniform], people[sampler.Inverse]})
		require.IsIncreasing(t, []float64{tables[sampler.Curriculum], tables[sampler.Diverse], tables[sampler.Uniform], tables[sampler.Inverse]})
	})
}

// The second of two workers follows the file by the manual's rules.
func TestPyTorchFollowsAnExportedSchedule(t *testing.T) {
	const snippet = `import csv, itertools, torch
place = {name: i for i, name in enumerate(ids)}
steps = itertools.groupby(csv.DictReader(open("schedule.csv", newline="")), key=lambda row: row["step"])
batches = [[place[row["id"].removeprefix("'")] for row in rows][rank::world_size] for _, rows in steps]
loader = torch.utils.data.DataLoader(dataset, batch_sampler=batches)
`
	set, examples := pets()
	dir, settings := t.TempDir(), sampler.Settings{Steps: 12}
	require.NoError(t, Export(t.Context(), filepath.Join(dir, "schedule.csv"), set, examples, settings))
	// The trainer's own order is not the set's.
	program := `dataset = ids = ["stray", "=cat", "007"]; rank, world_size = 1, 2` + "\n" + snippet +
		"import json; print(json.dumps([list(batch) for batch in loader]))"
	python := exec.Command(cmp.Or(os.Getenv("SPL_PYTHON"), "python3"), "-c", program)
	python.Dir, python.Stderr = dir, t.Output()
	out, err := python.Output()
	require.NoError(t, err)
	var got [][]string
	require.NoError(t, json.Unmarshal(out, &got))

	settings.Worker, settings.Workers = 1, 2
	worker, err := sampler.New(examples, settings)
	require.NoError(t, err)
	require.Len(t, got, 12)
	for _, batch := range got {
		want := worker.Next(nil)
		require.Equal(t, []string{set.Examples[want[0]].ID, set.Examples[want[1]].ID}, batch)
	}
}
