package knn

import (
	"math"
	"math/bits"
	"slices"

	"mrkit/pkg/job/knn/kernel"
)

const (
	// The vector kernels need tables that grow with length times alphabet. Beyond
	// these sizes, per worker, pairs are aligned one at a time in linear space.
	maxMatchTableBytes  = 2 << 20
	maxVectorTextLength = 2048
	laneBitsBytes       = 4 * kernel.EditLanes
)

// An aligner computes edit distances in one feature, between a batch of queries and training texts.
type aligner struct {
	kernel.Alignment
	kernels       kernel.InstructionSet
	scratch       *alignScratch
	maxBlocks     int
	queries       [][]kernel.Symbol
	hasMatchTable bool // whether Match holds the queries
}

// alignScratch is the space that one worker's aligners share.
type alignScratch struct {
	padded        [kernel.EditRows][]kernel.Symbol
	carries       []kernel.LaneBits
	scalarMatch   []uint64 // by character number; all zeros between calls
	scalarCarries []kernel.Carry
}

func newAlignScratch(alphabetSize int) *alignScratch {
	return &alignScratch{scalarMatch: make([]uint64, alphabetSize)}
}

func newAligner(kernels kernel.InstructionSet, scratch *alignScratch, tableBytes int) *aligner {
	a := &aligner{kernels: kernels, scratch: scratch}
	a.AlphabetSize = len(scratch.scalarMatch)
	a.maxBlocks = tableBytes / (laneBitsBytes * a.AlphabetSize)
	for lane := range a.Limit {
		a.Limit[lane] = math.MaxInt32
	}
	return a
}

func (a *aligner) loadQueries(batch []*collector, feature int, alphabet *alphabet) {
	if a.hasMatchTable {
		a.toggleQueries()
	}
	a.queries = slices.Grow(a.queries[:0], len(batch))[:len(batch)]
	blockCount := 0
	for lane, collector := range batch {
		a.queries[lane] = alphabet.appendSymbols(a.queries[lane][:0], collector.query.getText(feature))
		blockCount = max(blockCount, (len(a.queries[lane])+kernel.BlockBits-1)/kernel.BlockBits)
	}
	a.hasMatchTable = blockCount <= a.maxBlocks
	if !a.hasMatchTable {
		return
	}
	if blockCount > cap(a.Valid) {
		a.Match, a.Valid = make([]kernel.LaneBits, blockCount*a.AlphabetSize), make([]kernel.LaneBits, blockCount)
	}
	a.Valid = a.Valid[:blockCount]
	a.toggleQueries()
}

// toggleQueries sets the queries' bits in the tables or, called again, clears them,
// which is faster than clearing tables that are nearly empty.
func (a *aligner) toggleQueries() {
	for lane, query := range a.queries {
		for i, symbol := range query {
			block, bit := i/kernel.BlockBits, uint32(1)<<(i%kernel.BlockBits)
			a.Valid[block][lane] ^= bit
			if symbol != kernel.Padding {
				a.Match[block*a.AlphabetSize+symbol.Number()][lane] ^= bit
			}
		}
	}
}

// alignUnequalTexts is alignPairs for Texts that may differ in length, with no band.
func (a *aligner) alignUnequalTexts(pairs uint64) uint64 {
	length := max(len(a.Texts[0]), len(a.Texts[1]), len(a.Texts[2]), len(a.Texts[3]))
	if !a.canUseKernel(length) {
		return a.alignScalar(pairs)
	}
	for i, text := range &a.Texts {
		if len(text) < length {
			padded := append(a.scratch.padded[i][:0], make([]kernel.Symbol, length-len(text))...)
			a.scratch.padded[i] = append(padded, text...)
			a.Texts[i] = a.scratch.padded[i]
		}
	}
	a.SetDiagonals(length, -noEditLimit, length)
	return a.alignPairs(pairs)
}

func (a *aligner) canUseKernel(textLength int) bool {
	return a.hasMatchTable && textLength <= maxVectorTextLength
}

// alignPairs is kernel.InstructionSet.Align for queries of any length, and Texts of any one length.
func (a *aligner) alignPairs(pairs uint64) uint64 {
	length := len(a.Texts[0])
	if !a.canUseKernel(length) {
		return a.alignScalar(pairs)
	}
	carryCount := 2 * kernel.EditRows * length
	if carryCount > len(a.scratch.carries) {
		a.scratch.carries = make([]kernel.LaneBits, 1<<bits.Len(uint(carryCount-1)))
	}
	a.Carries = a.scratch.carries
	return a.kernels.Align(&a.Alignment, pairs)
}

func (a *aligner) alignScalar(pairs uint64) (passedPairs uint64) {
	for ; pairs != 0; pairs &= pairs - 1 {
		pair := bits.TrailingZeros64(pairs)
		slot, lane := splitPair(pair)
		text := a.Texts[slot]
		a.Excess[slot][lane] = int32(a.scratch.computeDistance(a.queries[lane], text) - len(text))
		if a.Excess[slot][lane] <= a.Limit[lane] {
			passedPairs |= 1 << pair
		}
	}
	return passedPairs
}

// computeDistance is Myers' algorithm on 64 query characters at a time, each block across the whole text.
func (s *alignScratch) computeDistance(query, text []kernel.Symbol) int {
	for len(query) > 0 && len(text) > 0 && query[0] == text[0] {
		query, text = query[1:], text[1:]
	}
	for len(query) > 0 && len(text) > 0 && query[len(query)-1] == text[len(text)-1] {
		query, text = query[:len(query)-1], text[:len(text)-1]
	}
	s.scalarCarries = slices.Grow(s.scalarCarries[:0], len(text))[:len(text)]
	match, carries := s.scalarMatch, s.scalarCarries
	for i := range carries {
		carries[i] = kernel.Insertion
	}
	distance := len(text)
	for block := range slices.Chunk(query, 64) {
		for i, symbol := range block {
			match[symbol.Number()] |= 1 << i
		}
		column := kernel.NewColumn()
		for i, symbol := range text {
			column, carries[i] = column.Advance(match[symbol.Number()], carries[i])
		}
		distance += column.SumDeltas(math.MaxUint64 >> (64 - len(block)))
		for _, symbol := range block {
			match[symbol.Number()] = 0
		}
	}
	return distance
}
