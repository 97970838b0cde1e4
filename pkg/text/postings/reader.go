package postings

// A term's records arrive sorted by their first posting. Those of different Inverters may overlap, so a ListReader
// merges them with a heap of cursors. A record enters the heap only when its first posting is the next of the list,
// so the heap holds about one record per Inverter. The root cursor is then read without touching the heap for as
// long as it stays first, which is the whole record if no other overlaps it.

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/sortkey"
)

// A ListReader iterates over the posting lists of a range of terms:
//
//	for lists.NextList() {
//		for posting := lists.NextPosting(); posting != nil; posting = lists.NextPosting() {
//
// After a read error both loops end early, and Sorter.ForEachRange returns the error.
type ListReader struct {
	Term  []byte         // of the current list
	Total decimal.Number // of the current list; see Options.PartialTotal

	storesDocuments bool
	top             int

	records        recordIterator // at the first record that is not in the heap
	termKey        []byte         // the encoded Term
	hasRecord      bool           // that record belongs to the current list
	recordPosition position       // of its first posting

	heap           []*cursor // a min-heap by position
	freeCursors    []*cursor
	current        *cursor // the root, if its posting has been returned
	runEnd         uint64  // current stays the root while its document number is below this
	remainingCount int     // of Options.Top, under which a run is one posting
}

// A position orders the postings of a list.
type position struct {
	rank      uint64 // the inverted value with Options.Top, and otherwise 0
	docNumber uint64
}

func (p position) isBefore(other position) bool {
	return p.rank < other.rank || p.rank == other.rank && p.docNumber < other.docNumber
}

// A cursor is a record's current posting, and the encoded postings after it.
type cursor struct {
	Posting
	rest   []byte // in the source's batch, or in buffer
	buffer []byte
}

func newListReader(options *Options) *ListReader {
	return &ListReader{storesDocuments: options.StoreDocuments, top: options.Top}
}

func (r *ListReader) open(source extsort.Source) {
	r.records.open(source)
	r.hasRecord = false
}

// NextList skips the rest of the current list, and reports whether there is another.
func (r *ListReader) NextList() bool {
	for len(r.heap) > 0 {
		r.removeRoot()
	}
	r.current = nil
	for r.hasRecord {
		r.advanceRecord()
	}
	if !r.records.isValid {
		return false
	}
	r.termKey = append(r.termKey[:0], r.records.key[:sortkey.MeasureText(r.records.key)]...)
	r.Term = sortkey.DecodeText(r.Term[:0], r.termKey)
	r.Total = decimal.Number{}
	for r.records.isValid && bytes.Equal(r.records.key, r.termKey) {
		var partialTotal decimal.Number
		partialTotal.Decode(r.records.value)
		r.Total.Add(&partialTotal)
		r.records.advance()
	}
	r.parseRecordKey()
	r.remainingCount = cmp.Or(r.top, math.MaxInt)
	return r.records.isValid
}

// NextPosting returns the list's next posting, which is valid until the next call, or nil at its end.
func (r *ListReader) NextPosting() *Posting {
	c := r.current
	switch {
	case c == nil:
	case len(c.rest) == 0 && len(r.heap) == 1 && r.hasRecord && r.top == 0: // no other record overlaps the next
		r.loadRecord(c)
		r.runEnd = r.findRunEnd()
		return &c.Posting
	case len(c.rest) == 0:
		r.removeRoot()
	default:
		if head := c.rest[0]; isOneBytePosting(head) && !r.storesDocuments { // the commonest case needs no call
			c.DocNumber += uint64(head >> 1)
			c.Value = 1
			c.rest = c.rest[1:]
		} else {
			r.advanceCursor(c)
		}
		if c.DocNumber < r.runEnd {
			return &c.Posting
		}
		r.siftDown()
	}
	return r.startRun()
}

// SkipRun moves the posting that NextPosting last returned to a later one, as far as that needs no merging, and not
// with Options.StoreDocuments. It returns how many postings it moved by, the encoding of those in between, which is
// valid until the next call, and the new posting's gap. No other part of the list has the documents that it left.
func (r *ListReader) SkipRun() (postingCount int, between []byte, lastGap uint64) {
	c := r.current
	if len(c.rest) == 0 {
		return 0, nil, 0
	}
	encoded, docNumber, runEnd := c.rest, c.DocNumber, r.runEnd
	lastOffset, offset := 0, 0
	for offset < len(encoded) {
		gap, byteCount := uint64(0), 0
		if offset+4 <= len(encoded) {
			shortGap, _, shortCount, isShort := DecodeShortPosting(binary.LittleEndian.Uint32(encoded[offset:]))
			if isShort {
				gap, byteCount = uint64(shortGap), int(shortCount)
			}
		}
		if byteCount == 0 {
			gap, _, byteCount = DecodePosting(encoded[offset:])
		}
		if docNumber+gap >= runEnd {
			break
		}
		docNumber += gap
		lastOffset = offset
		offset += byteCount
		postingCount++
	}
	if postingCount == 0 {
		return 0, nil, 0
	}
	lastGap, c.Value, _ = DecodePosting(encoded[lastOffset:])
	c.DocNumber = docNumber
	c.rest = encoded[offset:]
	return postingCount, encoded[:lastOffset], lastGap
}

