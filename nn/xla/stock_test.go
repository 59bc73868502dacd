//go:build peer || gpu

package xla_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	G "gorgonia.org/gorgonia"

	"github.com/go-spl/spl/nn"
)

// stockCases are functions of x and y, both (3, 4), of which y is positive.
var stockCases = map[string]func(x, y *G.Node) (*G.Node, error){
	"add": G.Add, "sub": G.Sub, "product": G.HadamardProd, "quotient": G.HadamardDiv,
	"power":   func(x, y *G.Node) (*G.Node, error) { return G.Pow(y, x) },
	"scalar":  func(x, _ *G.Node) (*G.Node, error) { return G.Sub(G.NewConstant(float32(2)), x) },
	"rectify": func(x, _ *G.Node) (*G.Node, error) { return G.Rectify(x) },
	"functions": func(x, y *G.Node) (*G.Node, error) {
		var terms G.Nodes
		for _, f := range []func(*G.Node) (*G.Node, error){
			G.Abs, G.Sin, G.Cos, G.Exp, G.Log, G.Log2, G.Neg, G.Square, G.Sqrt, G.Inverse, G.InverseSqrt,
			G.Cube, G.Tanh, G.Sigmoid, G.Log1p, G.Expm1, G.Softplus,
		} {
			terms = append(terms, G.Must(f(y)))
		}
		return G.Concat(0, append(terms, G.Must(G.Abs(x)))...)
	},
	"steps": func(x, y *G.Node) (*G.Node, error) {
		terms := G.Nodes{G.Must(G.Floor(x)), G.Must(G.Ceil(x)), G.Must(G.Sign(x))}
		for _, f := range []func(x, y *G.Node, numbers bool) (*G.Node, error){G.Lt, G.Gt, G.Lte, G.Gte, G.Eq, G.Ne} {
			terms = append(terms, G.Must(f(terms[1], G.Must(G.Floor(y)), true)))
		}
		return G.Concat(1, terms...)
	},
	"matrix product":   func(x, y *G.Node) (*G.Node, error) { return G.Mul(x, G.Must(G.Transpose(y))) },
	"matrix by vector": func(x, y *G.Node) (*G.Node, error) { return G.Mul(x, G.Must(G.Sum(y, 0))) },
	"inner product":    func(x, y *G.Node) (*G.Node, error) { return G.Mul(G.Must(G.Sum(x, 1)), G.Must(G.Sum(y, 1))) },
	"batched product": func(x, y *G.Node) (*G.Node, error) {
		return G.BatchedMatMul(G.Must(G.Reshape(x, []int{2, 3, 2})), G.Must(G.Reshape(y, []int{2, 2, 3})))
	},
	"mean":      func(x, _ *G.Node) (*G.Node, error) { return G.Mean(x, 1) },
	"total":     func(x, _ *G.Node) (*G.Node, error) { return G.Mean(x) },
	"max":       func(x, _ *G.Node) (*G.Node, error) { return G.Max(x, 1) },
	"broadcast": func(x, y *G.Node) (*G.Node, error) { return G.BroadcastAdd(x, G.Must(G.Sum(y, 0)), nil, []byte{0}) },
	"slice":     func(x, _ *G.Node) (*G.Node, error) { return G.Slice(x, nil, G.S(1, 3)) },
	"row":       func(x, _ *G.Node) (*G.Node, error) { return G.Slice(x, G.S(2)) },
}

func stockStep(t *testing.T, name string) nn.Step {
	t.Helper()
	positive := normal(2, 3, 4)
	for i, v := range positive.Data {
		positive.Data[i] = 0.2 + v*v
	}
	b := newBuilder()
	x, y := b.Param("x", normal(1, 3, 4)), b.Param("y", positive)
	result := G.Must(stockCases[name](x, y))
	step, err := b.Step(outputs{"result": result})
	if name != "steps" { // which have no gradient
		all := b.Concat(0, b.Reshape(result, max(1, result.Shape().TotalSize())), b.Reshape(x, 12), b.Reshape(y, 12))
		size := all.Shape()[0]
		step, err = b.TrainingStep(b.Sum(b.Multiply(all, b.Constant(normal(3, size))), 0), nn.SGD{}, step.Outputs)
	}
	require.NoError(t, err)
	return step
}

func TestStockOpsMatchTheCPU(t *testing.T) {
	for name := range stockCases {
		t.Run(name, func(t *testing.T) { matchCPU(t, newEngine(t, exact), stockStep(t, name), 1e-5, nil) })
	}
}

func TestOtherStockOpsAreNamed(t *testing.T) {
	b := newBuilder()
	step, err := b.Step(outputs{"y": G.Must(G.SoftMax(b.Input("x", 2, 3)))})
	require.NoError(t, err)
	_, err = newEngine(t, exact).Compile(step)
	require.ErrorContains(t, err, "softmaxOp): it cannot run on a GPU")
}
