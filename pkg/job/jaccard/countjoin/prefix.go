package countjoin

// The elements of all sets are ordered by a key, preferably rarest first. Distinct elements may have equal keys. A
// set's prefix is all its elements up to some key, and has two parts:
//
//   - The core has at least Predicate.ShortPrefixLength elements. Each further one tightens the bound below.
//   - The tail follows it, and brings the length to at least Predicate.PrefixLength.
//
// If two sets match, the core of the smaller shares an element with the prefix of the larger. So two tails are never
// compared, which matters where they reach into a template that all the sets share.
//
// The count of a pair thus includes every shared element up to a boundary: the later end of the two cores, or the
// earlier end of the two prefixes if that comes first. Adding the smaller remainder beyond the boundary gives an upper
// bound on the overlap. Tokens that collide can only increase it.

import "mrkit/pkg/job/jaccard/similarity"

// A Summary describes a set and the extent of its prefix.
type Summary struct {
	Size uint32
	// The core is the elements whose keys are at most CoreEnd, and the whole prefix those up to TailEnd.
	CoreEnd, TailEnd uint32
	// The remainders count the elements beyond those ends. They may omit elements that no other set has.
	CoreRemainder, TailRemainder uint32
	// IsDropped makes Join.Deduplicate drop the row, whose set must be empty, as a duplicate of row 0.
	IsDropped bool
}

// A Prefix is all that the join knows of a set.
type Prefix struct {
	Summary
	// Tokens has a result of EncodeToken for each element, in any order. It may omit elements that no other set has.
	Tokens []uint32
}

// tailFlag is the bit that marks the tokens of a tail.
const tailFlag = 1

// EncodeToken converts an element's rank or hash to a token, whose high bits are evenly distributed.
func EncodeToken(element uint32, isInTail bool) uint32 {
	return element*0x9E3779B1&^tailFlag | uint32(similarity.BoolToInt(isInTail))
}

// GetTokenGroup divides tokens into groups, regardless of the part of the prefix; see Join.TokenGroupCount.
func GetTokenGroup(token uint32, groupCount int) uint32 { return token >> 1 % uint32(groupCount) }

// ComputeCoreTarget returns the length to which the core of a set should be extended, with elements that are not
// much more frequent than its required ones. A longer core costs more increments, and saves verifications.
func ComputeCoreTarget(shortPrefixLength, size, extensionPercent int) int {
	return min(size, shortPrefixLength+shortPrefixLength*extensionPercent/100+1)
}

// countUncounted returns the maximum number of shared elements that the count of x and y omits.
func countUncounted(x, y *Summary) uint32 {
	boundary := min(max(x.CoreEnd, y.CoreEnd), x.TailEnd, y.TailEnd)
	return min(x.getRemainder(boundary), y.getRemainder(boundary))
}

// getRemainder returns an upper bound on the number of elements beyond boundary.
func (s *Summary) getRemainder(boundary uint32) uint32 {
	remainder, coreRemainder, tailRemainder := s.Size, s.CoreRemainder, s.TailRemainder
	if boundary >= s.CoreEnd {
		remainder = coreRemainder
	}
	if boundary >= s.TailEnd {
		remainder = tailRemainder
	}
	return remainder
}

// overlapLimits is the part of a Summary that gives a weaker, but faster, test of a pair.
type overlapLimits struct {
	coreRemainder uint32
	minOverlap    uint32 // with a set of the same size
}

func (s *Summary) computeLimits(predicate similarity.Predicate) overlapLimits {
	return overlapLimits{s.CoreRemainder, uint32(predicate.MinOverlap(int(s.Size), int(s.Size)))}
}

// computeMinCount returns a count below which a pair cannot match. The boundary is past at least one of the cores.
func computeMinCount(x, y overlapLimits) int {
	return max(1, int(min(x.minOverlap, y.minOverlap))-int(max(x.coreRemainder, y.coreRemainder)))
}
