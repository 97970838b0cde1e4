package listjoin

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/jaccard/internal/oracle"
	"mrkit/pkg/job/jaccard/similarity"
)

func newLargeTestCase(t *testing.T, rowCount int, makeDocument func(row int) []uint32) testCase {
	test := testCase{tuning: defaultTuning, referenceRowCount: similarity.NoReference, batchSize: 1000}
	test.options.Predicate = similarity.Predicate{Threshold: similarity.Threshold{Numerator: 3, Denominator: 5}}
	test.options.Budget = memory.Budget{Bytes: 256 << 20, Jobs: 3, TempDir: t.TempDir()}
	for row := range rowCount {
		test.documents = append(test.documents, makeDocument(row))
	}
	return test
}

// A small vocabulary makes lists long enough to be split, serially and in parallel, under defaultTuning.
func TestLongPostingListsEqualTheNaiveMethod(t *testing.T) {
	const rowCount = 9000
	random := rand.New(rand.NewPCG(5, 6))
	test := newLargeTestCase(t, rowCount, func(int) (words []uint32) {
		for range 4 + random.IntN(6) {
			words = append(words, random.Uint32N(24))
		}
		return words
	})
	filtered := test.buildCorpus(t)
	defer filtered.Close()
	test.options.IsNaive = true
	naive := test.buildCorpus(t)
	defer naive.Close()
	actual, expected := oracle.CollectBatches(t, filtered.FindPairs), oracle.CollectBatches(t, naive.FindPairs)
	if len(expected) == 0 || !slices.Equal(actual, expected) {
		t.Errorf("got %d pairs, expected %d", len(actual), len(expected))
	}
	if naive.comparisonCount != rowCount*(rowCount-1)/2 || filtered.comparisonCount > naive.comparisonCount/100 {
		t.Errorf("comparisons: naive %d, filtered %d", naive.comparisonCount, filtered.comparisonCount)
	}
}

// makeNearDuplicate has a long prefix, so that the duplicates occur in many lists that own none of their pairs.
func makeNearDuplicate(variant int) []uint32 {
	return []uint32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 100 + uint32(variant)}
}

func TestDedupOfDuplicatesComparesLinearly(t *testing.T) {
	const rowCount = 100_000
	for _, scenario := range []struct {
		name                            string
		variantCount, referenceRowCount int
	}{
		{"exact", 1, similarity.NoReference},
		{"near", rowCount, similarity.NoReference},
		{"near, with a reference", rowCount, rowCount / 2},
	} {
		test := newLargeTestCase(t, rowCount, func(row int) []uint32 {
			return makeNearDuplicate(row % scenario.variantCount)
		})
		test.referenceRowCount = scenario.referenceRowCount
		corpus := test.buildCorpus(t)
		results := oracle.CollectBatches(t, corpus.Deduplicate)
		corpus.Close()
		if len(results) != rowCount-max(0, scenario.referenceRowCount) || corpus.comparisonCount > 8*rowCount {
			t.Errorf("%s: %d results after %d comparisons", scenario.name, len(results), corpus.comparisonCount)
		}
		if slices.ContainsFunc(results, func(result similarity.DedupResult) bool { return result.KeptRow != 0 }) {
			t.Errorf("%s: a result's keptRow is not 0", scenario.name)
		}
	}
}

// Under defaultTuning the small budget selects partitions. The large clusters of near duplicates
// need several passes, or make deduplication fall back to the block join.
func TestPartitionedJoinEqualsOneBlock(t *testing.T) {
	for _, clusterSize := range []int{2, 64} {
		random := rand.New(rand.NewPCG(7, 8))
		var original []uint32
		test := newLargeTestCase(t, 40_000, func(row int) []uint32 {
			if row%clusterSize == 0 || row < 20_000 && row%2 == 0 {
				original = nil
				for range 7 {
					original = append(original, random.Uint32N(20_000))
				}
			}
			return append(slices.Clone(original), random.Uint32N(20_000))
		})
		var pairs [2][]similarity.Pair
		var results [2][]similarity.DedupResult
		for i, budgetBytes := range []int{test.options.Budget.Bytes, 2 << 20} {
			test.options.Budget.Bytes = budgetBytes
			joined, deduplicated := test.buildCorpus(t), test.buildCorpus(t)
			pairs[i] = oracle.CollectBatches(t, joined.FindPairs)
			results[i] = oracle.CollectBatches(t, deduplicated.Deduplicate)
			joined.Close()
			deduplicated.Close()
		}
		if len(pairs[0]) < 15_000 || !slices.Equal(pairs[0], pairs[1]) {
			t.Errorf("clusters of %d: %d pairs in one block, %d in many", clusterSize, len(pairs[0]), len(pairs[1]))
		}
		if !slices.Equal(results[0], results[1]) {
			t.Errorf("clusters of %d: the dedup results differ", clusterSize)
		}
	}
}

func TestPairsAreEmittedBeforeTheJoinEnds(t *testing.T) {
	test := newLargeTestCase(t, 100_000, func(int) []uint32 { return makeNearDuplicate(0) }) // 5·10⁹ pairs
	corpus := test.buildCorpus(t)
	defer corpus.Close()
	errStop := errors.New("stop")
	err := corpus.FindPairs(func(pairs []similarity.Pair) error {
		if pairs[0] != (similarity.Pair{A: 0, B: 1, Similarity: 1}) {
			t.Errorf("the first pair is %v", pairs[0])
		}
		return errStop
	})
	if !errors.Is(err, errStop) {
		t.Errorf("got %v, expected %v", err, errStop)
	}
}
