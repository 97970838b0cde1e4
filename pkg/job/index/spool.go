package index

import (
	"bytes"
	"encoding/binary"

	"mrkit/pkg/engine/spill"
)

const spoolReadBytes = 64 << 10

// A byteSpool is a spill.Spool as an io.Writer.
type byteSpool struct{ *spill.Spool[byte] }

func (s byteSpool) Write(data []byte) (int, error) { return len(data), s.Append(data) }

// forEachLines calls visit on consecutive groups of whole lines. The contents must end in an LF.
func (s byteSpool) forEachLines(visit func(lines []byte)) error {
	reader := spoolReader{spool: s}
	for reader.hasMore() {
		reader.fillBuffer(len(reader.buffered) + spoolReadBytes)
		if reader.err == nil {
			visit(reader.readBytes(bytes.LastIndexByte(reader.buffered, '\n') + 1))
		}
	}
	return reader.err
}

// A spoolReader reads a spool sequentially. Callers must check err before they use the results.
type spoolReader struct {
	spool      byteSpool
	buffered   []byte // the unread bytes before nextOffset
	nextOffset int
	storage    []byte
	err        error
}

func (r *spoolReader) seek(offset int) {
	r.nextOffset = offset
	r.buffered = nil
}

func (r *spoolReader) hasMore() bool {
	return r.err == nil && (len(r.buffered) > 0 || r.nextOffset < r.spool.Len())
}

// fillBuffer buffers at least byteCount bytes, or all that remain.
func (r *spoolReader) fillBuffer(byteCount int) {
	if len(r.buffered) >= byteCount || r.err != nil {
		return
	}
	start := r.nextOffset - len(r.buffered)
	r.nextOffset = min(start+max(byteCount, spoolReadBytes), r.spool.Len())
	r.buffered, r.err = r.spool.View(start, r.nextOffset, &r.storage)
}

func (r *spoolReader) readUvarint() uint64 {
	r.fillBuffer(binary.MaxVarintLen64)
	value, byteCount := binary.Uvarint(r.buffered)
	r.buffered = r.buffered[max(byteCount, 0):]
	return value
}

// readBytes returns the next byteCount bytes, or all that remain. They are valid until the next read.
func (r *spoolReader) readBytes(byteCount int) []byte {
	r.fillBuffer(byteCount)
	data := r.buffered[:min(byteCount, len(r.buffered))]
	r.buffered = r.buffered[len(data):]
	return data
}

// readText reverses appendText.
func (r *spoolReader) readText() []byte { return r.readBytes(int(r.readUvarint())) }
