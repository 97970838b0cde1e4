package jsonl

// The functions of this file validate one token and return the offset after it, or invalid.
// They need no length checks, because an LF follows in text and ends every token.

import (
	"encoding/binary"
	"math/bits"
)

// invalid is returned in place of an offset.
const invalid = -1

const lowBits, highBits = 0x0101010101010101, 0x8080808080808080

// markBytesBelow returns 0 if no byte of word is below limit. Otherwise its lowest set bit is in the first such byte.
func markBytesBelow(word, limit uint64) uint64 { return (word - limit*lowBits) &^ word & highBits }

func markBackslashes(word uint64) uint64 { return markBytesBelow(word^'\\'*lowBits, 1) }

func skipScalar(text []byte, offset int) (end int, hasEscapes bool) {
	switch text[offset] {
	case '"':
		return skipString(text, offset)
	case 't':
		return skipWord(text, offset, "true"), false
	case 'f':
		return skipWord(text, offset, "false"), false
	case 'n':
		return skipWord(text, offset, "null"), false
	}
	return skipNumber(text, offset), false
}

// skipString leaves the validation of UTF-8 to the caller.
func skipString(text []byte, offset int) (end int, hasEscapes bool) {
	for offset++; offset != invalid; {
		if offset+8 <= len(text) {
			// Flipping bit 1 makes the quote adjacent to the control characters.
			word := binary.LittleEndian.Uint64(text[offset:])
			special := markBytesBelow(word^2*lowBits, ' '+1) | markBackslashes(word)
			if special == 0 {
				offset += 8
				continue
			}
			offset += bits.TrailingZeros64(special) / 8
		}
		switch b := text[offset]; {
		case b == '"':
			return offset + 1, hasEscapes
		case b == '\\':
			hasEscapes = true
			offset = skipEscape(text, offset)
		case b < ' ':
			offset = invalid
		default:
			offset++
		}
	}
	return invalid, false
}

func skipEscape(text []byte, offset int) int {
	if shortEscapes[text[offset+1]] != 0 {
		return offset + 2
	}
	if text[offset+1] != 'u' {
		return invalid
	}
	for i := 2; i < unicodeEscapeBytes; i++ {
		if !isHexDigit[text[offset+i]] {
			return invalid
		}
	}
	return offset + unicodeEscapeBytes
}

var isHexDigit = [256]bool{
	'0': true, '1': true, '2': true, '3': true, '4': true, '5': true, '6': true, '7': true, '8': true, '9': true,
	'a': true, 'b': true, 'c': true, 'd': true, 'e': true, 'f': true,
	'A': true, 'B': true, 'C': true, 'D': true, 'E': true, 'F': true,
}

func skipWord(text []byte, offset int, word string) int {
	end := offset + len(word)
	if end > len(text) || string(text[offset:end]) != word {
		return invalid
	}
	return end
}

// skipNumber stops after a leading zero, so the caller rejects a digit that follows it.
func skipNumber(text []byte, offset int) int {
	if text[offset] == '-' {
		offset++
	}
	if text[offset] == '0' {
		offset++
	} else {
		offset = skipDigits(text, offset)
	}
	if offset != invalid && text[offset] == '.' {
		offset = skipDigits(text, offset+1)
	}
	if offset == invalid || text[offset]|0x20 != 'e' {
		return offset
	}
	offset++
	if text[offset] == '+' || text[offset] == '-' {
		offset++
	}
	return skipDigits(text, offset)
}

// skipDigits needs at least one digit.
func skipDigits(text []byte, offset int) int {
	end := offset
	for text[end]-'0' <= 9 {
		end++
	}
	if end == offset {
		return invalid
	}
	return end
}

// skipSpace does not skip the LF.
func skipSpace(text []byte, offset int) int {
	for text[offset] <= ' ' && (text[offset] == ' ' || text[offset] == '\t' || text[offset] == '\r') {
		offset++
	}
	return offset
}
