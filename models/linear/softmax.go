package linear

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/go-spl/spl/mm"
	"github.com/go-spl/spl/models/inference"
	"github.com/go-spl/spl/models/linear/internal/gram"
)

// maxSoftmaxParameters bounds the work on a softmax's covariance.
const maxSoftmaxParameters = 1000

// softmaxCovariance returns the sandwich covariance of an unpenalized softmax, in
// the data's units. It is nil if the rows whose classes are not certain leave a
// parameter open, and the classes are then separated.
//
// A row's gradient is g = (p − y)⊗z, and its latent loss has the Hessian
// v·(diag p − ppᵀ)⊗zzᵀ + v′·ggᵀ.
func (c *classification) softmaxCovariance(ctx context.Context, solved *mm.Result, weigher mm.Weigher) (_ *inference.Covariance, separated bool, err error) {
	width := columns(c.z) + 1
	size := c.classes * width
	if size > maxSoftmaxParameters {
		return nil, false, nil
	}
	slopes, err := weightSlopes(solved, weigher)
	if err != nil {
		return nil, false, err
	}
	theta := solved.Path[len(solved.Path)-1].Parameters
	hessian, outer, spanned := gram.NewSum(size), gram.NewSum(size), gram.NewSum(width)
	z, p := make([]float64, width), make([]float64, c.classes)
	deviation := func(dst []float64, class int) { // (e_class − p)⊗z
		for k := range p {
			floats.ScaleTo(dst[k*width:(k+1)*width], indicator(k == class)-p[k], z)
		}
	}
	for i := 0; i < len(c.y) && ctx.Err() == nil; i++ {
		z[0] = indicator(!c.NoIntercept)
		copy(z[1:], row(c.z, i))
		for k := range p {
			p[k] = floats.Dot(theta[k*width:(k+1)*width], z)
		}
		floats.AddConst(-floats.LogSumExp(p), p)
		p = mapped(p, math.Exp)
		s, v := weightOf(c.SampleWeights, i), solved.Weights[i]
		for k, chance := range p {
			deviation(hessian.Row(s*v*chance*indicator(chance*(1-chance) > 1e-7)), k)
		}
		deviation(hessian.Row(s*slopes[i]), int(c.y[i]))
		deviation(outer.Row(s*v*v), int(c.y[i])) // a classifier's sample weights are counts
		copy(spanned.Row(s), z)
	}
	// Adding one plane to every class changes nothing, so the last class's is held at 0.
	free := size - width
	factor := gram.FactorReduced(ctx, hessian.Take(), free, nil)
	if ctx.Err() != nil || len(factor.Skipped) > (c.classes-1)*len(gram.Factor(spanned.Take(), width).Skipped) {
		return nil, true, ctx.Err()
	}
	bread := mat.NewDense(size, size, nil) // each row is the move of the reported parameters
	for j := range free {
		move := bread.RawRowView(j)
		move[j] = 1
		factor.Solve(move[:free])
		c.centreClasses(move)
		c.toDataUnits(move)
	}
	var half, whole mat.Dense
	half.Mul(outer.Take(), bread)
	whole.Mul(bread.T(), &half)
	covariance := inference.NewCovariance(mat.NewSymDense(size, whole.RawMatrix().Data), 0)
	if covariance.Validate(size) != nil {
		covariance = nil
	}
	return covariance, false, nil
}

// weightSlopes returns v′ at each loss, by a difference wide enough for weights that jump.
func weightSlopes(solved *mm.Result, weigher mm.Weigher) ([]float64, error) {
	weigher, lambda, err := mm.Stage{Losses: solved.Losses, Lambda: solved.Lambda}.Weigher(weigher)
	if err != nil {
		return nil, err
	}
	n := len(solved.Losses)
	width, slopes, v := math.Pow(float64(n), -0.2), make([]float64, n), make([]float64, n)
	for _, shift := range []float64{-width, width} {
		if err := weigher.Weigh(v, mapped(solved.Losses, func(loss float64) float64 { return max(loss+shift, 0) }), lambda); err != nil {
			return nil, err
		}
		floats.AddScaled(slopes, 1/(2*shift), v)
	}
	return slopes, nil
}

// centreClasses makes each parameter sum to 0 over the classes, as a fit's do.
func (c *classification) centreClasses(parameters []float64) {
	width := len(parameters) / c.classes
	for j := range width {
		var mean float64
		for k := range c.classes {
			mean += parameters[k*width+j] / float64(c.classes)
		}
		for k := range c.classes {
			parameters[k*width+j] -= mean
		}
	}
}
