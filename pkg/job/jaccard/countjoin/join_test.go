package countjoin

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"mrkit/internal/must"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/jaccard/internal/oracle"
	"mrkit/pkg/job/jaccard/similarity"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "5") // the command line may still override it
	m.Run()
}

// A mergingVerifier holds sorted sets.
type mergingVerifier [][]uint32

func (v mergingVerifier) CountOverlap(probe, partner uint32, _, minOverlap int) (int, error) {
	return similarity.CountOverlap(v[probe], v[partner], minOverlap), nil
}

func (mergingVerifier) Release() {}

// makePrefix extends the core of a sorted set by extension elements. Tokens collide modulo tokenCount.
func makePrefix(set []uint32, predicate similarity.Predicate, extension int, tokenCount uint32) Prefix {
	coreLength := min(len(set), predicate.ShortPrefixLength(len(set))+extension)
	length := max(coreLength, predicate.PrefixLength(len(set)))
	prefix := Prefix{
		Size: uint32(len(set)), CoreRemainder: uint32(len(set) - coreLength), TailRemainder: uint32(len(set) - length),
	}
	for i, element := range set[:length] {
		prefix.Tokens = append(prefix.Tokens, EncodeToken(element%tokenCount, i >= coreLength))
		prefix.TailEnd = element + 1
		if i < coreLength {
			prefix.CoreEnd = element + 1
		}
	}
	return prefix
}

// newTestJoin stores model's documents in pages of up to rowsPerPage.
func newTestJoin(t must.T, model *oracle.Case, budget memory.Budget, rowsPerPage int, tokenCount uint32) *Join {
	prefixes, err := NewStore(budget)
	must.Succeed(t, err)
	var sets mergingVerifier
	var batch PrefixBatch
	for row, document := range model.Documents {
		if row%rowsPerPage == 0 || row == model.ReferenceRowCount {
			must.Succeed(t, prefixes.Append(&batch))
		}
		sets = append(sets, slices.Compact(slices.Sorted(slices.Values(document))))
		batch.Add(makePrefix(sets[row], model.Predicate, row%3*len(sets[row])/8, tokenCount))
	}
	must.Succeed(t, prefixes.Append(&batch))
	return &Join{
		Predicate: model.Predicate, ReferenceRowCount: model.ReferenceRowCount, Budget: budget, Prefixes: prefixes,
		OmitsSelfJoin: model.OmitsSelfJoin, NewVerifier: func() Verifier { return sets },
	}
}

func checkEqual[T comparable](t must.T, name string, actual, expected []T) {
	if !slices.Equal(actual, expected) {
		must.Succeed(t, fmt.Errorf("%s: got %.500s, expected %.500s", name, fmt.Sprint(actual), fmt.Sprint(expected)))
	}
}

func TestJoinEqualsBruteForce(t *testing.T) {
	tempDir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		model := &oracle.Case{Documents: oracle.DrawDocuments(t), Predicate: oracle.DrawPredicate(t, 1)}
		model.ReferenceRowCount = rapid.IntRange(similarity.NoReference, len(model.Documents)).Draw(t, "reference")
		if rapid.Bool().Draw(t, "isSelfJoin") {
			model.ReferenceRowCount = similarity.NoReference
		}
		model.OmitsSelfJoin = model.ReferenceRowCount > 0 && rapid.Bool().Draw(t, "omitsSelfJoin")
		budget := memory.Budget{
			Bytes:   rapid.SampledFrom([]int{1 << 20, 8 << 10}).Draw(t, "bytes"),
			Jobs:    rapid.IntRange(1, 4).Draw(t, "jobs"),
			TempDir: tempDir,
		}
		tokenCount := rapid.SampledFrom([]uint32{math.MaxUint32, 31}).Draw(t, "tokenCount")
		join := newTestJoin(t, model, budget, rapid.IntRange(1, 20).Draw(t, "rowsPerPage"), tokenCount)
		defer join.Prefixes.Close()
		checkEqual(t, "pairs", oracle.CollectBatches(t, join.FindPairs), model.FindPairs())
		checkEqual(t, "dedup", oracle.CollectBatches(t, join.Deduplicate), model.Deduplicate())
		if model.ReferenceRowCount == similarity.NoReference {
			checkEqual(t, "clusters", oracle.CollectBatches(t, join.FindClusters), model.FindClusters())
		}
	})
}

