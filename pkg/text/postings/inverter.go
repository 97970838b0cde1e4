package postings

// An Inverter buffers occurrences in document order, in parallel arrays. Flush groups them by term with a counting
// sort, which is stable, so each term's occurrences stay in document order. It adds up those of one document, and
// writes the resulting postings as records. The sorter thus handles a record per term and batch, not per posting.

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/engine/topk"
	"mrkit/pkg/table/sortkey"
	"mrkit/pkg/text/token"
)

const (
	bytesPerOccurrence = 32 // in the six arrays
	growthFactor       = 3  // of a slice or table on the heap, while it doubles

	// Add interns terms in groups of up to this size, so that their cache misses overlap.
	maxPendingTerms = 256
	maxPendingBytes = 16 << 10
)

// An Inverter is one goroutine's input to a Sorter. Use either AddBatch, or StartDocument and Add.
// Document numbers must not decrease.
//
// A document that spans a Flush, or several Inverters, gets a posting from each part in which the term occurs.
// Those postings are adjacent in the list.
type Inverter struct {
	options        *Options
	writer         *extsort.Writer
	maxOccurrences int
	terms          *intern.Table

	// By document index, which counts from the start of the batch. The last document is open.
	docNumbers []uint64
	storedDocs []storedDocument // only with Options.StoreDocuments
	docIDText  []byte

	// By occurrence, in input order.
	termIDs    []uint32
	docIndexes []uint32
	values     []uint64 // empty if all are 1

	// The terms of the last occurrences, which are not yet in termIDs.
	pendingText  []byte
	pendingTerms []scan.Span
	internedIDs  []uint32

	// The result of sortByTerm.
	distinctTermIDs  []uint32
	endOffsets       []uint32 // in the sorted arrays, by term id; all 0 between flushes
	sortedDocIndexes []uint32
	sortedValues     []uint64

	topPostings *topk.Heap[rankedPosting]
	key, value  []byte

	// Off-heap memory for the arrays. An array moves to the heap if a token.Batch overflows it.
	indexStorage []uint32
	valueStorage []uint64
}

type storedDocument struct {
	id     scan.Span // of docIDText
	length uint64
}

type rankedPosting struct {
	value    uint64
	docIndex uint32
}

func compareRankedPostings(a, b rankedPosting) int {
	return cmp.Or(cmp.Compare(b.value, a.value), cmp.Compare(a.docIndex, b.docIndex))
}

// NewInverter returns an Inverter, which the Sorter flushes and frees. It must not be called concurrently.
func (s *Sorter) NewInverter() (*Inverter, error) {
	v := &Inverter{
		options:        &s.options,
		writer:         s.records.NewWriter(),
		maxOccurrences: cmp.Or(s.options.MaxOccurrences, s.options.InverterBytes/bytesPerOccurrence),
		terms:          intern.New(),
		topPostings:    topk.New(s.options.Top, compareRankedPostings),
	}
	capacity := v.maxOccurrences + s.options.MaxOccurrences/4 + maxPendingTerms + 1
	var indexErr, valueErr error
	v.indexStorage, indexErr = memory.Alloc[uint32](4 * capacity)
	v.valueStorage, valueErr = memory.Alloc[uint64](2 * capacity)
	if err := errors.Join(indexErr, valueErr); err != nil {
		v.free()
		return nil, err
	}
	for i, array := range []*[]uint32{&v.termIDs, &v.docIndexes, &v.distinctTermIDs, &v.sortedDocIndexes} {
		*array = v.indexStorage[i*capacity:][:0:capacity]
	}
	v.values = v.valueStorage[:0:capacity]
	v.sortedValues = v.valueStorage[capacity:capacity]
	s.inverters = append(s.inverters, v)
	return v, nil
}

func (v *Inverter) free() {
	memory.Free(v.indexStorage)
	memory.Free(v.valueStorage)
}

