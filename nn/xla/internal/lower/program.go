package lower

import (
	"fmt"

	"github.com/go-spl/spl/nn"
	"github.com/go-spl/spl/nn/internal/op"
)

// Program is a lowered step.
//
// Its first result is the report: all that the host wants from a run, in one
// vector, so that it takes one transfer. The others are the new state.
type Program struct {
	// Module is the StableHLO text.
	Module []byte
	// Spread says that all the replicas run it, as they must if it changes the state or
	// has an input that [Splits]. Any other, such as one for a single image, takes only the first.
	Spread bool
	// Args are the program's arguments, in order.
	Args []Arg
	// Replaced has, for each result after the report, the argument that is donated to it.
	Replaced []int
	// ReportSize counts the report's values.
	ReportSize int
	// ConstantNames are the leaves that cannot be given as inputs, since they held a value.
	ConstantNames []string

	optimizer nn.Optimizer
	checks    []string // messages; the report starts with an index, or −1, and a value for each
	outputs   []named  // the rest of the report
}

type named struct {
	name  string
	shape []int
}

// Arg is an argument of a program.
type Arg struct {
	Role  Role
	Name  string
	Shape []int
	// Data is a constant's values, or those that a parameter starts from, if it has any.
	Data []float32
}

// Role says where an argument comes from.
type Role int

// The roles.
const (
	Input    Role = iota // given to each run
	Param                // among the state's Params
	Moment               // among the state's Moments, and zero at first
	Constant             // the same in each run
	Factors              // from [Program.Factors]
)

// Outputs returns the step's outputs as parts of a report, or the fault in the
// inputs that it tells of. After a fault the new state equals the old.
func (p *Program) Outputs(report []float32) (nn.Tensors, error) {
	for _, message := range p.checks {
		if index := int(report[0]); index >= 0 {
			return nil, fmt.Errorf(message, index, report[1])
		}
		report = report[2:]
	}
	outputs := make(nn.Tensors, len(p.outputs))
	for _, output := range p.outputs {
		size := op.Size(output.shape)
		outputs[output.name] = nn.Tensor{Shape: output.shape, Data: report[:size:size]}
		report = report[size:]
	}
	return outputs, nil
}
