package sortkey

// GNU sort's default field rule: a field is a run of blanks and the run of other bytes that follows it.

import (
	"encoding/binary"
	"math/bits"

	"mrkit/pkg/table/format"
	"mrkit/pkg/table/input"
)

// BlankRuns is the separator that selects GNU sort's default field rule.
const BlankRuns = ""

// GetLineSeparator returns the separator of the fields in the lines of a Raw chunk that needs no row decoding.
func GetLineSeparator(chunk *input.Chunk) string {
	if chunk.Format == format.Whitespace {
		return BlankRuns
	}
	return chunk.Separator
}

// skipBlankFields returns the offset after the next fieldCount fields from offset, or len(line) if there are fewer.
func skipBlankFields(line []byte, offset, fieldCount int) int {
	if fieldCount == 0 {
		return offset
	}
	padded := line[:cap(line)]
	followsBlank := uint64(1) // blanks at offset start a field, and do not end one
	for ; offset < len(line); offset += 8 {
		var word uint64
		if offset+8 <= len(padded) {
			word = binary.LittleEndian.Uint64(padded[offset:])
		} else {
			word = loadPartialWord(line[offset:])
		}
		blanks := markBytes(word, ' ') | markBytes(word, '\t') | markBytes(word, '\n')
		prefixSums := (blanks &^ (blanks<<8 | followsBlank)) * eachByte
		endCount := int(prefixSums >> 56)
		if endCount >= fieldCount {
			return min(len(line), offset+findPrefixSum(prefixSums, fieldCount))
		}
		fieldCount -= endCount
		followsBlank = blanks >> 56
	}
	return len(line)
}

func loadPartialWord(text []byte) uint64 {
	var word [8]byte
	copy(word[:], text)
	return binary.LittleEndian.Uint64(word[:])
}

// markBytes returns a word that has 1 in each byte in which word has char, and 0 in the others.
func markBytes(word uint64, char byte) uint64 {
	word ^= uint64(char) * eachByte
	return ^(word&(0x7f*eachByte) + 0x7f*eachByte | word) >> 7 & eachByte
}

// findPrefixSum returns the index of the first byte of prefixSums that reaches count.
func findPrefixSum(prefixSums uint64, count int) int {
	return bits.TrailingZeros64((prefixSums+uint64(0x80-count)*eachByte)&(0x80*eachByte)) >> 3
}
