// Package train is a training loop with self-paced weights. [Run] knows no
// particular model, and runs on any engine of package nn.
//
// A [Sampler] decides which samples are drawn, and the table of package online how
// much a drawn one counts. For a loop of your own, use that table alone.
package train

import "github.com/go-spl/spl/online"

// These are package online's, under the names that they were released with.
type (
	// Table is [online.Table].
	Table = online.Table
	// TableSettings is [online.Settings]. Its zero value is for the hinge loss alone.
	TableSettings = online.Settings
	// TableState is [online.State].
	TableState = online.State
	// Judge is [online.Judge].
	Judge = online.Judge
	// Spread is [online.Spread].
	Spread = online.Spread
	// Disputed is [online.Disputed].
	Disputed = online.Disputed
)

// NewTable is [online.NewTable].
func NewTable(samples int, settings TableSettings) (*Table, error) {
	return online.NewTable(samples, settings)
}
