package countjoin

// An index is one sorted array of postings, and a directory by the high bits of their tokens. Most tokens that are
// looked up have no partner, so each slot of the directory also has two 32-bit Bloom filters, which
// answer most lookups with one cache miss.
//
// The array is built by a parallel radix sort: pages are scattered into partitions, in row order, and each partition
// is then sorted in a worker's cache.

import (
	"errors"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard/similarity"
)

// A posting is a token in the high half, and in the low half a row, counted from the index's first.
type posting uint64

func makePosting(token, rowIndex uint32) posting { return posting(token)<<32 | posting(rowIndex) }

func (p posting) token() uint32    { return uint32(p >> 32) }
func (p posting) rowIndex() uint32 { return uint32(p) }

const (
	maxPostingsPerSlot = 8 // on average
	maskBits           = 5
	rowsPerGroup       = 64
	maxSlotBits        = 31 - maskBits
	maxPartitionBits   = 10
	// bytesPerPosting includes the directory, at half of maxPostingsPerSlot.
	bytesPerPosting = 8 + 3*4*2/maxPostingsPerSlot
	summaryBytes    = 24 + 8 // with its overlapLimits
)

// An Index holds the posting lists of consecutive rows.
type Index struct {
	predicate   similarity.Predicate
	firstRow    uint32
	summaries   []Summary
	limits      []overlapLimits // by row, like summaries
	groupLimits []overlapLimits // the weakest of each rowsPerGroup limits
	postings    []posting
	hasTails    bool

	slotBits      int
	slotStarts    []uint32 // in postings; followed by their count
	presentMasks  []uint32 // of the tokens in postings
	repeatedMasks []uint32 // of those that occur more than once, in cores or tails

	// runLengths, if not nil, has an element for each posting; see Prober.countOutsideComponent.
	runLengths []atomic.Uint32
}

// locate returns the slot of token, and its two bits in that slot's masks.
func (x *Index) locate(token uint32) (slot, mask uint32) {
	highBits := token >> ((32 - maskBits - x.slotBits) & 31)
	return highBits >> maskBits, 1<<(highBits%32) | 1<<(token>>1%32)
}

func (j *Join) buildIndex(block []page) (*Index, error) {
	rowCount, postingCount := sumPages(block)
	x := &Index{predicate: j.Predicate, slotBits: min(maxSlotBits, bits.Len(uint(postingCount/maxPostingsPerSlot)))}
	if len(block) > 0 {
		x.firstRow = uint32(block[0].firstRow)
	}
	x.hasTails = slices.ContainsFunc(block, func(p page) bool { return p.hasTails })
	slotCount := 1 << x.slotBits
	err := errors.Join(
		allocate(&x.summaries, rowCount),
		allocate(&x.limits, rowCount),
		allocate(&x.postings, postingCount),
		allocate(&x.slotStarts, slotCount+1),
		allocate(&x.presentMasks, slotCount),
		allocate(&x.repeatedMasks, slotCount),
	)
	if err == nil {
		err = x.fill(j.Prefixes, block, j.newMemoryPlan().scratch)
	}
	if err != nil {
		x.Close()
		return nil, err
	}
	return x, nil
}

func sumPages(pages []page) (rowCount, tokenCount int) {
	for _, page := range pages {
		rowCount += page.rowCount
		tokenCount += page.tokenCount
	}
	return rowCount, tokenCount
}

// allocate sets *slice to length zeroed elements, which memory.Free frees.
func allocate[T any](slice *[]T, length int) (err error) {
	*slice, err = memory.Alloc[T](length)
	return err
}

// Close frees the memory.
func (x *Index) Close() {
	memory.Free(x.summaries)
	memory.Free(x.limits)
	memory.Free(x.postings)
	memory.Free(x.slotStarts)
	memory.Free(x.presentMasks)
	memory.Free(x.repeatedMasks)
	memory.Free(x.runLengths)
}

func (x *Index) fill(store *Store, block []page, scratch memory.Budget) error {
	const minSlotBitsPerPartition = 8
	partitionBits := min(maxPartitionBits, max(0, x.slotBits-minSlotBitsPerPartition))
	partitionStarts, err := x.scatterPostings(store, block, partitionBits, scratch.Jobs)
	if err != nil {
		return err
	}
	for limits := range slices.Chunk(x.limits, rowsPerGroup) {
		weakest := limits[0]
		for _, row := range limits {
			weakest.coreRemainder = max(weakest.coreRemainder, row.coreRemainder)
			weakest.minOverlap = min(weakest.minOverlap, row.minOverlap)
		}
		x.groupLimits = append(x.groupLimits, weakest)
	}
	sorters := make([]partitionSorter, scratch.Jobs)
	maxScratchLength := scratch.BytesPerJob(0, math.MaxInt) / bytesPerPosting
	parallel.For(scratch.Jobs, 1<<partitionBits, func(worker, partition int) {
		start, slotBits := partitionStarts[partition], x.slotBits-partitionBits
		postings := x.postings[start:partitionStarts[partition+1]]
		if len(postings) <= maxScratchLength {
			sorters[worker].sortPostings(postings, 64-x.slotBits, slotBits)
		} else {
			slices.Sort(postings)
		}
		x.fillDirectory(postings, start, partition<<slotBits, (partition+1)<<slotBits)
	})
	x.slotStarts[1<<x.slotBits] = uint32(len(x.postings))
	return nil
}

