package shingle

import (
	"hash/crc32"
	"math"
	"math/bits"
	"slices"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
)

// Frequencies is a sketch that gives each fingerprint a frequency class: 0 for a shingle that is rare or was not
// sampled, and then one class per doubling. Any sketch gives the same join, provided that all prefixes use the same
// one. A good one keeps boilerplate out of the prefixes, whose posting lists would be long.
type Frequencies struct {
	classes    []uint8  // by the low bits of a fingerprint; the length is a power of two
	isFrequent []uint64 // a bit for each class that is not 0, which keeps most lookups within the cache
}

const (
	classBits = 4
	maxClass  = 1<<classBits - 1
)

// NewFrequencies returns a sketch of 2^cellBits bytes, in which all shingles are rare.
func NewFrequencies(cellBits int) *Frequencies {
	return &Frequencies{make([]uint8, 1<<cellBits), make([]uint64, 1<<max(0, cellBits-6))}
}

// Raise records that a sample had a shingle excessCount times more often than a rare one could be expected.
func (f *Frequencies) Raise(fingerprint, excessCount uint32) {
	if excessCount == 0 {
		return
	}
	cell := int(fingerprint) & (len(f.classes) - 1)
	f.classes[cell] = max(f.classes[cell], uint8(min(maxClass, bits.Len32(excessCount))))
	f.isFrequent[cell/64] |= 1 << (cell % 64)
}

// ComputeChecksum identifies the order of shingles that the sketch defines.
func (f *Frequencies) ComputeChecksum() uint32 { return crc32.ChecksumIEEE(f.classes) }

// IsSampled reports whether row is in a pseudo-random sample of one in interval rows.
func IsSampled(row uint32, interval int) bool {
	return mixHalves(uint64(row), 0)*rollingBase>>32%uint64(interval) == 0
}

// A frequencyCounter counts the shingles of a sample of documents, in cells that many of them share.
type frequencyCounter struct {
	cells          []atomic.Uint32
	sampleInterval int
}

// bytesPerCell covers a counter and its class.
const bytesPerCell = 4 + 1

// newFrequencyCounter sizes the sample and the cells for an input of about wordCount words. Close it when done.
func newFrequencyCounter(wordCount int, budget memory.Budget) (*frequencyCounter, error) {
	const (
		minSampleSize, defaultInterval = 256 << 10, 16
		cachedCellCount                = 1 << 20 // up to this many, a lookup is as fast as in fewer
		maxShinglesPerCell             = 4
	)
	interval := max(1, min(defaultInterval, wordCount/minSampleSize))
	sampleSize := wordCount / interval
	cellCount := max(min(2*sampleSize, cachedCellCount), 2*sampleSize/maxShinglesPerCell)
	cellCount = max(1, min(cellCount, budget.Bytes/bytesPerCell, 1<<30))
	cellCount = 1 << (bits.Len(uint(cellCount)) - 1)
	cells, err := memory.Alloc[atomic.Uint32](cellCount)
	return &frequencyCounter{cells, max(interval, wordCount/(maxShinglesPerCell*cellCount))}, err
}

func (c *frequencyCounter) close() { memory.Free(c.cells) }

func (c *frequencyCounter) addSet(s *set) {
	const batchSize = 256
	mask := uint64(len(c.cells) - 1)
	for positions := range slices.Chunk(s.positions, batchSize) {
		for _, position := range positions { // prefetch, because the cache misses of atomic additions do not overlap
			c.cells[s.hashes[position]&mask].Load()
		}
		for _, position := range positions {
			c.cells[s.hashes[position]&mask].Add(1)
		}
	}
}

// buildFrequencies discounts the noise in the cells, which is about Poisson distributed.
func (c *frequencyCounter) buildFrequencies() *Frequencies {
	total := 0
	for i := range c.cells {
		total += int(c.cells[i].Load())
	}
	mean := float64(total) / float64(len(c.cells))
	noise := uint32(mean + 2.5*math.Sqrt(mean) + 1)
	frequencies := NewFrequencies(bits.Len(uint(len(c.cells))) - 1)
	for i := range c.cells {
		frequencies.Raise(uint32(i), max(c.cells[i].Load(), noise)-noise)
	}
	return frequencies
}
