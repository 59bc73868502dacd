package sampler

import (
	"math"
)

// A formula gives the paper's weights. Equation 2 is equation 5 with α = 1, so one
// formula serves Curriculum, Inverse and Diverse. A weight is a base to the power k. Balanced
// gives each object such a weight, and an example their sum.
type formula struct {
	recipe
	examples   *Examples
	difficulty []float64 // scaled, and negated for Inverse
	present    []int32   // the classes that have objects, if classes matter
	// noClass stands in for the objects of an example that has none, or whose
	// classes do not matter: one object, of an extra class whose visits stay 0.
	noClass []int32

	visits []float64 // the objects drawn from each class, scaled
	decay  float64   // exp(−γt)
}

func newFormula(examples *Examples, r recipe) formula {
	f := formula{recipe: r, examples: examples, difficulty: examples.scaled(r.Scaling)}
	if r.Kind == Inverse {
		for i, d := range f.difficulty {
			f.difficulty[i] = -d
		}
	}
	classes := 0
	if r.countsObjects() {
		classes = examples.numClasses
		occurs := make([]bool, classes)
		for _, class := range examples.classes {
			if !occurs[class] {
				occurs[class], f.present = true, append(f.present, class)
			}
		}
	}
	f.noClass, f.visits = []int32{int32(classes)}, make([]float64, classes+1)
	return f
}

func (r *recipe) countsObjects() bool { return r.Alpha < 1 || r.Kind == Balanced }

func (f *formula) moveTo(step int, drawn []int) {
	f.decay = math.Exp(-f.Gamma * float64(step))
	// Equation 3 subtracts the mean count, which the scaling cancels.
	least, most := math.MaxInt, 0
	for _, class := range f.present {
		least, most = min(least, drawn[class]), max(most, drawn[class])
	}
	for _, class := range f.present {
		f.visits[class] = scale(float64(drawn[class]), float64(least), float64(most))
	}
}

// objects returns the classes over which example i's visits are averaged. There
// is at least one.
func (f *formula) objects(i int) []int32 {
	if f.countsObjects() {
		if objects := f.examples.objects(i); len(objects) > 0 {
			return objects
		}
	}
	return f.noClass
}

// base is the bracket of equation 5. It lies between 0 and 2, and falls as either
// argument rises.
func (f *formula) base(difficulty, visits float64) float64 {
	if f.Kind == Balanced {
		return max(0, 1-(f.Alpha*difficulty*f.decay+(1-f.Alpha)*visits))
	}
	return max(0, 1-(f.Alpha*difficulty+(1-f.Alpha)*visits)*f.decay)
}

// baseOf is example i's base, by equation 4.
func (f *formula) baseOf(i int) float64 {
	objects := f.objects(i)
	var sum float64
	for _, class := range objects {
		sum += f.visits[class]
	}
	return f.base(f.difficulty[i], sum/float64(len(objects)))
}

// sumOver adds the weights that an example would have with each of its objects alone.
// The base top has the weight 1.
func (f *formula) sumOver(objects []int32, difficulty, top float64) (sum float64) {
	for _, class := range objects {
		sum += power(f.base(difficulty, f.visits[class])/top, f.K)
	}
	return sum
}

func (f *formula) weights(dst []float64) {
	if f.Kind == Balanced {
		var top float64
		for i, difficulty := range f.difficulty {
			for _, class := range f.objects(i) {
				top = max(top, f.base(difficulty, f.visits[class]))
			}
		}
		for i, difficulty := range f.difficulty {
			dst[i] = f.sumOver(f.objects(i), difficulty, top)
		}
		return
	}
	for i := range dst {
		dst[i] = f.baseOf(i)
	}
	f.raise(dst)
}

// raise turns bases into weights, of which the greatest is 1 so that no k
// overflows them or rounds them all to 0. It returns the greatest base.
func (f *formula) raise(bases []float64) (top float64) {
	for _, base := range bases {
		if base > top {
			top = base
		}
	}
	for i, base := range bases {
		bases[i] = power(base/top, f.K)
	}
	return top
}

// power is math.Pow, but several times faster for the usual small whole k.
func power(x, k float64) float64 {
	if k > 16 || k != math.Trunc(k) {
		return math.Pow(x, k)
	}
	product := x
	for range int(k) - 1 {
		product *= x
	}
	return product
}
