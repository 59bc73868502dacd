package sampler

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"
)

// A toy is a data set in its plainest form.
type toy struct {
	difficulty []float64
	classes    [][]int
}

// randomToy has long-tailed scores, unbalanced classes, and some examples without
// objects.
func randomToy(n, classes int, seed uint64) toy {
	random := rand.New(rand.NewPCG(seed, 0))
	var data toy
	for range n {
		objects := make([]int, random.IntN(6))
		for j := range objects {
			objects[j] = int(float64(classes) * random.Float64() * random.Float64())
		}
		data.difficulty, data.classes = append(data.difficulty, 2+random.ExpFloat64()), append(data.classes, objects)
	}
	return data
}

func (d toy) examples() *Examples {
	var examples Examples
	for i, difficulty := range d.difficulty {
		examples.Add(difficulty, d.classes[i]...)
	}
	return &examples
}

func (d toy) sampler(t require.TestingT, settings Settings) *Sampler {
	s, err := New(d.examples(), settings)
	require.NoError(t, err)
	return s
}

// take returns the next batches, end to end.
func take(s *Sampler, batches int) (stream []int) {
	for range batches {
		stream = s.Next(stream)
	}
	return stream
}

func minMax(values []float64) []float64 {
	low, high := slices.Min(values), slices.Max(values)
	scaled := make([]float64, len(values))
	for i, x := range values {
		if high > low {
			scaled[i] = 2*(x-low)/(high-low) - 1
		}
	}
	return scaled
}

// equations returns the probabilities by the paper's equations as printed, sharing
// no code with the package. Every class must have an object.
func (d toy) equations(settings Settings, step int, drawn []int) []float64 {
	settings = settings.withDefaults()
	scores := slices.Clone(d.difficulty)
	if settings.Scaling == Rank {
		for i, x := range d.difficulty {
			scores[i] = 0
			for _, y := range d.difficulty {
				if y < x {
					scores[i]++
				} else if y == x {
					scores[i] += 0.5
				}
			}
		}
	}
	visited := make([]float64, max(1, len(drawn)))
	for class, n := range drawn {
		visited[class] = float64(n)
	}
	floats.AddConst(-floats.Sum(visited)/float64(len(visited)), visited)
	visited = minMax(visited)

	alpha, decay := *settings.Alpha, math.Exp(-*settings.Gamma*float64(step))
	p := make([]float64, len(scores))
	for i, diff := range minMax(scores) {
		var imgVisited float64
		for _, class := range d.classes[i] {
			imgVisited += visited[class] / float64(len(d.classes[i]))
		}
		base := map[Kind]float64{
			Uniform: 1, Curriculum: 1 - diff*decay, Inverse: 1 + diff*decay,
			Diverse: 1 - alpha*diff*decay - (1-alpha)*imgVisited*decay,
		}[settings.Kind]
		p[i] = math.Pow(max(base, 0), settings.K)
		if settings.Kind == Balanced {
			term := func(visited float64) float64 {
				return math.Pow(max(1-alpha*diff*decay-(1-alpha)*visited, 0), settings.K)
			}
			if len(d.classes[i]) == 0 {
				p[i] = term(0)
			}
			for _, class := range d.classes[i] {
				p[i] += term(visited[class])
			}
		}
	}
	floats.Scale(1/floats.Sum(p), p)
	return p
}

// pValue is that of the chi-squared test of the draws against the expected counts.
// Examples expected under 10 times are pooled. One that is impossible gives 0.
func pValue(draws []int, expected []float64) float64 {
	observed := make([]float64, len(expected))
	for _, i := range draws {
		if observed[i]++; expected[i] == 0 {
			return 0
		}
	}
	var statistic, cells, rareSeen, rareExpected float64
	for i, want := range expected {
		if want < 10 {
			rareSeen, rareExpected = rareSeen+observed[i], rareExpected+want
			continue
		}
		statistic, cells = statistic+(observed[i]-want)*(observed[i]-want)/want, cells+1
	}
	statistic += (rareSeen - rareExpected) * (rareSeen - rareExpected) / max(rareExpected, 5)
	return distuv.ChiSquared{K: max(cells-1, 1)}.Survival(statistic)
}

func times(n int, p []float64) []float64 {
	return floats.ScaleTo(make([]float64, len(p)), float64(n), p)
}
