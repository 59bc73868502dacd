package nn

import "gorgonia.org/gorgonia"

// Step is what an engine compiles: a part of a graph to compute and, for
// training, the update that follows. [Builder.Step] and [Builder.TrainingStep]
// make one.
//
// A leaf of the graph that the engine does not keep is an input if it holds no
// value, and a constant if it does.
type Step struct {
	// Outputs are what a run returns, computed before any update.
	Outputs map[string]*gorgonia.Node
	// Params are the leaves that the engine keeps, by their names. One that it
	// does not hold yet starts from the node's value.
	Params gorgonia.Nodes
	// Gradients has a node for each of Params. With none, nothing is learned.
	Gradients gorgonia.Nodes
	// Optimizer applies the gradients.
	Optimizer Optimizer
	// ClipNorm, if positive, limits the norm of all the gradients taken as one
	// vector: they are scaled by min(1, ClipNorm/(norm + 1e-6)), as in PyTorch.
	ClipNorm float64

	// Held are leaves that the engine keeps as it does Params, but does not
	// learn. A name may be among the Params of one step and the Held of another.
	Held gorgonia.Nodes
	// Next gives, by name, the values that some of Held take after a training
	// step. Like the outputs, they are computed before any update.
	Next map[string]*gorgonia.Node
}

// Engine holds one model on a device. All the programs that it compiles share
// the model's parameters by name, whatever graph they come from: a training
// step for each size of batch, say, and a step that predicts.
//
// An engine and its programs are for one goroutine at a time.
type Engine interface {
	// Compile prepares a step to be run many times.
	Compile(Step) (Program, error)
	// State returns a copy of all that the engine has learned.
	State() (State, error)
	// Restore replaces the engine's tensors by copies of those in the state,
	// before or after compiling. Others keep their values.
	Restore(State) error
	// Close frees what the engine and its programs hold on the device.
	Close() error
}

// Program is a compiled step.
type Program interface {
	// Run computes the outputs from the named inputs, which it does not change
	// or keep. A training step then updates the parameters at the learning rate
	// given. The outputs are valid until the program runs again.
	Run(inputs Tensors, rate float64) (Tensors, error)
}

// Preloader is an [Engine] that can move a batch to its device while an earlier
// one is being computed.
type Preloader interface {
	// Preload starts to move the tensors of a later run. One goroutine may call
	// it while another runs a program. The tensors must not change until the run
	// that is given them returns. That run knows them by the address of their
	// data, and moves any other inputs itself. The engine keeps only a few
	// batches, and frees those that are never used.
	Preload(batch Tensors) error
}

// Precompiler is an [Engine] that takes long to compile, and can do so while it runs other programs.
type Precompiler interface {
	// Precompile is Compile, but does not wait for the compiler. The program's first
	// run does, ahead of any that were precompiled earlier, and returns its error.
	Precompile(Step) (Program, error)
}

// State is all that an engine has learned, in a form that any engine takes.
type State struct {
	// Params are the model's parameters, and its held tensors.
	Params Tensors
	// Moments are the optimizer's running averages, named after their
	// parameter: "fc1.weight:velocity" for SGD, ":mean" and ":square" for AdamW.
	Moments Tensors
	// Updates counts the training steps taken.
	Updates int
}