func (v *Inverter) usedBytes() int {
	heapBytes := v.terms.KeyBytes() + 8*len(v.docNumbers) + 16*len(v.storedDocs) + len(v.docIDText)
	return bytesPerOccurrence*len(v.docIndexes) + growthFactor*heapBytes
}

// IsFull reports whether Flush must be called before more is added.
func (v *Inverter) IsFull() bool {
	return len(v.docIndexes) >= v.maxOccurrences || v.usedBytes() > v.options.InverterBytes
}

func (v *Inverter) isNearlyFull() bool { return v.usedBytes() > v.options.InverterBytes/8*7 }

// AddBatch adds each word of batch as an occurrence with value 1. A document's number is its token.Doc.Number less 1.
// It does not support Options.StoreDocuments.
func (v *Inverter) AddBatch(batch *token.Batch) {
	v.internedIDs = v.terms.InternAll(v.internedIDs, batch.Text, batch.Words)
	v.termIDs = append(v.termIDs, v.internedIDs...)
	firstOccurrence := len(v.docIndexes)
	v.docIndexes = append(v.docIndexes, make([]uint32, len(batch.Words))...)

	// A mark at each document's first word, and then a prefix sum, avoids a loop of unpredictable length per document.
	docIndexes := v.docIndexes[firstOccurrence:]
	docIndex := v.openDocIndex()
	firstWord := 0
	for i := range batch.Docs {
		doc := &batch.Docs[i]
		docNumber := uint64(doc.Number - 1)
		if firstWord < len(docIndexes) && (i > 0 || !v.isOpen(docNumber)) {
			v.docNumbers = append(v.docNumbers, docNumber)
			docIndexes[firstWord]++
		}
		firstWord = doc.End
	}
	for i, increment := range docIndexes {
		docIndex += increment
		docIndexes[i] = docIndex
	}
}

// openDocIndex wraps around to the index before 0 if there is no document.
func (v *Inverter) openDocIndex() uint32 { return uint32(len(v.docNumbers) - 1) }

func (v *Inverter) isOpen(docNumber uint64) bool {
	return len(v.docNumbers) > 0 && v.docNumbers[v.openDocIndex()] == docNumber
}

// StartDocument opens the next document; id is used only with Options.StoreDocuments. It first flushes a batch
// that is nearly full, so that few documents span two.
func (v *Inverter) StartDocument(docNumber uint64, id []byte) error {
	if v.isNearlyFull() {
		if err := v.Flush(); err != nil {
			return err
		}
		v.docNumbers = v.docNumbers[:0]
		v.storedDocs = v.storedDocs[:0]
		v.docIDText = v.docIDText[:0]
	}
	v.docNumbers = append(v.docNumbers, docNumber)
	if v.options.StoreDocuments {
		const paddingBytes = 64 // appendDocument reads past the end of an id
		start := len(v.docIDText)
		v.docIDText = append(slices.Grow(v.docIDText, len(id)+paddingBytes), id...)
		span := scan.Span{Start: uint32(start), End: uint32(len(v.docIDText))}
		v.storedDocs = append(v.storedDocs, storedDocument{id: span})
	}
	return nil
}

// SetDocLength sets Posting.DocLength for the open document's postings that have not been flushed.
func (v *Inverter) SetDocLength(length uint64) { v.storedDocs[v.openDocIndex()].length = length }

// Add adds an occurrence to the open document, and reports whether Flush must be called. The values of one term
// and document are added up.
func (v *Inverter) Add(term []byte, value uint64) (isFull bool) {
	v.docIndexes = append(v.docIndexes, v.openDocIndex())
	v.values = append(v.values, value)
	start := len(v.pendingText)
	v.pendingText = memory.Append(v.pendingText, term)
	v.pendingTerms = append(v.pendingTerms, scan.Span{Start: uint32(start), End: uint32(len(v.pendingText))})
	if len(v.pendingTerms) < maxPendingTerms && len(v.pendingText) <= maxPendingBytes {
		return false
	}
	v.internPendingTerms()
	return v.IsFull()
}

