package shingle

// Each worker has buffers for documents up to its part of the budget. For a longer one it locks the large buffers,
// which all workers share.

import (
	"bytes"
	"hash/maphash"
	"sync"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/job/jaccard/countjoin"
	"mrkit/pkg/job/jaccard/similarity"
)

// buffers holds a probe document and its partner.
type buffers struct {
	probe                      set
	selector                   prefixSelector
	partner                    splitText
	probeReader, partnerReader spill.StringReader
}

const (
	bytesPerWord = 48
	// maxBytesPerTextByte is for a text whose words all have one letter, and includes the texts themselves.
	maxBytesPerTextByte = 2 + bytesPerWord/2
)

// A Shingler holds what the workspaces of one job share.
type Shingler struct {
	scheme      Scheme
	frequencies *Frequencies
	seed        maphash.Seed // for WholeText

	maxOwnBytes, maxLargeBytes int
	largeMutex                 sync.Mutex
	large                      buffers
	usedLargeBytes             int // the most that a document has needed of large
}

// NewShingler returns a Shingler whose workers together use workers, and one at a time also large.
func NewShingler(scheme Scheme, frequencies *Frequencies, workers, large memory.Budget) *Shingler {
	const minOwnBytes, maxDocumentBytes = 256 << 10, 6 << 30 // offsets in a text have 32 bits
	return &Shingler{
		scheme: scheme, frequencies: frequencies, seed: maphash.MakeSeed(),
		maxOwnBytes:   workers.BytesPerJob(minOwnBytes, maxDocumentBytes),
		maxLargeBytes: min(maxDocumentBytes, max(large.Bytes, similarity.MinDocumentLimitBytes)),
	}
}

// computeMaxBytes returns the most memory that a document of textBytes can need.
func (s *Shingler) computeMaxBytes(textBytes int) int {
	if s.scheme.Width == WholeText {
		return 2 * textBytes
	}
	return maxBytesPerTextByte * textBytes
}

// GetWorkerBytes returns the memory of each worker, which is free while the documents are read.
func (s *Shingler) GetWorkerBytes() int { return s.maxOwnBytes }

// CheckLength returns an error if a document of textBytes is too long, whatever its words.
func (s *Shingler) CheckLength(textBytes int) error {
	if 2*textBytes > s.maxLargeBytes {
		return similarity.NewLongDocumentError(2 * textBytes)
	}
	return nil
}

// HashWholeText returns a hash that is valid only in this process.
func (s *Shingler) HashWholeText(text []byte) uint64 {
	return maphash.Bytes(s.seed, text) &^ s.scheme.IgnoredHashBits
}

// A Workspace processes one probe document at a time, for one goroutine. Call Release after each.
type Workspace struct {
	*Shingler
	own        buffers
	holdsLarge bool
	current    *buffers // which has the probe; nil if there is none
	text       []byte   // the probe
	isSplit    bool     // whether current.probe has the words of text
	isSet      bool     // and its shingles
}

// NewWorkspace returns a Workspace for one goroutine.
func (s *Shingler) NewWorkspace() *Workspace { return &Workspace{Shingler: s} }

// selectBuffers returns buffers that may hold a document of textBytes.
func (w *Workspace) selectBuffers(textBytes int) (*buffers, error) {
	if w.computeMaxBytes(textBytes) <= w.maxOwnBytes {
		return &w.own, nil
	}
	if err := w.CheckLength(textBytes); err != nil {
		return nil, err
	}
	if !w.holdsLarge {
		w.largeMutex.Lock()
		w.holdsLarge = true
	}
	return &w.large, nil
}

// Release forgets the probe, and unlocks the large buffers.
func (w *Workspace) Release() {
	w.current, w.text = nil, nil
	if w.holdsLarge {
		w.holdsLarge = false
		w.largeMutex.Unlock()
	}
}

// Load makes text the probe. It must stay unchanged until Release.
func (w *Workspace) Load(text []byte) (err error) {
	w.current, err = w.selectBuffers(len(text))
	w.text, w.isSplit, w.isSet = text, false, false
	if err != nil || w.computeMaxBytes(len(text)) <= w.maxLargeBytes {
		return err
	}
	requiredBytes := 2*len(text) + bytesPerWord*bytes.Count(text, []byte{' '})
	if requiredBytes > w.maxLargeBytes {
		return similarity.NewLongDocumentError(requiredBytes)
	}
	return nil
}

// getWords returns the probe with its rolling hashes. It must not follow getSet.
func (w *Workspace) getWords() *splitText {
	if !w.isSplit {
		w.current.probe.split(w.text, w.scheme)
		w.isSplit = true
		if w.current == &w.large {
			w.usedLargeBytes = max(w.usedLargeBytes, 2*len(w.text)+bytesPerWord*w.large.probe.countWords())
		}
	}
	return &w.current.probe.splitText
}

func (w *Workspace) getSet() *set {
	if !w.isSet {
		w.getWords().computeFingerprints(w.scheme)
		w.current.probe.findDistinct()
		w.isSet = true
	}
	return &w.current.probe
}

// ForEachFingerprint visits the low bits of the fingerprint of each distinct shingle of the probe.
func (w *Workspace) ForEachFingerprint(visit func(fingerprint uint32)) {
	probe := w.getSet()
	for _, position := range probe.positions {
		visit(uint32(probe.hashes[position]))
	}
}

// SelectPrefix returns the prefix of the probe, which is valid until Release.
func (w *Workspace) SelectPrefix(predicate similarity.Predicate) countjoin.Prefix {
	selector := &w.current.selector
	if w.scheme.Width != WholeText {
		return selector.selectPrefix(w.getSet(), w.frequencies, predicate)
	}
	if len(w.text) == 0 {
		return countjoin.Prefix{}
	}
	hash := w.HashWholeText(w.text)
	selector.tokens = append(selector.tokens[:0], countjoin.EncodeToken(uint32(hash), false))
	return countjoin.Prefix{Size: 1, Tokens: selector.tokens}
}

// countOverlap compares the probe with a text of partnerSize shingles, which it splits in partnerBuffer.
func (w *Workspace) countOverlap(partner []byte, partnerBuffer *splitText, partnerSize, minOverlap int) int {
	if bytes.Equal(w.text, partner) {
		return partnerSize
	}
	if w.scheme.Width == WholeText {
		return 0
	}
	partnerBuffer.split(partner, w.scheme)
	partnerBuffer.computeFingerprints(w.scheme)
	return w.getSet().countOverlap(partnerBuffer, minOverlap)
}
