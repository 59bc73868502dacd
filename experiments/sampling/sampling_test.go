package sampling

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/plot"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/sampler"
)

// pets has one cat and two dogs that count, and a yak that does not.
func pets() (*dataset.Set, *sampler.Examples) {
	set := &dataset.Set{
		Classes: []dataset.Class{{Name: "=cat"}, {Name: "dog"}, {Name: "yak"}},
		Examples: []dataset.Example{
			{ID: "=cat", Objects: []dataset.Object{{Class: 0}, {Class: 1, Difficult: true}, {Class: 2, Crowd: true}}},
			{ID: "007", Objects: []dataset.Object{{Class: 1}, {Class: 1}}},
			{ID: "stray"},
		},
	}
	return set, set.ForSampler([]float64{1, 2, 3})
}

// Until its share grows, the classic curriculum draws only the easiest image.
var easiestOnly = sampler.Settings{Kind: sampler.Classic, Steps: 2, Batch: 2, Ramp: 1000}

func TestTableLeavesOutIgnoredObjects(t *testing.T) {
	set, examples := pets()
	c, err := Compare(t.Context(), set, examples, easiestOnly, sampler.Classic)
	require.NoError(t, err)
	require.Equal(t, []int{4, 0, 0}, c.Runs[0].Objects)
	header, rows := c.Table()
	require.Equal(t, []string{"class", "in the data", "classic"}, header)
	require.Equal(t, [][]string{{"dog", "2", "0"}, {"'=cat", "1", "4"}}, rows)
}

func TestExportIsWholeOrAbsent(t *testing.T) {
	set, examples := pets()
	path := filepath.Join(t.TempDir(), "schedule.csv")
	stopped, cancel := context.WithCancel(t.Context())
	cancel()
	require.ErrorIs(t, Export(stopped, path, set, examples, easiestOnly), context.Canceled)
	require.NoFileExists(t, path)

	require.NoError(t, Export(t.Context(), path, set, examples, easiestOnly))
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, "step,index,id\n0,0,'=cat\n0,0,'=cat\n1,0,'=cat\n1,0,'=cat\n", string(file))
}

func TestDroppingOneApostropheGivesTheID(t *testing.T) {
	for id, cell := range map[string]string{"a": "a", "=a": "'=a", "'a": "''a", "'=a": "''=a"} {
		require.Equal(t, cell, idCell(id))
	}
}

// The classes are nearly equal in the data, so only what is drawn can tell.
func TestAStarvedClassStaysInSight(t *testing.T) {
	set, _ := pets()
	for cats, wantLog := range map[int]bool{10: true, 1000: false, 0: false} {
		c := Comparison{Set: set, Runs: []*sampler.Summary{{Objects: []int{cats, 5000, 0}}}}
		p, err := c.ObjectsFigure()
		require.NoError(t, err)
		require.Equal(t, wantLog, p.Y.Scale != plot.LinearScale{}, "%d cats", cats)
	}
}
