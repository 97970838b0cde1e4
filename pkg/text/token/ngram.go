package token

import (
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
)

// MaxNgram is the maximum of Options.Ngram.
const MaxNgram = 1000

// documentState is the state of a document that continues in the next batch.
type documentState struct {
	wordCount   int    // of the words that passed the stop list and Options.MaxWordsPerDocument
	tail        []byte // the last Ngram-1 of them, each followed by _
	tailLengths []int
}

func (d *documentState) reset() {
	d.wordCount = 0
	d.tail = d.tail[:0]
	d.tailLengths = d.tailLengths[:0]
}

func (d *documentState) copyFrom(other *documentState) {
	d.wordCount = other.wordCount
	d.tail = append(d.tail[:0], other.tail...)
	d.tailLengths = append(d.tailLengths[:0], other.tailLengths...)
}

// truncateAndJoin applies Options.MaxWordsPerDocument and Options.Ngram.
func (f *wordFilter) truncateAndJoin(batch *Batch) {
	options := f.options
	f.tokens = f.tokens[:0]
	start := 0
	for i := range batch.Docs {
		doc := &batch.Docs[i]
		if doc.IsStart {
			f.reset()
		}
		words := batch.Words[start:doc.End]
		if options.MaxWordsPerDocument > 0 {
			words = words[:min(len(words), options.MaxWordsPerDocument-f.wordCount)]
		}
		f.wordCount += len(words)
		if options.Ngram > 1 {
			f.appendNgrams(batch, words, doc.IsEnd)
		} else {
			f.tokens = append(f.tokens, words...)
		}
		start = doc.End
		doc.End = len(f.tokens)
	}
	batch.Words = f.tokens
}

// appendNgrams appends the words once to batch.Text, joined by _, so that the n-grams are overlapping spans of that.
func (f *wordFilter) appendNgrams(batch *Batch, words []scan.Span, isDocumentEnd bool) {
	n := f.options.Ngram
	text, joined := batch.Text, f.joinedWords[:0]
	offset := len(text)
	for _, length := range f.tailLengths {
		joined = append(joined, newSpan(offset, offset+length))
		offset += length + 1
	}
	text = append(text, f.tail...)
	for _, word := range words {
		joined = append(joined, newSpan(len(text), len(text)+word.Len()))
		text = append(memory.Append(text, word.In(text)), '_')
	}
	for last := n - 1; last < len(joined); last++ {
		f.tokens = append(f.tokens, scan.Span{Start: joined[last+1-n].Start, End: joined[last].End})
	}
	if isDocumentEnd && f.options.KeepsShortDocuments && f.wordCount > 0 && f.wordCount < n {
		f.tokens = append(f.tokens, scan.Span{Start: joined[0].Start, End: joined[len(joined)-1].End})
	}
	if !isDocumentEnd && len(joined) > 0 {
		tailWords := joined[max(0, len(joined)+1-n):]
		f.tail = append(f.tail[:0], text[tailWords[0].Start:]...)
		f.tailLengths = f.tailLengths[:0]
		for _, word := range tailWords {
			f.tailLengths = append(f.tailLengths, word.Len())
		}
	}
	batch.Text = text
	f.joinedWords = joined
}
