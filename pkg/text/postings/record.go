package postings

// A record holds a segment of one term's list, from one Inverter's batch.
//
//	key:   the term (sortkey.AppendText), and then the position of the first posting: its inverted value in 8 bytes
//	       if Options.Top is set, and its document number
//	value: the postings (AppendPosting); with Options.StoreDocuments, each is followed by its document (appendDocument)
//
// A record whose key is only the term holds a partial total, which therefore sorts before the postings.

import (
	"encoding/binary"
	"math/bits"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/memory"
)

// A new record starts at a value of recordBytes with Options.StoreDocuments, and otherwise after postingsPerRecord.
const (
	recordBytes       = 2 << 10
	postingsPerRecord = 512
)

// AppendPosting encodes a posting: the gap from the previous document number, and the value unless that is 1.
// The index file uses this encoding too, so it must not change.
func AppendPosting(dst []byte, gap, value uint64) []byte {
	if value != 1 {
		return binary.AppendUvarint(binary.AppendUvarint(dst, gap<<1|1), value)
	}
	if gap < 1<<6 {
		return append(dst, byte(gap<<1))
	}
	return binary.AppendUvarint(dst, gap<<1)
}

// appendPostings is AppendPosting for each of the documents at docIndexes, with a first gap of 0.
func appendPostings(dst []byte, docNumbers []uint64, docIndexes []uint32, values []uint64) []byte {
	const shortGapLimit = 1 << 13 // it and the flag take at most two bytes
	values = values[:len(docIndexes)]
	previousNumber := docNumbers[docIndexes[0]]
	for i, docIndex := range docIndexes {
		docNumber := docNumbers[docIndex]
		gap, value := docNumber-previousNumber, values[i]
		previousNumber = docNumber
		if gap >= shortGapLimit || value >= 0x80 {
			dst = AppendPosting(dst, gap, value)
			continue
		}
		// A branch on either length would be unpredictable.
		hasSecondByte, hasValue := (1<<6-1-gap)>>63, -(value^1)>>63
		word := gap<<1&0x7f | hasValue | hasSecondByte<<7 | gap>>6<<8 | value<<(8+8*hasSecondByte&63)
		dst = binary.LittleEndian.AppendUint32(dst, uint32(word))[:len(dst)+int(1+hasSecondByte+hasValue)]
	}
	return dst
}

// DecodeShortPosting is DecodePosting, without a branch, for the four bytes at the start of a posting. isShort is false
// if its gap has over two bytes or its value over one.
func DecodeShortPosting(word uint32) (gap, value, byteCount uint32, isShort bool) {
	hasSecondByte, hasValue := word>>7&1, word&1
	gap = word&0x7f>>1 | word>>2&0x3fc0&-hasSecondByte // bit 13 is set if a third byte follows
	value = word>>(8+8*hasSecondByte&31)&0xff&-hasValue | (hasValue ^ 1)
	return gap, value, 1 + hasSecondByte + hasValue, gap>>13|value>>7 == 0
}

// DecodePosting reverses AppendPosting. byteCount is 0 if data does not start with a complete posting.
// A negative gap, which occurs with Options.Top, is returned in two's complement.
func DecodePosting(data []byte) (gap, value uint64, byteCount int) {
	if len(data) > 0 && isOneBytePosting(data[0]) {
		return uint64(data[0] >> 1), 1, 1
	}
	head, headBytes := binary.Uvarint(data)
	gap = uint64(int64(head) >> 1)
	if headBytes <= 0 || head&1 == 0 {
		return gap, 1, max(headBytes, 0)
	}
	value, valueBytes := binary.Uvarint(data[headBytes:])
	if valueBytes <= 0 {
		return 0, 0, 0
	}
	return gap, value, headBytes + valueBytes
}

func isOneBytePosting(firstByte byte) bool { return firstByte&0x81 == 0 }

// appendDocNumber appends a byte count and then that many big-endian bytes, which sort in numeric order.
func appendDocNumber(dst []byte, docNumber uint64) []byte {
	byteCount := (bits.Len64(docNumber) + 7) / 8
	dst = append(dst, byte(byteCount))
	return binary.BigEndian.AppendUint64(dst, docNumber<<(64-8*byteCount))[:len(dst)+byteCount]
}

func decodeDocNumber(encoded []byte) (docNumber uint64) {
	for _, digit := range encoded[1:] {
		docNumber = docNumber<<8 | uint64(digit)
	}
	return docNumber
}

// appendDocument appends id, front-coded against previousID, and length. Both ids need 8 bytes of spare capacity.
func appendDocument(dst, previousID, id []byte, length uint64) []byte {
	prefixLength := 0
	for limit := min(len(previousID), len(id)); prefixLength < limit; prefixLength += 8 {
		end := prefixLength + 8
		difference := binary.LittleEndian.Uint64(previousID[prefixLength:end]) ^
			binary.LittleEndian.Uint64(id[prefixLength:end])
		if difference != 0 || end >= limit {
			prefixLength = min(limit, prefixLength+bits.TrailingZeros64(difference)/8)
			break
		}
	}
	dst = binary.AppendUvarint(dst, uint64(prefixLength))
	dst = appendText(dst, id[prefixLength:])
	return binary.AppendUvarint(dst, length)
}

// cutDocument reverses appendDocument into posting, whose DocID must be the previous id.
func cutDocument(data []byte, posting *Posting) (rest []byte) {
	prefixLength, rest := cutUvarint(data)
	suffix, rest := cutText(rest)
	posting.DocID = memory.Append(posting.DocID[:prefixLength], suffix)
	posting.DocLength, rest = cutUvarint(rest)
	return rest
}

func appendText(dst, text []byte) []byte {
	return memory.Append(binary.AppendUvarint(dst, uint64(len(text))), text)
}

func cutText(data []byte) (text, rest []byte) {
	length, data := cutUvarint(data)
	return data[:length], data[length:]
}

func cutUvarint(data []byte) (value uint64, rest []byte) {
	if data[0] < 0x80 {
		return uint64(data[0]), data[1:]
	}
	value, byteCount := binary.Uvarint(data)
	return value, data[byteCount:]
}

// recordIterator steps through the records of a source.
type recordIterator struct {
	source     extsort.Source
	batch      extsort.Records // the records after the current one
	key, value []byte          // of the current record, valid until the next batch is read
	isValid    bool            // false at the end, and after an error
	err        error
}

// open moves to the first record of source.
func (it *recordIterator) open(source extsort.Source) {
	*it = recordIterator{source: source}
	it.advance()
}

func (it *recordIterator) isAtBatchEnd() bool { return len(it.batch) == 0 }

func (it *recordIterator) advance() {
	if it.isAtBatchEnd() {
		it.batch, it.err = it.source.Next()
		it.isValid = it.err == nil && len(it.batch) > 0
		if !it.isValid {
			return
		}
	}
	it.key, it.value, it.batch = it.batch.Cut()
}
