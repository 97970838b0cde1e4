// Package knn finds the exact k nearest training rows of each query, and classifies by their vote.
//
// The search is a block nested loop (job.go): each block of queries is compared with each block of training
// rows, through that block's index (index.go), and keeps its nearest so far (topk.go). Every metric first filters
// rows by a cheap lower bound and then computes exact distances, so the result does not depend on the processor,
// the worker count or the block sizes. Packages dataset and npy read the input, package kernel has the SIMD loops,
// and package stages has the Streaming stages.
package knn

import (
	"math"
	"slices"

	"mrkit/pkg/job/knn/kernel"
)

// A Metric defines the distance between two rows.
type Metric string

// The Metrics; w is a feature's weight.
const (
	Edit      Metric = "edit"      // Σ w·Levenshtein(a, b), over code points
	Euclidean Metric = "euclidean" // √Σ w·(a−b)²
	Manhattan Metric = "manhattan" // Σ w·|a−b|
	Cosine    Metric = "cosine"    // 1 − Σ w·a·b / √(Σ w·a² · Σ w·b²); 1 if either is all zeros
	Dot       Metric = "dot"       // −Σ w·a·b
	TFIDF     Metric = "tfidf"     // Cosine of the words' counts, each times w and its inverse document frequency
	Jaccard   Metric = "jaccard"   // 1 − Σ w·|a∩b| / Σ w·|a∪b|, over blank-separated words; 1 if both are empty
)

// IsNumeric reports whether the Metric's features are numbers rather than texts.
func (m Metric) IsNumeric() bool { return m == Euclidean || m == Manhattan || m == Cosine || m == Dot }

// Within these limits no square or sum overflows.
const (
	MaxMagnitude = 1e100
	MinWeight    = 1e-30
	MaxWeight    = 1e30
)

// A Spec says what to search for.
type Spec struct {
	Metric Metric
	K      int
	// Weights has an entry per feature: 0, or from MinWeight to MaxWeight.
	Weights []float64
	// MaxDistance is inclusive; +Inf admits every row.
	MaxDistance float64
	// ExcludeSelf skips training rows that have the query's id.
	ExcludeSelf bool
	// Vocabulary is for TFIDF, whose rows come from its Vectorizers. It must be complete before the first query.
	Vocabulary *Vocabulary

	jobs    int
	kernels kernel.InstructionSet // tests override the default
}

// getDistanceLimit returns MaxDistance, where distances are rounded with a margin for rounding,
// so that 0.1 and 0.4 are within 0.3 of each other.
func (s *Spec) getDistanceLimit() float64 {
	if s.Metric.IsNumeric() || s.Metric == TFIDF {
		return s.MaxDistance + float64(math.Abs(s.MaxDistance)*1e-12)
	}
	return s.MaxDistance
}

// scaleToIntegers multiplies decimal weights by the power of ten that makes them integers, so that weighted
// counts add exactly: three edits of weight 0.1 tie with one of weight 0.3. If a weight has more than nine
// decimals, it returns them unchanged.
func scaleToIntegers(weights []float64) (scaled []float64, scale float64) {
	for scale = 1; scale <= 1e9; scale *= 10 {
		if !slices.ContainsFunc(weights, func(w float64) bool { return math.Round(w*scale)/scale != w }) {
			for _, weight := range weights {
				scaled = append(scaled, math.Round(weight*scale))
			}
			return scaled, scale
		}
	}
	return weights, 1
}
