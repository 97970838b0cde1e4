package listjoin

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard/similarity"
)

// A pairBuffer collects matches from all workers, and returns them as sorted pairs.
type pairBuffer struct {
	collected, scratch []similarity.Pair // of equal length, which is the capacity
	joiner             *joiner
	count              atomic.Int64
}

func (b *pairBuffer) reset(joiner *joiner) {
	b.joiner = joiner
	b.count.Store(0)
}

func (b *pairBuffer) len() int          { return int(b.count.Load()) }
func (b *pairBuffer) capacity() int     { return len(b.collected) }
func (b *pairBuffer) freeCapacity() int { return b.capacity() - b.len() }

// addMatches is safe for concurrent use.
func (b *pairBuffer) addMatches(matches []match) {
	end := int(b.count.Add(int64(len(matches))))
	pairs := b.collected[end-len(matches) : end]
	for i, match := range matches {
		pairs[i] = b.joiner.makePair(match)
	}
}

func (s *joinState) makePair(m match) similarity.Pair {
	score := s.predicate.ComputeSimilarity(int(m.overlap), s.arena.size(m.a), s.arena.size(m.b))
	return similarity.Pair{A: s.arena.row(m.a), B: s.arena.row(m.b), Similarity: score}
}

// drainSorted empties the buffer, and returns its pairs by A and then B. They are valid until the
// next addMatches.
//
// It is a parallel radix sort. Each worker distributes a part of the pairs into coarse buckets by A.
// Each bucket is then gathered from all parts, and sorted.
func (b *pairBuffer) drainSorted() []similarity.Pair {
	pairs, workers := b.collected[:b.count.Swap(0)], b.joiner.workers
	if len(pairs) == 0 {
		return nil
	}
	const minPairsPerPart, coarseRadixBits = 4 << 10, 9
	partCount := min(len(workers), len(pairs)/minPairsPerPart)
	if partCount <= 1 {
		workers[0].sortPairs(b.scratch[:len(pairs)], [][]similarity.Pair{pairs})
		return b.scratch[:len(pairs)]
	}
	getPart := func(all []similarity.Pair, i int) []similarity.Pair {
		return all[len(pairs)*i/partCount : len(pairs)*(i+1)/partCount]
	}
	minRows, maxRows := make([]uint32, partCount), make([]uint32, partCount)
	parallel.For(partCount, partCount, func(_, i int) {
		minRows[i], maxRows[i] = findRowBounds([][]similarity.Pair{getPart(pairs, i)})
	})
	minRow, maxRow := slices.Min(minRows), slices.Max(maxRows)
	boundsByPart := make([][]int, partCount)
	parallel.For(partCount, partCount, func(_, i int) {
		source := [][]similarity.Pair{getPart(pairs, i)}
		boundsByPart[i] = distributePairs(getPart(b.scratch, i), source, minRow, maxRow, coarseRadixBits, nil)
	})
	parallel.For(len(workers), len(boundsByPart[0])-1, func(workerIndex, bucket int) {
		segments := make([][]similarity.Pair, partCount)
		start, end := 0, 0
		for i, bounds := range boundsByPart {
			segments[i] = getPart(b.scratch, i)[bounds[bucket]:bounds[bucket+1]]
			start += bounds[bucket]
			end += bounds[bucket+1]
		}
		if start < end {
			workers[workerIndex].sortPairs(pairs[start:end], segments)
		}
	})
	return pairs
}

// sortPairs fills dst, which must not be empty, with the pairs of segments in order.
func (w *worker) sortPairs(dst []similarity.Pair, segments [][]similarity.Pair) {
	const maxRadixBits = 17
	minRow, maxRow := findRowBounds(segments)
	radixBits := min(maxRadixBits, bits.Len(uint(len(dst)/4)))
	bounds := distributePairs(dst, segments, minRow, maxRow, radixBits, w.pairBucketBounds)
	for i, end := range bounds[1:] {
		slices.SortFunc(dst[bounds[i]:end], func(p, q similarity.Pair) int {
			return cmp.Compare(p.SortKey(), q.SortKey())
		})
	}
	w.pairBucketBounds = bounds
}

// findRowBounds returns the smallest and the largest A.
func findRowBounds(segments [][]similarity.Pair) (minRow, maxRow uint32) {
	minRow = math.MaxUint32
	for _, segment := range segments {
		for _, pair := range segment {
			minRow, maxRow = min(minRow, pair.A), max(maxRow, pair.A)
		}
	}
	return minRow, maxRow
}

// distributePairs copies segments to dst, with a counting sort into up to 2^radixBits buckets by A.
// It returns 0 followed by the end of each bucket, in the storage of bounds.
func distributePairs(
	dst []similarity.Pair, segments [][]similarity.Pair, minRow, maxRow uint32, radixBits int, bounds []int,
) []int {
	shift := max(0, bits.Len32(maxRow-minRow)-radixBits)
	bounds = memory.Resize(bounds, int(uint64(maxRow-minRow)>>shift)+2)
	clear(bounds)
	cursors := bounds[1:]
	for _, segment := range segments {
		for _, pair := range segment {
			cursors[(pair.A-minRow)>>shift]++
		}
	}
	start := 0
	for bucket, count := range cursors {
		cursors[bucket] = start
		start += count
	}
	for _, segment := range segments {
		for _, pair := range segment {
			cursor := &cursors[(pair.A-minRow)>>shift]
			dst[*cursor] = pair
			*cursor++
		}
	}
	return bounds
}
