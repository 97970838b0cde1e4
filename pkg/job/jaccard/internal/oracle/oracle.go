// Package oracle is the naive model of the joins, and the random input of their tests.
package oracle

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"

	"pgregory.net/rapid"

	"mrkit/internal/must"
	"mrkit/pkg/job/jaccard/similarity"
)

// A Case is some documents, each a list of elements that may repeat, and the definition of their join.
type Case struct {
	Documents         [][]uint32
	Predicate         similarity.Predicate
	ReferenceRowCount int
	OmitsSelfJoin     bool
	// IsQuoted, unless nil, reports a match of a row with one of the reference, whatever their sets.
	IsQuoted func(row, referenceRow int) bool

	sets [][]uint32
}

// DrawPredicate draws a measure, and a threshold whose numerator is at least minNumerator.
func DrawPredicate(t *rapid.T, minNumerator uint32) similarity.Predicate {
	// Small denominators put many pairs exactly at the threshold.
	denominator := rapid.SampledFrom([]uint32{1, 2, 3, 4, 5, 6, 10, 100, 1e9}).Draw(t, "denominator")
	numerator := max(minNumerator, denominator-rapid.Uint32Range(0, denominator).Draw(t, "distance from 1"))
	return similarity.Predicate{
		Measure:   similarity.Measure(rapid.IntRange(0, 3).Draw(t, "measure")),
		Threshold: similarity.Threshold{Numerator: numerator, Denominator: denominator},
	}
}

// DrawDocuments mixes random documents with edited copies of earlier ones.
func DrawDocuments(t *rapid.T) [][]uint32 {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 1))
	maxLength := rapid.SampledFrom([]int{3, 8, 14, 40, 250, 900}).Draw(t, "maxLength")
	vocabularySize := rapid.SampledFrom([]int{2, 5, 50}).Draw(t, "vocabulary factor") * maxLength
	documents := make([][]uint32, rapid.IntRange(0, 400/int(math.Sqrt(float64(maxLength)))).Draw(t, "documents"))
	for i := range documents {
		newWordCount := random.IntN(maxLength + 1)
		if i > 0 && random.IntN(2) == 0 {
			editCount := random.IntN(2 + maxLength/4)
			shouldDelete := func(uint32) bool { return random.IntN(maxLength) < editCount }
			documents[i] = slices.DeleteFunc(slices.Clone(documents[random.IntN(i)]), shouldDelete)
			newWordCount = random.IntN(1 + editCount)
		}
		for range newWordCount {
			documents[i] = append(documents[i], uint32(random.IntN(1+random.IntN(vocabularySize))))
		}
	}
	return documents
}

// compareRows searches for each element, and uses exact fractions for the threshold.
func (c *Case) compareRows(a, b int) (score float64, isMatch bool) {
	if c.IsQuoted != nil && b < c.ReferenceRowCount && c.IsQuoted(a, b) {
		return 1, true
	}
	for _, document := range c.Documents[len(c.sets):] {
		c.sets = append(c.sets, slices.Compact(slices.Sorted(slices.Values(document))))
	}
	n, m, overlap := int64(len(c.sets[a])), int64(len(c.sets[b])), int64(0)
	for _, element := range c.sets[a] {
		if _, ok := slices.BinarySearch(c.sets[b], element); ok {
			overlap++
		}
	}
	if n == 0 || m == 0 {
		return 0, false
	}
	num, den := int64(c.Predicate.Threshold.Numerator), int64(c.Predicate.Threshold.Denominator)
	dividend, divisor := overlap, min(n, m)
	switch c.Predicate.Measure {
	case similarity.Jaccard:
		divisor = n + m - overlap
	case similarity.Dice:
		dividend, divisor = 2*overlap, n+m
	case similarity.Overlap:
		divisor = 1
	case similarity.Cosine:
		isMatch = big.NewRat(overlap*overlap, n*m).Cmp(big.NewRat(num*num, den*den)) >= 0
		return float64(overlap) / math.Sqrt(float64(n*m)), isMatch
	}
	return float64(dividend) / float64(divisor), dividend*den >= num*divisor
}

// FindPairs compares every pair.
func (c *Case) FindPairs() (pairs []similarity.Pair) {
	for a := max(0, c.ReferenceRowCount); a < len(c.Documents); a++ {
		from, to := a+1, len(c.Documents)
		if c.ReferenceRowCount != similarity.NoReference {
			from, to = 0, c.ReferenceRowCount
		}
		for b := from; b < to; b++ {
			if score, ok := c.compareRows(a, b); ok {
				pairs = append(pairs, similarity.Pair{A: uint32(a), B: uint32(b), Similarity: score})
			}
		}
	}
	return pairs
}

// Deduplicate compares each row with every kept row before it.
func (c *Case) Deduplicate() (results []similarity.DedupResult) {
	var keptRows []int
	for row := range c.Documents {
		result := similarity.DedupResult{Row: uint32(row), KeptRow: uint32(row), Similarity: 1}
		if c.Predicate.Measure == similarity.Overlap {
			result.Similarity, _ = c.compareRows(row, row)
		}
		for i := 0; i < len(keptRows) && row >= c.ReferenceRowCount && result.IsKept(); i++ {
			if score, ok := c.compareRows(row, keptRows[i]); ok {
				result.KeptRow, result.Similarity = uint32(keptRows[i]), score
			}
		}
		if result.IsKept() && (!c.OmitsSelfJoin || row < c.ReferenceRowCount) {
			keptRows = append(keptRows, row)
		}
		results = append(results, result)
	}
	return results[max(0, c.ReferenceRowCount):]
}

// FindClusters propagates the lowest row along the pairs until nothing changes.
func (c *Case) FindClusters() (results []similarity.DedupResult) {
	for row := range uint32(len(c.Documents)) {
		results = append(results, similarity.DedupResult{Row: row, KeptRow: row})
	}
	pairs := c.FindPairs()
	for hasChanged := true; hasChanged; {
		hasChanged = false
		for _, pair := range pairs {
			if a, b := &results[pair.A].KeptRow, &results[pair.B].KeptRow; *a != *b {
				*a, *b, hasChanged = min(*a, *b), min(*a, *b), true
			}
		}
	}
	return results
}

// CollectBatches concatenates what run emits.
func CollectBatches[T any](t must.T, run func(emit func([]T) error) error) (all []T) {
	must.Succeed(t, run(func(batch []T) error {
		all = append(all, batch...)
		return nil
	}))
	return all
}
