package shingle

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/scan"
)

// A Scheme defines the shingles of a text.
type Scheme struct {
	// Width is the number of words in a shingle, or WholeText. A document with fewer words is one shingle.
	Width int
	// IgnoredHashBits are cleared in every hash. Tests set it to force collisions.
	IgnoredHashBits uint64
}

// WholeText is the Width at which a document is any bytes, and is one shingle unless it is empty.
const WholeText = 0

// AppendWords appends words, which are spans of text and have no spaces, to a document.
func AppendWords(document, text []byte, words []scan.Span) []byte {
	for _, word := range words {
		length := len(document)
		if word.Len() < 16 && int(word.Start)+16 <= cap(text) && length+16 <= cap(document) {
			*(*[16]byte)(document[length : length+16]) = [16]byte(text[word.Start : word.Start+16])
			document = document[:length+word.Len()+1]
			document[len(document)-1] = ' '
		} else {
			document = append(append(document, word.In(text)...), ' ')
		}
	}
	return document
}

// The hashes are the same in every process, so that mappers agree.
const (
	lowSeed     = 0xA0761D6478BD642F
	highSeed    = 0xE7037ED1A0B428DB
	rollingBase = 0x9E3779B97F4A7C15
)

func mixHalves(low, high uint64) uint64 {
	productHigh, productLow := bits.Mul64(low^lowSeed, high^highSeed)
	return productHigh ^ productLow
}

// hashWord takes a word with its space. It is the slow path of splitText.hashWords.
func hashWord(word []byte) (hash uint64) {
	for part := range slices.Chunk(word, 16) {
		var padded [16]byte
		copy(padded[:], part)
		hash = mixHalves(binary.LittleEndian.Uint64(padded[:])^hash, binary.LittleEndian.Uint64(padded[8:]))
	}
	return hash
}

// leadingBytesMasks has 16 set bytes and then 16 clear ones, so that the 16 from offset 16−n select n bytes.
var leadingBytesMasks = [48]byte{255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255}

var spaceSet = scan.SetOf(' ')

// A splitText is a document, with the offsets and hashes of its words. Its buffers are reused.
type splitText struct {
	text   []byte
	starts []uint32 // of each word, followed by the length of text
	// hashes[i] is first the rolling hash of the words before word i, and then the fingerprint of the shingle there.
	hashes []uint64
	width  int // of its shingles, which is less than the scheme's in a short document
	mask   []uint64
}

func (t *splitText) countWords() int { return len(t.starts) - 1 }

// getShingle returns the text of the shingle that starts at a word.
func (t *splitText) getShingle(position int) []byte {
	return t.text[t.starts[position]:t.starts[position+t.width]]
}

// resize is memory.Resize, but doubles the capacity, because documents of all lengths reuse a buffer.
func resize[T any](slice []T, length int) []T { return memory.Grow(slice[:0], length)[:length] }

// split sets starts, and hashes to the rolling hashes.
func (t *splitText) split(text []byte, scheme Scheme) {
	t.text = text
	t.starts = append(t.starts[:0], 0)
	const windowBytes = 4 << 10
	for offset := 0; offset < len(text); offset += windowBytes {
		t.mask = spaceSet.Mask(t.mask, text[offset:min(len(text), offset+windowBytes)])
		t.starts = scan.AppendPositions(memory.Grow(t.starts, 2*windowBytes), t.mask, uint32(offset+1))
	}
	t.hashes = resize(t.hashes, len(t.starts))
	t.hashWords(scheme.IgnoredHashBits)
}

func (t *splitText) hashWords(ignoredBits uint64) {
	text, ends := t.text[:cap(t.text)], t.starts[1:]
	hashes := t.hashes[1:][:len(ends)]
	t.hashes[0] = 0
	var rollingHash uint64
	start := 0
	for i, end := range ends {
		var hash uint64
		if paddingLength := uint(16 - (int(end) - start)); paddingLength < 16 && start+16 <= len(text) {
			word, mask := text[start:start+16], leadingBytesMasks[paddingLength:paddingLength+16]
			hash = mixHalves(
				binary.LittleEndian.Uint64(word)&binary.LittleEndian.Uint64(mask),
				binary.LittleEndian.Uint64(word[8:])&binary.LittleEndian.Uint64(mask[8:]))
		} else {
			hash = hashWord(text[start:end])
		}
		rollingHash = rollingHash*rollingBase + hash&^ignoredBits
		hashes[i] = rollingHash
		start = int(end)
	}
}

// computeFingerprints converts hashes to one fingerprint per shingle.
func (t *splitText) computeFingerprints(scheme Scheme) {
	t.width = min(scheme.Width, t.countWords())
	if t.width == 0 {
		t.hashes = t.hashes[:0]
		return
	}
	factor := uint64(1)
	for range t.width {
		factor *= rollingBase
	}
	laterHashes := t.hashes[t.width:]
	hashes := t.hashes[:len(laterHashes)]
	for i, laterHash := range laterHashes {
		hashes[i] = laterHash - hashes[i]*factor
	}
	t.hashes = hashes
}
