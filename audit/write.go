package audit

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-spl/spl/dataset"
	"github.com/go-spl/spl/internal/output"
)

// The names of the files that [Write] writes.
const (
	FindingsFile = "findings.csv"
	PageFile     = "review.html"
)

// Write saves the set's findings in dir, the surest first, as a table and as a page
// on which to review them. It returns those that it lists: the surest on each annotation.
//
// Applied are the corrections that the set has had, if any. What they have settled is
// not listed, so the findings may be from before or after them. The page saves them
// again ahead of its own, so one file always leads from the original data.
//
// The page needs no server or network. It shows the first 20,000 findings, holds their
// images up to 32 MiB, and links to the files of the rest.
func Write(ctx context.Context, dir string, set *dataset.Set, findings []Finding, applied []Correction) (listed []Finding, err error) {
	images := imageIndex(set)
	findings = unreviewed(findings, applied)
	examples := make([]*dataset.Example, len(findings))
	for k, f := range findings {
		i, err := images.find(f.ID)
		if err = cmp.Or(err, f.validate()); err != nil {
			return nil, fmt.Errorf("a finding in image %s: %w", f.ID, err)
		}
		examples[k] = &set.Examples[i]
		findings[k].File = examples[k].File
	}
	p, err := newPage(ctx, set, findings, examples, applied)
	if err != nil {
		return nil, err
	}
	if err := output.CSVFile(filepath.Join(dir, FindingsFile), columns, len(findings), func(k int) []string { return findings[k].row() }); err != nil {
		return nil, err
	}
	return findings, output.File(filepath.Join(dir, PageFile), p.write)
}

// unreviewed returns the findings to list, in order: the surest on each
// annotation, unless one of the applied corrections has settled it.
func unreviewed(findings []Finding, applied []Correction) []Finding {
	findings = slices.Clone(findings)
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Score, a.Score) })
	settled, removed := map[string][]Finding{}, map[string]bool{}
	for _, c := range applied {
		id := loosen(c.ID)
		settled[id] = append(settled[id], c.Finding)
		if removed[id] = removed[id] || c.removesImage(); c.Accept && !c.removes() {
			settled[id] = append(settled[id], Finding{Label: cmp.Or(c.Suggestion, c.Label), Box: cmp.Or(c.SuggestedBox, c.Box)})
		}
	}
	type annotation struct {
		id, label      string
		box, suggested dataset.Box
	}
	seen := map[annotation]bool{}
	return slices.DeleteFunc(findings, func(f Finding) bool {
		key := annotation{id: f.ID, label: f.Label, box: f.Box}
		if f.Kind == Missing {
			key.suggested = f.SuggestedBox
		}
		repeated := seen[key]
		seen[key] = true
		return repeated || removed[loosen(f.ID)] || slices.ContainsFunc(settled[loosen(f.ID)], f.sameSubject)
	})
}

// sameSubject reports whether two findings in one image are about the same annotation
// or, since no two models draw the same box, about the same unannotated object.
func (f Finding) sameSubject(other Finding) bool {
	if f.Kind == Missing || other.Kind == Missing {
		return f.Kind == other.Kind && f.SuggestedBox.IoU(other.SuggestedBox) >= matchIoU
	}
	return loosen(f.Label) == loosen(other.Label) && distance(f.Box, other.Box) <= 0.5
}
