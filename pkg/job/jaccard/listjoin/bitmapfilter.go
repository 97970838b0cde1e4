package listjoin

// The bitmap filter bounds the overlap of sets that are too long for a 64-bit signature. Each token
// flips one bit of its set's bitmap, so the Hamming distance of two bitmaps is at most the size of
// the sets' symmetric difference.
//
// Only bitmaps of equal width can be compared. A set therefore stores one whose width suits its
// length, then one of half that width, and so on down to minBitmapWidth. Widths are in uint32s.

import (
	"math/bits"
	"unsafe"
)

const (
	maxTokensWithoutBitmap = 24
	minBitmapWidth         = 16
	maxBitmapWidth         = 256
	bitmapBitsPerToken     = 3
)

// bitmapWidth returns the width of a set's widest bitmap, or 0 if it has none.
func bitmapWidth(tokenCount int) int {
	if tokenCount <= maxTokensWithoutBitmap {
		return 0
	}
	return min(maxBitmapWidth, max(minBitmapWidth, 1<<bits.Len(uint(tokenCount*bitmapBitsPerToken/32))))
}

// totalBitmapLength returns the sum of width and all narrower widths.
func totalBitmapLength(width int) int { return max(0, 2*width-minBitmapWidth) }

func appendBitmaps(arena setArena, tokens []uint32) setArena {
	for width := bitmapWidth(len(tokens)); width >= minBitmapWidth; width /= 2 {
		arena = append(arena, make([]uint32, width)...)
		bitmap := arena[len(arena)-width:]
		for _, token := range tokens {
			bit := uint64(hashToken(token)) * uint64(32*width) >> 32
			bitmap[bit/32] ^= 1 << (bit % 32)
		}
	}
	return arena
}

// bitmap returns a set's bitmap as uint64s. They may be unaligned, which all supported processors allow.
func (a setArena) bitmap(handle uint32, width int) []uint64 {
	elements := a[int(handle)-a.tokenCount(handle)-totalBitmapLength(width):][:width]
	return unsafe.Slice((*uint64)(unsafe.Pointer(&elements[0])), width/2)
}

// computeOverlapUpperBound returns an upper bound on the overlap of sets x and y, which must both have bitmaps.
func (a setArena) computeOverlapUpperBound(x, y uint32) int {
	width := bitmapWidth(min(a.tokenCount(x), a.tokenCount(y)))
	xBits, yBits := a.bitmap(x, width), a.bitmap(y, width)
	distance := 0
	for ; len(xBits) >= 4 && len(yBits) >= 4; xBits, yBits = xBits[4:], yBits[4:] {
		distance += bits.OnesCount64(xBits[0]^yBits[0]) + bits.OnesCount64(xBits[1]^yBits[1]) +
			bits.OnesCount64(xBits[2]^yBits[2]) + bits.OnesCount64(xBits[3]^yBits[3])
	}
	return (a.tokenCount(x) + a.tokenCount(y) - distance) / 2
}