// scatterPostings fills summaries and, by a stable counting sort on the highest partitionBits, postings. It returns
// the start of each partition, and then the end of the last.
func (x *Index) scatterPostings(store *Store, block []page, partitionBits, jobs int) ([]uint32, error) {
	const tasksPerJob = 2
	tasks := slices.Collect(slices.Chunk(block, len(block)/(tasksPerJob*jobs)+1))
	cursorsByTask := make([][1 << maxPartitionBits]uint32, len(tasks))
	readers := make([]pageReader, jobs)
	forEachPrefix := func(visit func(cursors *[1 << maxPartitionBits]uint32, rowIndex uint32, prefix Prefix)) error {
		return parallel.TryFor(jobs, len(tasks), func(worker, task int) (err error) {
			for i := 0; i < len(tasks[task]) && err == nil; i++ {
				err = readers[worker].forEachPrefix(store, tasks[task][i], func(row uint32, prefix Prefix) error {
					visit(&cursorsByTask[task], row-x.firstRow, prefix)
					return nil
				})
			}
			return err
		})
	}
	shift := (32 - partitionBits) & 63
	err := forEachPrefix(func(counts *[1 << maxPartitionBits]uint32, rowIndex uint32, prefix Prefix) {
		x.summaries[rowIndex] = prefix.Summary
		x.limits[rowIndex] = prefix.computeLimits(x.predicate)
		for _, token := range prefix.Tokens {
			counts[uint64(token)>>shift]++
		}
	})
	if err != nil {
		return nil, err
	}
	starts, start := make([]uint32, 1<<partitionBits+1), uint32(0)
	for partition := range 1 << partitionBits {
		for task := range cursorsByTask {
			cursor := &cursorsByTask[task][partition]
			*cursor, start = start, start+*cursor
		}
		starts[partition+1] = start
	}
	return starts, forEachPrefix(func(cursors *[1 << maxPartitionBits]uint32, rowIndex uint32, prefix Prefix) {
		postings := x.postings
		for _, token := range prefix.Tokens {
			cursor := &cursors[uint64(token)>>shift]
			postings[*cursor] = makePosting(token, rowIndex)
			*cursor++
		}
	})
}

// fillDirectory fills the slots in [fromSlot, toSlot), whose postings are sorted and start at offset.
func (x *Index) fillDirectory(postings []posting, offset uint32, fromSlot, toSlot int) {
	previous := uint32(0)
	for _, p := range postings {
		token := p.token() | tailFlag
		slot, mask := x.locate(token)
		x.slotStarts[slot]++
		x.presentMasks[slot] |= mask
		x.repeatedMasks[slot] |= mask * uint32(similarity.BoolToInt(token == previous))
		previous = token
	}
	convertCountsToOffsets(x.slotStarts[fromSlot:toSlot], offset)
}

func convertCountsToOffsets(counts []uint32, offset uint32) {
	for i, count := range counts {
		counts[i] = offset
		offset += count
	}
}

// A partitionSorter holds one goroutine's buffers. The zero value is ready to use.
type partitionSorter struct {
	scratch []posting
	cursors []uint32
}

// sortPostings sorts postings that are in row order, and differ only below bit slotShift+slotBits. Two radix passes
// leave few slots out of order.
func (s *partitionSorter) sortPostings(postings []posting, slotShift, slotBits int) {
	const lowDigitBits = 10
	s.scratch = memory.Resize(s.scratch, len(postings))
	s.distribute(s.scratch, postings, slotShift-lowDigitBits, lowDigitBits)
	s.distribute(postings, s.scratch, slotShift, slotBits)
	for i := 1; i < len(postings); i++ {
		if postings[i] < postings[i-1] {
			slot := postings[i] >> slotShift
			start := uint32(0)
			digit := int(slot) & (len(s.cursors) - 1)
			if digit > 0 {
				start = s.cursors[digit-1]
			}
			slices.Sort(postings[start:s.cursors[digit]])
			i = int(s.cursors[digit])
		}
	}
}

// distribute is a stable counting sort by one digit. It leaves the end of each digit's range in s.cursors.
func (s *partitionSorter) distribute(dst, src []posting, shift, digitBits int) {
	s.cursors = memory.Resize(s.cursors, 1<<digitBits)
	cursors, mask := s.cursors, posting(1<<digitBits-1)
	clear(cursors)
	for _, p := range src {
		cursors[p>>(shift&63)&mask]++
	}
	convertCountsToOffsets(cursors, 0)
	for _, p := range src {
		cursor := &cursors[p>>(shift&63)&mask]
		dst[*cursor] = p
		*cursor++
	}
}
