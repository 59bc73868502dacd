package regularizer

import (
	"cmp"
	"fmt"
	"strings"
)

// Names lists the built-in regularizers.
func Names() []string {
	return []string{"hard", "linear", "logarithmic", "mixture", "log", "exp", "scad", "mcp", "polynomial", "huber"}
}

// Named returns a built-in regularizer in a form that any pace can drive: one
// whose weights do not depend on the units of the loss.
//
// gamma is the regularizer's own setting, 0 for its default: γ for scad and
// mcp, γ/λ for mixture, t for polynomial, and ζ (0.1 by default) for
// logarithmic. The others take none.
func Named(name string, gamma float64) (Regularizer, error) {
	r, err := Published(name, gamma)
	switch r.(type) {
	case Logarithmic:
		return Logarithmic{Zeta: cmp.Or(gamma, 0.1)}, nil
	case Mixture:
		return Mixture{Gamma: gamma, Relative: true}, nil
	}
	return r, err
}

// Published is like [Named], but gives the formulas as the papers have them:
// mixture's gamma is γ itself, and logarithmic's ζ is 1−λ unless gamma sets it.
func Published(name string, gamma float64) (Regularizer, error) {
	r := map[string]Regularizer{
		"hard":        Hard{},
		"linear":      Linear{},
		"logarithmic": Logarithmic{Zeta: gamma},
		"mixture":     Mixture{Gamma: gamma},
		"log":         Log{},
		"exp":         Exp{},
		"scad":        SCAD{Gamma: gamma},
		"mcp":         MCP{Gamma: gamma},
		"polynomial":  Polynomial{T: gamma},
		"huber":       Huber{},
	}[strings.ToLower(name)]
	switch r.(type) {
	case nil:
		return nil, fmt.Errorf("unknown regularizer %q; choose from %s", name, strings.Join(Names(), ", "))
	case Hard, Linear, Log, Exp, Huber:
		if gamma != 0 {
			return nil, fmt.Errorf("the %s regularizer takes no gamma, but got %v", name, gamma)
		}
	}
	const validForAll = 0.5 // an age, so that only gamma is on trial
	if err := Validate(r, validForAll); err != nil {
		return nil, err
	}
	return r, nil
}
