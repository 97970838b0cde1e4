package listjoin

import (
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/jaccard/similarity"
)

// A ListJoiner joins one posting list at a time, on one core. It serves a reducer, which receives
// the sets of one prefix token from the shuffle.
type ListJoiner struct {
	join    windowedJoin
	pairs   pairBuffer
	memory  listMemoryPlan
	arena   setArena
	handles []uint32
}

// EstimateSetBytes returns the memory that a ListJoiner needs, beyond its budget, for a set of tokenCount tokens.
func EstimateSetBytes(tokenCount int) int {
	return 4*encodedLength(tokenCount) + 4 + postingBytes + 2*pairBytes
}

// NewListJoiner returns a ListJoiner that uses budget for splitting lists and sorting pairs.
func NewListJoiner(predicate similarity.Predicate, budget memory.Budget) *ListJoiner {
	l := &ListJoiner{memory: newListMemoryPlan(budget)}
	l.join = windowedJoin{joiner: newJoiner(predicate, false, defaultTuning, 1), pairs: &l.pairs, isSelfJoin: true}
	return l
}

// AddSet appends a set to the list. tokens must be non-empty and strictly ascending. The rows of
// each list count from 0.
func (l *ListJoiner) AddSet(tokens []uint32) {
	l.arena = appendSet(l.arena, tokens, len(tokens), uint32(len(l.handles)))
	l.handles = append(l.handles, uint32(len(l.arena)-trailerLength))
	joiner := l.join.joiner
	joiner.tokenLimit = max(joiner.tokenLimit, int(tokens[len(tokens)-1])+1)
}

// EmitPairs emits, in order, the matching pairs whose first shared token is listToken, which every
// set must contain. It empties the list.
func (l *ListJoiner) EmitPairs(listToken uint32, emit func([]similarity.Pair) error) error {
	defer l.reset()
	joiner, setCount := l.join.joiner, len(l.handles)
	if setCount < 2 {
		return nil
	}
	joiner.arena = l.arena
	joiner.hasListToken, joiner.listToken = true, listToken
	joiner.rootPostings = memory.Resize(joiner.rootPostings, setCount)
	if setCount > joiner.maxUnsplitLength {
		resizePostings := func(postings []posting, budget memory.Budget) []posting {
			return memory.Resize(postings, min(4*len(l.arena), budget.Bytes/postingBytes))
		}
		joiner.postingPool = resizePostings(joiner.postingPool, l.memory.postingPool)
		joiner.workers[0].scratch = resizePostings(joiner.workers[0].scratch, l.memory.scratch)
	}
	pairCapacity := max(setCount, min(setCount*setCount/2, 1<<20, l.memory.pairs.Bytes/(2*pairBytes)))
	l.pairs.collected = memory.Resize(l.pairs.collected, pairCapacity)
	l.pairs.scratch = memory.Resize(l.pairs.scratch, pairCapacity)
	l.join.emit = emit
	return l.join.emitPairs(l.handles, setCount, 0)
}

func (l *ListJoiner) reset() {
	l.arena, l.handles = l.arena[:0], l.handles[:0]
	l.join.joiner.tokenLimit = 0
}

// ComparisonCount returns the number of pairs whose overlap was computed, in all lists so far.
func (l *ListJoiner) ComparisonCount() int64 { return l.join.comparisonCount }
