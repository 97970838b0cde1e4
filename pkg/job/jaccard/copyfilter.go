package jaccard

// With --exact, a row is kept if its text is new, so most rows can be printed as they are read, and only the kept
// texts are stored. A table gives the row of each text's hash.
//
// The filter stops when the table is full or two texts have one hash. The remaining rows are then stored for the
// general join, whose reference is the texts kept so far.

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
	"sync"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/job/jaccard/ranking"
	"mrkit/pkg/job/jaccard/shingle"
	"mrkit/pkg/text/token"
)

// A copyFilter decides one chunk at a time, in input order. Workers only prepare the chunks, and do not wait for each
// other, so a long document does not stall them.
type copyFilter struct {
	*execution
	store      *shingle.Store
	labelKind  labelKind
	freeChunks sync.Pool // of *hashedChunk

	table    *intern.Table // a key's id is its text's row; nil once the filter has stopped
	ids      []uint32
	reader   spill.StringReader
	newTexts spill.StringBatch // of the current chunk, in the storage of its texts
	newSpans []scan.Span       // of those
}

// A hashedChunk is the documents of a chunk.
type hashedChunk struct {
	texts, hashes, rows []byte
	hashSpans           []scan.Span
	documents           []hashedDocument
}

type hashedDocument struct {
	text, row scan.Span
	line      int
}

func (e *execution) canFilterCopies() bool {
	return e.IsExact && e.Mode.PrintsRows() && e.Reference == nil && !e.IsNaive && e.Input.Options().Doc != token.File
}

// filterCopies reads the input. isDone is false if rows remain for the general join.
func (e *execution) filterCopies(store *shingle.Store) (isDone bool, err error) {
	e.FindsClusters = false // equality is transitive, so the same rows are kept
	f := &copyFilter{execution: e, store: store, labelKind: e.chooseInputLabel(), table: intern.New()}
	f.freeChunks.New = func() any { return new(hashedChunk) }
	err = e.forEachBatch(e.Input, f.labelKind, e.out, func(encoder *batchEncoder) func(*token.Batch) error {
		return func(batch *token.Batch) error { return f.addBatch(encoder, batch) }
	})
	return f.table != nil, err
}

// getSpanFrom returns the span from start to the end of text.
func getSpanFrom(start int, text []byte) scan.Span {
	return scan.Span{Start: uint32(start), End: uint32(len(text))}
}

// addBatch takes a whole chunk.
func (f *copyFilter) addBatch(encoder *batchEncoder, batch *token.Batch) error {
	if f.labelKind == lineLabel {
		if err := f.selection.addChunk(batch); err != nil {
			return err
		}
	}
	c := f.freeChunks.Get().(*hashedChunk)
	*c = hashedChunk{c.texts[:0], c.hashes[:0], c.rows[:0], c.hashSpans[:0], c.documents[:0]}
	textStart := 0
	err := encoder.appendTexts(&c.texts, batch, func(doc *token.Doc) error {
		hashStart, rowStart := len(c.hashes), len(c.rows)
		c.hashes = binary.LittleEndian.AppendUint64(c.hashes, f.store.HashWholeText(c.texts[textStart:]))
		c.hashSpans = append(c.hashSpans, getSpanFrom(hashStart, c.hashes))
		if f.labelKind != lineLabel {
			c.rows = appendRow(c.rows, batch, doc, f.labelKind)
		}
		document := hashedDocument{getSpanFrom(textStart, c.texts), getSpanFrom(rowStart, c.rows), doc.Number}
		c.documents = append(c.documents, document)
		textStart = len(c.texts)
		return nil
	})
	if err != nil {
		return err
	}
	if batch.Chunk.HasLongLine() { // whose copies must not accumulate
		if err := batch.Chunk.WaitForPredecessors(); err != nil {
			return err
		}
		defer func() { f.newTexts, f.reader = spill.StringBatch{}, spill.StringReader{} }()
		return f.consumeChunk(c)
	}
	batch.Chunk.DeferInSequence(func() error {
		defer f.freeChunks.Put(c)
		return f.consumeChunk(c)
	})
	return nil
}

// consumeChunk decides as many documents as it can, and stores the others.
func (f *copyFilter) consumeChunk(c *hashedChunk) error {
	f.newTexts.Text, f.newSpans = c.texts[:0], f.newSpans[:0]
	undecided := c.documents
	if f.table != nil {
		decidedCount, err := f.decideDocuments(c)
		if err != nil {
			return err
		}
		undecided = undecided[decidedCount:]
	}
	if f.table != nil && len(undecided) > 0 {
		f.table, f.referenceRowCount = nil, f.store.Texts.Len()+len(f.newSpans)
		if f.labelKind == lineLabel {
			f.selection.nextLine = undecided[0].line
		}
	}
	var rows spill.StringBatch
	for _, document := range undecided {
		f.addText(document.text.In(c.texts))
		if f.labelKind == lineLabel {
			f.selection.selectLine(document.line)
		} else {
			rows.Text = c.rows[undecided[0].row.Start:document.row.End]
			rows.EndString()
		}
	}
	if f.store.Texts.Len()+len(f.newSpans) > math.MaxUint32 {
		return ranking.ErrTooManyDocuments
	}
	return cmp.Or(f.store.Texts.Append(&f.newTexts), f.labels.text.Append(&rows))
}

// addText moves text towards the start of its chunk's texts.
func (f *copyFilter) addText(text []byte) {
	start := len(f.newTexts.Text)
	f.newTexts.Text = append(f.newTexts.Text, text...)
	f.newTexts.EndString()
	f.newSpans = append(f.newSpans, getSpanFrom(start, f.newTexts.Text))
}

// decideDocuments prints the chunk's first decidedCount documents, if the mode asks for them.
func (f *copyFilter) decideDocuments(c *hashedChunk) (decidedCount int, err error) {
	if f.table.Bytes() > f.store.GetUnusedBytes()/3 { // it may double, and is then copied
		return 0, nil
	}
	f.ids = f.table.InternAll(f.ids, c.hashes, c.hashSpans)
	printedRows := c.rows[:0]
	for i, id := range f.ids {
		document := c.documents[i]
		text, newIndex := document.text.In(c.texts), int(id)-f.store.Texts.Len()
		isKept := newIndex == len(f.newSpans)
		if isKept {
			f.addText(text)
		} else {
			isEqual, err := f.equalsEarlierText(text, int(id), newIndex)
			if err != nil {
				return 0, err
			}
			if !isEqual {
				break
			}
		}
		decidedCount++
		if isKept == (f.Mode == PrintKeptRows) {
			printedRows = append(printedRows, document.row.In(c.rows)...)
			if f.labelKind == lineLabel {
				f.selection.selectLine(document.line)
			}
		}
	}
	f.keptCount.Add(int64(len(f.newSpans)))
	f.droppedCount.Add(int64(decidedCount - len(f.newSpans)))
	if len(printedRows) > 0 {
		_, err = f.out.Write(printedRows)
	}
	return decidedCount, err
}

// equalsEarlierText takes the earlier text's row, and its index in newSpans, which is negative if it is stored.
func (f *copyFilter) equalsEarlierText(text []byte, row, newIndex int) (bool, error) {
	if newIndex >= 0 {
		return bytes.Equal(text, f.newSpans[newIndex].In(f.newTexts.Text)), nil
	}
	earlierText, err := f.reader.Read(f.store.Texts, row)
	return bytes.Equal(text, earlierText), err
}
