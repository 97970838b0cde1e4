package token

// A stemmer or a regular expression takes a hundred times as long per word as the splitter. Most words of a text are
// repeats, so each worker caches the results by word, and empties the cache when it is full.

import (
	"encoding/binary"
	"slices"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/scan"
)

// minCacheBytes is the size of a cache if Options.CacheBytes is smaller.
const minCacheBytes = 32 << 10

// A rewriteFunc adds the tokens that replace word, of which there may be any number, to a list.
type rewriteFunc func(tokens *tokenList, word []byte)

// A tokenList is tokens that share one buffer.
type tokenList struct {
	text  []byte
	spans []scan.Span
}

// addToken returns the list's copy of token, which the caller may modify.
func (l *tokenList) addToken(token []byte) []byte {
	start := len(l.text)
	l.text = append(l.text, token...)
	l.spans = append(l.spans, newSpan(start, len(l.text)))
	return l.text[start:]
}

// A cacheEntry holds a word's only token, and its length in the last byte, so that most words need one load. If the
// word has another number of tokens, or a long one, the last byte is isIndirect, and the entry starts with two 32-bit
// indexes in rewriter.tokens.spans.
type cacheEntry [16]byte

const (
	lengthOffset = len(cacheEntry{}) - 1
	isIndirect   = 0xff
)

// A rewriter applies a rewriteFunc to batches, on one goroutine.
type rewriter struct {
	rewriteWord rewriteFunc
	maxBytes    int

	words   *intern.Table
	entries []cacheEntry // by word id
	tokens  tokenList    // of the indirect entries

	wordIDs []uint32
	output  []scan.Span
}

func newRewriter(rewriteWord rewriteFunc, cacheBytes int) *rewriter {
	const growthFactor = 3 // of a slice or table, while it doubles
	maxBytes := max(minCacheBytes, cacheBytes/growthFactor)
	return &rewriter{rewriteWord: rewriteWord, maxBytes: maxBytes, words: intern.New()}
}

func (r *rewriter) clearIfFull() {
	usedBytes := r.words.KeyBytes() + len(cacheEntry{})*len(r.entries) + len(r.tokens.text) + 8*len(r.tokens.spans)
	if usedBytes > r.maxBytes {
		r.words.Reset()
		r.entries = r.entries[:0]
		r.tokens = tokenList{r.tokens.text[:0], r.tokens.spans[:0]}
	}
}

func (r *rewriter) addEntry(word []byte) {
	previous := r.tokens
	r.rewriteWord(&r.tokens, word)
	added := r.tokens.spans[len(previous.spans):]
	var entry cacheEntry
	if len(added) == 1 && added[0].Len() <= lengthOffset {
		entry[lengthOffset] = byte(copy(entry[:], added[0].In(r.tokens.text)))
		r.tokens = tokenList{r.tokens.text[:len(previous.text)], r.tokens.spans[:len(previous.spans)]}
	} else {
		binary.LittleEndian.PutUint32(entry[:], uint32(len(previous.spans)))
		binary.LittleEndian.PutUint32(entry[4:], uint32(len(r.tokens.spans)))
		entry[lengthOffset] = isIndirect
	}
	r.entries = append(r.entries, entry)
}

// rewriteBatch replaces each word of batch with its tokens, which it appends to batch.Text.
func (r *rewriter) rewriteBatch(batch *Batch) {
	r.clearIfFull()
	r.wordIDs = r.words.InternAll(r.wordIDs, batch.Text, batch.Words)
	for len(r.entries) < r.words.Len() {
		r.addEntry(r.words.Key(uint32(len(r.entries))))
	}
	text, output, entries := batch.Text, r.output[:0], r.entries
	newIndexes := r.wordIDs // each overwrites the id that it has used
	for i, id := range r.wordIDs {
		newIndexes[i] = uint32(len(output))
		entry := &entries[id]
		start := len(text)
		if entry[lengthOffset] == isIndirect {
			text, output = r.appendIndirectTokens(tokenList{text, output}, entry)
			continue
		}
		end := start + int(entry[lengthOffset])
		text = slices.Grow(text, len(entry))[:end]
		*(*cacheEntry)(text[start : start+len(entry)]) = *entry
		output = append(output, newSpan(start, end))
	}
	r.wordIDs = append(newIndexes, uint32(len(output)))
	r.output = output
	batch.Text = text
	batch.replaceWords(output, r.wordIDs)
}

func (r *rewriter) appendIndirectTokens(dst tokenList, entry *cacheEntry) ([]byte, []scan.Span) {
	start, end := binary.LittleEndian.Uint32(entry[:]), binary.LittleEndian.Uint32(entry[4:])
	for _, token := range r.tokens.spans[start:end] {
		dst.addToken(token.In(r.tokens.text))
	}
	return dst.text, dst.spans
}

// replaceWords sets Words. newIndexes maps each index of the old words, and their number, to one of the new words.
func (b *Batch) replaceWords(words []scan.Span, newIndexes []uint32) {
	b.Words = words
	for i := range b.Docs {
		b.Docs[i].End = int(newIndexes[b.Docs[i].End])
	}
}