var fourFifths = similarity.Predicate{Threshold: similarity.Threshold{Numerator: 4, Denominator: 5}}

func TestClusterOfNearDuplicatesComparesLinearly(t *testing.T) {
	const rowCount = 40_000 // more than maxBufferedPairs
	model := &oracle.Case{Predicate: fourFifths, ReferenceRowCount: similarity.NoReference}
	for row := range uint32(rowCount) {
		model.Documents = append(model.Documents, []uint32{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 100 + row})
	}
	budget := memory.Budget{Bytes: 4 << 20, Jobs: 3, TempDir: t.TempDir()}
	join := newTestJoin(t, model, budget, 500, math.MaxUint32)
	defer join.Prefixes.Close()
	results := slices.Concat(oracle.CollectBatches(t, join.Deduplicate), oracle.CollectBatches(t, join.FindClusters))
	if slices.ContainsFunc(results, func(result similarity.DedupResult) bool { return result.KeptRow != 0 }) {
		t.Error("a result's KeptRow is not 0")
	}
	if len(results) != 2*rowCount || join.ComparisonCount() > 20*rowCount {
		t.Errorf("%d results after %d comparisons", len(results), join.ComparisonCount())
	}
}

// A row is claimed for a speculative match of a row that is then dropped.
func TestClaimedRowProbesDuringCommit(t *testing.T) {
	model := &oracle.Case{ReferenceRowCount: similarity.NoReference, Predicate: similarity.NewOverlapPredicate(1)}
	model.Documents = [][]uint32{{1}, {1, 2}, {2, 3}, {3}}
	join := newTestJoin(t, model, memory.Budget{Bytes: 1 << 20, Jobs: 1}, 4, math.MaxUint32)
	defer join.Prefixes.Close()
	index, err := join.IndexAll()
	must.Succeed(t, err)
	defer index.Close()
	d := &blockDeduplicator{join: join, index: index, commitMatcher: join.newMatcher(index)}
	d.results, d.states = make([]similarity.DedupResult, 4), make([]atomic.Uint32, 4)
	must.Succeed(t, d.commitPairs([]similarity.Pair{{A: 0, B: 1}, {A: 1, B: 2}, {A: 2, B: 2}}))
	if d.getState(1) != dropped || d.getState(2) == dropped || d.results[3].KeptRow != 2 {
		t.Errorf("got %v, expected rows 1 and 3 to be dropped", d.results)
	}
}

func TestIndexIsSorted(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	model := &oracle.Case{Predicate: similarity.NewOverlapPredicate(1), ReferenceRowCount: similarity.NoReference}
	var expected []posting
	for row := range uint32(500) {
		var document []uint32
		for i := range uint32(100) {
			document = append(document, i<<20+random.Uint32N(1<<(i%20)))
			expected = append(expected, makePosting(EncodeToken(document[i], false), row))
		}
		model.Documents = append(model.Documents, document)
	}
	join := newTestJoin(t, model, memory.Budget{Bytes: 8 << 20, Jobs: 3}, 7, math.MaxUint32)
	defer join.Prefixes.Close()
	index, err := join.IndexAll()
	must.Succeed(t, err)
	defer index.Close()
	slices.Sort(expected)
	checkEqual(t, "postings", index.postings, expected)
}

func TestCountBelowEqualsBinarySearch(t *testing.T) {
	var postings []posting
	for length := range 600 {
		for limit := range posting(2*length + 1) {
			expected, _ := slices.BinarySearch(postings, limit)
			if actual := countBelow(postings, limit); actual != expected {
				t.Fatalf("length %d, limit %d: got %d, expected %d", length, limit, actual, expected)
			}
		}
		postings = append(postings, posting(2*length))
	}
}
