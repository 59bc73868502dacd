// Package audit finds the annotations of a data set that look wrong, and corrects
// those that a person has reviewed.
//
// It trains nothing. [Probabilities] and [Detections] compare any model's outputs
// with the annotations, and give a [Finding] wherever they disagree. [Write] saves
// the findings as a table, and as a page on which to accept or reject each. That page
// saves a file for [ReadCorrections], and [Apply] gives the corrected set.
//
// A model repeats the faults that it has memorized, so outputs for images that it
// was not trained on, as from cross-validation, find the most.
package audit

import (
	"cmp"
	"slices"

	"github.com/go-spl/spl/dataset"
)

// A Kind is a way in which an annotation can be wrong.
type Kind string

// The kinds. The first is a classifier's, and the rest are a detector's.
const (
	WrongLabel Kind = "label"    // the image is of another class
	WrongClass Kind = "class"    // the box is on an object of another class
	WrongBox   Kind = "box"      // the box is beside its object, or of the wrong size
	Missing    Kind = "missing"  // an object has no box
	Spurious   Kind = "spurious" // the box is on no object, or on one that has another
	WrongImage Kind = "image"    // the annotations as a whole are not this image's
)

var kinds = []Kind{WrongLabel, WrongClass, WrongBox, Missing, Spurious, WrongImage}

// A Finding is an annotation that may be wrong, and what would replace it.
type Finding struct {
	ID   string // the image's
	File string // the image's, or "" if it has none
	Kind Kind
	// Score lies between 0 and 1. From 0.5, the annotation is more likely wrong than right.
	Score float64

	// Label and Box are the annotation. Both are empty for Missing and WrongImage,
	// and Box for WrongLabel.
	Label string
	Box   dataset.Box
	// Suggestion and SuggestedBox replace them. If one is empty, that part stays.
	// If both are, the annotation is removed or, if it has no box, the image.
	Suggestion   string
	SuggestedBox dataset.Box
}

// minScore ends a list of findings: below it, a reviewer would reject 99 in 100.
const minScore = 0.01

// ranked sorts findings in place, the surest first, and drops those under minScore.
func ranked(findings []Finding) []Finding {
	findings = slices.DeleteFunc(findings, func(f Finding) bool { return f.Score < minScore })
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Score, a.Score) })
	return findings
}

func isProbability(p float64) bool { return p >= 0 && p <= 1 }