// AddAndFlush is Add, followed by Flush if the batch is full.
func (v *Inverter) AddAndFlush(term []byte, value uint64) error {
	if v.Add(term, value) {
		return v.Flush()
	}
	return nil
}

func (v *Inverter) internPendingTerms() {
	v.internedIDs = v.terms.InternAll(v.internedIDs, v.pendingText, v.pendingTerms)
	v.termIDs = append(v.termIDs, v.internedIDs...)
	v.pendingText = v.pendingText[:0]
	v.pendingTerms = v.pendingTerms[:0]
}

// Flush writes the batch to the Sorter. The open document stays open.
func (v *Inverter) Flush() error { return v.FlushCompleteDocuments(nil) }

// FlushCompleteDocuments is Flush, except that the open document's postings go to divert instead, unless that is nil.
func (v *Inverter) FlushCompleteDocuments(divert func(term []byte, value uint64)) error {
	if len(v.docNumbers) == 0 {
		return nil
	}
	v.internPendingTerms()
	v.sortByTerm()
	var start uint32
	for _, termID := range v.distinctTermIDs {
		end := v.endOffsets[termID]
		v.endOffsets[termID] = 0
		docIndexes, values := v.sumByDocument(start, end)
		start = end
		term := v.terms.Key(termID)
		last := len(docIndexes) - 1
		if divert != nil && docIndexes[last] == v.openDocIndex() {
			divert(term, values[last])
			docIndexes, values = docIndexes[:last], values[:last]
		}
		if len(docIndexes) > 0 {
			v.writeRecords(term, docIndexes, values)
		}
	}
	v.resetBatch()
	return v.writer.Flush()
}

// sortByTerm is a counting sort of the occurrences, with the terms in order of first occurrence.
func (v *Inverter) sortByTerm() {
	if newTermCount := v.terms.Len() - len(v.endOffsets); newTermCount > 0 {
		v.endOffsets = append(v.endOffsets, make([]uint32, newTermCount)...)
	}
	offsets := v.endOffsets
	distinct := memory.Resize(v.distinctTermIDs, len(v.termIDs))
	var distinctCount uint64
	for _, termID := range v.termIDs {
		distinct[distinctCount] = termID
		distinctCount += (uint64(offsets[termID]) - 1) >> 63 // 1 if the term is new, without a branch
		offsets[termID]++
	}
	v.distinctTermIDs = distinct[:distinctCount]

	var start uint32
	for _, termID := range v.distinctTermIDs {
		occurrenceCount := offsets[termID]
		offsets[termID] = start
		start += occurrenceCount
	}

	v.sortedDocIndexes = memory.Resize(v.sortedDocIndexes, len(v.termIDs))
	v.sortedValues = memory.Resize(v.sortedValues, len(v.termIDs))
	docIndexes, sortedDocIndexes := v.docIndexes, v.sortedDocIndexes
	values, sortedValues := v.values, v.sortedValues
	for i, termID := range v.termIDs {
		offset := offsets[termID]
		offsets[termID]++
		sortedDocIndexes[offset] = docIndexes[i]
		if i < len(values) {
			sortedValues[offset] = values[i]
		}
	}
}

// sumByDocument reduces a term's sorted occurrences, in place, to one posting per document.
func (v *Inverter) sumByDocument(start, end uint32) (docIndexes []uint32, values []uint64) {
	docIndexes = v.sortedDocIndexes[start:end]
	hasValues := len(v.values) > 0
	values = v.sortedValues // without values, every term reuses the start of the array, which stays in the cache
	if hasValues {
		values = values[start:end]
	}
	var sum, last uint64
	previous := docIndexes[0]
	for i, docIndex := range docIndexes {
		value := uint64(1)
		if hasValues {
			value = values[i]
		}
		isNew := -uint64(docIndex^previous) >> 63 // a branch would be unpredictable
		last += isNew
		sum = sum&(isNew-1) + value
		docIndexes[last], values[last] = docIndex, sum
		previous = docIndex
	}
	return docIndexes[:last+1], values[:last+1]
}