func (r *ListReader) advanceCursor(c *cursor) {
	gap, value, byteCount := DecodePosting(c.rest)
	c.DocNumber += gap
	c.Value = value
	c.rest = c.rest[byteCount:]
	if r.storesDocuments {
		c.rest = cutDocument(c.rest, &c.Posting)
	}
}

// startRun makes the cursor with the list's next posting current, and returns that posting.
func (r *ListReader) startRun() *Posting {
	r.current = nil
	if r.remainingCount == 0 {
		return nil
	}
	if r.hasRecord && (len(r.heap) == 0 || r.recordPosition.isBefore(r.getPosition(r.heap[0]))) {
		r.pushRecord()
	}
	if len(r.heap) == 0 {
		return nil
	}
	r.current = r.heap[0]
	r.remainingCount--
	r.runEnd = r.findRunEnd()
	return &r.current.Posting
}

func (r *ListReader) findRunEnd() uint64 {
	if r.top > 0 {
		return 0
	}
	runEnd := uint64(math.MaxUint64)
	if r.hasRecord {
		runEnd = r.recordPosition.docNumber
	}
	for _, child := range r.heap[1:min(3, len(r.heap))] {
		runEnd = min(runEnd, child.DocNumber)
	}
	return runEnd
}

func (r *ListReader) getPosition(c *cursor) position {
	if r.top > 0 {
		return position{^c.Value, c.DocNumber}
	}
	return position{0, c.DocNumber}
}

// pushRecord makes the pending record the root. Its first posting must precede all those in the heap.
func (r *ListReader) pushRecord() {
	if len(r.freeCursors) == 0 {
		r.freeCursors = append(r.freeCursors, &cursor{Posting: Posting{DocID: make([]byte, 0, 128)}})
	}
	c := r.freeCursors[len(r.freeCursors)-1]
	r.freeCursors = r.freeCursors[:len(r.freeCursors)-1]
	r.heap = append(r.heap, nil)
	for index := len(r.heap) - 1; index > 0; index = (index - 1) / 2 {
		r.heap[index] = r.heap[(index-1)/2]
	}
	r.heap[0] = c
	r.loadRecord(c)
}

// loadRecord moves a cursor of the heap to the first posting of the pending record.
func (r *ListReader) loadRecord(c *cursor) {
	c.DocNumber = r.recordPosition.docNumber
	c.rest = r.records.value
	r.advanceCursor(c)
	r.advanceRecord()
}

func (r *ListReader) advanceRecord() {
	if r.records.isAtBatchEnd() { // the next batch overwrites what the cursors point to
		for _, c := range r.heap {
			c.buffer = append(c.buffer[:0], c.rest...)
			c.rest = c.buffer
		}
	}
	r.records.advance()
	r.parseRecordKey()
}

func (r *ListReader) parseRecordKey() {
	r.hasRecord = r.records.isValid && bytes.HasPrefix(r.records.key, r.termKey)
	if !r.hasRecord {
		return
	}
	encoded := r.records.key[len(r.termKey):]
	if r.top > 0 {
		r.recordPosition.rank = binary.BigEndian.Uint64(encoded)
		encoded = encoded[8:]
	}
	r.recordPosition.docNumber = decodeDocNumber(encoded)
}

func (r *ListReader) removeRoot() {
	last := len(r.heap) - 1
	r.freeCursors = append(r.freeCursors, r.heap[0])
	r.heap[0] = r.heap[last]
	r.heap = r.heap[:last]
	if last > 1 {
		r.siftDown()
	}
}

// siftDown restores the heap's order after its root has changed.
func (r *ListReader) siftDown() {
	heap := r.heap
	for parent, child := 0, 1; child < len(heap); parent, child = child, 2*child+1 {
		if child+1 < len(heap) && r.getPosition(heap[child+1]).isBefore(r.getPosition(heap[child])) {
			child++
		}
		if !r.getPosition(heap[child]).isBefore(r.getPosition(heap[parent])) {
			return
		}
		heap[parent], heap[child] = heap[child], heap[parent]
	}
}
