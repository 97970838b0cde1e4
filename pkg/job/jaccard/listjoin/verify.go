package listjoin

import (
	"math/bits"

	"mrkit/pkg/job/jaccard/similarity"
)

// A match is two sets that reach the threshold, by handle, with a < b.
type match struct{ a, b, overlap uint32 }

const matchBatchSize = 1024

// verifyCandidate records a match if x and y reach the threshold, and their list, of the given depth,
// owns the pair. The checks are in ascending order of cost.
func (w *worker) verifyCandidate(x, y *posting, depth int) {
	// The signature filter, in both directions and with the exact sizes.
	maxSuffixOverlap := min(
		int(x.suffixLength)-bits.OnesCount64(x.lowerBoundSignature()&^y.signature),
		int(y.suffixLength)-bits.OnesCount64(y.lowerBoundSignature()&^x.signature),
	)
	if !w.predicate.IsMatch(depth+maxSuffixOverlap, int(x.size), int(y.size)) {
		return
	}
	// A shortcut for the ownership check: near duplicates usually share the previous token too.
	arena := w.arena
	xHead, yHead := arena.tokensBeforeSuffix(x), arena.tokensBeforeSuffix(y)
	if depth == 1 && len(xHead) > 1 && len(yHead) > 1 && xHead[len(xHead)-2] == yHead[len(yHead)-2] {
		w.sampleNonOwnedPair(x, y)
		return
	}
	// The bitmap filter.
	haveBitmaps := min(arena.tokenCount(x.handle), arena.tokenCount(y.handle)) > maxTokensWithoutBitmap
	if haveBitmaps {
		maxOverlap := arena.computeOverlapUpperBound(x.handle, y.handle)
		if !w.predicate.IsMatch(maxOverlap, int(x.size), int(y.size)) {
			return
		}
	}
	// The ownership check: a pair that shares an earlier token belongs to another list.
	if overlapExceeds(xHead, yHead, depth) {
		w.sampleNonOwnedPair(x, y)
		return
	}
	w.compareSuffixes(x, y, depth)
}

// compareSuffixes computes the overlap of two sets that share depth tokens before their suffixes,
// and records a match if it suffices.
func (w *worker) compareSuffixes(x, y *posting, depth int) {
	w.comparisonCount++
	minOverlap := w.predicate.MinOverlap(int(x.size), int(y.size))
	overlap := depth + similarity.CountOverlap(w.arena.suffix(x), w.arena.suffix(y), minOverlap-depth)
	if overlap < minOverlap {
		return
	}
	w.matches = append(w.matches, match{min(x.handle, y.handle), max(x.handle, y.handle), uint32(overlap)})
	if len(w.matches) == matchBatchSize {
		w.flushMatches()
	}
}

func (w *worker) flushMatches() {
	if w.matchCount.Add(int64(len(w.matches))) > int64(w.matchLimit) {
		w.isAborted.Store(true)
	} else if len(w.matches) > 0 {
		w.collect(w.matches)
	}
	w.matches = w.matches[:0]
}

// sampleNonOwnedPair predicts the number of matches from the pairs that other lists own, and aborts
// the join if that exceeds matchLimit. Otherwise a list of near duplicates that owns none of its
// pairs would be scanned in full, in quadratic time, before the list that owns them aborts the join.
func (w *worker) sampleNonOwnedPair(x, y *posting) {
	const samplingInterval = 512
	w.nonOwnedCount++
	// With a list token or a partition, the owning list may not be part of this join.
	if w.nonOwnedCount%samplingInterval != 0 || w.hasListToken || w.isPartitioned() {
		return
	}
	minOverlap := w.predicate.MinOverlap(int(x.size), int(y.size))
	if similarity.CountOverlap(w.arena.tokens(x.handle), w.arena.tokens(y.handle), minOverlap) < minOverlap {
		return
	}
	// A pair occurs in at most about one list per prefix token.
	w.predictedMatchCount += samplingInterval / float64(w.predicate.PrefixLength(int(x.size)))
	if w.predictedMatchCount > float64(w.matchLimit) {
		w.isAborted.Store(true)
	}
}

// overlapExceeds reports whether x and y share more than limit tokens.
func overlapExceeds(x, y []uint32, limit int) bool {
	for i, k := 0, 0; i < len(x) && k < len(y) && limit >= 0; {
		a, b := x[i], y[k]
		limit -= similarity.BoolToInt(a == b)
		i += similarity.BoolToInt(a <= b)
		k += similarity.BoolToInt(b <= a)
	}
	return limit < 0
}
