package sortkey

import (
	"bytes"
	"encoding/binary"
	"math/bits"
)

// Locate returns the offsets of the key in line, by GNU sort's rules: a missing field is empty,
// and a character position may extend beyond its field.
func (k *Key) Locate(line []byte, separator string) (start, end int) {
	fieldStart := skipFields(line, 0, k.StartField, separator)
	start = fieldStart
	if k.StartBlanks {
		start = skipBlanks(line, start)
	}
	start = min(len(line), start+k.StartChar)
	if k.EndField == EndOfLine {
		return start, len(line)
	}
	if k.EndField > k.StartField {
		fieldStart = skipFields(line, fieldStart, k.EndField-k.StartField, separator)
	} else if k.EndField < k.StartField {
		fieldStart = skipFields(line, 0, k.EndField, separator)
	}
	if k.EndChar == 0 {
		return start, max(start, findFieldEnd(line, fieldStart, separator))
	}
	if k.EndBlanks {
		fieldStart = skipBlanks(line, fieldStart)
	}
	return start, max(start, min(len(line), fieldStart+k.EndChar))
}

// skipFields returns the offset after the next fieldCount separators from offset, or len(line) if there are fewer.
func skipFields(line []byte, offset, fieldCount int, separator string) int {
	if separator == BlankRuns {
		return skipBlankFields(line, offset, fieldCount)
	}
	// Separators are counted eight bytes at a time, so that no load depends on the previous field's length.
	if fieldCount > 1 && len(separator) == 1 {
		for end := min(len(line), offset+64*fieldCount); offset+8 <= end; offset += 8 {
			prefixSums := markBytes(binary.LittleEndian.Uint64(line[offset:]), separator[0]) * eachByte
			matchCount := int(prefixSums >> 56)
			if matchCount >= fieldCount {
				return offset + findPrefixSum(prefixSums, fieldCount) + 1
			}
			fieldCount -= matchCount
		}
	}
	for ; fieldCount > 0 && offset < len(line); fieldCount-- {
		offset = min(len(line), findFieldEnd(line, offset, separator)+len(separator))
	}
	return offset
}

// findFieldEnd returns the offset of the next separator from offset, or len(line).
func findFieldEnd(line []byte, offset int, separator string) int {
	// Most fields are short, and testing two words costs less than a call to bytes.Index.
	if len(separator) == 1 && cap(line)-offset >= 16 {
		words := line[offset : offset+16]
		pattern := uint64(separator[0]) * eachByte
		low, high := binary.LittleEndian.Uint64(words)^pattern, binary.LittleEndian.Uint64(words[8:])^pattern
		bitIndex := bits.TrailingZeros64((low - eachByte) &^ low & (0x80 * eachByte))
		bitIndex += bits.TrailingZeros64((high-eachByte)&^high&(0x80*eachByte)) & -(bitIndex >> 6)
		offset += bitIndex >> 3
		if bitIndex < 128 || offset >= len(line) {
			return min(offset, len(line))
		}
	}
	if separator == BlankRuns {
		return skipBlankFields(line, offset, 1)
	}
	if length := bytes.Index(line[offset:], []byte(separator)); length >= 0 {
		return offset + length
	}
	return len(line)
}

// isBlank includes LF, which a line can contain under -z.
func isBlank(char byte) bool { return char == ' ' || char == '\t' || char == '\n' }

func skipBlanks(line []byte, offset int) int {
	for offset < len(line) && isBlank(line[offset]) {
		offset++
	}
	return offset
}
