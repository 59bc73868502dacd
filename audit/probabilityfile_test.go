package audit

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/dataset"
)

// The files testdata/*.npy hold these too. NumPy wrote them.
var someProbabilities = mat.NewDense(4, 3, []float64{0.75, 0.25, 0, 0, 1, 0, 0.125, 0.125, 0.75, 0.25, 0.5, 0.25})

func fourPets() *dataset.Set {
	set := labelled(4)
	set.Classes = []dataset.Class{{Name: "cat"}, {Name: "dog"}, {Name: "fox"}}
	return set
}

func TestMatricesOfEveryFloatAndOrderAreRead(t *testing.T) {
	for _, name := range []string{"float16", "float32", "float64", "fortran", "big-endian", "version2"} {
		got, notes, err := ReadProbabilities("testdata/"+name+".npy", fourPets())
		require.NoError(t, err, name)
		require.Equal(t, someProbabilities, got, name)
		require.Len(t, notes, 2, name)
	}
}

func TestTablesAreMatchedByNameOrElseByOrder(t *testing.T) {
	const rows = "0.75,0.25,0\n0,1,0\n0.125,0.125,0.75\n0.25,0.5,0.25\n"
	withIDs := func(header string, ids ...string) string {
		for line := range strings.Lines(rows) {
			header, ids = header+ids[0]+","+line, ids[1:]
		}
		return header
	}
	for text, assumptions := range map[string]int{
		"label,Fox,dog,cat,file\ncat,0.25,0.5,0.25,004.jpg\nfox,0.75,0.125,0.125,003.jpg\ndog,0,1,0,002.jpg\ncat,0,0.25,0.75,001.jpg\n": 0,
		withIDs("id,cat,dog,fox\n", "1", "2", "3", "4"):                         0,
		withIDs(",cat,dog,fox\n", "0", "1", "2", "3"):                           1,
		withIDs(",0,1,2\n", "0", "1", "2", "3"):                                 2,
		withIDs("photo,p0,p1,p2\n", "001.jpg", "002.jpg", "003.jpg", "004.jpg"): 1,
		"cat,dog,fox\n" + rows:                                                  1,
		"0,1,2\n" + rows:                                                        2,
		strings.ReplaceAll(rows, ",", " "):                                      2,
	} {
		got, notes, err := ReadProbabilities(tempFile(t, "p.csv", text), fourPets())
		require.NoError(t, err, text)
		require.Equal(t, someProbabilities, got, text)
		require.Equal(t, assumptions, strings.Count(strings.Join(notes, ""), "the data's order"), text)
	}
}

func TestWrongProbabilitiesAreRefused(t *testing.T) {
	matrix := readFile(t, "testdata/float32.npy")
	for want, file := range map[string][2]string{
		"apply a softmax":                     {"p.csv", strings.Repeat("2.5,-1.5,0\n", 4)},
		"image 001 add up to 1.5":             {"p.csv", strings.Repeat("0.5,0.5,0.5\n", 4)},
		"5 rows of 3 probabilities":           {"p.csv", strings.Repeat("0.5,0.5,0\n", 5)},
		`no column for the class "fox"`:       {"p.csv", "dog,cat,wolf\n" + strings.Repeat("0.5,0.5,0\n", 4)},
		"images without a score (3)":          {"p.csv", "id,cat,dog,fox\n001,1,0,0\n"},
		"not a file from numpy.save":          {"p.npy", strings.Repeat("0.5,0.5,0\n", 4)},
		"cut short":                           {"p.npy", matrix[:50]},
		"47 bytes of values, but 4×3 take 48": {"p.npy", matrix[:len(matrix)-1]},
		"must hold floats":                    {"p.npy", strings.Replace(matrix, "<f4", "<i4", 1)},
		"(12, )":                              {"p.npy", strings.Replace(matrix, "(4, 3)", "(12, )", 1)},
	} {
		_, _, err := ReadProbabilities(tempFile(t, file[0], file[1]), fourPets())
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, file[0])
	}
	_, _, err := ReadProbabilities("testdata/float32.npy", twoCats(4))
	require.ErrorContains(t, err, "needs detections")
}

func TestAgreementByChanceGetsANote(t *testing.T) {
	_, notes, err := ReadProbabilities(tempFile(t, "p.csv", "cat,dog,fox\n"+strings.Repeat("0,0.25,0.75\n", 4)), fourPets())
	require.NoError(t, err)
	require.Contains(t, notes[len(notes)-1], "agrees with only 25%")
}

func FuzzNPY(f *testing.F) {
	f.Add([]byte(readFile(f, "testdata/float16.npy")))
	f.Add([]byte(readFile(f, "testdata/version2.npy")))
	f.Fuzz(func(t *testing.T, file []byte) {
		if m, err := decodeNPY(file); err == nil {
			rows, columns := m.Dims()
			require.LessOrEqual(t, 2*rows*columns, len(file))
		}
	})
}
