package sortkey

import (
	"slices"
	"unicode/utf8"

	"mrkit/pkg/engine/scan"
)

// maxIndexedBytes bounds the memory of a FieldIndex.
const maxIndexedBytes = 64 << 10

// FieldIndex holds the ends of all fields in a batch of lines, found with bit masks. That is faster than a search
// for each key, unless the keys are near the start of long lines.
type FieldIndex struct {
	delimiters     *scan.Set // the separators and the line terminator
	separatorBytes int       // 0 for BlankRuns

	mask       []uint64
	fieldEnds  []uint32 // offsets in the text
	lineFields []uint32 // the part of fieldEnds for the current line; the last is the line's end
	nextIndex  int      // in fieldEnds, of the next line's first field
	lineStart  uint32
}

// NewFieldIndex returns nil unless separator is BlankRuns or one ASCII byte.
func NewFieldIndex(separator string, lineEnd byte) *FieldIndex {
	switch {
	case separator == BlankRuns:
		return &FieldIndex{delimiters: scan.SetOf(' ', '\t', '\n', lineEnd)}
	case len(separator) == 1 && separator[0] < utf8.RuneSelf:
		return &FieldIndex{delimiters: scan.SetOf(separator[0], lineEnd), separatorBytes: 1}
	}
	return nil
}

// IndexLines indexes consecutive lines of text, each followed by its terminator. It returns false if there are none
// or they are too long.
func (x *FieldIndex) IndexLines(text []byte, lines []scan.Span) bool {
	if len(lines) == 0 || lines[len(lines)-1].End-lines[0].Start > maxIndexedBytes {
		return false
	}
	start := lines[0].Start
	x.mask = x.delimiters.Mask(x.mask, text[start:lines[len(lines)-1].End+1])
	if x.separatorBytes == 0 {
		followsBlank := uint64(1)
		for i, blanks := range x.mask {
			x.mask[i] = blanks &^ (blanks<<1 | followsBlank)
			followsBlank = blanks >> 63
		}
		for _, line := range lines {
			x.mask[(line.End-start)/64] |= 1 << ((line.End - start) % 64)
		}
	}
	x.fieldEnds = scan.AppendPositions(x.fieldEnds[:0], x.mask, start)
	x.nextIndex = 0
	return true
}

// Advance makes line, which is the next of the indexed lines, the current one.
func (x *FieldIndex) Advance(line scan.Span) {
	remaining := x.fieldEnds[x.nextIndex:]
	fieldCount := len(x.lineFields) // most lines are as wide as their predecessor
	if fieldCount == 0 || fieldCount > len(remaining) || remaining[fieldCount-1] != line.End {
		fieldCount = slices.Index(remaining, line.End) + 1
	}
	x.lineFields, x.lineStart = remaining[:fieldCount], line.Start
	x.nextIndex += fieldCount
}

// Locate is Key.Locate in the current line, for a key for which HasWholeFields is true.
func (x *FieldIndex) Locate(key *Key) (start, end int) {
	lastField := uint(len(x.lineFields) - 1)
	end = int(x.lineFields[min(uint(key.EndField), lastField)] - x.lineStart) // EndOfLine wraps around
	if key.StartField > 0 {
		start = int(x.lineFields[min(uint(key.StartField-1), lastField)]-x.lineStart) + x.separatorBytes
	}
	return min(start, end), end
}

// HasWholeFields reports whether the key starts and ends where fields do.
func (k *Key) HasWholeFields() bool { return k.StartChar == 0 && k.EndChar == 0 && !k.StartBlanks }