// writeRecords writes a term's postings in the format of record.go.
func (v *Inverter) writeRecords(term []byte, docIndexes []uint32, values []uint64) {
	v.key = sortkey.AppendText(v.key[:0], term)
	termKeyLength := len(v.key)
	if v.options.PartialTotal != nil {
		total := v.options.PartialTotal(values)
		v.value = total.Encode(v.value[:0])
		v.writer.Add(v.key, v.value)
	}
	if v.options.Top > 0 {
		docIndexes, values = v.selectTop(docIndexes, values)
	}
	for len(docIndexes) > 0 {
		v.key = v.key[:termKeyLength]
		if v.options.Top > 0 {
			v.key = binary.BigEndian.AppendUint64(v.key, ^values[0])
		}
		v.key = appendDocNumber(v.key, v.docNumbers[docIndexes[0]])
		postingCount := v.encodeValue(docIndexes, values)
		v.writer.Add(v.key, v.value)
		docIndexes, values = docIndexes[postingCount:], values[postingCount:]
	}
}

// selectTop moves the Options.Top highest postings to the front, in descending order, and returns them.
func (v *Inverter) selectTop(docIndexes []uint32, values []uint64) ([]uint32, []uint64) {
	for i, docIndex := range docIndexes {
		v.topPostings.Push(rankedPosting{values[i], docIndex})
	}
	top := v.topPostings.Drain()
	for i, posting := range top {
		docIndexes[i], values[i] = posting.docIndex, posting.value
	}
	return docIndexes[:len(top)], values[:len(top)]
}

// encodeValue sets v.value to as many of the postings as fit in one record.
func (v *Inverter) encodeValue(docIndexes []uint32, values []uint64) (postingCount int) {
	if !v.options.StoreDocuments {
		postingCount = min(len(docIndexes), postingsPerRecord)
		v.value = appendPostings(v.value[:0], v.docNumbers, docIndexes[:postingCount], values)
		return postingCount
	}
	encoded := v.value[:0]
	docNumbers := v.docNumbers
	previousNumber := docNumbers[docIndexes[0]]
	var previousID []byte
	for ; postingCount < len(docIndexes) && len(encoded) < recordBytes; postingCount++ {
		docIndex := docIndexes[postingCount]
		encoded = AppendPosting(encoded, docNumbers[docIndex]-previousNumber, values[postingCount])
		previousNumber = docNumbers[docIndex]
		doc := &v.storedDocs[docIndex]
		id := doc.id.In(v.docIDText)
		encoded = appendDocument(encoded, previousID, id, doc.length)
		previousID = id
	}
	v.value = encoded
	return postingCount
}

// resetBatch discards the occurrences, and all documents but the open one.
func (v *Inverter) resetBatch() {
	// While the table is small, keeping the terms saves inserting them again.
	if v.isNearlyFull() || growthFactor*v.terms.KeyBytes() > v.options.InverterBytes/16*9 {
		v.terms.Reset()
	}
	v.termIDs = v.termIDs[:0]
	v.docIndexes = v.docIndexes[:0]
	v.values = v.values[:0]
	if v.options.StoreDocuments {
		openDoc := v.storedDocs[v.openDocIndex()]
		idLength := copy(v.docIDText, openDoc.id.In(v.docIDText))
		v.docIDText = v.docIDText[:idLength]
		openDoc.id = scan.Span{End: uint32(idLength)}
		v.storedDocs = append(v.storedDocs[:0], openDoc)
	}
	v.docNumbers = append(v.docNumbers[:0], v.docNumbers[v.openDocIndex()])
}
