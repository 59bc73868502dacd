package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/models/spmil"
	"github.com/go-spl/spl/spcl"
	"github.com/go-spl/spl/spld"
)

// A unit expresses a quantity of about size 1 in another way.
type unit struct{ scale, offset float64 }

func (u unit) of(x float64) float64 { return (math.Round(x*1024)/1024)*u.scale + u.offset } // no digit is lost to an offset

// lines returns a header, and n lines of cells from a seeded source.
func lines(header string, n int, row func(i int, rng *rand.Rand) []float64) string {
	text, rng := header+"\n", rand.New(rand.NewPCG(1, 2))
	for i := range n {
		text += strings.ReplaceAll(strings.Trim(fmt.Sprint(row(i, rng)), "[]"), " ", ",") + "\n"
	}
	return text
}

func every(n, i int) float64 { return float64(1 - min(i%n, 1)) }

// An answer is what a unit must not change: a list exactly, and a figure to within 5%.
type answer struct {
	list   string
	figure float64
}

func fitted(x, y bool, flags ...string) func(*testing.T, unit) answer {
	return func(t *testing.T, u unit) answer {
		ofX, ofY := unit{scale: 1}, unit{scale: 1}
		if x {
			ofX = u
		}
		if y {
			ofY = u
		}
		table := lines("a,b,y", 80, func(i int, rng *rand.Rand) []float64 {
			a, b, noise := rng.NormFloat64(), rng.NormFloat64(), 2*rng.Float64()-1
			if !y && strings.Contains(fmt.Sprint(flags), "loss") {
				a += math.Copysign(1, a)
				return []float64{ofX.of(a), b, math.Abs(every(16, i) - max(0, math.Copysign(1, a)))}
			}
			return []float64{ofX.of(a), b, ofY.of(3*a - b + noise + 20*every(10, i))}
		})
		got := splJSON[struct {
			Outliers     []int
			Scale        float64
			Coefficients map[string]float64
		}](t, table, append([]string{"fit", "-"}, flags...)...)
		return answer{fmt.Sprintf("%v %.2g", got.Outliers, got.Scale/ofY.scale), got.Coefficients["a"] * ofX.scale / ofY.scale}
	}
}

// factorized checks a matrix whose entries have the offset times their factor. The rank has room for it.
func factorized(factor func(row, column int) float64, flags ...string) func(*testing.T, unit) answer {
	return func(t *testing.T, u unit) answer {
		table := lines("a,b,c,d,e,f,g,h,i,j,k,l", 60, func(i int, rng *rand.Rand) (row []float64) {
			p, q := 5*rng.NormFloat64(), 5*rng.NormFloat64()
			for j := range 12 {
				x := p + 4*math.Sin(float64(3*j)) + q*math.Cos(float64(j)) + 0.05*rng.Float64() + every(29, 12*i+j)
				row = append(row, unit{u.scale, u.offset * factor(i, j)}.of(x))
			}
			return row
		})
		got := splJSON[factorizeJSON](t, table, append([]string{"factorize", "-", "--rank", "3"}, flags...)...)
		wrong := 0
		for _, odd := range got.Outliers {
			if odd.distance() > u.scale/2 {
				wrong++
			}
		}
		require.Equal(t, 25, wrong)
		require.InEpsilon(t, 0.05/math.Sqrt(12), got.Scale/u.scale, 0.1) // that of the uniform noise
		return answer{}
	}
}

func reranked(flags ...string) func(*testing.T, unit) answer {
	return func(t *testing.T, u unit) answer {
		relevant := func(i int) float64 { return float64(1 - min(i/15, 1)) }
		first := lines("id,score", 100, func(i int, rng *rand.Rand) []float64 {
			return []float64{float64(i), u.of(relevant(i) + rng.NormFloat64())}
		})
		features := lines("id,f,g", 100, func(i int, rng *rand.Rand) []float64 {
			return []float64{float64(i), u.of(rng.NormFloat64()), u.of(3*relevant(i) + rng.NormFloat64())}
		})
		got := splJSON[rerankJSON](t, first, append([]string{"rerank", "-", evalFile(t, "f.csv", features)}, flags...)...)
		var top []string
		for _, item := range got.Ranking[:20] {
			top = append(top, item.ID)
		}
		return answer{list: fmt.Sprint(top)}
	}
}

