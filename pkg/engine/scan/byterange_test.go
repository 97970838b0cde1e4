package scan

import (
	"bytes"
	"testing"
)

func TestHasByteInRangeAtEveryOffset(t *testing.T) {
	text := bytes.Repeat([]byte("\n\x0e\xff\x00"), 75)
	for offset, original := range text {
		for _, b := range []byte{0x0b, 0x0d} {
			text[offset] = b
			if !HasByteInRange(text, 0x0b, 0x0d) || HasByteInRange(text[:offset], 0x0b, 0x0d) {
				t.Fatalf("wrong result for byte %#x at offset %d", b, offset)
			}
		}
		text[offset] = original
	}
}
