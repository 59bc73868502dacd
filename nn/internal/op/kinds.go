package op

// Kind names an op. An engine that does not call Run lowers each of them.
// The methods of nn.Builder say what the ops mean. Here are their operands, of
// which a gradient's last is the gradient of the output, and the [Attributes]
// that they read. What the shapes tell is no attribute.
type Kind string

// Layers. Images are (N, H, W, C), and a convolution's weight is (O, C, Size, Size).
const (
	Affine           Kind = "Affine"           // x, weight, bias
	AffineInputGrad  Kind = "AffineInputGrad"  // weight, grad
	AffineWeightGrad Kind = "AffineWeightGrad" // x, grad
	AffineBiasGrad   Kind = "AffineBiasGrad"   // grad
	Conv             Kind = "Conv"             // x, weight, bias if Bias, addend if Add; Size, Stride, Pad, ReLU
	ConvInputGrad    Kind = "ConvInputGrad"    // weight, grad; Size, Stride, Pad
	ConvWeightGrad   Kind = "ConvWeightGrad"   // x, grad; Size, Stride, Pad
	MaxPool          Kind = "MaxPool"          // x; Size, Stride, Pad
	MaxPoolGrad      Kind = "MaxPoolGrad"      // x, grad; Size, Stride, Pad
)

// Normalization. The moments, a mean and a biased variance, are (N, groups, 2),
// and x of any shape (..., C) is seen as (N, positions, C): batch norm has N = 1
// and groups = C. With x̂ = (x − mean)/√(variance + [Epsilon]), the sums are
// (N, C, 2): Σ grad and Σ grad·x̂ over the positions.
const (
	Moments       Kind = "Moments"       // x
	Normalize     Kind = "Normalize"     // x, moments, weight, bias; ReLU
	NormSums      Kind = "NormSums"      // x, moments, grad
	NormInputGrad Kind = "NormInputGrad" // x, moments, weight, sums, grad
)

// Epsilon is added to a variance before its root is taken.
const Epsilon = 1e-5

// Ops that move values.
const (
	Reshape   Kind = "Reshape"   // x
	Detach    Kind = "Detach"    // x
	Transpose Kind = "Transpose" // x; axis i of the output is Axes[i] of x
	Slice     Kind = "Slice"     // x; Axis, From
	Pad       Kind = "Pad"       // x, which lies among zeros; Axis, From
	Concat    Kind = "Concat"    // two or more parts; Axis
	Broadcast Kind = "Broadcast" // x, a scalar or of the output's rank
	Sum       Kind = "Sum"       // x; Axis, which goes
	Gather    Kind = "Gather"    // x (N, M, ...), indexes (N, K); an index outside [0, M) gives zeros
	Scatter   Kind = "Scatter"   // indexes, grad; adds, and skips an index outside [0, M)
)

// Elementwise ops, and Softmax.
const (
	Add      Kind = "Add"      // x, y
	Multiply Kind = "Multiply" // x, y
	Divide   Kind = "Divide"   // x, y
	Scale    Kind = "Scale"    // x; Factor
	Sqrt     Kind = "Sqrt"     // x
	ReLU     Kind = "ReLU"     // x
	ReLUGrad Kind = "ReLUGrad" // output, grad; 0 where output ≤ 0, else grad
	Sigmoid  Kind = "Sigmoid"  // x
	Softmax  Kind = "Softmax"  // x; along the last axis
	Greater  Kind = "Greater"  // x, y; 1 or 0
	Where    Kind = "Where"    // condition, x, y; y where condition ≤ 0, else x
)

// Losses.
const (
	CrossEntropy           Kind = "CrossEntropy"           // logits, labels
	CrossEntropyGrad       Kind = "CrossEntropyGrad"       // logits, labels, grad
	Hinge                  Kind = "Hinge"                  // logits, labels
	HingeGrad              Kind = "HingeGrad"              // logits, labels, grad
	BinaryCrossEntropy     Kind = "BinaryCrossEntropy"     // logits, targets
	BinaryCrossEntropyGrad Kind = "BinaryCrossEntropyGrad" // logits, targets, grad
	SmoothL1               Kind = "SmoothL1"               // x, targets; Beta, which is positive
	SmoothL1Grad           Kind = "SmoothL1Grad"           // x, targets, grad; Beta
	WeightedMean           Kind = "WeightedMean"           // x, weights
	WeightedMeanGrad       Kind = "WeightedMeanGrad"       // weights, grad
)

// Ops for detectors.
const (
	TopK         Kind = "TopK"         // scores
	NMS          Kind = "NMS"          // boxes, scores; High
	DecodeBoxes  Kind = "DecodeBoxes"  // references, deltas; Weights
	EncodeBoxes  Kind = "EncodeBoxes"  // references, truth; Weights
	ClipBoxes    Kind = "ClipBoxes"    // boxes, sizes
	Match        Kind = "Match"        // boxes, truth; Low, High, KeepBest
	RoIAlign     Kind = "RoIAlign"     // features, boxes; Heights, Widths, Scales
	RoIAlignGrad Kind = "RoIAlignGrad" // boxes, grad; Heights, Widths, Scales
	CropMasks    Kind = "CropMasks"    // planes, boxes, which
)

// Attributes are the settings of an op. The ops of a gradient inherit them, so
// a kind must read only those that are listed with it.
//
// Run takes more than any graph holds, for the CPU engine to fuse ops: Affine,
// Normalize and the layers' input gradients may have Add, ReLU and Gate as Conv
// has the first two, and Multiply may have just one y for each row of x.
type Attributes struct {
	Size, Stride, Pad int  // of a window
	Bias, Add         bool // which of its optional operands a Conv has
	ReLU              bool // the result passes through ReLU
	Gate              bool // the result is zeroed where a last operand is at most zero
	Frozen            bool // the moments are not those of x, which only the gradient rule minds

	Axis, From int
	Axes       []int

	Factor, Beta float32

	Low, High float32 // thresholds of IoU
	KeepBest  bool
	Weights   [4]float32

	Heights, Widths []int // of a pyramid's levels
	Scales          []float64
}
