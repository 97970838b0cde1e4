package shingle

// A shingle's key is its frequency class, followed by the high bits of its fingerprint. Its token comes from the low
// bits. A prefix may be a little longer than is required, so it is selected with a histogram of the keys, not a sort.

import (
	"math/bits"
	"slices"

	"mrkit/pkg/job/jaccard/countjoin"
	"mrkit/pkg/job/jaccard/similarity"
)

// A prefixSelector holds the buffers for selecting prefixes.
type prefixSelector struct {
	keys      []uint32 // for each of a set's positions
	histogram []uint32 // by the high bits of a key
	tokens    []uint32
}

// selectPrefix returns the prefix of s, which is valid until the next call.
func (p *prefixSelector) selectPrefix(
	s *set, frequencies *Frequencies, predicate similarity.Predicate,
) countjoin.Prefix {
	size := len(s.positions)
	if size == 0 {
		return countjoin.Prefix{}
	}
	const minBinBits, maxBinBits = 3, 8 // per class
	binBits := min(maxBinBits, max(minBinBits, bits.Len(uint(size))-1))
	p.computeKeys(s, frequencies, binBits)
	summary := p.findEnds(size, binBits, predicate)

	tokens := resize(p.tokens, size-int(summary.TailRemainder))[:0]
	for start := 0; start < size; start += 64 { // through a bit mask, which has no branch to mispredict
		keys, positions := p.keys[start:min(size, start+64)], s.positions[start:]
		var prefixMask uint64
		for _, key := range slices.Backward(keys) {
			prefixMask = prefixMask<<1 | uint64(similarity.BoolToInt(key <= summary.TailEnd))
		}
		for ; prefixMask != 0; prefixMask &= prefixMask - 1 {
			i := bits.TrailingZeros64(prefixMask)
			tokens = append(tokens, countjoin.EncodeToken(uint32(s.hashes[positions[i]]), keys[i] > summary.CoreEnd))
		}
	}
	p.tokens = tokens
	return countjoin.Prefix{Summary: summary, Tokens: tokens}
}

func (p *prefixSelector) computeKeys(s *set, frequencies *Frequencies, binBits int) {
	p.keys = resize(p.keys, len(s.positions))
	keys, hashes, classes, isFrequent := p.keys, s.hashes, frequencies.classes, frequencies.isFrequent
	for i, position := range s.positions {
		fingerprint := hashes[position]
		key, cell := uint32(fingerprint>>(32+classBits)), fingerprint&uint64(len(classes)-1)
		if isFrequent[cell/64]>>(cell%64)&1 != 0 {
			key |= uint32(classes[cell]) << (32 - classBits)
		}
		keys[i] = key
	}
	p.histogram = resize(p.histogram, 1<<(classBits+binBits))
	histogram, shift := p.histogram, (32-classBits-binBits)&31
	clear(histogram)
	for _, key := range keys {
		histogram[key>>shift]++
	}
}

// findEnds reads the histogram. The core is extended into one more class at most.
func (p *prefixSelector) findEnds(size, binBits int, predicate similarity.Predicate) countjoin.Summary {
	bin, length := 0, int(p.histogram[0]) // length counts the keys up to the end of bin
	extend := func(minLength, binLimit int) (end, remainder uint32) {
		for length < minLength && bin+1 < binLimit {
			bin++
			length += int(p.histogram[bin])
		}
		return uint32((bin+1)<<(32-classBits-binBits) - 1), uint32(size - length)
	}
	summary := countjoin.Summary{Size: uint32(size)}
	shortLength, binCount := predicate.ShortPrefixLength(size), len(p.histogram)
	extend(shortLength, binCount)
	binLimit := min(binCount, (bin>>binBits+2)<<binBits)
	const extensionPercent = 75 // at a threshold of 0.8, that is about the whole prefix
	coreTarget := countjoin.ComputeCoreTarget(shortLength, size, extensionPercent)
	summary.CoreEnd, summary.CoreRemainder = extend(coreTarget, binLimit)
	summary.TailEnd, summary.TailRemainder = extend(predicate.PrefixLength(size), binCount)
	return summary
}
