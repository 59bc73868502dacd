// Package splits picks the parts of a data set to train on and to score on, as its
// users would.
package splits

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/dataset/imageset"
	"github.com/go-spl/spl/dataset/internal/reading"
)

// A source is a data set whose splits are opened as they are needed, each once.
type source struct {
	path   string
	splits []string // nil unless there are several
	opened map[string]*dataset.Set
}

// open gives the images as they were seen by whoever annotated them.
func open(path, split string) (*dataset.Set, error) {
	set, err := imageset.Open(path, split)
	if err == nil {
		set.TurnUpright()
	}
	return set, err
}

func openSource(path string) (*source, error) {
	set, err := open(path, "")
	if choice, ok := errors.AsType[*dataset.SplitError](err); ok && len(choice.Splits) > 0 {
		return &source{path, choice.Splits, map[string]*dataset.Set{}}, nil
	}
	return &source{path, nil, map[string]*dataset.Set{"": set}}, err
}

func (s *source) open(split string) (set *dataset.Set, err error) {
	if s.opened[split] == nil {
		s.opened[split], err = open(s.path, split)
	}
	return s.opened[split], err
}

// named returns the one split with the first of the roles that any has, or "".
func (s *source) named(roles ...string) string {
	for _, role := range roles {
		if found := reading.WithRole(s.splits, role); len(found) == 1 {
			return found[0]
		} else if len(found) > 1 {
			break
		}
	}
	return ""
}

// usualTraining returns trainval if there is a test split to score it on.
func (s *source) usualTraining() string {
	if both, test := s.named("trainval"), s.named("test"); both != "" && test != "" {
		if set, err := s.open(test); err == nil && slices.ContainsFunc(set.Counts(), func(n int) bool { return n > 0 }) {
			return both
		}
	}
	return s.named("train", "trainval")
}

// usualHeldOut returns a split that the one trained on does not hold, or "".
func (s *source) usualHeldOut(trained string) string {
	switch reading.LikelyRole(trained) {
	case "test":
		return ""
	case "trainval", "val":
		return s.named("test")
	}
	return s.named("val", "test")
}

// A Choice is what a user has said. Only Data is needed.
type Choice struct {
	Data, Split string
	// ValData is the data set to score on, if it is not Data. ValSplit may be "none".
	ValData, ValSplit string
}

// A Pair is the parts of a choice.
type Pair struct {
	Training, HeldOut *dataset.Set // HeldOut may be nil
	Notes             []string
}

// Open reads the parts chosen and, for those not chosen, the usual ones.
func (c Choice) Open() (p Pair, err error) {
	from, err := openSource(c.Data)
	if err != nil {
		return p, err
	}
	c.Split, c.ValSplit = strings.TrimSpace(c.Split), strings.TrimSpace(c.ValSplit)
	if c.Split == "" && reading.LikelyRole(c.ValSplit) == "val" && c.ValData == "" {
		c.Split = from.named("train") // trainval would hold the images scored on
	}
	if c.Split == "" {
		c.Split = from.usualTraining()
	}
	if p.Training, err = from.open(c.Split); err != nil {
		return p, err
	}
	p.Notes = slices.Clone(p.Training.Notes)
	switch usual := from.usualHeldOut(p.Training.Split); {
	case strings.EqualFold(c.ValSplit, "none"):
		return p, nil
	case c.ValData != "":
		p.HeldOut, err = HeldOut(c.ValData, c.ValSplit, "")
	case c.ValSplit == "" && usual == "":
		p.Notes = append(p.Notes, c.Data+" has no val or test split to hold out, so nothing is measured")
		return p, nil
	default:
		p.HeldOut, err = from.open(cmp.Or(c.ValSplit, usual))
	}
	if err != nil {
		return p, fmt.Errorf("the held-out images: %w", err)
	}
	for _, note := range p.HeldOut.Notes {
		if !slices.Contains(p.Notes, note) {
			p.Notes = append(p.Notes, note)
		}
	}
	if n := sharedFiles(p.Training, p.HeldOut); n > 0 {
		p.Notes = append(p.Notes, fmt.Sprintf("%d of the %d held-out images are trained on too, which flatters the score", n, p.HeldOut.Len()))
	}
	return p, nil
}

// HeldOut opens a split to score on. Empty means the one that goes with the split trained on.
func HeldOut(path, split, trained string) (*dataset.Set, error) {
	if split != "" {
		return open(path, split)
	}
	from, err := openSource(path)
	if err != nil {
		return nil, err
	}
	return from.open(from.usualHeldOut(trained))
}

func sharedFiles(a, b *dataset.Set) (n int) {
	files := map[string]bool{}
	for i := range a.Examples {
		files[a.Examples[i].File] = a.Examples[i].File != ""
	}
	for i := range b.Examples {
		if files[b.Examples[i].File] {
			n++
		}
	}
	return n
}
