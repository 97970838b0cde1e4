package shingle

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"mrkit/pkg/job/jaccard/similarity"
)

// A set is the distinct shingles of a document. Each is identified by its position: the word at which it first occurs.
type set struct {
	splitText
	positions      []uint32 // of the distinct shingles, in ascending order
	firstPositions []uint32 // by position: that of the first equal shingle
	slots          []uint32 // a hash table with linear probing, of positions plus one
	slotShift      int

	isShared []bool // by position, for countOverlap
}

// findDistinct fills the set from its fingerprints.
func (s *set) findDistinct() {
	// A sparse table saves mispredicted branches, as long as it fits in the cache.
	const maxSparseShingleCount = 16 << 10
	minSlotCount := max(3*len(s.hashes)/2, 4*min(len(s.hashes), maxSparseShingleCount))
	slotBits := bits.Len(uint(minSlotCount))
	s.slots, s.slotShift = resize(s.slots, 1<<slotBits), 64-slotBits
	clear(s.slots)
	s.positions = resize(s.positions, len(s.hashes))
	s.firstPositions = resize(s.firstPositions, len(s.hashes))

	slots, shift, positions, firstPositions := s.slots, s.slotShift&63, s.positions[:0], s.firstPositions
	for position, fingerprint := range s.hashes {
		slot := int(fingerprint >> shift)
		if slots[slot] != 0 {
			slot = s.findSlot(&s.splitText, position)
		}
		if slots[slot] == 0 {
			slots[slot] = uint32(position + 1)
			positions = append(positions, uint32(position))
		}
		firstPositions[position] = slots[slot] - 1
	}
	s.positions = positions
}

// findSlot returns the slot that has the shingle at position in other, or else an empty one.
func (s *set) findSlot(other *splitText, position int) int {
	fingerprint := other.hashes[position]
	slot := int(fingerprint >> (s.slotShift & 63))
	for entry := s.slots[slot]; entry != 0; entry = s.slots[slot] {
		if s.hashes[entry-1] == fingerprint && bytes.Equal(s.getShingle(int(entry-1)), other.getShingle(position)) {
			break
		}
		slot = (slot + 1) & (len(s.slots) - 1)
	}
	return slot
}

// countOverlap returns the number of shingles that other shares with the set. It stops early, with a count below
// minOverlap, once minOverlap is unreachable.
//
// Shared shingles come in passages. So from each one that the table finds, it compares the two texts directly, and
// counts every shingle of their common prefix.
func (s *set) countOverlap(other *splitText, minOverlap int) int {
	if other.width != s.width {
		return 0
	}
	s.isShared = resize(s.isShared, len(s.hashes))
	clear(s.isShared)
	overlap := 0
	for position := 0; position < len(other.hashes) && overlap+len(other.hashes)-position >= minOverlap; {
		entry := s.slots[s.findSlot(other, position)]
		if entry == 0 {
			position++
			continue
		}
		ownPosition := int(entry - 1)
		start := s.starts[ownPosition]
		end := start + uint32(countCommonPrefix(s.text[start:], other.text[other.starts[position]:]))
		isShared, firstPositions := s.isShared, s.firstPositions[ownPosition:]
		for i, shingleEnd := range s.starts[ownPosition+s.width:] {
			if shingleEnd > end {
				break
			}
			first := firstPositions[i]
			overlap += similarity.BoolToInt(!isShared[first])
			isShared[first] = true
			position++
		}
	}
	return overlap
}

// countCommonPrefix returns the number of leading bytes in which x and y agree.
func countCommonPrefix(x, y []byte) int {
	length := 0
	for ; len(x) >= 8 && len(y) >= 8; x, y = x[8:], y[8:] {
		if difference := binary.LittleEndian.Uint64(x) ^ binary.LittleEndian.Uint64(y); difference != 0 {
			return length + bits.TrailingZeros64(difference)/8
		}
		length += 8
	}
	for i := 0; i < len(x) && i < len(y) && x[i] == y[i]; i++ {
		length++
	}
	return length
}
