package listjoin

// Deduplication processes one block at a time. A set is undecided until it is dropped or kept:
//
//  1. Exact duplicates within the block are found by hashing (dedupexact.go).
//  2. The undecided sets are joined with the reference, and with the kept sets of earlier blocks.
//  3. The remaining sets are joined with each other.
//
// A cluster of near duplicates has quadratically many pairs, but one pair suffices to drop a set. So
// a join with too many pairs is aborted and divided, and its later parts exclude the dropped sets.

import (
	"errors"
	"iter"
	"slices"
	"sync/atomic"

	"mrkit/pkg/job/jaccard/similarity"
)

type deduplicator struct {
	*Collection
	keptSets pageStore // of earlier blocks

	// For the current block; the slices are indexed by row − firstRow.
	firstRow        uint32
	results         []similarity.DedupResult // an undecided row counts as kept
	earliestMatches []atomic.Uint64          // the complement of keptHandle<<32 | overlap, so that 0 means none

	hashSlots []atomic.Uint32 // for removeExactDuplicates
}

// Deduplicate emits a result for every row outside the reference, in order and in batches. A row is
// dropped for the earliest kept row before it that it matches, and kept if there is none. The rows
// of the reference count as kept. A batch is valid only during the call.
func (c *Collection) Deduplicate(emit func([]similarity.DedupResult) error) error {
	if err := c.buildSets(true); err != nil {
		return err
	}
	d := &deduplicator{Collection: c}
	defer d.keptSets.close()
	if err := errors.Join(d.keptSets.open(c.memoryPlan.keptSets), d.allocateBuffers()); err != nil {
		return err
	}
	reference, remaining := splitPagesAtRow(c.sets.pages, c.referenceRowCount)
	hasTriedPartitions := false
	for _, block := range c.groupIntoBlocks(remaining) {
		// While the kept sets fit one block, the block join is linear, and faster than partitions.
		if !hasTriedPartitions && len(c.groupIntoBlocks(reference))+len(c.groupIntoBlocks(d.keptSets.pages)) > 1 {
			hasTriedPartitions = true
			if isDone, err := d.deduplicateByPartitions(reference, remaining, emit); isDone || err != nil {
				return err
			}
		}
		remaining = remaining[len(block):]
		kept, err := d.deduplicateBlock(block, reference)
		if err == nil {
			err = emit(d.results)
		}
		if err == nil && len(remaining) > 0 {
			err = d.storeKeptSets(kept)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *deduplicator) allocateBuffers() error {
	if err := d.allocateBlockJoin(); err != nil {
		return err
	}
	setCount := d.slots[leftSlot].capacity.setCount
	return errors.Join(
		allocateSlice(d.Collection, &d.results, setCount),
		allocateSlice(d.Collection, &d.earliestMatches, setCount),
		allocateSlice(d.Collection, &d.hashSlots, 2*setCount),
	)
}

// deduplicateBlock fills d.results for block, and returns its kept sets.
func (d *deduplicator) deduplicateBlock(block, reference []page) ([]uint32, error) {
	undecided, err := d.beginBlock(block)
	if err != nil {
		return nil, err
	}
	for _, store := range []pageStore{{d.sets.data, reference}, d.keptSets} {
		for _, keptBlock := range d.groupIntoBlocks(store.pages) {
			kept, err := d.loadBlock(leftSlot, &store, keptBlock)
			if err != nil {
				return nil, err
			}
			undecided = d.dropMatchingKept(kept, undecided)
		}
	}
	kept := d.deduplicateSets(undecided)
	d.resolveExactDuplicates()
	return kept, nil
}

// beginBlock loads block, initializes its results, and returns its undecided sets.
func (d *deduplicator) beginBlock(block []page) ([]uint32, error) {
	d.slots[rightSlot].block = nil // forces a reload, because removeExactDuplicates overwrites the handles
	handles, err := d.loadBlock(rightSlot, &d.sets, block)
	if err != nil {
		return nil, err
	}
	d.firstRow = block[0].firstRow
	d.results = d.results[:len(handles)]
	return d.removeExactDuplicates(handles), nil
}

func (d *deduplicator) result(row uint32) *similarity.DedupResult { return &d.results[row-d.firstRow] }

func (d *deduplicator) earliestMatch(handle uint32) *atomic.Uint64 {
	return &d.earliestMatches[d.joiner.arena.row(handle)-d.firstRow]
}

func (d *deduplicator) isKept(handle uint32) bool {
	return d.result(d.joiner.arena.row(handle)).IsKept()
}

// dropRow drops pair.B as a duplicate of pair.A.
func (d *deduplicator) dropRow(pair similarity.Pair) {
	*d.result(pair.B) = similarity.DedupResult{Row: pair.B, KeptRow: pair.A, Similarity: pair.Similarity}
}

// computeMatchLimit returns the number of matches above which it is cheaper to divide a join.
func computeMatchLimit(undecided []uint32) int { return 6*len(undecided) + 256 }

func splitIntoQuarters(handles []uint32) iter.Seq[[]uint32] {
	return slices.Chunk(handles, ceilDiv(len(handles), 4))
}

// dropMatchingKept drops each undecided set that matches a kept set, and returns the others.
func (d *deduplicator) dropMatchingKept(kept, undecided []uint32) []uint32 {
	comparisonCount, isComplete := d.joiner.joinRS(kept, undecided, computeMatchLimit(undecided), d.recordEarliest)
	if !isComplete {
		for _, handle := range undecided {
			d.earliestMatch(handle).Store(0)
		}
		for quarter := range splitIntoQuarters(kept) {
			undecided = d.dropMatchingKept(quarter, undecided)
		}
		return undecided
	}
	d.comparisonCount += comparisonCount
	for _, handle := range undecided {
		if earliest := d.earliestMatch(handle); earliest.Load() != 0 {
			packed := ^earliest.Swap(0)
			d.dropRow(d.joiner.makePair(match{a: uint32(packed >> 32), b: handle, overlap: uint32(packed)}))
		}
	}
	return d.filterSets(undecided, d.isKept)
}

// recordEarliest updates earliestMatches with an atomic maximum.
func (d *deduplicator) recordEarliest(matches []match) {
	for _, match := range matches {
		earliest := d.earliestMatch(match.b)
		packed := ^(uint64(match.a)<<32 | uint64(match.overlap))
		for current := earliest.Load(); packed > current && !earliest.CompareAndSwap(current, packed); {
			current = earliest.Load()
		}
	}
}

// deduplicateSets decides sets that match no earlier kept set, and returns those that it keeps.
func (d *deduplicator) deduplicateSets(undecided []uint32) []uint32 {
	d.pairs.reset(d.joiner)
	matchLimit := min(d.pairs.freeCapacity(), computeMatchLimit(undecided))
	comparisonCount, isComplete := d.joiner.joinSelf(undecided, matchLimit, d.pairs.addMatches)
	if !isComplete {
		kept := undecided[:0]
		for quarter := range splitIntoQuarters(undecided) {
			kept = append(kept, d.deduplicateSets(d.dropMatchingKept(kept, quarter))...)
		}
		return kept
	}
	d.comparisonCount += comparisonCount
	// In sorted order, every pair that could drop a row precedes the pairs in which that row is A.
	for _, pair := range d.pairs.drainSorted() {
		if d.result(pair.A).IsKept() && d.result(pair.B).IsKept() {
			d.dropRow(pair)
		}
	}
	return d.filterSets(undecided, d.isKept)
}

// storeKeptSets appends kept to d.keptSets.
func (d *deduplicator) storeKeptSets(kept []uint32) error {
	arena, builder := d.joiner.arena, d.newPageBuilder()
	for _, handle := range kept {
		builder.addSet(arena.tokens(handle), arena.size(handle), arena.row(handle))
		if len(builder.arena) >= builder.pageLimit.arenaLength {
			if err := builder.flush(&d.keptSets); err != nil {
				return err
			}
		}
	}
	return builder.flush(&d.keptSets)
}
