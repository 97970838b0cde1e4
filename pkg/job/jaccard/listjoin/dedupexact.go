package listjoin

// Equal sets in a block are found by hashing, so that only the first of them is joined.

import (
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"mrkit/pkg/job/jaccard/similarity"
)

// unresolvedDuplicate, as a result's similarity, marks a set that equals the earlier set in keptRow.
// It matches the same sets, so resolveExactDuplicates copies that set's result.
const unresolvedDuplicate = -1

// removeExactDuplicates initializes d.results, and returns the first of each group of equal non-empty sets.
func (d *deduplicator) removeExactDuplicates(handles []uint32) []uint32 {
	arena := d.joiner.arena
	table := setHashTable{
		slots: d.hashSlots[:2*len(handles)], arena: arena, handles: handles,
		indexMask: 1<<bits.Len(uint(len(handles))) - 1,
	}
	d.forSetRanges(len(table.slots), func(from, to int) { clear(table.slots[from:to]) })
	// To save memory, keptRow holds first the set's slot, and then the index of the first equal set.
	d.forSetRanges(len(handles), func(from, to int) { table.insertAll(from, d.results[from:to]) })
	d.forSetRanges(len(handles), func(from, to int) {
		for i := from; i < to; i++ {
			result := &d.results[i]
			firstIndex := uint32(i)
			if result.KeptRow != noSlot {
				firstIndex = table.decodeIndex(table.slots[result.KeptRow].Load())
			}
			result.KeptRow = firstIndex
		}
		for i := from; i < to; i++ {
			result := &d.results[i]
			row, keptRow := d.firstRow+uint32(i), d.firstRow+result.KeptRow
			*result = similarity.DedupResult{Row: row, KeptRow: keptRow, Similarity: 1}
			if !result.IsKept() {
				result.Similarity = unresolvedDuplicate
			}
		}
	})
	return d.filterSets(handles, func(handle uint32) bool { return arena.size(handle) > 0 && d.isKept(handle) })
}

// resolveExactDuplicates completes d.results, once all other sets are decided.
func (d *deduplicator) resolveExactDuplicates() {
	d.forSetRanges(len(d.results), func(from, to int) {
		for i := from; i < to; i++ {
			if result := &d.results[i]; result.Similarity == unresolvedDuplicate {
				original := d.result(result.KeptRow)
				result.KeptRow, result.Similarity = original.KeptRow, original.Similarity
			}
		}
	})
}

// A setHashTable is a lock-free hash table with linear probing. An occupied slot holds an index in
// handles, plus one, in the bits of indexMask, and bits of the set's hash in the others.
type setHashTable struct {
	slots     []atomic.Uint32
	arena     setArena
	handles   []uint32
	indexMask uint32
}

const noSlot = math.MaxUint32

func (t *setHashTable) decodeIndex(entry uint32) uint32 { return entry&t.indexMask - 1 }

func (t *setHashTable) homeSlot(hash uint64) uint32 {
	return uint32(hash >> 32 * uint64(len(t.slots)) >> 32)
}

// insertAll inserts one set per result, from handles[index] on, and stores its slot or noSlot in keptRow.
func (t *setHashTable) insertAll(index int, results []similarity.DedupResult) {
	const probeBatchSize = 256
	var hashes [probeBatchSize]uint64
	for batch := range slices.Chunk(results, probeBatchSize) {
		handles := t.handles[index:][:len(batch)]
		for i, handle := range handles {
			hashes[i] = 0
			for _, token := range t.arena.tokens(handle) {
				hashes[i] = (bits.RotateLeft64(hashes[i], 29) ^ uint64(token)) * hashMultiplier
			}
		}
		for _, hash := range hashes[:len(batch)] { // prefetch, so that the cache misses overlap
			t.slots[t.homeSlot(hash)].Load()
		}
		for i, handle := range handles {
			batch[i].KeptRow = noSlot
			// A set with a singleton equals no other.
			if size := t.arena.size(handle); size > 0 && t.arena.tokenCount(handle) == size {
				batch[i].KeptRow = t.insert(index+i, hashes[i])
			}
		}
		index += len(batch)
	}
}

// insert returns the slot for the tokens of handles[index]. The slot keeps the lowest index of any equal set.
func (t *setHashTable) insert(index int, hash uint64) uint32 {
	entry := uint32(hash)&^t.indexMask | uint32(index+1)
	for slot := t.homeSlot(hash); ; {
		current := t.slots[slot].Load()
		isOtherSet := current != 0 && (current^entry > t.indexMask ||
			!slices.Equal(t.arena.tokens(t.handles[t.decodeIndex(current)]), t.arena.tokens(t.handles[index])))
		if isOtherSet {
			slot = (slot + 1) % uint32(len(t.slots))
		} else if current != 0 && current < entry || t.slots[slot].CompareAndSwap(current, entry) {
			return slot
		}
	}
}
