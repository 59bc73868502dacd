package audit

import (
	"fmt"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/go-spl/spl/dataset"
)

// An index finds images or classes by name. A name that a person or a spreadsheet has
// retyped, in another letter case or without its leading zeros, is found if only one fits.
type index struct {
	what         string
	exact, loose map[string]int
}

const ambiguous = -1

func newIndex(what string, names []string) index {
	x := index{what, make(map[string]int, len(names)), make(map[string]int, len(names))}
	for i, name := range names {
		x.exact[name] = i
		key := loosen(name)
		if _, taken := x.loose[key]; taken {
			i = ambiguous
		}
		x.loose[key] = i
	}
	return x
}

func imageIndex(set *dataset.Set) index {
	ids := make([]string, set.Len())
	for i := range ids {
		ids[i] = set.Examples[i].ID
	}
	return newIndex("image", ids)
}

func classIndex(set *dataset.Set) index { return newIndex("class", set.ClassNames()) }

func loosen(name string) string {
	if name = strings.TrimSpace(name); name != "" && strings.Trim(name, "0123456789") == "" {
		return "0" + strings.TrimLeft(name, "0")
	}
	return strings.ToLower(norm.NFC.String(name))
}

func (x index) find(name string) (int, error) {
	if i, ok := x.exact[name]; ok {
		return i, nil
	}
	switch i, ok := x.loose[loosen(name)]; {
	case !ok:
		return 0, fmt.Errorf("there is no %s %q", x.what, name)
	case i == ambiguous:
		return 0, fmt.Errorf("%q could mean more than one %s", name, x.what)
	default:
		return i, nil
	}
}