func points(u unit, n int, shift float64, rng *rand.Rand) *mat.Dense {
	x := mat.NewDense(n, 2, nil)
	for i := range n {
		x.SetRow(i, []float64{u.of(rng.NormFloat64() + shift*every(4, i)), u.of(rng.NormFloat64())})
	}
	return x
}

func TestOffsetsAndUnitsChangeNoAnswer(t *testing.T) {
	data, _ := petFolder(t)
	for name, run := range map[string]func(*testing.T, unit) answer{
		"fit, predictor": fitted(true, false), "fit, target": fitted(false, true), "fit, both": fitted(true, true),
		"fit, absolute loss": fitted(true, true, "--loss", "absolute"), "fit, scale pace": fitted(true, true, "--pace", "scale"),
		"fit, share": fitted(true, true, "--share", "0.9"), "fit, curriculum": fitted(true, true, "--curriculum", "a", "--columns", "a,b"),
		"fit, logistic": fitted(true, false, "--loss", "logistic"), "fit, hinge": fitted(true, false, "--loss", "hinge"),
		"factorize":                   factorized(func(_, _ int) float64 { return 1 }),
		"factorize, absolute loss":    factorized(func(_, _ int) float64 { return 1 }, "--loss", "absolute"),
		"factorize, by column":        factorized(func(_, j int) float64 { return float64(j+1) / 16 }),
		"factorize, by row":           factorized(func(i, _ int) float64 { return float64(i+4) / 64 }),
		"factorize, two columns":      factorized(func(_, j int) float64 { return every(6, j) }),
		"factorize, half the columns": factorized(func(_, j int) float64 { return every(2, j) }),
		"rerank":                      reranked(), "rerank, standardized": reranked("--standardize"),
		"weights": func(t *testing.T, u unit) answer {
			table := lines("loss,curriculum", 30, func(_ int, rng *rand.Rand) []float64 {
				return []float64{unit{scale: u.scale}.of(rng.ExpFloat64()), u.of(rng.Float64())}
			})
			got := splJSON[weightsJSON](t, table, "weights", "-", "--share", "0.7", "--regularizer", "linear", "--curriculum", "curriculum")
			return answer{fmt.Sprintf("%.4f", got.Weights), got.Lambda / u.scale}
		},
		"sample": func(t *testing.T, u unit) answer {
			scores := fmt.Sprintf("id,score\na,%v\nb,%v\nc,%v\n", u.of(1), u.of(4), u.of(2))
			got := splJSON[sampleResult](t, "", "sample", "--data", data, "--difficulty", evalFile(t, "s.csv", scores), "--steps", "50")
			return answer{list: fmt.Sprint(got.Objects)}
		},
		"difficulty fit": func(t *testing.T, u unit) answer {
			own := splJSON[difficultyScoreResult](t, "", "difficulty", "score", "--split", "val")
			scores := "id,score\n"
			for i, id := range own.IDs {
				scores += fmt.Sprintf("%s,%v\n", id, u.of(own.Scores[i]+math.Sin(float64(i))))
			}
			got := splJSON[difficultyFitResult](t, "", "difficulty", "fit", "--split", "val", "--difficulty", evalFile(t, "s.csv", scores), "--out", t.TempDir()+"/m.json")
			return answer{figure: *got.TrainingTau}
		},
		"spmil": func(t *testing.T, u unit) answer {
			rng, bags := rand.New(rand.NewPCG(1, 2)), make([]spmil.Bag, 10)
			for i := range bags {
				bags[i] = spmil.Bag{Instances: points(u, 8, 6*every(2, i), rng), Positive: i%2 == 0}
			}
			got, err := spmil.Fit(t.Context(), bags, spmil.Settings{})
			require.NoError(t, err)
			return answer{fmt.Sprint(got.Positive), got.Coefficients[0] * u.scale}
		},
		"clusters": func(t *testing.T, u unit) answer {
			groups, err := spld.Cluster(points(u, 40, 6, rand.New(rand.NewPCG(1, 2))), 3, 1)
			require.NoError(t, err)
			return answer{list: fmt.Sprint(groups)}
		},
		"neighbours": func(t *testing.T, u unit) answer {
			graph, err := spcl.Neighbours(points(u, 40, 6, rand.New(rand.NewPCG(1, 2))), 3)
			require.NoError(t, err)
			prior, err := spcl.New(spcl.Prior{Graph: graph})
			require.NoError(t, err)
			weights := make([]float64, 40)
			require.NoError(t, prior.Weigh(weights, mat.Col(nil, 0, points(unit{1, 9}, 40, 0, rand.New(rand.NewPCG(3, 4)))), 9))
			return answer{list: fmt.Sprintf("%.2f", weights)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := run(t, unit{scale: 1})
			for _, u := range []unit{{1, 5.4e6}, {1, -1.7e9}, {16, 1.7e12}, {0x1p-30, 0}, {0x1p30, 0}, {0x1p-20, 1}} {
				t.Run(fmt.Sprint(u), func(t *testing.T) {
					got := run(t, u)
					assert.Equal(t, want.list, got.list)
					assert.InDelta(t, want.figure, got.figure, 0.05*math.Abs(want.figure))
				})
			}
		})
	}
}

