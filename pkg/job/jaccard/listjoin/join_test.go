package listjoin

import (
	"cmp"
	"errors"
	"flag"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"mrkit/internal/must"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/job/jaccard/internal/oracle"
	"mrkit/pkg/job/jaccard/ranking"
	"mrkit/pkg/job/jaccard/similarity"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "5") // the command line may still override it
	m.Run()
}

// A testCase is some documents, and the settings for joining them.
type testCase struct {
	options           similarity.JoinOptions
	tuning            tuning
	documents         [][]uint32
	referenceRowCount int
	batchSize         int
}

func drawTuning(t *rapid.T, documents [][]uint32) tuning {
	// alwaysSplit takes exponential time on long duplicates.
	areAllShort := !slices.ContainsFunc(documents, func(document []uint32) bool { return len(document) > 10 })
	return rapid.SampledFrom([]tuning{
		{maxUnsplitLength: 2, maxSerialLength: 1 << 30, childPostingCost: 1, alwaysSplit: areAllShort},
		{maxUnsplitLength: 2, maxSerialLength: 4, childPostingCost: 1, alwaysSplit: areAllShort},
		defaultTuning,
	}).Draw(t, "tuning")
}

func drawTestCase(t *rapid.T, tempDir string, minNumerator uint32) testCase {
	test := testCase{documents: oracle.DrawDocuments(t), referenceRowCount: similarity.NoReference}
	test.batchSize = rapid.IntRange(1, 60).Draw(t, "batchSize")
	test.tuning = drawTuning(t, test.documents)
	test.tuning.alwaysUsePartitions = rapid.Bool().Draw(t, "alwaysUsePartitions")
	test.tuning.maxPairsPerSet = rapid.SampledFrom([]int{1, 8}).Draw(t, "maxPairsPerSet")
	test.options.Predicate = oracle.DrawPredicate(t, minNumerator)
	test.options.IsNaive = rapid.IntRange(0, 5).Draw(t, "naive") == 5
	test.options.Budget = memory.Budget{
		Bytes:   rapid.SampledFrom([]int{8 << 20, 64 << 10, 4 << 10}).Draw(t, "bytes"),
		Jobs:    rapid.IntRange(1, 4).Draw(t, "jobs"),
		TempDir: tempDir,
	}
	if rapid.Bool().Draw(t, "hasReference") {
		test.referenceRowCount = rapid.IntRange(0, len(test.documents)).Draw(t, "referenceRowCount")
	}
	return test
}

func (test testCase) buildCorpus(t must.T) *Collection {
	documents, err := ranking.NewDocuments(test.options.Budget)
	must.Succeed(t, err)
	writer := documents.NewWriter()
	firstInputRow := max(0, test.referenceRowCount)
	for _, side := range [][][]uint32{test.documents[:firstInputRow], test.documents[firstInputRow:]} {
		for batch := range slices.Chunk(side, test.batchSize) {
			writeBatch(t, writer, batch)
		}
	}
	test.options.ReferenceRowCount = test.referenceRowCount
	corpus := NewCollection(documents, test.options)
	corpus.tuning = test.tuning
	return corpus
}

// writeBatch makes two commits, so that the last document spans both.
func writeBatch(t must.T, writer *ranking.Writer, documents [][]uint32) {
	var text []byte
	var words []scan.Span
	var ends []int
	for _, document := range documents {
		for _, word := range document {
			start := len(text)
			text = strconv.AppendUint(text, uint64(word), 10)
			words = append(words, scan.Span{Start: uint32(start), End: uint32(len(text))})
		}
		ends = append(ends, len(words))
	}
	commit := func(words []scan.Span, ends []int) {
		must.Succeed(t, writer.Add(text, words, ends))
		writer.PrepareCommit()
		must.Succeed(t, errors.Join(writer.Commit(), writer.FinishCommit()))
	}
	splitIndex := len(words) - min(1, len(documents[len(documents)-1]))
	commit(words[:splitIndex], ends[:len(ends)-1])
	commit(words[splitIndex:], []int{len(words) - splitIndex})
}

func (test testCase) buildModel() *oracle.Case {
	return &oracle.Case{
		Documents: test.documents, Predicate: test.options.Predicate, ReferenceRowCount: test.referenceRowCount,
	}
}

func TestPairsEqualBruteForce(t *testing.T) {
	tempDir, atThresholdCount := t.TempDir(), 0
	rapid.Check(t, func(t *rapid.T) {
		test := drawTestCase(t, tempDir, 0)
		corpus := test.buildCorpus(t)
		defer corpus.Close()
		actual, expected := oracle.CollectBatches(t, corpus.FindPairs), test.buildModel().FindPairs()
		if !slices.Equal(actual, expected) {
			t.Fatalf("got %d pairs, expected %d", len(actual), len(expected))
		}
		fraction := test.options.Predicate.Threshold
		threshold := float64(fraction.Numerator) / float64(fraction.Denominator)
		for _, pair := range actual {
			atThresholdCount += similarity.BoolToInt(threshold > 0 && threshold < 1 && pair.Similarity == threshold)
		}
	})
	if atThresholdCount == 0 {
		t.Error("no test case had a pair exactly at its threshold")
	}
}

func TestDedupEqualsBruteForce(t *testing.T) {
	tempDir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		test := drawTestCase(t, tempDir, 1)
		corpus := test.buildCorpus(t)
		defer corpus.Close()
		actual, expected := oracle.CollectBatches(t, corpus.Deduplicate), test.buildModel().Deduplicate()
		if !slices.Equal(actual, expected) {
			t.Fatalf("got %v\nexpected %v", actual, expected)
		}
	})
}

func TestListJoinerFindsEachPairOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		test := testCase{documents: oracle.DrawDocuments(t), referenceRowCount: similarity.NoReference}
		predicate := oracle.DrawPredicate(t, 1)
		test.options.Predicate = predicate
		rowsByToken := map[uint32][]uint32{}
		for row, document := range test.documents {
			set := ranking.SortDistinct(document)
			test.documents[row] = set
			for _, token := range set[:predicate.PrefixLength(len(set))] {
				rowsByToken[token] = append(rowsByToken[token], uint32(row))
			}
		}
		joiner := NewListJoiner(predicate, memory.Budget{Bytes: rapid.SampledFrom([]int{1 << 20, 1}).Draw(t, "bytes")})
		joiner.join.joiner.tuning = drawTuning(t, test.documents)
		var actual []similarity.Pair
		for token, rows := range rowsByToken {
			for _, row := range rows {
				joiner.AddSet(test.documents[row])
			}
			emitPairs := func(emit func([]similarity.Pair) error) error { return joiner.EmitPairs(token, emit) }
			pairs := oracle.CollectBatches(t, emitPairs)
			for _, pair := range pairs {
				actual = append(actual, similarity.Pair{A: rows[pair.A], B: rows[pair.B], Similarity: pair.Similarity})
			}
		}
		slices.SortFunc(actual, func(p, q similarity.Pair) int { return cmp.Compare(p.SortKey(), q.SortKey()) })
		if expected := test.buildModel().FindPairs(); !slices.Equal(actual, expected) {
			t.Fatalf("got %d pairs, expected %d", len(actual), len(expected))
		}
	})
}
