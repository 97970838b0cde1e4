package token

// A token is copied many times on its way to the output, so its length is limited.
// Overlapping n-grams can be MaxNgram times their text, so their batches are limited too.

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/record"
)

const (
	minWordLimit = 128 << 10
	// budgetToWordRatio is --mem divided by the maximum length of a word, n-gram or id.
	budgetToWordRatio = 256
	// longWindowBytes is the length from which windows are processed serially.
	longWindowBytes = 64 << 10
	// maxBatchBytes bounds the total length of a batch's n-grams, not counting the last one.
	maxBatchBytes = 256 << 10
)

// GetWordLimit returns the maximum length of a word, n-gram or id under the process's budget.
func GetWordLimit(budget memory.Budget) int { return max(minWordLimit, budget.Bytes/budgetToWordRatio) }

// NewWordLimitError describes a word, n-gram or id that is longer than limit.
func NewWordLimitError(limit int) error {
	err := fmt.Errorf("a word, n-gram or id is longer than the limit of %s; increase --mem to %d times its length",
		humanize.IBytes(uint64(limit)), budgetToWordRatio)
	return &record.LimitError{Err: err}
}

// emitNgrams checks the lengths of the n-grams of batch, and emits them in batches of up to about maxBatchBytes.
func (s *scanner) emitNgrams(batch *Batch) error {
	if max(s.corpus.options.Ngram, s.corpus.options.CharNgram)*len(batch.Text) <= minWordLimit {
		return s.emitBatch(batch)
	}
	limit := s.corpus.wordLimit
	if len(s.filter.tail) > limit && len(batch.Docs) > 0 {
		return s.newNgramLimitError(batch, len(batch.Words))
	}
	wordCount, byteCount := 0, 0
	for wordCount < len(batch.Words) {
		if byteCount >= maxBatchBytes {
			if err := s.emitBatch(cutPrefix(batch, wordCount)); err != nil {
				return err
			}
			wordCount, byteCount = 0, 0
		}
		length := batch.Words[wordCount].Len()
		if length > limit {
			return s.newNgramLimitError(batch, wordCount)
		}
		wordCount++
		byteCount += length
	}
	return s.emitBatch(batch)
}

// findDocument returns the index of the document that has Words[wordIndex], or else of the last one.
func findDocument(batch *Batch, wordIndex int) int {
	index := 0
	for index < len(batch.Docs)-1 && batch.Docs[index].End <= wordIndex {
		index++
	}
	return index
}

// cutPrefix removes the first wordCount words from batch, which must have more, and returns them as a batch.
func cutPrefix(batch *Batch, wordCount int) *Batch {
	index := findDocument(batch, wordCount)
	partial := batch.Docs[index]
	partial.Raw = nil
	partial.End = wordCount
	partial.IsEnd = false

	prefix := *batch
	prefix.Words = batch.Words[:wordCount:wordCount]
	prefix.Docs = append(batch.Docs[:index:index], partial)
	prefix.IsLast = false

	batch.Words = batch.Words[wordCount:]
	batch.Docs = batch.Docs[index:]
	batch.IsFirst = false
	batch.Docs[0].IsStart = false
	for i := range batch.Docs {
		batch.Docs[i].End -= wordCount
	}
	return &prefix
}

func (s *scanner) newNgramLimitError(batch *Batch, wordIndex int) error {
	err := NewWordLimitError(s.corpus.wordLimit)
	if s.corpus.options.Doc == File {
		return fmt.Errorf("%s: %w", batch.Chunk.FileName, err)
	}
	return batch.ErrorAt(&batch.Docs[findDocument(batch, wordIndex)], err)
}
