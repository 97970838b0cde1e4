package jaccard

// This file converts the tokenizer's batches to the documents that are joined. For deduplication, a document without
// words gets a placeholder word, made of its text or its digest. It then matches only its exact copies.

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"

	"mrkit/pkg/engine/scan"
	"mrkit/pkg/job/jaccard/shingle"
	"mrkit/pkg/table/cell"
	"mrkit/pkg/text/token"
)

// A documentFormat is what the encoders of one corpus share.
type documentFormat struct {
	areFiles, isFreeText    bool
	addsPlaceholders, isRaw bool

	// fileDigest hashes the current file until it has a word, and is then nil. It is accessed in chunk order.
	fileDigest hash.Hash
}

// newDocumentFormat takes isRaw if the batches have texts instead of words.
func newDocumentFormat(corpus *token.Corpus, addsPlaceholders, isRaw bool) *documentFormat {
	return &documentFormat{
		areFiles: corpus.Options().Doc == token.File, isFreeText: corpus.Reader.Options().FreeText,
		addsPlaceholders: addsPlaceholders, isRaw: isRaw,
	}
}

// A batchEncoder converts one worker's batches.
type batchEncoder struct {
	*documentFormat
	documentEnds []int // for each document that ends in the batch, the index after its last word
	words        []scan.Span
	hasWords     bool // whether the current document has a word in the current chunk
}

// listWords returns the words of batch, with any placeholders, and sets documentEnds.
func (e *batchEncoder) listWords(batch *token.Batch) (text []byte, words []scan.Span, err error) {
	e.documentEnds = e.documentEnds[:0]
	for i := range batch.Docs {
		if doc := &batch.Docs[i]; doc.IsEnd {
			e.documentEnds = append(e.documentEnds, doc.End)
		}
	}
	switch {
	case !e.addsPlaceholders:
		return batch.Text, batch.Words, nil
	case e.areFiles:
		return e.addFilePlaceholder(batch)
	default:
		text, words = e.addLinePlaceholders(batch)
		return text, words, nil
	}
}

// appendTexts appends the batch's documents to *dst, as package shingle stores them. It calls endDocument after each.
func (e *batchEncoder) appendTexts(dst *[]byte, batch *token.Batch, endDocument func(*token.Doc) error) error {
	if e.isRaw {
		return e.appendRawTexts(dst, batch, endDocument)
	}
	text, words, err := e.listWords(batch)
	if err != nil {
		return err
	}
	start := 0
	for i, end := range e.documentEnds {
		*dst = shingle.AppendWords(*dst, text, words[start:end])
		start = end
		if err := endDocument(&batch.Docs[i]); err != nil {
			return err
		}
	}
	*dst = shingle.AppendWords(*dst, text, words[start:])
	return nil
}

// appendRawTexts escapes free text, so that it equals the same text in a table.
func (e *batchEncoder) appendRawTexts(dst *[]byte, batch *token.Batch, endDocument func(*token.Doc) error) error {
	for i := range batch.Docs {
		doc := &batch.Docs[i]
		text := doc.Text()
		if e.areFiles {
			text = batch.Chunk.Data
		}
		if e.isFreeText {
			*dst = cell.AppendEscaped(*dst, text)
		} else {
			*dst = append(*dst, text...)
		}
		if !doc.IsEnd {
			break
		}
		if e.addsPlaceholders {
			*dst = append(*dst, '\n') // so that an empty text is an element too
		}
		if err := endDocument(doc); err != nil {
			return err
		}
	}
	return nil
}

// ForEachDocument calls visit, on all cores, for each line of corpus, with its words as package shingle stores them.
// A document without words has a placeholder.
func ForEachDocument(corpus *token.Corpus, out io.Writer, visit func(*token.Batch, *token.Doc, []byte) error) error {
	format := newDocumentFormat(corpus, true, false)
	return corpus.ForEachBatch(out, func() func(*token.Batch) error {
		return (&batchEncoder{documentFormat: format}).newAssembler(visit)
	})
}

// newAssembler returns a function that consumes batches, and calls visit on each whole text. A document must not span
// chunks.
func (e *batchEncoder) newAssembler(visit func(*token.Batch, *token.Doc, []byte) error) func(*token.Batch) error {
	const maxRetainedBytes = 1 << 20
	var text []byte
	return func(batch *token.Batch) error {
		return e.appendTexts(&text, batch, func(doc *token.Doc) error {
			err := visit(batch, doc, text)
			text = text[:0]
			if cap(text) > maxRetainedBytes {
				text = nil
			}
			return err
		})
	}
}

// addLinePlaceholders returns the batch's text and words with a placeholder for each line without
// words, and adjusts e.documentEnds.
func (e *batchEncoder) addLinePlaceholders(batch *token.Batch) ([]byte, []scan.Span) {
	text, words := batch.Text, e.words[:0]
	previousEnd, copiedCount := 0, 0
	for i := range batch.Docs {
		doc := &batch.Docs[i]
		e.hasWords = e.hasWords && !doc.IsStart || doc.End > previousEnd
		previousEnd = doc.End
		if !doc.IsEnd {
			break
		}
		if !e.hasWords {
			start := len(text)
			text = appendPlaceholder(text, doc.Text())
			words = append(words, batch.Words[copiedCount:doc.End]...)
			words = append(words, scan.Span{Start: uint32(start), End: uint32(len(text))})
			copiedCount = doc.End
		}
		e.documentEnds[i] += len(words) - copiedCount
	}
	if len(words) == 0 {
		return text, batch.Words
	}
	words = append(words, batch.Words[copiedCount:]...)
	e.words = words
	return text, words
}

// A placeholder starts with one of these. They are invalid escape codes, so no real word has them.
const (
	literalMark = "\v="
	digestMark  = "\v#"
)

// appendPlaceholder appends line or, if that is long, its digest. Both are in hexadecimal, which has no separators.
func appendPlaceholder(dst, line []byte) []byte {
	const maxLiteralBytes = 256
	if len(line) <= maxLiteralBytes {
		return hex.AppendEncode(append(dst, literalMark...), line)
	}
	digest := sha256.Sum256(line)
	return hex.AppendEncode(append(dst, digestMark...), digest[:])
}

// addFilePlaceholder is addLinePlaceholders for --doc file. A file may span chunks, so its
// placeholder is always a digest.
func (e *batchEncoder) addFilePlaceholder(batch *token.Batch) ([]byte, []scan.Span, error) {
	e.hasWords = e.hasWords && !batch.IsFirst || len(batch.Words) > 0
	if !batch.IsLast {
		return batch.Text, batch.Words, nil
	}
	if err := batch.Chunk.WaitForPredecessors(); err != nil {
		return nil, nil, err
	}
	if e.hasWords {
		e.fileDigest = nil
	} else if batch.Chunk.IsFirst {
		e.fileDigest = sha256.New()
	}
	if e.fileDigest != nil {
		e.fileDigest.Write(batch.Chunk.Data)
	}
	if e.fileDigest == nil || !batch.Chunk.IsLast {
		return batch.Text, batch.Words, nil
	}
	placeholder := hex.AppendEncode([]byte(digestMark), e.fileDigest.Sum(nil))
	e.documentEnds[0] = 1
	return placeholder, []scan.Span{{End: uint32(len(placeholder))}}, nil
}
