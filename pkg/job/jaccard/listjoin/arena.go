package listjoin

// A setArena stores sets contiguously, each as
//
//	[bitmaps] token… tokenCount size row
//
// Tokens ascend, so the rarest is first. size is tokenCount plus the number of singletons. Only long
// sets have bitmaps (bitmapfilter.go). A set is identified by its handle, the index of its
// tokenCount; handles ascend with rows.
type setArena []uint32

const trailerLength = 3

func (a setArena) tokenCount(handle uint32) int  { return int(a[handle]) }
func (a setArena) size(handle uint32) int        { return int(a[handle+1]) }
func (a setArena) row(handle uint32) uint32      { return a[handle+2] }
func (a setArena) tokens(handle uint32) []uint32 { return a[handle-a[handle] : handle] }

// encodedLength returns the number of arena elements of a set with tokenCount tokens.
func encodedLength(tokenCount int) int {
	return totalBitmapLength(bitmapWidth(tokenCount)) + tokenCount + trailerLength
}

func appendSet(arena setArena, tokens []uint32, size int, row uint32) setArena {
	if len(tokens) > maxTokensWithoutBitmap {
		arena = appendBitmaps(arena, tokens)
	}
	arena = append(arena, tokens...)
	return append(arena, uint32(len(tokens)), uint32(size), row)
}

// findHandles fills handles with those of the arena's last len(handles) sets.
func (a setArena) findHandles(handles []uint32) {
	end := len(a)
	for i := len(handles) - 1; i >= 0; i-- {
		handles[i] = uint32(end - trailerLength)
		end -= encodedLength(a.tokenCount(handles[i]))
	}
}

// hashToken distributes consecutive tokens evenly over the high bits.
func hashToken(token uint32) uint32 { return token * 0x9E3779B1 }

// hashMultiplier is 2⁶⁴ divided by the golden ratio, for Fibonacci hashing.
const hashMultiplier = 0x9E3779B97F4A7C15

// countBelow returns how many of the ascending tokens are below limit. It is a linear search.
func countBelow(tokens []uint32, limit uint32) (count int) {
	for count < len(tokens) && tokens[count] < limit {
		count++
	}
	return count
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
