package listjoin

// This file is a block nested-loop join with ordered output. The joiner finds pairs in no order, so
// a window of left rows is joined with all its partners, and its pairs are sorted and emitted. If
// they overflow the pair buffer, they are discarded, and a shorter window is tried.

import (
	"errors"
	"sort"

	"mrkit/pkg/job/jaccard/similarity"
)

const pairBytes = 16

// ErrManyPairs ends a tentative join; see Collection.IsTentative.
var ErrManyPairs = errors.New("the pairs exceed the pair buffer")

// FindPairs emits every matching pair, in batches, ordered by A and then B. In a self-join A < B;
// otherwise B is in the reference and A is not. A batch is valid only during the call.
func (c *Collection) FindPairs(emit func([]similarity.Pair) error) error {
	if err := c.buildSets(false); err != nil {
		return err
	}
	sides := c.splitByReference(c.sets.pages)
	blockCost := c.estimateBlockJoinCost(sumFootprints(sides.right), sumFootprints(sides.left), sides.isSelfJoin)
	partitioned, err := c.partitionIfCheaper([]pageStore{c.sets}, blockCost, 1)
	if err != nil {
		return err
	}
	if partitioned != nil {
		defer partitioned.close()
		return partitioned.emitPairs(emit)
	}
	if err := c.allocateBlockJoin(); err != nil {
		return err
	}
	return c.joinBlocks(&c.sets, sides, rowRange{0, c.rowCount}, emit)
}

// joinSides is the input of joinBlocks. A pair's A is in left. Its B is in right or, in a self-join,
// is a later row of left.
type joinSides struct {
	left, right []page
	isSelfJoin  bool
}

func (c *Collection) splitByReference(pages []page) joinSides {
	reference, others := splitPagesAtRow(pages, c.referenceRowCount)
	return joinSides{left: others, right: reference, isSelfJoin: c.referenceRowCount == similarity.NoReference}
}

// A rowRange is the rows in [from, to).
type rowRange struct{ from, to int }

// joinBlocks emits, in order, the pairs whose A is in rows.
func (c *Collection) joinBlocks(
	store *pageStore, sides joinSides, rows rowRange, emit func([]similarity.Pair) error,
) error {
	if earlier, _ := splitPagesAtRow(sides.left, rows.from); len(earlier) > 1 {
		sides.left = sides.left[len(earlier)-1:]
	}
	leftBlocks, rightBlocks := c.groupIntoBlocks(sides.left), c.groupIntoBlocks(sides.right)
	join := windowedJoin{joiner: c.joiner, pairs: &c.pairs, emit: emit, isSelfJoin: sides.isSelfJoin}
	join.loadRightBlock = func(i int) ([]uint32, error) { return c.loadBlock(rightSlot, store, rightBlocks[i]) }
	join.failsOnOverflow = c.IsTentative
	defer func() { c.comparisonCount += join.comparisonCount }()
	for i := 0; i < len(leftBlocks) && int(leftBlocks[i][0].firstRow) < rows.to; i++ {
		if sides.isSelfJoin {
			rightBlocks = leftBlocks[i+1:]
		}
		handles, err := c.loadBlock(leftSlot, store, leftBlocks[i])
		if err != nil {
			return err
		}
		searchRow := func(row int) int {
			return sort.Search(len(handles), func(k int) bool { return int(c.joiner.arena.row(handles[k])) >= row })
		}
		start, end := searchRow(rows.from), searchRow(rows.to)
		if err := join.emitPairs(handles[start:], end-start, len(rightBlocks)); err != nil {
			return err
		}
	}
	return nil
}

// A windowedJoin emits the pairs of one left block in order, a window of its sets at a time.
type windowedJoin struct {
	joiner          *joiner
	pairs           *pairBuffer // its capacity is at least the number of sets in any block
	emit            func([]similarity.Pair) error
	isSelfJoin      bool // the left block is also joined with itself
	failsOnOverflow bool
	loadRightBlock  func(index int) (handles []uint32, err error)

	comparisonCount int64
}

// emitPairs emits the pairs whose A is one of the first setCount sets.
func (w *windowedJoin) emitPairs(handles []uint32, setCount, rightBlockCount int) error {
	for windowSize := setCount; setCount > 0; {
		windowSize = min(windowSize, setCount)
		isComplete, err := w.joinWindow(handles[:windowSize], handles[windowSize:], rightBlockCount)
		if err != nil {
			return err
		}
		if !isComplete && w.failsOnOverflow {
			return ErrManyPairs
		}
		if !isComplete {
			windowSize = ceilDiv(windowSize, 8)
			continue
		}
		handles = handles[windowSize:]
		setCount -= windowSize
		windowSize = nextWindowSize(windowSize, w.pairs.len(), w.pairs.capacity())
		if err := w.flushPairs(); err != nil {
			return err
		}
	}
	return nil
}

// nextWindowSize aims to fill two thirds of capacity, given that windowSize rows had pairCount pairs.
func nextWindowSize(windowSize, pairCount, capacity int) int {
	return max(1, int(float64(windowSize)*float64(capacity)*2/3/float64(max(pairCount, capacity/12, 1))))
}

// joinWindow collects the pairs of window, and reports whether they all fit the buffer.
func (w *windowedJoin) joinWindow(window, laterHandles []uint32, rightBlockCount int) (isComplete bool, err error) {
	var comparisonCount int64
	w.pairs.reset(w.joiner)
	isComplete = true
	joinWith := func(right []uint32) {
		var count int64
		count, isComplete = w.joiner.joinRS(window, right, w.pairs.freeCapacity(), w.pairs.addMatches)
		comparisonCount += count
	}
	if w.isSelfJoin {
		comparisonCount, isComplete = w.joiner.joinSelf(window, w.pairs.freeCapacity(), w.pairs.addMatches)
		if isComplete {
			joinWith(laterHandles)
		}
	}
	for i := 0; i < rightBlockCount && isComplete; i++ {
		// The pairs of a single row are in order from block to block, so they need not fit all at once.
		if len(window) == 1 {
			if err := w.flushPairs(); err != nil {
				return false, err
			}
		}
		right, err := w.loadRightBlock(i)
		if err != nil {
			return false, err
		}
		joinWith(right)
	}
	if isComplete {
		w.comparisonCount += comparisonCount
	}
	return isComplete, nil
}

func (w *windowedJoin) flushPairs() error {
	if pairs := w.pairs.drainSorted(); len(pairs) > 0 {
		return w.emit(pairs)
	}
	return nil
}
