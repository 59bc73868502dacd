package lower

import (
	"fmt"
	"math"

	"github.com/go-spl/spl/nn/internal/op"
	"github.com/go-spl/spl/nn/xla/internal/hlo"
)

var lossRules = map[op.Kind]rule{
	op.CrossEntropy: inFloat32(func(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
		logits := belowLargest(in[0])
		return logits.Exp().Sum(1).Apply("log").Sub(logits.Keep(l.labelled(o, in[1])).Sum(1))
	}),
	op.CrossEntropyGrad: inFloat32(func(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
		return chain(softmax(in[0]).Sub(l.labelled(o, in[1])), in[2].Expand(1))
	}),
	op.Hinge: inFloat32(func(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
		loss, _ := hinge(in[0], l.labelled(o, in[1]))
		return loss
	}),
	op.HingeGrad: inFloat32(func(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
		label := l.labelled(o, in[1])
		loss, rival := hinge(in[0], label)
		grad := in[2].Keep(loss.Is("GT", 0)).Expand(1)
		return grad.Keep(l.Iota(hlo.I32, 1, in[0].Shape...).Compare("EQ", rival.Expand(1))).Sub(grad.Keep(label))
	}),

	op.BinaryCrossEntropy: inFloat32(binary(func(logits, targets hlo.Value) hlo.Value {
		return logits.Max(logits.Const(0)).Sub(logits.Mul(targets)).Add(softplus(logits.Apply("abs").Apply("negate")))
	})),
	op.BinaryCrossEntropyGrad: inFloat32(func(_ *lowering, _ *op.Op, in []hlo.Value) hlo.Value {
		return chain(sigmoid(in[0]).Sub(in[1]), in[2])
	}),
	op.SmoothL1: inFloat32(func(_ *lowering, o *op.Op, in []hlo.Value) hlo.Value {
		distance, beta := in[0].Sub(in[1]).Apply("abs"), float64(o.Beta)
		return distance.Is("LT", beta).Select(distance.Mul(distance).Over(2*beta), distance.Plus(-beta/2))
	}),
	op.SmoothL1Grad: inFloat32(func(_ *lowering, o *op.Op, in []hlo.Value) hlo.Value {
		slope := in[0].Sub(in[1]).Over(float64(o.Beta))
		return chain(slope.Max(slope.Const(-1)).Min(slope.Const(1)), in[2])
	}),

	op.WeightedMean: inFloat32(func(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
		l.require(o, in[1], in[1].Is("GE", 0), "the weight at index %d is %v")
		return chain(in[0], shares(in[1])).Total()
	}),
	op.WeightedMeanGrad: inFloat32(binary(func(weights, grad hlo.Value) hlo.Value { return chain(grad, shares(weights)) })),
}

// inFloat32 widens a rule's operands first.
func inFloat32(lower rule) rule {
	return func(l *lowering, o *op.Op, in []hlo.Value) hlo.Value {
		wide := make([]hlo.Value, len(in))
		for i, operand := range in {
			wide[i] = operand.To(hlo.F32)
		}
		return lower(l, o, wide)
	}
}

// chain returns x·factor, and 0 where the factor is, even if x is not finite:
// a sample that is left out must do no harm.
func chain(x, factor hlo.Value) hlo.Value { return x.Mul(factor).Keep(factor.Is("NE", 0)) }

// shares returns the weights over their sum, or zeros if that is 0.
func shares(weights hlo.Value) hlo.Value {
	return weights.Div(weights.Total()).Keep(weights.Is("NE", 0))
}

// labelled returns where a logit, in o's first operand, is that of its sample's label.
func (l *lowering) labelled(o *op.Op, labels hlo.Value) hlo.Value {
	mask := l.Iota(hlo.F32, 1, o.In[0]...).Compare("EQ", labels.Expand(1))
	l.require(o, labels, mask.Any(1), fmt.Sprintf("the label at index %%d is %%v, not a whole number from 0 to %d", o.In[0][1]-1))
	return mask
}

// hinge returns each sample's loss, and the first of its best other classes.
func hinge(logits, label hlo.Value) (loss, rival hlo.Value) {
	others := label.Select(logits.Const(math.Inf(-1)), logits)
	best := others.Largest(1)
	margin := best.Sub(logits.Keep(label).Sum(1)).Plus(1)
	return margin.Max(margin.Const(0)), others.FirstLargest(1)
}
