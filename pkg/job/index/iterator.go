package index

import (
	"encoding/binary"
	"math"
	"math/bits"

	"mrkit/pkg/text/postings"
)

// endOfList is the docNumber of a postingIterator that has ended or failed.
const endOfList = math.MaxUint64

// A postingIterator reads a term's posting list from the file, in document order.
type postingIterator struct {
	decoder
	docNumber, termFrequency uint64
	remainingCount           uint64
	minGap                   uint64 // 0 before the first posting, and then 1
	docNumberLimit           uint64
}

// openList moves to before the first posting of entry.
func (it *postingIterator) openList(reader *Reader, entry dictionaryEntry) {
	it.open(reader.pages, entry.list)
	it.docNumber = 0
	it.remainingCount = entry.documentFrequency
	it.minGap = 0
	it.docNumberLimit = reader.docNumberLimit
}

// next moves to the next posting, and reports whether there is a valid one.
func (it *postingIterator) next() bool {
	if it.remainingCount == 0 {
		it.require(!it.hasMore())
		it.docNumber = endOfList
		return false
	}
	if len(it.buffered) < maxPostingBytes {
		it.fillBuffer()
	}
	gap, termFrequency, byteCount := postings.DecodePosting(it.buffered)
	if !it.require(byteCount > 0 && gap >= it.minGap && gap < it.docNumberLimit-it.docNumber && termFrequency > 0) {
		it.docNumber = endOfList
		return false
	}
	it.buffered = it.buffered[byteCount:]
	it.docNumber += gap
	it.termFrequency = termFrequency
	it.remainingCount--
	it.minGap = 1
	return true
}

// readAll decodes a list that has just been opened into arrays of its length. Document numbers must fit in 32 bits.
func (it *postingIterator) readAll(docNumbers, frequencies []uint32) error {
	for count := 0; it.next() && it.require(it.termFrequency <= math.MaxUint32); {
		docNumbers[count] = uint32(it.docNumber)
		frequencies[count] = uint32(it.termFrequency)
		count++
		count += it.readShortPostings(docNumbers[count:], frequencies[count:])
	}
	return it.err
}

// readShortPostings is next for buffered postings that are short. It stops before any other, or an invalid one.
func (it *postingIterator) readShortPostings(docNumbers, frequencies []uint32) (count int) {
	buffered, docNumber := it.buffered, it.docNumber
	frequencies = frequencies[:len(docNumbers)]
	offset := 0
	for ; count < len(docNumbers) && offset+4 <= len(buffered); count++ {
		gap, frequency, byteCount, isShort := postings.DecodeShortPosting(binary.LittleEndian.Uint32(buffered[offset:]))
		if !isShort || gap == 0 || frequency == 0 || docNumber+uint64(gap) >= it.docNumberLimit {
			break
		}
		docNumber += uint64(gap)
		docNumbers[count] = uint32(docNumber)
		frequencies[count] = frequency
		offset += int(byteCount)
	}
	it.buffered, it.docNumber = buffered[offset:], docNumber
	it.remainingCount -= uint64(count)
	return count
}

// seek moves to the first posting at or after target, unless it is there already.
func (it *postingIterator) seek(target uint64) {
	for it.docNumber < target || it.minGap == 0 && it.err == nil {
		it.skipShortPostings(target)
		it.next()
	}
}

// skipShortPostings passes over some postings before target. Most postings of a frequent term are one byte: a small
// gap with a frequency of 1. Each step adds up the gaps of up to seven of those in one 64-bit word, and that of the
// next posting, which may have two bytes.
func (it *postingIterator) skipShortPostings(target uint64) {
	const (
		flagBits  = 0x8181818181818181 // in each byte: the varint continues, or a frequency follows
		evenBytes = 0x00ff00ff00ff00ff
	)
	buffered, docNumber, remainingCount := it.buffered, it.docNumber, it.remainingCount
	for len(buffered) >= 16 && remainingCount > 8 {
		word := binary.LittleEndian.Uint64(buffered)
		oneByteCount := uint(bits.TrailingZeros64(word&flagBits|1<<56)) / 8
		gaps := word & (1<<(8*oneByteCount&63) - 1) >> 1
		gapSum := (gaps&evenBytes + gaps>>8&evenBytes) * 0x0001000100010001 >> 48

		firstByte, secondByte := uint64(buffered[oneByteCount]), uint64(buffered[oneByteCount+1])
		hasLongGap, hasFrequency := firstByte>>7, firstByte&1
		hasSecondByte := hasLongGap | hasFrequency
		hasThirdByte := hasLongGap&hasFrequency | hasSecondByte&(secondByte>>7)
		gapSum += (firstByte&0x7f | secondByte<<7&-hasLongGap) >> 1
		if docNumber+gapSum >= target || hasThirdByte != 0 {
			break
		}
		buffered = buffered[oneByteCount+1+uint(hasSecondByte):]
		docNumber += gapSum
		remainingCount -= uint64(oneByteCount) + 1
	}
	it.buffered, it.docNumber, it.remainingCount = buffered, docNumber, remainingCount
}
