// Package sortkey encodes sort keys as normalized keys: byte strings whose lexicographic order is the
// requested order, so that no comparison has to parse. Each encoding is prefix-free, so encoded keys
// can be concatenated into a compound key, and inverted to reverse their order.
//
// Read key.go first. spec.go parses -k, locate.go, blankruns.go and fieldindex.go find a key in a line,
// numerickey.go parses a numeric key, and encode.go, number.go, text.go and version.go define the encodings.
package sortkey

import (
	"bytes"
	"encoding/binary"
	"math"

	"mrkit/pkg/engine/memory"
)

// eachByte, multiplied by a byte, repeats that byte in all eight bytes of a word.
const eachByte = 0x0101010101010101

// AppendText encodes text in byte order: the bytes 0 and 1 are escaped as 1 1 and 1 2, and a 0 terminates it.
func AppendText(dst, text []byte) []byte {
	if !HasByteBelow(text, 2) {
		return append(memory.Append(dst, text), 0)
	}
	for _, char := range text {
		if char <= 1 {
			dst = append(dst, 1)
			char++
		}
		dst = append(dst, char)
	}
	return append(dst, 0)
}

// HasByteBelow reports whether text contains a byte below limit, which is ASCII. It tests eight bytes at a time.
func HasByteBelow(text []byte, limit byte) bool {
	limits := uint64(limit) * eachByte
	var borrows uint64
	for ; len(text) > 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		borrows |= (word - limits) &^ word
	}
	var tail [8]byte
	if cap(text) >= 8 {
		tail = [8]byte(text[:8])
	} else {
		copy(tail[:], text)
	}
	word := binary.LittleEndian.Uint64(tail[:]) | ^uint64(0)<<(8*uint(len(text)))
	return (borrows|(word-limits)&^word)&(0x80*eachByte) != 0
}

// MeasureText returns the length of the AppendText encoding that key starts with.
func MeasureText(key []byte) int { return bytes.IndexByte(key, 0) + 1 }

// DecodeText appends the text whose encoding key starts with.
func DecodeText(dst, key []byte) []byte {
	for i := 0; key[i] != 0; i++ {
		char := key[i]
		if char == 1 {
			i++
			char = key[i] - 1
		}
		dst = append(dst, char)
	}
	return dst
}

// Invert complements an encoded key in place, which reverses its sort order.
func Invert(key []byte) {
	for ; len(key) >= 8; key = key[8:] {
		binary.LittleEndian.PutUint64(key, ^binary.LittleEndian.Uint64(key))
	}
	for i := range key {
		key[i] = ^key[i]
	}
}

// AppendFloat encodes value, which must not be NaN, in eight bytes.
func AppendFloat(dst []byte, value float64) []byte {
	bits := math.Float64bits(value + 0) // adding 0 turns -0 into 0
	return binary.BigEndian.AppendUint64(dst, bits^(uint64(int64(bits)>>63)|1<<63))
}
