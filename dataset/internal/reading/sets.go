package reading

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/go-spl/spl/dataset"
)

// Some lists the first few items, and counts the rest.
func Some(items []string) string {
	const shown = 10
	if len(items) <= shown {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
}

// Note adds one note about all the items, if there are any.
func Note(set *dataset.Set, what string, items []string) {
	if len(items) > 0 {
		set.Notes = append(set.Notes, fmt.Sprintf("%s: %s (%d): %s", set.Source, what, len(items), Some(items)))
	}
}

// Degenerate is the note on the boxes for which Unusable is true.
const Degenerate = "left out boxes that have no area or lie outside their image"

// Unusable reports whether a box has no area in its image, whose size may be unknown.
func Unusable(box dataset.Box, e *dataset.Example) bool {
	whole := dataset.Box{W: float64(e.Width), H: float64(e.Height)}
	return box.Empty() || !whole.Empty() && box.Intersection(whole) == 0
}

// The notes on boxes that have a rotation, to which Turn was or was not applied.
const (
	Turned   = "took the upright boxes around boxes that have a rotation"
	Unturned = "did not apply the rotation of boxes, as its unit and centre are unknown"
)

// Turn returns the upright box around one that is turned about its centre, as CVAT exports them.
func Turn(box dataset.Box, degrees float64) dataset.Box {
	sin, cos := math.Sincos(math.Mod(degrees, 180) * math.Pi / 180)
	if math.Abs(cos) < 1e-12 { // a quarter turn is exact
		cos = 0
	}
	w, h := math.Abs(box.W*cos)+math.Abs(box.H*sin), math.Abs(box.W*sin)+math.Abs(box.H*cos)
	return dataset.Box{X: box.X + (box.W-w)/2, Y: box.Y + (box.H-h)/2, W: w, H: h}
}

// SetClasses gives the set these classes, numbered from 1, and returns the index of each.
func SetClasses(set *dataset.Set, names []string) map[string]int {
	index, folded := map[string]int{}, map[string]string{}
	var alike []string
	for i, name := range names {
		set.Classes = append(set.Classes, dataset.Class{Name: name, Number: int64(i + 1)})
		index[name] = i
		key := strings.TrimRight(strings.ToLower(norm.NFKC.String(name)), ".,;")
		if other, ok := folded[key]; ok {
			alike = append(alike, fmt.Sprintf("%q and %q", other, name))
		}
		folded[key] = name
	}
	Note(set, "kept apart classes that differ only in letter case, letter width or final punctuation", alike)
	return index
}

// Number numbers each example by the digits in its ID, so that 000005 is 5 and
// 2008_000001 is 2008000001. If that does not tell them all apart, it calls Rank.
func Number(set *dataset.Set) {
	seen := make(map[int64]bool, set.Len())
	for i := range set.Examples {
		digits := strings.Map(func(r rune) rune {
			if r < '0' || r > '9' {
				return -1
			}
			return r
		}, set.Examples[i].ID)
		// 53 bits are what every reader of JSON keeps exactly.
		number, err := strconv.ParseInt(digits, 10, 54)
		if err != nil || seen[number] {
			Rank(set)
			return
		}
		set.Examples[i].Number, seen[number] = number, true
	}
	set.Numbered = true
}

// Rank numbers each example by its place among the sorted IDs.
func Rank(set *dataset.Set) {
	sorted := make([]*dataset.Example, set.Len())
	for i := range sorted {
		sorted[i] = &set.Examples[i]
	}
	slices.SortFunc(sorted, func(a, b *dataset.Example) int { return strings.Compare(a.ID, b.ID) })
	for place, example := range sorted {
		example.Number = int64(place + 1)
	}
	set.Numbered = false
}

// Repeated returns the items that occur more than once, each of them once.
func Repeated(items []string) []string {
	uses := make(map[string]int, len(items))
	var repeated []string
	for _, item := range items {
		if uses[item]++; uses[item] == 2 {
			repeated = append(repeated, item)
		}
	}
	return repeated
}
