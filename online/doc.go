// Package online is the v-step for minibatches: it turns what a model says of each
// batch into self-paced weights, in a training loop of any kind.
//
// A batch is too small to judge a sample by: a pace needs the spread of all the
// losses, and a prior ties samples together across the data set. So a [Table]
// remembers the latest on each sample, and runs the v-step on all of them every so
// many steps:
//
//	logits or loss terms ─Judge→ losses ─Pace→ λ ─Weigher→ weights
//
// Ask the table for a batch's weights before a step, and report to it after.
// Samples of weight 0 are still evaluated, so they can come back.
//
// What is judged matters more than the regularizer, so start from [Classifier],
// [Detector], [Boxes] or [Generic]. The first three are what spl train uses.
//
// A sample is whatever has a weight: an image, or one box of it. Which images are
// drawn is up to the loop.
package online