func TestAFloorIsNoMeasurement(t *testing.T) {
	ties := lines("a,b,c,d,e,f,g,h,i,j,k,l", 60, func(_ int, rng *rand.Rand) (row []float64) {
		for range 12 {
			row = append(row, every(5, rng.Int()))
		}
		return row
	})
	got := spl(t, ties, "factorize", "-", "--rank", "3")
	require.Contains(t, got.stdout, "no noise")
	require.Contains(t, got.stderr, "tied values")
	require.Zero(t, splJSON[factorizeJSON](t, timesTable, "factorize", "-", "--rank", "1").Scale)

	line := lines("x,y", 20, func(i int, _ *rand.Rand) []float64 { return []float64{float64(i), 5.4e6 + 0.1*float64(i)} })
	require.Zero(t, splJSON[struct{ Scale float64 }](t, line, "fit", "-").Scale)
}

func TestOutliersFarFromZeroShowTheirDigits(t *testing.T) {
	table := lines("a,b,c,d,e,f", 20, func(i int, rng *rand.Rand) (row []float64) {
		for j := range 6 {
			row = append(row, 5.4e6+float64(i*i+j)+0.01*rng.Float64()+every(200, 6*i+j))
		}
		return row
	})
	require.Regexp(t, `1 +a +5400001\.0\d+ +5400000\.0\d+`, spl(t, table, "factorize", "-", "--rank", "2").stdout)
}

func TestACurriculumStarvesNoFit(t *testing.T) {
	table := lines("x,doubt,y", 60, func(i int, rng *rand.Rand) []float64 {
		return []float64{float64(i) / 6, float64(i), float64(i)/3 + rng.NormFloat64()}
	})
	got := splJSON[fitContract](t, table, "fit", "-", "--curriculum", "doubt", "--pace", "scale")
	admitted := 0
	for _, v := range got.Weights {
		admitted += int(math.Round(v))
	}
	require.GreaterOrEqual(t, admitted, 54)
}

func TestAShareThatThePriorHoldsDownIsNoted(t *testing.T) {
	table := lines("loss,with,against", 10, func(i int, _ *rand.Rand) []float64 { return []float64{float64(i + 1), float64(i), float64(-i)} })
	require.Contains(t, spl(t, table, "weights", "-", "--share", "0.8", "--curriculum", "against").stderr, "holds the share down")
	require.Empty(t, spl(t, table, "weights", "-", "--share", "0.8", "--curriculum", "with").stderr)
}
