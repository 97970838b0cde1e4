package jaccard

import (
	"cmp"
	"slices"

	"mrkit/pkg/job/jaccard/countjoin"
	"mrkit/pkg/job/jaccard/shingle"
	"mrkit/pkg/job/jaccard/similarity"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/input"
	"mrkit/pkg/text/token"
)

// streamIfPossible matches each input document with the reference, which is all that store has, as it is read. It
// does nothing, and isDone is false, if the job needs more than that or the reference's index does not fit in memory.
func (e *execution) streamIfPossible(store *shingle.Store, quotes *shingle.Quotes) (isDone bool, err error) {
	if e.Reference == nil || e.Mode != PrintPairs && !e.OmitsSelfJoin {
		return false, nil
	}
	options := shingle.JoinOptions{JoinOptions: e.newJoinOptions(), ExpectsProbes: true}
	join, err := store.NewJoin(options)
	if err != nil {
		return false, err
	}
	defer join.Prefixes.Close()
	index, err := join.IndexAll()
	if index == nil {
		return false, err
	}
	defer index.Close()
	kind := e.chooseInputLabel()
	var fileText []byte // the start of a file that continues in the next chunk; accessed in chunk order
	return true, e.forEachBatch(e.Input, kind, e.out, func(encoder *batchEncoder) func(*token.Batch) error {
		w := &streamWorker{
			execution: e, labelKind: kind, quotes: quotes, encoder: encoder, fileText: &fileText,
			prober: join.NewProber(index), cursor: store.NewCursor(), ids: idReader{labels: e.labels},
		}
		w.assembleDocuments = encoder.newAssembler(w.printDocument)
		return w.addBatch
	})
}

// A streamWorker matches the documents of one worker's chunks.
type streamWorker struct {
	*execution
	labelKind         labelKind
	quotes            *shingle.Quotes
	encoder           *batchEncoder
	assembleDocuments func(*token.Batch) error
	fileText          *[]byte

	prober     *countjoin.Prober
	cursor     *shingle.Cursor
	ids        idReader
	floats     decimal.FloatCache
	quotedRows []uint32
	matches    []similarity.Pair // of the current document, whose A is unset

	counts streamCounts // not yet added to the execution's
}

type streamCounts struct{ comparisons, kept, dropped int64 }

func (w *streamWorker) addBatch(batch *token.Batch) (err error) {
	if w.labelKind == lineLabel {
		if err := w.selection.addChunk(batch); err != nil {
			return err
		}
	}
	if chunk := batch.Chunk; w.encoder.areFiles && (!chunk.IsFirst || !chunk.IsLast) {
		err = w.addPartOfFile(batch)
	} else {
		err = w.assembleDocuments(batch)
	}
	if batch.IsLast {
		w.comparisonCount.Add(w.counts.comparisons)
		w.keptCount.Add(w.counts.kept)
		w.droppedCount.Add(w.counts.dropped)
		w.counts = streamCounts{}
	}
	return err
}

func (w *streamWorker) addPartOfFile(batch *token.Batch) error {
	if err := batch.Chunk.WaitForPredecessors(); err != nil {
		return err
	}
	if err := w.cursor.CheckLength(len(*w.fileText)); err != nil {
		return err
	}
	return w.encoder.appendTexts(w.fileText, batch, func(doc *token.Doc) error {
		text := *w.fileText
		*w.fileText = nil
		return w.printDocument(batch, doc, text)
	})
}

func (w *streamWorker) printDocument(batch *token.Batch, doc *token.Doc, text []byte) error {
	if err := w.findMatches(text); err != nil {
		return err
	}
	if w.Mode == PrintPairs {
		return w.printMatches(batch.Chunk, doc)
	}
	isKept := len(w.matches) == 0
	if isKept {
		w.counts.kept++
	} else {
		w.counts.dropped++
	}
	switch {
	case isKept != (w.Mode == PrintKeptRows):
		return nil
	case w.labelKind == lineLabel:
		w.selection.selectLine(doc.Number)
		return nil
	}
	batch.Chunk.Out = appendRow(batch.Chunk.Out, batch, doc, w.labelKind)
	return batch.Chunk.Flush()
}

// findMatches sets w.matches, in order of row. Unless pairs are printed, it stops at the first that it finds.
func (w *streamWorker) findMatches(text []byte) error {
	defer w.cursor.Release()
	w.matches = w.matches[:0]
	if err := w.cursor.Load(text); err != nil {
		return err
	}
	isComplete := func() bool { return w.Mode != PrintPairs && len(w.matches) > 0 }
	w.quotedRows = w.cursor.AppendQuotedRows(w.quotedRows[:0], w.quotes)
	for _, row := range w.quotedRows {
		w.matches = append(w.matches, similarity.Pair{B: row, Similarity: 1})
	}
	if isComplete() {
		return nil
	}
	prefix := w.cursor.SelectPrefix(w.Predicate)
	for _, row := range w.prober.FindCandidates(countjoin.NoRow, prefix) {
		if _, isQuoted := slices.BinarySearch(w.quotedRows, row); isQuoted {
			continue
		}
		w.counts.comparisons++
		pair, isMatch, err := w.prober.VerifyCandidate(w.cursor, countjoin.NoRow, prefix, row)
		if isMatch {
			w.matches = append(w.matches, pair)
		}
		if err != nil || isComplete() {
			return err
		}
	}
	if len(w.quotedRows) > 0 {
		slices.SortFunc(w.matches, func(p, q similarity.Pair) int { return cmp.Compare(p.B, q.B) })
	}
	return nil
}

func (w *streamWorker) printMatches(chunk *input.Chunk, doc *token.Doc) error {
	for _, match := range w.matches {
		out := append(doc.AppendID(chunk.Out), '\t')
		out = append(w.ids.appendID(out, match.B), '\t')
		chunk.Out = append(w.floats.Append(out, match.Similarity), '\n')
		if err := cmp.Or(w.ids.err, chunk.Flush()); err != nil {
			return err
		}
	}
	return nil
}
