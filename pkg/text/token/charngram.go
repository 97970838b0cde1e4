package token

import (
	"slices"
	"unicode/utf8"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
)

// MaxCharNgram is the maximum of Options.CharNgram.
const MaxCharNgram = 32

// charNgramSplitter holds one goroutine's buffers for character n-grams.
type charNgramSplitter struct {
	charOffsets []uint32
	newIndexes  []uint32
	ngrams      []scan.Span
}

// splitBatch replaces each word with the runs of n characters in _word_, or with all of that if it is shorter.
// The n-grams are overlapping spans of one padded copy.
func (s *charNgramSplitter) splitBatch(batch *Batch, n int) {
	text, ngrams := batch.Text, s.ngrams[:0]
	s.newIndexes = memory.Resize(s.newIndexes, len(batch.Words)+1)
	for i, word := range batch.Words {
		s.newIndexes[i] = uint32(len(ngrams))
		start := len(text)
		text = memory.Append(append(text, '_'), word.In(text))
		text = append(text, '_')
		if isASCIIText(text[start:]) {
			for end := min(start+n, len(text)); end <= len(text); end++ {
				ngrams = append(ngrams, newSpan(max(start, end-n), end))
			}
			continue
		}
		offsets := s.charOffsets[:0]
		for offset := start; offset < len(text); offset += measureChar(text[offset:]) {
			offsets = append(offsets, uint32(offset))
		}
		offsets = append(offsets, uint32(len(text)))
		s.charOffsets = offsets
		for first, end := range offsets[min(n, len(offsets)-1):] {
			ngrams = append(ngrams, scan.Span{Start: offsets[first], End: end})
		}
	}
	s.newIndexes[len(batch.Words)] = uint32(len(ngrams))
	s.ngrams = ngrams
	batch.Text = text
	batch.replaceWords(ngrams, s.newIndexes)
}

// isASCIIText reports whether each byte is a character.
func isASCIIText(text []byte) bool {
	return !slices.ContainsFunc(text, func(char byte) bool { return char < ' ' || char >= utf8.RuneSelf })
}

// measureChar returns the length of the first character of escaped text. An invalid byte is a character.
func measureChar(text []byte) int {
	if isCodeStart(text[0]) {
		return 2
	}
	_, size := utf8.DecodeRune(text)
	return size
}
