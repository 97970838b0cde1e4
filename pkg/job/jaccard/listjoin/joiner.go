package listjoin

import (
	"cmp"
	"math"
	"slices"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard/similarity"
)

// A joiner joins sets that are in memory, on all cores. It reuses its buffers from call to call.
type joiner struct {
	joinState
	workers        []worker
	rootPostings   []posting // one per set
	postingPool    []posting // for splitting lists in parallel
	sizeHistograms [][largeSetSize + 1]uint32
}

// joinState is what the workers of one join share. Only its atomic fields change while they run.
type joinState struct {
	tuning
	predicate        similarity.Predicate
	isNaive          bool
	arena            setArena
	tokenLimit       int // all tokens are below this
	isRSJoin         bool
	firstRightHandle uint32 // in an R-S join, the lowest handle of the right side

	// These restrict the join to pairs whose first shared token is listToken, which all the sets
	// have, or is in partitionTokens, unless that is zero.
	hasListToken    bool
	listToken       uint32
	partitionTokens tokenRange

	// collect receives batches of matches, in any order and on any worker. The join is aborted if
	// there are more than matchLimit, or if a sample predicts that.
	collect    func([]match)
	matchLimit int
	isAborted  atomic.Bool
	_          [64]byte // keeps matchCount off the cache line that every scan reads
	matchCount atomic.Int64
}

// A tokenRange is the tokens in [from, to).
type tokenRange struct{ from, to uint32 }

func (s *joinState) isPartitioned() bool { return s.partitionTokens.to != 0 }

// A worker is one goroutine's private state.
type worker struct {
	*joinState
	scratch          []posting // for splitting lists
	tokenSlots       []tokenSlot
	bucketSegments   [][]posting
	matches          []match
	pairBucketBounds []int

	comparisonCount     int64
	nonOwnedCount       int      // see sampleNonOwnedPair
	predictedMatchCount float64  // see sampleNonOwnedPair
	prefetchSink        uint32   // keeps the compiler from removing loads that only fill the cache
	_                   [64]byte // prevents false sharing with the next worker
}

func newJoiner(predicate similarity.Predicate, isNaive bool, tuning tuning, jobs int) *joiner {
	j := &joiner{predicate: predicate, isNaive: isNaive, tuning: tuning, workers: make([]worker, max(1, jobs))}
	for i := range j.workers {
		j.workers[i].joinState = &j.joinState
	}
	return j
}

// joinSelf finds the matching pairs within sets. It returns the number of overlaps computed, and
// whether collect received all matches.
func (j *joiner) joinSelf(
	handles []uint32, matchLimit int, collect func([]match),
) (comparisonCount int64, isComplete bool) {
	j.isRSJoin = false
	return j.joinSets(handles, nil, matchLimit, collect)
}

// joinRS is joinSelf for the pairs of one set from left and one from right. Every handle in left
// must be below every handle in right. It always completes if left is one set and matchLimit ≥ len(right).
func (j *joiner) joinRS(
	left, right []uint32, matchLimit int, collect func([]match),
) (comparisonCount int64, isComplete bool) {
	if len(right) == 0 {
		return 0, true
	}
	j.isRSJoin = true
	j.firstRightHandle = right[0]
	return j.joinSets(left, right, matchLimit, collect)
}

func (j *joiner) joinSets(
	left, right []uint32, matchLimit int, collect func([]match),
) (comparisonCount int64, isComplete bool) {
	if len(left) == 0 {
		return 0, true
	}
	if len(left) == 1 && matchLimit >= len(right) {
		matchLimit = math.MaxInt // so that a wrong prediction cannot abort the join
	}
	j.matchLimit, j.collect = matchLimit, collect
	j.matchCount.Store(0)
	j.isAborted.Store(false)

	root := postingList{postings: j.rootPostings[:len(left)+len(right)], rightStart: len(left)}
	j.buildRootPostings(left, root.postings[:len(left)])
	if j.isRSJoin {
		j.buildRootPostings(right, root.postings[len(left):])
	}
	if j.hasListToken {
		j.advancePastListToken(root.postings)
		root.depth = 1
	}
	j.joinListInParallel(root, j.postingPool)

	for i := range j.workers {
		w := &j.workers[i]
		w.flushMatches()
		comparisonCount += w.comparisonCount
		w.comparisonCount, w.nonOwnedCount, w.predictedMatchCount = 0, 0, 0
	}
	return comparisonCount, !j.isAborted.Load()
}

// Sets of at least largeSetSize words share the last bucket of the counting sort by size.
const largeSetSize = 255

// buildRootPostings fills postings with one posting per set, in ascending order of size.
func (j *joiner) buildRootPostings(handles []uint32, postings []posting) {
	const minSetsPerTask = 8 << 10
	taskCount := max(1, min(len(j.workers), len(handles)/minSetsPerTask))
	getTaskHandles := func(task int) []uint32 {
		return handles[len(handles)*task/taskCount : len(handles)*(task+1)/taskCount]
	}
	j.sizeHistograms = memory.Resize(j.sizeHistograms, taskCount)
	cursors := j.sizeHistograms // by task and size: first a count, and then the next index in postings
	clear(cursors)
	parallel.For(taskCount, taskCount, func(_, task int) {
		for _, handle := range getTaskHandles(task) {
			cursors[task][min(j.arena.size(handle), largeSetSize)]++
		}
	})
	start := uint32(0)
	for size := range largeSetSize + 1 {
		for task := range cursors {
			cursors[task][size], start = start, start+cursors[task][size]
		}
	}
	largeSets := postings[cursors[0][largeSetSize]:]
	parallel.For(taskCount, taskCount, func(_, task int) {
		for _, handle := range getTaskHandles(task) {
			size, tokens := j.arena.size(handle), j.arena.tokens(handle)
			maxPrefixLength := len(tokens)
			if j.isPartitioned() {
				tokens = tokens[countBelow(tokens, j.partitionTokens.from):]
				maxPrefixLength = countBelow(tokens, j.partitionTokens.to)
			}
			cursor := &cursors[task][min(size, largeSetSize)]
			root := &postings[*cursor]
			*cursor++
			root.handle = handle
			root.size = uint32(size)
			root.suffixLength = uint32(len(tokens))
			root.setMaxPrefixLength(maxPrefixLength)
		}
	})
	slices.SortFunc(largeSets, func(a, b posting) int { return cmp.Compare(a.size, b.size) })
}

// advancePastListToken converts root postings to the postings of j.listToken.
func (j *joiner) advancePastListToken(postings []posting) {
	for i := range postings {
		tokens := j.arena.tokens(postings[i].handle)
		index, _ := slices.BinarySearch(tokens, j.listToken)
		suffix := tokens[index+1:]
		postings[i].suffixLength = uint32(len(suffix))
		postings[i].signature = computeSignature(suffix)
	}
}

// runTasks runs tasks on the workers until all are done or the join is aborted.
func (j *joiner) runTasks(taskCount int, runTask func(w *worker, task int)) {
	parallel.For(len(j.workers), taskCount, func(workerIndex, task int) {
		if !j.isAborted.Load() {
			runTask(&j.workers[workerIndex], task)
		}
	})
}
