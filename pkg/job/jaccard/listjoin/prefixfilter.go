package listjoin

import "mrkit/pkg/job/jaccard/similarity"

// A prefixLengthCache holds the PrefixLength of each small size, which saves two divisions per set.
type prefixLengthCache struct {
	predicate similarity.Predicate
	lengths   [128]uint8
}

func newPrefixLengthCache(predicate similarity.Predicate) *prefixLengthCache {
	cache := &prefixLengthCache{predicate: predicate}
	for size := range cache.lengths {
		cache.lengths[size] = uint8(predicate.PrefixLength(size))
	}
	return cache
}

// countPrefixTokens returns the prefix length of a set, less its size − tokenCount singletons, which
// are its rarest words but are not stored.
func (c *prefixLengthCache) countPrefixTokens(tokenCount, size int) int {
	if size < len(c.lengths) {
		return max(0, int(c.lengths[size])-(size-tokenCount))
	}
	return max(0, c.predicate.PrefixLength(size)-(size-tokenCount))
}

// A prefixFilter applies the filter to the suffixes of one posting list. It caches the required
// overlap of the last size, because postings are in order of size.
type prefixFilter struct {
	predicate         similarity.Predicate
	depth, minSetSize int

	cachedSize       uint32
	minSuffixOverlap int
}

func (s *joinState) newPrefixFilter(list postingList) prefixFilter {
	return prefixFilter{predicate: s.predicate, depth: list.depth, minSetSize: list.minSetSize()}
}

// prefixLength returns how many tokens of p's suffix can be the next one shared with a matching set.
func (f *prefixFilter) prefixLength(p *posting) int {
	if p.size != f.cachedSize {
		f.updateCache(p.size)
	}
	length := max(0, int(p.suffixLength)-f.minSuffixOverlap+1)
	if f.depth == 0 {
		return min(length, p.maxPrefixLength())
	}
	return length
}

func (f *prefixFilter) updateCache(size uint32) {
	f.cachedSize = size
	f.minSuffixOverlap = max(1, f.predicate.MinOverlapWithAny(int(size), f.minSetSize)-f.depth)
}

func (f *prefixFilter) sumPrefixLengths(postings []posting) int {
	total := 0
	for i := range postings {
		total += f.prefixLength(&postings[i])
	}
	return total
}
