package docs

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// layers are the top folders in the order of the architecture page.
var layers = []string{
	"regularizer", "latentloss", "mm", "spcl", "spld", "online", "sampler", "dataset", "metrics",
	"nn", "models", "train", "plots", "audit", "run", "experiments", "cmd", "benchmarks", "docs",
}

func public(path string) bool {
	return strings.HasPrefix(path, module+"/") && !slices.Contains(strings.Split(path, "/"), "internal")
}

// layer returns the place of a package's top folder, or -1 if it has none.
func layer(path string) int {
	folder, _, _ := strings.Cut(strings.TrimPrefix(path, module+"/"), "/")
	return slices.Index(layers, folder)
}

// Deps holds indirect imports too, so an internal package is no way round.
func TestImportsPointUp(t *testing.T) {
	for path, p := range packages(t) {
		if !public(path) || !assert.NotEqual(t, -1, layer(path), "%s has no place in the order", path) {
			continue
		}
		for _, dependency := range p.Deps {
			if strings.HasPrefix(dependency, module) {
				assert.LessOrEqual(t, layer(dependency), layer(path), "%s imports %s", path, dependency)
			}
		}
	}
}

// Whatever one folder owns lies under it. The top-level internal/ is for helpers
// that know nothing of the module, and that the code or tests of several folders use.
func TestTheTopInternalHoldsOnlySharedLeaves(t *testing.T) {
	all := packages(t)
	for path, leaf := range all {
		if !strings.HasPrefix(path, module+"/internal/") {
			continue
		}
		for _, dependency := range leaf.Deps {
			assert.NotContains(t, dependency, module, "imported by %s", path)
		}
		folders := map[int]bool{}
		for user, p := range all {
			if slices.Contains(slices.Concat(p.Imports, p.TestImports, p.XTestImports), path) {
				folders[layer(user)] = true
			}
		}
		assert.Greater(t, len(folders), 1, "%s belongs under the one folder that uses it", path)
	}
}

func TestTheCoreNeedsNeitherGorgoniaNorPlot(t *testing.T) {
	for path, p := range packages(t) {
		if public(path) && (layer(path) < slices.Index(layers, "nn") || path == module+"/models/linear") {
			for _, dependency := range p.Deps {
				assert.NotRegexp(t, `^(gorgonia\.org|gonum\.org/v1/plot)`, dependency, path)
			}
		}
	}
}

func TestTheArchitecturePageHasTheOrder(t *testing.T) {
	rest := pages(t)["architecture.md"]
	for _, folder := range layers {
		var found bool
		_, rest, found = strings.Cut(rest, "`"+folder)
		if !assert.True(t, found, "%s is missing, or out of order", folder) {
			return
		}
	}
}
