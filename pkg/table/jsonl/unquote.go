package jsonl

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"

	"mrkit/pkg/table/cell"
)

const unicodeEscapeBytes = len(`\u0000`)

// shortEscapes maps the byte after a backslash to the byte that the pair stands for, or to 0.
var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// AppendStringCell appends the text of a valid JSON string as an escaped cell.
func AppendStringCell(dst, quoted []byte) []byte {
	text := quoted[1 : len(quoted)-1]
	for len(text) > 0 {
		switch {
		case text[0] != '\\':
			length := findBackslash(text)
			dst = appendPrefix(dst, text, length)
			text = text[length:]
		case text[1] != 'u':
			dst = appendCellByte(dst, shortEscapes[text[1]])
			text = text[2:]
		default:
			codePoint := decodeHexDigits(text[2:])
			text = text[unicodeEscapeBytes:]
			if utf16.IsSurrogate(codePoint) {
				codePoint, text = joinSurrogates(codePoint, text)
			}
			dst = appendCodePoint(dst, codePoint)
		}
	}
	return dst
}

// findBackslash returns len(text) if there is none. Between escaped words it is within a few bytes, and needs no call.
func findBackslash(text []byte) int {
	if len(text) >= 8 {
		backslashes := markBackslashes(binary.LittleEndian.Uint64(text))
		if backslashes != 0 {
			return bits.TrailingZeros64(backslashes) / 8
		}
	}
	index := bytes.IndexByte(text, '\\')
	if index < 0 {
		return len(text)
	}
	return index
}

// joinSurrogates consumes the escape at the start of text if it completes a pair with first.
func joinSurrogates(first rune, text []byte) (codePoint rune, rest []byte) {
	if bytes.HasPrefix(text, []byte(`\u`)) {
		joined := utf16.DecodeRune(first, decodeHexDigits(text[2:]))
		if joined != utf8.RuneError {
			return joined, text[unicodeEscapeBytes:]
		}
	}
	return first, text
}

// decodeHexDigits decodes four valid digits. Bit 6 is set in letters only.
func decodeHexDigits(text []byte) rune {
	digits := binary.BigEndian.Uint32(text)
	nibbles := digits&0x0f0f0f0f + 9*(digits>>6&0x01010101)
	pairs := (nibbles | nibbles>>4) & 0x00ff00ff
	return rune(uint16(pairs | pairs>>8))
}

func appendCellByte(dst []byte, b byte) []byte {
	if cell.NeedsEscape(b) {
		code := cell.Encode(b)
		return append(dst, code[0], code[1])
	}
	return append(dst, b)
}

// appendCodePoint is utf8.AppendRune, except that it escapes for a cell, and encodes a surrogate like any other code
// point (WTF-8).
func appendCodePoint(dst []byte, codePoint rune) []byte {
	switch {
	case codePoint < 0x80:
		return appendCellByte(dst, byte(codePoint))
	case codePoint < 0x800:
		return append(dst, 0xc0|byte(codePoint>>6), 0x80|byte(codePoint)&0x3f)
	case codePoint < 0x10000:
		return append(dst, 0xe0|byte(codePoint>>12), 0x80|byte(codePoint>>6)&0x3f, 0x80|byte(codePoint)&0x3f)
	}
	return utf8.AppendRune(dst, codePoint)
}
