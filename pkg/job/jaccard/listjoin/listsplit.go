package listjoin

// Scanning a posting list is quadratic in its length. A long list is the same join with one shared
// token known, so the prefix filter applies again: the list is split by the next shared token,
// recursively, for as long as a sample predicts that this is cheaper than a scan.

import (
	"sort"

	"mrkit/pkg/job/jaccard/similarity"
)

// tuning holds thresholds that affect the speed of a join, but never its result. Tests vary them.
type tuning struct {
	maxUnsplitLength    int  // a list up to this length is always scanned
	maxSerialLength     int  // a list up to this length is joined by one worker
	childPostingCost    int  // of writing, grouping and reading a child posting, in signature comparisons
	maxPairsPerSet      int  // in one pass over the partitions
	alwaysSplit         bool // whatever the cost
	alwaysUsePartitions bool // if there are several blocks
}

var defaultTuning = tuning{maxUnsplitLength: 256, maxSerialLength: 2048, childPostingCost: 120, maxPairsPerSet: 8}

// joinList finds the pairs that list owns, on this worker alone. Child postings are written to scratch.
func (w *worker) joinList(list postingList, scratch []posting) {
	if len(list.postings) <= w.maxUnsplitLength {
		w.scanList(list, 0, len(list.postings))
		return
	}
	filter := w.newPrefixFilter(list)
	childCount := filter.sumPrefixLengths(list.postings)
	if 2*childCount > len(scratch) || !w.isSplitCheaper(list, childCount) {
		w.scanList(list, 0, len(list.postings))
		return
	}
	for _, unsplittable := range w.findUnsplittable(list) {
		w.scanList(list, unsplittable.from, unsplittable.to)
	}
	var cursor [1]uint32
	children := scratch[childCount:]
	for _, side := range w.findSplittable(list) {
		w.writeChildPostings(side, &filter, children, cursor[:])
	}
	grouped := scratch[:cursor[0]]
	w.groupByToken([][]posting{children[:cursor[0]]}, grouped, w.tokenLimit)
	for len(grouped) > 0 && !w.isAborted.Load() {
		var postings []posting
		postings, grouped = cutFirstPostingList(grouped)
		if child, ok := w.newPostingList(postings, list.depth+1); ok {
			w.joinList(child, scratch[childCount:])
		}
	}
}

// An indexRange is the indexes in [from, to).
type indexRange struct{ from, to int }

// findUnsplittable returns, for each side, the postings of sets so small that the list's own tokens
// may suffice for a match. Their pairs need not share another token, so a split would lose them.
func (s *joinState) findUnsplittable(list postingList) [2]indexRange {
	ranges := [2]indexRange{{0, 0}, {list.rightStart, list.rightStart}}
	for i, side := range list.sides() {
		ranges[i].to += sort.Search(len(side), func(k int) bool {
			return s.predicate.MinOverlap(int(side[k].size), int(side[k].size)) > list.depth
		})
	}
	return ranges
}

// findSplittable returns the other postings of each side.
func (s *joinState) findSplittable(list postingList) [2][]posting {
	ranges := s.findUnsplittable(list)
	return [2][]posting{list.postings[ranges[0].to:list.rightStart], list.postings[ranges[1].to:]}
}

// isSplitCheaper estimates whether joining the child lists costs less than scanning list. It does
// not if the sets are very similar, because each pair then occurs in several child lists.
func (s *joinState) isSplitCheaper(list postingList, childCount int) bool {
	left, right := list.postings, list.postings
	pairCount := len(left) * len(left) / 2
	if s.isRSJoin {
		left, right = list.postings[:list.rightStart], list.postings[list.rightStart:]
		pairCount = len(left) * len(right)
	}
	splitCost := childCount * s.childPostingCost
	if s.alwaysSplit || pairCount < splitCost {
		return s.alwaysSplit
	}
	filter := s.newPrefixFilter(list)
	samplePrefix := func(side []posting, hash uint32) []uint32 {
		sampled := &side[uint64(hash)*uint64(len(side))>>32]
		return s.arena.suffix(sampled)[:filter.prefixLength(sampled)]
	}
	const sampleSize = 48
	const leftStep, rightStep = 0xC13FA9A9, 0x91E10DA5 // the R2 low-discrepancy sequence
	childPairCount := 0                                // occurrences of the sampled pairs in child lists
	for i := uint32(1); i <= sampleSize && childPairCount < sampleSize; i++ {
		childPairCount += similarity.CountOverlap(samplePrefix(left, i*leftStep), samplePrefix(right, i*rightStep), 0)
	}
	return ceilDiv(pairCount, sampleSize)*childPairCount+splitCost < pairCount
}
