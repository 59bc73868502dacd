package experiments

import (
	"fmt"
	"hash/fnv"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// A scenario is a way to corrupt a regression in which x and the noise are
// standard normal, and the intercept and every slope are 1.
type scenario struct {
	name string
	// corrupt changes a row's x and returns its new noise. u is a random unit vector.
	corrupt func(rng *rand.Rand, x, u []float64, noise float64) float64
	// harmless says that the corrupted rows still follow the plane, so the oracle keeps them.
	harmless bool
}

var (
	clean  = scenario{"clean", func(_ *rand.Rand, _, _ []float64, noise float64) float64 { return noise }, true}
	tails3 = scenario{"t3 noise", studentNoise(3), true}
	tails1 = scenario{"Cauchy noise", studentNoise(1), true}

	goodLeverage = scenario{"good leverage", func(_ *rand.Rand, x, u []float64, noise float64) float64 {
		floats.AddScaled(x, 10, u)
		return noise
	}, true}
	vertical = scenario{"vertical", func(rng *rand.Rand, _, _ []float64, _ float64) float64 { return 20 * rng.NormFloat64() }, false}
	shift10  = scenario{"shift by 10", func(_ *rand.Rand, _, _ []float64, noise float64) float64 { return noise + 10 }, false}
	shift5   = scenario{"shift by 5", func(_ *rand.Rand, _, _ []float64, noise float64) float64 { return noise + 5 }, false}
	leverage = scenario{"leverage", func(_ *rand.Rand, x, u []float64, noise float64) float64 {
		floats.AddScaled(x, 10, u)
		return noise + 50
	}, false}
	tightLeverage = scenario{"tight leverage", func(_ *rand.Rand, x, u []float64, noise float64) float64 {
		floats.Scale(0.1, x)
		floats.AddScaled(x, 5, u)
		return 15 + 0.1*noise
	}, false}

	diffuseLeverage = scenario{"diffuse leverage", func(_ *rand.Rand, x, _ []float64, noise float64) float64 {
		floats.Scale(5, x)
		return noise - 2*floats.Sum(x)
	}, false}
	secondPlane = scenario{"second plane", func(_ *rand.Rand, x, u []float64, noise float64) float64 {
		return noise + 10*floats.Dot(x, u)
	}, false}
	wrongUnits = scenario{"one cell times 100", func(rng *rand.Rand, x, _ []float64, noise float64) float64 {
		j := rng.IntN(len(x))
		x[j] *= 100
		return noise - 0.99*x[j]
	}, false}
	sentinel  = scenario{"y coded as -99", func(_ *rand.Rand, x, _ []float64, _ float64) float64 { return -100 - floats.Sum(x) }, false}
	unrelated = scenario{"unrelated rows", func(rng *rand.Rand, x, _ []float64, _ float64) float64 {
		floats.Scale(3, x)
		return 10*rng.NormFloat64() - floats.Sum(x)
	}, false}
	unevenNoise = scenario{"uneven noise", func(_ *rand.Rand, x, _ []float64, noise float64) float64 { return noise * math.Exp(x[0]/2) }, true}
	skewedNoise = scenario{"skewed noise", func(rng *rand.Rand, _, _ []float64, _ float64) float64 { return rng.ExpFloat64() - 1 }, true}
)

func studentNoise(freedom float64) func(*rand.Rand, []float64, []float64, float64) float64 {
	return func(rng *rand.Rand, _, _ []float64, _ float64) float64 {
		return distuv.StudentsT{Sigma: 1, Nu: freedom, Src: rng}.Rand()
	}
}

// A cell is a scenario applied to a percentage of n rows, with p slopes.
type cell struct {
	scenario
	percent, n, p int
}

// A regressionData is one draw from a cell.
type regressionData struct {
	x *mat.Dense
	y []float64
	// inliers is 1 for the rows that follow the plane, and 0 for the others.
	inliers []float64
}

func (c cell) draw(seed uint64) regressionData {
	stream := fnv.New64()
	fmt.Fprint(stream, c.name, c.percent, c.n, c.p)
	rng := rand.New(rand.NewPCG(seed, stream.Sum64()))
	normal := func(dst []float64) []float64 {
		for j := range dst {
			dst[j] = rng.NormFloat64()
		}
		return dst
	}
	u := normal(make([]float64, c.p))
	floats.Scale(1/floats.Norm(u, 2), u)
	d := regressionData{mat.NewDense(c.n, c.p, nil), make([]float64, c.n), make([]float64, c.n)}
	for k, i := range rng.Perm(c.n) {
		x, noise := normal(d.x.RawRowView(i)), rng.NormFloat64()
		corrupted := k < c.n*c.percent/100
		if corrupted {
			noise = c.corrupt(rng, x, u, noise)
		}
		if !corrupted || c.harmless {
			d.inliers[i] = 1
		}
		d.y[i] = 1 + floats.Sum(x) + noise
	}
	return d
}
