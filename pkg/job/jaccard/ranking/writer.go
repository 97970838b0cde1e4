package ranking

import (
	"errors"
	"math"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/text/vocab"
)

// A Writer adds documents for one goroutine. Call Add any number of times, then PrepareCommit,
// Commit and FinishCommit. Commit must run in input order, on one Writer at a time; the other
// methods run in parallel.
type Writer struct {
	documents *Documents
	counter   *vocab.Counter
	ids       []uint32

	codes          []uint32 // added since the last commit
	documentCount  int      // of documents that end in codes
	completeLength int      // of codes, up to the end of the last of those documents
	position       int      // of codes in Documents.codes, set by Commit
	copyCodes      func()   // set by Commit

	overflowText  []byte
	overflowWords []overflowWord

	// Reused by PrepareCommit:
	distinctWords *intern.Table
	spans         []scan.Span
	textBuffer    []byte
}

// NewWriter returns a Writer for one goroutine.
func (d *Documents) NewWriter() *Writer { return &Writer{documents: d, counter: d.table.NewCounter()} }

// Add appends words, which are spans of text. A document ends before words[end] for each end in
// documentEnds. Words after the last end belong to a document that the next Add or commit continues.
func (w *Writer) Add(text []byte, words []scan.Span, documentEnds []int) (err error) {
	w.ids, err = w.counter.InternAll(w.ids, text, words)
	if err != nil {
		return err
	}
	w.counter.IncrementAll(w.ids)
	offset, firstNewOverflow := len(w.codes), len(w.overflowWords)
	codeCount := len(words) + len(documentEnds)
	w.codes = memory.Grow(w.codes, codeCount)[:offset+codeCount]
	start := 0
	for i := 0; i <= len(documentEnds); i++ {
		end := len(words)
		if i < len(documentEnds) {
			end = documentEnds[i]
		}
		codes := w.codes[offset:][:end-start]
		for k, id := range w.ids[start:end] {
			codes[k] = id + firstWordCode
			if id == intern.NotFound {
				word := overflowWord{Span: words[start+k], offset: uint32(offset + k)}
				w.overflowWords = append(w.overflowWords, word)
			}
		}
		offset += end - start
		start = end
		if i < len(documentEnds) {
			w.codes[offset] = EndOfDocument
			offset++
			w.completeLength = offset
		}
	}
	w.documentCount += len(documentEnds)
	w.copyOverflowText(text, w.overflowWords[firstNewOverflow:])
	return nil
}

// copyOverflowText copies the range of text that covers words, and points them at the copy.
// Character n-grams overlap, so that range may be shorter than their total length.
func (w *Writer) copyOverflowText(text []byte, words []overflowWord) {
	if len(words) == 0 {
		return
	}
	covering := words[0].Span
	for _, word := range words {
		covering = scan.Span{Start: min(covering.Start, word.Start), End: max(covering.End, word.End)}
	}
	shift := uint32(len(w.overflowText)) - covering.Start
	for i := range words {
		words[i].Start += shift
		words[i].End += shift
	}
	w.overflowText = append(w.overflowText, covering.In(text)...)
}

// IsFull reports whether the Writer has reached its memory limit, and should commit.
func (w *Writer) IsFull() bool {
	bufferedBytes := 4*len(w.codes) + 32*len(w.overflowWords) + len(w.overflowText)
	return bufferedBytes > w.documents.memory.writers.BytesPerJob(256<<10, 16<<20)
}

// PrepareCommit replaces each repeat of a buffered overflow word with a back-reference to its first
// occurrence, so that only that one is sorted.
func (w *Writer) PrepareCommit() {
	if len(w.overflowWords) == 0 {
		return
	}
	if w.distinctWords == nil {
		w.distinctWords = intern.New()
	}
	// A back-reference must be in the same batch as its target, and a batch ends with a document.
	words := w.overflowWords
	wordCount := len(words)
	for w.documentCount > 0 && wordCount > 0 && int(words[wordCount-1].offset) >= w.completeLength {
		wordCount--
	}
	w.spans = memory.Resize(w.spans, wordCount)
	for i := range w.spans {
		w.spans[i] = words[i].Span
	}
	w.distinctWords.Reset()
	w.ids = w.distinctWords.InternAll(w.ids, w.overflowText, w.spans)
	distinctCount := uint32(0)
	for i, id := range w.ids {
		word := words[i]
		if id == distinctCount {
			words[id] = word
			distinctCount++
		} else {
			words[id].backReferenceCount++
			w.codes[word.offset] = backReference | (word.offset - words[id].offset)
		}
	}
	w.overflowWords = append(words[:distinctCount], words[wordCount:]...)
	w.compactOverflowText()
}

func (w *Writer) compactOverflowText() {
	compacted := w.textBuffer[:0]
	for i := range w.overflowWords {
		word := &w.overflowWords[i]
		start := len(compacted)
		compacted = memory.Append(compacted, word.In(w.overflowText))
		word.Span = scan.Span{Start: uint32(start), End: uint32(len(compacted))}
	}
	w.overflowText, w.textBuffer = compacted, w.overflowText
}

// ErrTooManyDocuments means that a row would not fit in 32 bits.
var ErrTooManyDocuments = errors.New("there are more than 4,294,967,295 documents; split the input")

// Commit assigns the buffered codes their position, and the buffered documents their rows.
func (w *Writer) Commit() (err error) {
	d := w.documents
	w.position = d.codes.Len()
	d.rowCount += w.documentCount
	if d.rowCount > math.MaxUint32 {
		return ErrTooManyDocuments
	}
	if w.documentCount > 0 {
		d.batches = append(d.batches, batch{position: w.position + w.completeLength, firstRow: d.rowCount})
	}
	w.copyCodes, err = d.codes.AppendDeferred(w.codes)
	return err
}

// FinishCommit copies the codes and the overflow words, and empties the Writer.
func (w *Writer) FinishCommit() (err error) {
	w.copyCodes()
	if len(w.overflowWords) > 0 {
		err = w.documents.overflow.add(w.overflowText, w.overflowWords, w.position)
	}
	w.codes, w.overflowText, w.overflowWords = w.codes[:0], w.overflowText[:0], w.overflowWords[:0]
	w.documentCount, w.completeLength = 0, 0
	return err
}
