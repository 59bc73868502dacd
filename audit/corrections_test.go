package audit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/go-spl/spl/dataset"
)

const sample = "testdata/corrections-v1.csv"

func correct(t testing.TB, set *dataset.Set, text string) (*dataset.Set, []bool, error) {
	corrections, err := ReadCorrections(tempFile(t, "corrections.csv", text))
	if err != nil {
		return nil, nil, err
	}
	return Apply(set, corrections)
}

func TestTheStoredSampleCorrectsEveryKind(t *testing.T) {
	saved := readFile(t, sample)
	for name, text := range map[string]string{
		"as saved":      saved,
		"without zeros": strings.ReplaceAll(saved, "\n00", "\n"),
		"retyped":       "\ufeff" + strings.NewReplacer("accept", " Accept", "cat", "Cat", "\n", "\r\n", "'=", "=").Replace(saved),
		"semicolons":    strings.NewReplacer("a, ", "a, ", ",", ";", ".png", ".png", ".", ",").Replace(saved),
		"undecided":     saved + "001,,spurious,0.1,cat,,0,0,20,20,,,,,\n",
	} {
		set := twoCats(5)
		mask, err := dataset.MaskFromRuns(100, 60, []uint32{6000})
		require.NoError(t, err)
		set.Examples[0].Objects[0].Mask, set.Examples[0].Objects[1].Mask = mask, mask
		corrected, confirmed, err := correct(t, set, text)
		require.NoError(t, err, name)

		require.Equal(t, []dataset.Object{{Class: 1, Box: left, Mask: mask}, {Box: dataset.Box{X: 50, W: 20, H: 20}, Area: 400}}, corrected.Examples[0].Objects, name)
		require.Equal(t, []dataset.Object{{Box: right}, {Class: 2, Box: dataset.Box{Y: 40, W: 10.5, H: 10}, Area: 105}}, corrected.Examples[1].Objects, name)
		require.Equal(t, "004", corrected.Examples[2].ID, name)
		require.Equal(t, []bool{false, false, true, false}, confirmed, name)
		require.Equal(t, []string{"corrections: 5 accepted, 2 rejected, 1 images removed"}, corrected.Notes, name)
		require.Equal(t, []dataset.Object{{Box: left, Mask: mask}, {Box: right, Mask: mask}}, set.Examples[0].Objects, "the original is untouched")
	}
}

func TestLabelsAreChangedConfirmedOrRemovedInOrder(t *testing.T) {
	const text = "id,kind,label,suggestion,decision\n" +
		"001,label,cat,=dog,accept\n002,label,=dog,cat,reject\n003,label,\"a, \"\"b\"\"\",,accept\n" +
		"004,label,cat,=dog,accept\n004,label,=dog,cat,accept\n001,label,cat,=dog,accept\n"
	corrected, confirmed, err := correct(t, labelled(5), text)
	require.NoError(t, err)
	labels, err := labelsOf(corrected)
	require.NoError(t, err)
	require.Equal(t, []int{1, 1, 0, 1}, labels)
	require.Equal(t, []bool{true, true, true, false}, confirmed)
}

func TestCorrectionsThatDoNotFitAreRefused(t *testing.T) {
	header, _, _ := strings.Cut(readFile(t, sample), "\n")
	for row, want := range map[string]string{
		"001,,class,1,cat,=dog,0,0,20,20,,,,,maybe":    `row 1: the decision is "maybe"`,
		"001,,class,1,cat,=dog,0,0,20,20,,,,,":         "no decision in any row",
		"001,,colour,1,cat,=dog,0,0,20,20,,,,,accept":  `the kind is "colour"`,
		"001,,class,1,cat,=dog,0,0,20,,,,,,accept":     "x, y, width, height must be all empty",
		"001,,class,1,cat,=dog,0,0,20,wide,,,,,accept": `"wide"`,
		"001,,class,1,cat,=dog,,,,,,,,,accept":         "takes a label and a box",
		"001,,missing,1,,cat,,,,,,,,,accept":           "takes a suggestion and a suggested box",
		"001,,missing,1,,cat,,,,,500,0,9,9,accept":     "outside its 100×60 pixels",
		"009,,class,1,cat,=dog,0,0,20,20,,,,,accept":   `there is no image "009"`,
		"001,,class,1,cat,bird,0,0,20,20,,,,,accept":   `there is no class "bird"`,
		"001,,class,1,cat,=dog,2,0,20,20,,,,,accept":   `it has no "cat" at x 2`,
		"001,,spurious,1,=dog,,0,0,20,20,,,,,reject":   `it has no "=dog"`,
		"001,,label,1,cat,=dog,,,,,,,,,accept":         `its label is not "cat"`,
		"001,,image,1,,,,,,,,,,,accept":                "leave no image",
	} {
		_, _, err := correct(t, twoCats(1), header+"\n"+row+"\n")
		require.ErrorContains(t, err, want, row)
	}
	_, _, err := correct(t, twoCats(1), "id,kind,label,suggestion\n001,image,,\n")
	require.ErrorContains(t, err, "no column decision")
	_, _, err = correct(t, twoCats(5), strings.ReplaceAll(readFile(t, sample), "suggested_", "new "))
	require.ErrorContains(t, err, "no column suggested_x")
	_, _, err = correct(t, twoCats(1), "id,kind,label,suggestion,decision,version\n001,image,,,reject,2\n")
	require.ErrorContains(t, err, "upgrade spl")
}

func FuzzCorrections(f *testing.F) {
	f.Add(readFile(f, sample))
	f.Fuzz(func(t *testing.T, text string) {
		corrected, confirmed, err := correct(t, twoCats(5), text)
		if err != nil {
			return
		}
		require.Len(t, confirmed, corrected.Len())
		for _, e := range corrected.Examples {
			for _, o := range e.Objects {
				require.False(t, o.Box.Empty())
			}
		}
	})
}
