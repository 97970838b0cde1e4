package listjoin

// A block is a slice of consecutive pages. The joiner's arena has two slots, each of which holds
// one block. All memory for joining them is allocated once, outside the Go heap.

import (
	"errors"
	"math"
	"slices"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard/similarity"
)

// A blockSlot is one of the two regions of the joiner's arena.
type blockSlot struct {
	capacity footprint
	offset   int      // in the arena
	block    []page   // the loaded block, or nil
	handles  []uint32 // its handles
}

// Indexes of Collection.slots. The left slot has the lower handles.
const (
	leftSlot = iota
	rightSlot
)

// allocateJoinMemory allocates, until freeJoinMemory, the memory for joining two blocks of pages.
func (c *Collection) allocateJoinMemory(pages []page, budget joinBudget) error {
	block, err := c.computeBlockCapacity(pages, budget.bytesPerBlock())
	if err != nil {
		return err
	}
	// Two blocks need 4*block.postingCount postings. Any beyond that let long lists be split.
	extraPostings := min(2*max(0, budget.bytesPerBlock()-block.bytes())/postingBytes, 8*block.postingCount)
	pairCapacity := max(block.setCount, min(max(1<<20, 2*block.arenaLength), budget.pairs.Bytes/(2*pairBytes)))
	scratchLength := min(budget.scratch.BytesPerJob(0, 64<<20)/postingBytes, 32*block.postingCount)
	joiner := c.joiner
	errs := []error{
		allocateSlice(c, (*[]uint32)(&joiner.arena), 2*block.arenaLength),
		allocateSlice(c, &joiner.rootPostings, 2*block.setCount),
		allocateSlice(c, &joiner.postingPool, 4*block.postingCount+extraPostings),
		allocateSlice(c, &c.pairs.collected, pairCapacity),
		allocateSlice(c, &c.pairs.scratch, pairCapacity),
	}
	for i := range c.slots {
		c.slots[i] = blockSlot{capacity: block, offset: i * block.arenaLength}
		errs = append(errs, allocateSlice(c, &c.slots[i].handles, block.setCount))
	}
	for i := range joiner.workers {
		errs = append(errs, allocateSlice(c, &joiner.workers[i].scratch, scratchLength))
	}
	return errors.Join(errs...)
}

// allocateBlockJoin is allocateJoinMemory for c.sets. If they are one block, and none has spilled,
// they are joined in place, without a copy.
func (c *Collection) allocateBlockJoin() (err error) {
	if err := c.allocateJoinMemory(c.sets.pages, c.memoryPlan.blockJoin); err != nil {
		return err
	}
	length := c.sets.data.Len()
	c.isZeroCopy = c.referenceRowCount == similarity.NoReference && len(c.groupIntoBlocks(c.sets.pages)) == 1 &&
		4*length <= c.memoryPlan.sets.Bytes
	if c.isZeroCopy {
		c.slots[rightSlot].offset = 0
		c.joiner.arena, err = c.sets.data.View(0, length, new([]uint32))
	}
	return err
}

// computeBlockCapacity divides blockBytes among a footprint's quantities in the proportions of
// pages, such that any one page fits.
func (c *Collection) computeBlockCapacity(pages []page, blockBytes int) (footprint, error) {
	total, largestPage := sumFootprints(pages), c.pageLimit()
	for _, page := range pages {
		largestPage = maxFootprint(largestPage, page.footprint)
	}
	if largestPage.bytes() > max(blockBytes, similarity.MinDocumentLimitBytes) {
		return footprint{}, similarity.NewLongDocumentError(largestPage.bytes())
	}
	if total.bytes() <= blockBytes {
		return total, nil
	}
	fraction := float64(max(0, blockBytes-largestPage.bytes())) / float64(total.bytes())
	scale := func(n int) int { return int(math.Floor(float64(n) * fraction)) }
	return footprint{scale(total.arenaLength), scale(total.setCount), scale(total.postingCount)}.add(largestPage), nil
}

// allocateSlice sets *slice to length elements that are valid until c.freeJoinMemory.
func allocateSlice[T any](c *Collection, slice *[]T, length int) error {
	allocated, err := memory.Alloc[T](length)
	*slice = allocated
	c.freeFuncs = append(c.freeFuncs, func() { memory.Free(allocated) })
	return err
}

func (c *Collection) freeJoinMemory() {
	for _, free := range c.freeFuncs {
		free()
	}
	c.freeFuncs = nil
}

// groupIntoBlocks divides pages into the longest blocks that fit a slot.
func (c *Collection) groupIntoBlocks(pages []page) (blocks [][]page) {
	for len(pages) > 0 {
		pageCount, total := 1, pages[0].footprint
		for pageCount < len(pages) && total.add(pages[pageCount].footprint).fitsIn(c.slots[leftSlot].capacity) {
			total = total.add(pages[pageCount].footprint)
			pageCount++
		}
		blocks = append(blocks, pages[:pageCount])
		pages = pages[pageCount:]
	}
	return blocks
}

// loadBlock reads block into a slot, unless it is already there, and returns its handles.
func (c *Collection) loadBlock(slotIndex int, store *pageStore, block []page) ([]uint32, error) {
	slot, arena := &c.slots[slotIndex], c.joiner.arena
	if len(slot.block) == len(block) && &slot.block[0] == &block[0] {
		return slot.handles, nil
	}
	prefixSums := make([]footprint, len(block)+1)
	prefixSums[0].arenaLength = slot.offset
	for i, page := range block {
		prefixSums[i+1] = prefixSums[i].add(page.footprint)
	}
	slot.block = block
	slot.handles = slot.handles[:prefixSums[len(block)].setCount]
	err := parallel.TryFor(c.jobs, len(block), func(_, i int) error {
		start, end := prefixSums[i], prefixSums[i+1]
		if !c.isZeroCopy {
			if err := store.data.ReadAt(arena[start.arenaLength:end.arenaLength], block[i].offset); err != nil {
				return err
			}
		}
		arena[:end.arenaLength].findHandles(slot.handles[start.setCount:end.setCount])
		return nil
	})
	if err == nil && c.droppedRows != nil {
		isNotDropped := func(handle uint32) bool { return !c.droppedRows.contains(arena.row(handle)) }
		slot.handles = c.filterSets(slot.handles, isNotDropped)
	}
	return slot.handles, err
}

const setsPerTask = 4096

// forSetRanges divides the indexes below count into ranges, and processes those on all cores.
func (c *Collection) forSetRanges(count int, process func(from, to int)) {
	parallel.ForRanges(c.jobs, count, setsPerTask, process)
}

// filterSets returns the sets for which keep is true, in their order and storage.
func (c *Collection) filterSets(handles []uint32, keep func(handle uint32) bool) []uint32 {
	parts := make([][]uint32, ceilDiv(len(handles), setsPerTask))
	c.forSetRanges(len(handles), func(from, to int) {
		parts[from/setsPerTask] = slices.DeleteFunc(handles[from:to], func(handle uint32) bool { return !keep(handle) })
	})
	kept := handles[:0]
	for _, part := range parts {
		kept = append(kept, part...)
	}
	return kept
}
