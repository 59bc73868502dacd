package formula

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/expression"
)

// compile returns arithmetic as a function of the features' values. A category may
// stand in it only to be compared with a level, as in g == "a".
func compile(n *expression.Node, features []dataset.Feature) (expression.Func, error) {
	numeric, err := withIndices(n, features)
	if err != nil {
		return nil, err
	}
	names := make([]string, len(features))
	for j, f := range features {
		names[j] = f.Name
	}
	return numeric.Compile(names)
}

// withIndices returns a copy of n that has each level's index in place of its name.
func withIndices(n *expression.Node, features []dataset.Feature) (_ *expression.Node, err error) {
	levelsOf := func(n *expression.Node) []string {
		if j := slices.IndexFunc(features, func(f dataset.Feature) bool { return f.Name == n.Text }); j >= 0 && n.Kind == expression.Name {
			return features[j].Levels
		}
		return nil
	}
	if column, level := comparison(n); column != nil && len(levelsOf(column)) > 0 {
		index, err := levelIndex(level, column.Text, levelsOf(column))
		return operator(n.Text, column, &expression.Node{Kind: expression.Number, Value: float64(index)}), err
	}
	switch {
	case len(levelsOf(n)) > 0:
		return nil, fmt.Errorf("%s is not one of the numbers here; as a category it can be compared with a level, as in %[1]s == %.40q", n, levelsOf(n)[0])
	case n.Is("scale") || n.Is("poly") || n.Is("factor") || n.Is("offset"):
		return nil, fmt.Errorf("cannot use %.200s here; %s(x) stands only by itself, on the right of ~", n, n.Text)
	}
	copied := *n
	copied.Args = make([]*expression.Node, len(n.Args))
	for i := 0; i < len(n.Args) && err == nil; i++ {
		copied.Args[i], err = withIndices(n.Args[i], features)
	}
	return &copied, err
}

// comparison returns the two sides of a test that a column is, or is not, a
// constant. They are nil for any other node.
func comparison(n *expression.Node) (column, constant *expression.Node) {
	if !n.Is("==") && !n.Is("!=") {
		return nil, nil
	}
	for i, side := range n.Args {
		if other := n.Args[1-i]; side.Kind == expression.Name && (other.Kind == expression.String || other.Kind == expression.Number) {
			return side, other
		}
	}
	return nil, nil
}

// levelIndex finds the level that a text or a number names.
func levelIndex(level *expression.Node, column string, levels []string) (int, error) {
	wanted := level.Text
	if level.Kind == expression.Number {
		wanted = level.String()
	}
	index := slices.Index(levels, wanted)
	if index < 0 {
		return 0, fmt.Errorf("%q is not a level of %s; choose from %.300s", wanted, column, strings.Join(levels, ", "))
	}
	return index, nil
}
