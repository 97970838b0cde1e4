package listjoin

// Candidate generation pairs each posting of a list, the probe, with its partners: the postings of
// equal or larger sets. Three filters reject pairs without reading the sets:
//
//   - The position filter skips a probe whose suffix is too short to reach the required overlap.
//   - The length filter stops at the first partner that is too large to match.
//   - The signature filter rejects a partner that certainly lacks too many of the probe's tokens.

import (
	"math/bits"
	"sort"
)

// scanList verifies the candidates whose probe is in list.postings[from:to].
func (w *worker) scanList(list postingList, from, to int) {
	if !w.isRSJoin {
		w.scanProbes(list.postings[from:to], list.postings[from:], list.depth, laterPartners)
		return
	}
	sides, rightStart := list.sides(), list.rightStart
	leftProbes := list.postings[min(from, rightStart):min(to, rightStart)]
	rightProbes := list.postings[max(from, rightStart):max(to, rightStart)]
	w.scanProbes(leftProbes, sides[1], list.depth, equalOrLargerPartners)
	w.scanProbes(rightProbes, sides[0], list.depth, largerPartners)
}

// A partnerSelection selects the partners of a probe, such that two sets of equal size are paired once.
type partnerSelection int

const (
	laterPartners partnerSelection = iota // in a self-join, where probes is a prefix of partners
	equalOrLargerPartners
	largerPartners
)

func (w *worker) scanProbes(probes, partners []posting, depth int, selection partnerSelection) {
	var size uint32
	minOverlap := 0
	for i := range probes {
		probe := &probes[i]
		if selection == laterPartners {
			partners = partners[1:]
		}
		if w.isNaive {
			w.compareWithAll(probe, skipSmallerPartners(partners, probe.size, selection))
			continue
		}
		if probe.size != size {
			size = probe.size
			minOverlap = w.predicate.MinOverlap(int(size), int(size))
			partners = skipSmallerPartners(partners, size, selection)
		}
		maxOverlap := depth + int(probe.suffixLength)
		maxMissingTokens := maxOverlap - minOverlap
		if maxMissingTokens < 0 || len(partners) == 0 { // the position filter
			continue
		}
		if w.isAborted.Load() {
			return
		}
		maxSize := w.predicate.MaxPartnerSize(maxOverlap, int(size))
		signature := probe.lowerBoundSignature()
		k := findCandidate(partners, 0, signature, maxMissingTokens, maxSize)
		for k >= 0 {
			w.verifyCandidate(probe, &partners[k], depth)
			k = findCandidate(partners, k+1, signature, maxMissingTokens, maxSize)
		}
	}
}

func skipSmallerPartners(partners []posting, size uint32, selection partnerSelection) []posting {
	switch selection {
	case laterPartners:
		return partners
	case largerPartners:
		size++
	}
	return partners[sort.Search(len(partners), func(i int) bool { return partners[i].size >= size }):]
}

// findCandidate returns the index of the first partner from start on that passes the filters, or -1.
func findCandidate(partners []posting, start int, signature uint64, maxMissingTokens int, maxSize uint32) int {
	for k := start; uint(k) < uint(len(partners)); k++ {
		partner := &partners[k]
		if partner.size > maxSize { // the length filter
			break
		}
		if bits.OnesCount64(signature&^partner.signature) <= maxMissingTokens { // the signature filter
			return k
		}
	}
	return -1
}

// compareWithAll is the naive method, which has no filter.
func (w *worker) compareWithAll(probe *posting, partners []posting) {
	if w.isAborted.Load() {
		return
	}
	for k := range partners {
		w.compareSuffixes(probe, &partners[k], 0)
	}
}

// maxSignatureTokens is the length above which a signature has too few zero bits to be worth computing.
const maxSignatureTokens = 96

func signatureBit(token uint32) uint64 { return 1 << (hashToken(token) >> 26) }

// computeSignature sets one bit per token, or all bits for more than maxSignatureTokens. A token
// whose bit is zero is certainly absent.
func computeSignature(tokens []uint32) (signature uint64) {
	if len(tokens) > maxSignatureTokens {
		return ^signature
	}
	for _, token := range tokens {
		signature |= signatureBit(token)
	}
	return signature
}

// lowerBoundSignature returns only bits that certainly represent a token of the suffix.
func (p *posting) lowerBoundSignature() uint64 {
	if p.suffixLength > maxSignatureTokens {
		return 0
	}
	return p.signature
}
