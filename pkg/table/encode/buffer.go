package encode

import (
	"bytes"
	"io"
	"iter"
	"unicode/utf8"

	"mrkit/pkg/table/cell"
)

// batchBytes bounds the text that an encoder scans at once, so that it and its masks stay in the cache.
const batchBytes = 16 << 10

// A Buffer collects the output of an Encoder for one goroutine, and holds that goroutine's scratch memory.
type Buffer struct {
	Data []byte
	// Out receives Data whenever that exceeds MaxBytes. The caller takes what remains in Data.
	Out      io.Writer
	MaxBytes int
	// Err is the first error of Out.
	Err error

	masks           [4][]uint64
	offsets, events []uint32
	text, flattened []byte
}

// Flush writes Data to Out.
func (b *Buffer) Flush() {
	if b.Err == nil && len(b.Data) > 0 {
		_, b.Err = b.Out.Write(b.Data)
	}
	b.Data = b.Data[:0]
}

func (b *Buffer) flushIfFull() {
	if len(b.Data) > b.MaxBytes {
		b.Flush()
	}
}

// writeSegments appends text of any length to Data through appendSegment, which sees whole codes and characters.
func (b *Buffer) writeSegments(text []byte, appendSegment func(dst, segment []byte) []byte) {
	for len(text) > 0 {
		length := findSegmentEnd(text)
		b.Data = appendSegment(b.Data, text[:length])
		b.flushIfFull()
		text = text[length:]
	}
}

// findSegmentEnd returns a length of up to batchBytes at which text has no escape code or character to split.
func findSegmentEnd(text []byte) int {
	if len(text) <= batchBytes {
		return len(text)
	}
	end := batchBytes
	for end > batchBytes-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	// Any two of VT and FF are a code, so an odd number of them ends in the first half of one.
	codeByteCount := end - len(bytes.TrimRight(text[:end], string([]byte{cell.VT, cell.FF})))
	return end - codeByteCount%2
}

// SplitLines yields whole lines in blocks of up to maxBytes. A longer line is a block of its own.
func SplitLines(lines []byte, maxBytes int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := lines; len(rest) > 0; {
			length := bytes.LastIndexByte(rest[:min(len(rest), maxBytes)], '\n') + 1
			if length == 0 {
				length = bytes.IndexByte(rest, '\n') + 1
			}
			if !yield(rest[:length]) {
				return
			}
			rest = rest[length:]
		}
	}
}

// splitCells yields the index and text of each cell of a line, which ends in LF.
func splitCells(line []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		index := 0
		for text := range bytes.SplitSeq(line[:len(line)-1], []byte{'\t'}) {
			if !yield(index, text) {
				return
			}
			index++
		}
	}
}

func isCellEnd(b byte) bool { return b == '\t' || b == '\n' }

// decodeByte returns the unescaped byte at offset, and the length of its code, which is 1 if it is not escaped.
func decodeByte(text []byte, offset int) (b byte, length int) {
	b = text[offset]
	if (b == cell.VT || b == cell.FF) && offset+1 < len(text) {
		if decoded, ok := cell.Decode(b, text[offset+1]); ok {
			return decoded, 2
		}
	}
	return b, 1
}
