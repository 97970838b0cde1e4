package index

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"io"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/text/postings"
	"mrkit/pkg/text/token"
)

// A fileWriter writes the sections of one file.
type fileWriter struct {
	*builder
	out    *bufio.Writer // it keeps its first error, which the Flush after each section returns
	footer footer
}

func (b *builder) writeFile(out io.Writer) (Totals, error) {
	pages := &pageWriter{out: out}
	w := &fileWriter{builder: b, out: bufio.NewWriterSize(pages, 64<<10)}
	w.writeBytes(binary.LittleEndian.AppendUint32([]byte(headerMagic), b.settings.selectVersion()))
	sectionWriters := [sectionCount]func() error{
		settingsSection:     w.writeSettings,
		postingsSection:     w.writePostings,
		dictionarySection:   w.writeDictionary,
		blockOffsetsSection: func() error { return w.writeColumn(w.addBlockOffsets) },
		docLengthsSection:   func() error { return w.writeColumn(w.addDocLengths) },
		docIDsSection:       w.writeDocIDs,
		docIDEndsSection:    func() error { return w.writeColumn(w.addDocIDEnds) },
	}
	w.footer.SectionOffsets[0] = uint64(headerBytes)
	for section, writeSection := range sectionWriters {
		if err := writeSection(); err != nil {
			return Totals{}, err
		}
		if err := w.out.Flush(); err != nil {
			return Totals{}, err
		}
		w.footer.SectionOffsets[section+1] = pages.contentBytes
	}
	copy(w.footer.Magic[:], footerMagic)
	if err := binary.Write(pages, binary.LittleEndian, &w.footer); err != nil {
		return Totals{}, err
	}
	return w.footer.Totals, pages.finish()
}

func (w *fileWriter) writeBytes(data []byte) { _, _ = w.out.Write(data) } // Flush reports the error

func (w *fileWriter) writeSettings() error {
	w.writeBytes(w.settings.encode())
	return nil
}

func (w *fileWriter) writePostings() error {
	return w.lists.ForEachRange(w.out, func() postings.ListConsumer { return w.encodeRange })
}

// encodeRange outputs the lists of a range of terms, and spools the terms for the dictionary.
func (b *builder) encodeRange(lists *postings.ListReader, task *parallel.Task) error {
	const maxSegmentBytes = 256 << 10
	var segment termSegment
	for lists.NextList() {
		documentFrequency, listBytes, err := encodeList(lists, task)
		if err != nil {
			return err
		}
		if b.settings.Text.Rule == token.Space { // no other rule's terms have codes
			lists.Term = cell.AppendUnescaped(lists.Term[:0], lists.Term)
		}
		segment.addTerm(lists.Term, documentFrequency, listBytes)
		if len(segment.encoded) <= maxSegmentBytes {
			continue
		}
		if err := task.WaitForPredecessors(); err != nil {
			return err
		}
		if err := b.spoolTerms(segment); err != nil {
			return err
		}
		segment = termSegment{encoded: segment.encoded[:0]}
	}
	task.DeferInSequence(func() error { return b.spoolTerms(segment) })
	return nil
}

// encodeList outputs the current list. It adds up adjacent postings of one document, which spanned several batches.
// The file has the records' encoding, so only the first and last posting of a run are encoded again.
func encodeList(lists *postings.ListReader, task *parallel.Task) (documentFrequency, listBytes uint64, err error) {
	const bytesPerFlush = 4 << 10
	posting := lists.NextPosting()
	if posting == nil { // after a read error
		return 0, 0, nil
	}
	docNumber, gap := posting.DocNumber, posting.DocNumber // of the posting that is being added up
	var termFrequency uint64
	for posting != nil && err == nil {
		out := task.Out
		for posting != nil && len(out)-len(task.Out) < bytesPerFlush {
			if posting.DocNumber != docNumber {
				out = postings.AppendPosting(out, gap, termFrequency)
				documentFrequency++
				docNumber, gap, termFrequency = posting.DocNumber, posting.DocNumber-docNumber, 0
			}
			termFrequency += posting.Value
			postingCount, between, lastGap := lists.SkipRun()
			if postingCount > 0 {
				out = memory.Append(postings.AppendPosting(out, gap, termFrequency), between)
				documentFrequency += uint64(postingCount)
				docNumber, gap, termFrequency = posting.DocNumber, lastGap, posting.Value
			}
			posting = lists.NextPosting()
		}
		if posting == nil {
			out = postings.AppendPosting(out, gap, termFrequency)
			documentFrequency++
		}
		listBytes += uint64(len(out) - len(task.Out))
		task.Out = out
		err = task.Flush()
	}
	return documentFrequency, listBytes, err
}

func (w *fileWriter) addBlockOffsets(column *columnWriter) error {
	offsets := spoolReader{spool: w.blockOffsets}
	for offsets.hasMore() {
		column.addValue(offsets.readUvarint())
	}
	return offsets.err
}

// writeDocIDs writes the spooled ids unescaped.
func (w *fileWriter) writeDocIDs() error {
	var unescaped []byte
	return w.docIDs.forEachLines(func(lines []byte) {
		if cell.HasEscapes(lines) {
			unescaped = cell.AppendUnescaped(unescaped[:0], lines)
			lines = unescaped
		}
		w.writeBytes(lines)
	})
}

func (w *fileWriter) addDocIDEnds(column *columnWriter) error {
	var offset uint64
	var unescaped []byte
	return w.docIDs.forEachLines(func(lines []byte) {
		hasEscapes := cell.HasEscapes(lines)
		for line := range bytes.Lines(lines) {
			if hasEscapes {
				unescaped = cell.AppendUnescaped(unescaped[:0], line)
				line = unescaped
			}
			offset += uint64(len(line))
			column.addValue(offset)
		}
	})
}
