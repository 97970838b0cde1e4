package index

// The dictionary is blocks of termsPerBlock front-coded terms, each with its document frequency and the size of its
// posting list. A block starts with the offset of its first list. A lookup is a binary search of the blocks' first
// terms, and a scan of one block.
//
// The terms are spooled, in segments, while the postings are written. An entry's encoding depends on the previous
// term, on its index and on its list's offset. The cumulative totals before a segment give all three, so the segments
// are encoded in parallel.

import (
	"bytes"
	"encoding/binary"

	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/cell"
)

// termTotals describes a sequence of spooled terms.
type termTotals struct {
	lastTermOffset                     int
	termCount, postingCount, listBytes uint64
}

// A termSegment is consecutive terms in the spool's format: the text, the document frequency and the list's size.
type termSegment struct {
	encoded []byte
	termTotals
}

func (s *termSegment) addTerm(term []byte, documentFrequency, listBytes uint64) {
	s.lastTermOffset = len(s.encoded)
	s.termCount++
	s.postingCount += documentFrequency
	s.listBytes += listBytes
	s.encoded = appendText(s.encoded, term)
	s.encoded = binary.AppendUvarint(s.encoded, documentFrequency)
	s.encoded = binary.AppendUvarint(s.encoded, listBytes)
}

// spoolTerms must get the segments in term order.
func (b *builder) spoolTerms(segment termSegment) error {
	if segment.termCount == 0 {
		return nil
	}
	previous := b.getTotalsBefore(len(b.termSegments))
	b.termSegments = append(b.termSegments, termTotals{
		lastTermOffset: b.terms.Len() + segment.lastTermOffset,
		termCount:      previous.termCount + segment.termCount,
		postingCount:   previous.postingCount + segment.postingCount,
		listBytes:      previous.listBytes + segment.listBytes,
	})
	return b.terms.Append(segment.encoded)
}

func (b *builder) getTotalsBefore(segmentIndex int) termTotals {
	if segmentIndex == 0 {
		return termTotals{}
	}
	return b.termSegments[segmentIndex-1]
}

func (w *fileWriter) writeDictionary() error {
	totals := w.getTotalsBefore(len(w.termSegments))
	w.footer.TermCount = totals.termCount
	w.footer.PostingCount = totals.postingCount
	var writtenBytes int
	pool := parallel.Pool{Jobs: w.jobCount, Out: w.out}
	return pool.ForEach(len(w.termSegments), func() func(*parallel.Task) error {
		terms := spoolReader{spool: w.terms}
		return func(task *parallel.Task) error { // a segment is too small to need task.Flush
			previous := w.getTotalsBefore(task.Sequence)
			var blockOffsets []int
			task.Out, blockOffsets = appendEntries(task.Out, &terms, previous, w.termSegments[task.Sequence].termCount)
			segmentBytes := len(task.Out)
			task.DeferInSequence(func() error {
				var encoded []byte
				for _, offset := range blockOffsets {
					encoded = binary.AppendUvarint(encoded, uint64(writtenBytes+offset))
				}
				writtenBytes += segmentBytes
				return w.blockOffsets.Append(encoded)
			})
			return terms.err
		}
	})
}

// appendEntries encodes the terms from index previous.termCount up to endIndex. It also returns the offsets in dst at
// which blocks start.
func appendEntries(dst []byte, terms *spoolReader, previous termTotals, endIndex uint64) ([]byte, []int) {
	var blockOffsets []int
	var previousTerm []byte
	terms.seek(previous.lastTermOffset)
	if previous.termCount > 0 {
		previousTerm = bytes.Clone(terms.readText())
		terms.readUvarint() // its document frequency
		terms.readUvarint() // its list's size
	}
	listOffset := previous.listBytes
	for index := previous.termCount; index < endIndex; index++ {
		term := terms.readText()
		if index%termsPerBlock == 0 {
			blockOffsets = append(blockOffsets, len(dst))
			dst = binary.AppendUvarint(dst, listOffset)
			previousTerm = previousTerm[:0]
		}
		prefixLength := 0
		for prefixLength < min(len(previousTerm), len(term)) && previousTerm[prefixLength] == term[prefixLength] {
			prefixLength++
		}
		dst = binary.AppendUvarint(dst, uint64(prefixLength))
		dst = appendText(dst, term[prefixLength:])
		previousTerm = append(previousTerm[:0], term...)

		documentFrequency := terms.readUvarint()
		listBytes := terms.readUvarint()
		dst = binary.AppendUvarint(dst, documentFrequency)
		dst = binary.AppendUvarint(dst, listBytes)
		listOffset += listBytes
	}
	return dst, blockOffsets
}

type dictionaryEntry struct {
	term              []byte
	documentFrequency uint64
	list              extent
}

// A blockIterator reads the entries of one block.
type blockIterator struct {
	decoder
	entry          dictionaryEntry
	index          *Index
	remainingCount uint64
}

// openBlock returns the Reader's one blockIterator, before the block's first entry.
func (r *Reader) openBlock(blockIndex uint64) *blockIterator {
	it := &r.block
	dictionary, lists := r.sections[dictionarySection], r.sections[postingsSection]
	blockOffset, err := r.pages.readColumnValue(r.blockOffsets, blockIndex)
	it.open(r.pages, extent{dictionary.start + min(blockOffset, dictionary.size()), dictionary.end})
	it.err = err
	listOffset := it.readUvarint()
	it.require(listOffset <= lists.size())
	it.index = r.Index
	it.remainingCount = min(termsPerBlock, r.TermCount-blockIndex*termsPerBlock)
	it.entry.term = it.entry.term[:0]
	it.entry.list.end = lists.start + listOffset
	return it
}

// next moves to the next entry, and reports whether there is a valid one.
func (it *blockIterator) next() bool {
	if it.remainingCount == 0 {
		return false
	}
	it.remainingCount--
	entry := &it.entry
	prefixLength := it.readUvarint()
	if !it.require(prefixLength <= uint64(len(entry.term))) {
		return false
	}
	entry.term = it.readText(entry.term[:prefixLength])
	entry.documentFrequency = it.readUvarint()
	listBytes := it.readUvarint()
	entry.list = extent{entry.list.end, entry.list.end + listBytes}
	return it.require(entry.documentFrequency >= 1 && entry.documentFrequency <= it.index.DocCount &&
		listBytes <= it.index.sections[postingsSection].end-entry.list.start)
}

// findTerm returns an escaped term's entry, whose documentFrequency is 0 if the term is absent.
func (r *Reader) findTerm(term []byte) (dictionaryEntry, error) {
	if cell.HasEscapes(term) {
		term = cell.AppendUnescaped(nil, term)
	}
	low, high := uint64(0), r.blockOffsets.length
	if high == 0 {
		return dictionaryEntry{}, nil
	}
	for high-low > 1 {
		middle := (low + high) / 2
		block := r.openBlock(middle)
		switch {
		case !block.next():
			return dictionaryEntry{}, block.err
		case bytes.Compare(block.entry.term, term) <= 0:
			low = middle
		default:
			high = middle
		}
	}
	block := r.openBlock(low)
	for block.next() {
		if bytes.Equal(block.entry.term, term) {
			return dictionaryEntry{term, block.entry.documentFrequency, block.entry.list}, nil
		}
	}
	return dictionaryEntry{}, block.err
}
