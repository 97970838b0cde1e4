package listjoin

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"mrkit/pkg/job/jaccard/similarity"
)

func TestDrainSortedEqualsComparisonSort(t *testing.T) {
	random := rand.New(rand.NewPCG(8, 8))
	for _, pairCount := range []int{1, 100, 30_001} {
		for _, rowCount := range []uint32{1, 700, math.MaxUint32} {
			expected := make([]similarity.Pair, pairCount)
			for i := range expected {
				row := math.MaxUint32 - random.Uint32N(1+random.Uint32N(rowCount))
				expected[i] = similarity.Pair{A: row, B: uint32(i) * 7919, Similarity: random.Float64()}
			}
			buffer := &pairBuffer{collected: slices.Clone(expected), scratch: make([]similarity.Pair, pairCount)}
			buffer.reset(newJoiner(similarity.Predicate{}, false, defaultTuning, 5))
			buffer.count.Store(int64(pairCount))
			slices.SortFunc(expected, func(p, q similarity.Pair) int { return cmp.Compare(p.SortKey(), q.SortKey()) })
			if !slices.Equal(buffer.drainSorted(), expected) {
				t.Errorf("%d pairs of %d rows are out of order", pairCount, rowCount)
			}
		}
	}
}
