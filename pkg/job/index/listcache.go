package index

// The queries of a batch share most of their postings, as they share the frequent terms. A listCache decodes each list
// once, for all Readers, into arrays that support random access.
//
// Decoding a list costs more than skipping through it once, and the cache needs every document's length. So it is
// enabled only after the queries have streamed several postings per document. It never evicts: the frequent terms
// arrive early, and a query with a list that does not fit is streamed (scorer.go).
//
// Memory: poolMemoryPlan.listCache, off the heap. A document takes 4 bytes, and a posting 8 to 16.

import (
	"math"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/tfidf"
)

const (
	// streamedPostingsPerDoc is the work, relative to the number of documents, that enables the cache.
	streamedPostingsPerDoc = 16
	// listOverheadBytes covers a cachedList and its entry in the map, while the heap doubles.
	listOverheadBytes = 512
	docsPerBitmapWord = 32
)

type listCache struct {
	index         *Index
	budget        memory.Budget
	streamedCount atomic.Uint64
	loadOnce      func() error // loadDocLengths

	// These are set by loadDocLengths. If the lengths do not fit, docLengths stays nil.
	arena               []uint32
	docLengths          []uint32
	normBase, normSlope float64

	lists         sync.Map     // a term to its *cachedList
	reservedBytes atomic.Int64 // of the arena and the heap
	usedLength    atomic.Int64 // of the arena
}

// A cachedList is a term's postings. It is immutable once it is loaded.
type cachedList struct {
	loadOnce sync.Once
	isCached bool // it fits in the budget, or is empty
	err      error

	docNumbers, frequencies []uint32
	// bitmap has two words for each docsPerBitmapWord documents: a bit for each one that is in the list, and the
	// number of earlier postings. It is nil if it would be larger than the postings.
	bitmap        []uint32
	idf           float64
	maxSaturation float64 // the maximum of frequency / (frequency + norm), which is a weight's variable factor
}

func newListCache(index *Index, budget memory.Budget) *listCache {
	c := &listCache{index: index, budget: budget}
	c.loadOnce = sync.OnceValue(c.loadDocLengths)
	return c
}

func (c *listCache) close() { memory.Free(c.arena) }

func (c *listCache) isWorthLoading() bool {
	return c.streamedCount.Load()/streamedPostingsPerDoc > c.index.docNumberLimit
}

// countStreamed records that a query opened a list of postingCount postings without the cache.
func (c *listCache) countStreamed(postingCount uint64) {
	if !c.isWorthLoading() {
		c.streamedCount.Add(postingCount)
	}
}

// prepare reports whether getList may be called.
func (c *listCache) prepare() (isEnabled bool, err error) {
	if !c.isWorthLoading() {
		return false, nil
	}
	err = c.loadOnce()
	return c.docLengths != nil, err
}

func (c *listCache) loadDocLengths() (err error) {
	const docsPerTask = 64 << 10
	x := c.index
	if x.docNumberLimit > min(math.MaxUint32, uint64(c.budget.Bytes/8)) {
		return nil
	}
	docCount := int(x.docNumberLimit)
	c.arena, err = memory.Alloc[uint32](min(c.budget.Bytes/4, docCount+4*int(x.sections[postingsSection].size())))
	if err != nil {
		return err
	}
	docLengths, _ := c.allocate(docCount)
	var hasLongDocument atomic.Bool
	err = parallel.TryFor(c.budget.Jobs, (docCount+docsPerTask-1)/docsPerTask, func(_, task int) error {
		pages := x.newPageCache(1)
		for docNumber := task * docsPerTask; docNumber < min(docCount, (task+1)*docsPerTask); docNumber++ {
			length, err := pages.readColumnValue(x.docLengths, uint64(docNumber))
			if err != nil {
				return err
			}
			if length > math.MaxUint32 {
				hasLongDocument.Store(true)
			}
			docLengths[docNumber] = uint32(length)
		}
		return nil
	})
	if err == nil && !hasLongDocument.Load() {
		c.docLengths = docLengths
		c.normBase = tfidf.BM25K1 * (1 - tfidf.BM25B)
		c.normSlope = tfidf.BM25K1 * tfidf.BM25B / x.getMeanDocLength()
	}
	return err
}

// computeNorm returns the term of BM25's denominator that depends on the document.
func (c *listCache) computeNorm(docNumber uint32) float64 {
	return c.normBase + c.normSlope*float64(c.docLengths[docNumber])
}

// reserveBytes reports whether the budget has byteCount more bytes.
func (c *listCache) reserveBytes(byteCount int) bool {
	if c.reservedBytes.Add(int64(byteCount)) <= int64(c.budget.Bytes) {
		return true
	}
	c.reservedBytes.Add(-int64(byteCount))
	return false
}

// allocate returns zeroed memory, and whether there is any.
func (c *listCache) allocate(length int) ([]uint32, bool) {
	if !c.reserveBytes(4 * length) {
		return nil, false
	}
	end := int(c.usedLength.Add(int64(length)))
	if end > len(c.arena) {
		return nil, false
	}
	return c.arena[end-length : end : end], true
}

// getList returns the list of an escaped term, which reader loads if it is new, or nil if it does not fit.
func (c *listCache) getList(reader *Reader, term []byte) (*cachedList, error) {
	value, isKnown := c.lists.Load(string(term))
	if !isKnown {
		if !c.reserveBytes(listOverheadBytes + 2*len(term)) {
			return nil, nil
		}
		value, _ = c.lists.LoadOrStore(string(term), new(cachedList))
	}
	list := value.(*cachedList) //nolint:errcheck // the map has no other type
	list.loadOnce.Do(func() { list.err = c.loadList(reader, term, list) })
	if list.err != nil || !list.isCached {
		return nil, list.err
	}
	return list, nil
}

func (c *listCache) loadList(reader *Reader, term []byte, list *cachedList) error {
	entry, err := reader.findTerm(term)
	if err != nil {
		return err
	}
	postingCount := int(entry.documentFrequency)
	bitmapLength := 2 * (len(c.docLengths)/docsPerBitmapWord + 1)
	if bitmapLength > 2*postingCount {
		bitmapLength = 0
	}
	var storage []uint32
	storage, list.isCached = c.allocate(2*postingCount + bitmapLength)
	if !list.isCached || postingCount == 0 {
		return nil
	}
	list.docNumbers = storage[:postingCount]
	list.frequencies = storage[postingCount : 2*postingCount]
	list.idf = tfidf.BM25IDF(int64(postingCount), int64(reader.DocCount))
	reader.list.openList(reader, entry)
	if err := reader.list.readAll(list.docNumbers, list.frequencies); err != nil {
		return err
	}
	list.maxSaturation = c.findMaxSaturation(list)
	if bitmapLength > 0 {
		list.buildBitmap(storage[2*postingCount:])
	}
	return nil
}

func (c *listCache) findMaxSaturation(list *cachedList) (maxSaturation float64) {
	for i, docNumber := range list.docNumbers {
		frequency := float64(list.frequencies[i])
		denominator := frequency + c.computeNorm(docNumber)
		if frequency > maxSaturation*denominator { // rarely, so there are few divisions
			maxSaturation = frequency / denominator
		}
	}
	return maxSaturation
}

func (l *cachedList) buildBitmap(bitmap []uint32) {
	for _, docNumber := range l.docNumbers {
		bitmap[docNumber/docsPerBitmapWord*2] |= 1 << (docNumber % docsPerBitmapWord)
	}
	for i := 2; i < len(bitmap); i += 2 {
		bitmap[i+1] = bitmap[i-1] + uint32(bits.OnesCount32(bitmap[i-2]))
	}
	l.bitmap = bitmap
}

// A listCursor finds documents in a cachedList, in ascending order.
type listCursor struct {
	*cachedList
	nextIndex int // all earlier postings precede the last document that was looked up
}

// findFrequency returns 0 if the document is not in the list.
func (c *listCursor) findFrequency(docNumber uint32) uint32 {
	if c.bitmap == nil {
		return c.searchFrequency(docNumber)
	}
	words := c.bitmap[docNumber/docsPerBitmapWord*2:][:2]
	bitsThroughDoc := words[0] << (docsPerBitmapWord - 1 - docNumber%docsPerBitmapWord)
	if int32(bitsThroughDoc) >= 0 {
		return 0
	}
	return c.frequencies[int(words[1])+bits.OnesCount32(bitsThroughDoc)-1]
}

// searchFrequency is an exponential search.
func (c *listCursor) searchFrequency(docNumber uint32) uint32 {
	docNumbers := c.docNumbers
	start, end := c.nextIndex, c.nextIndex
	for step := 1; end < len(docNumbers) && docNumbers[end] < docNumber; step *= 2 {
		start = end + 1
		end += step
	}
	offset, _ := slices.BinarySearch(docNumbers[start:min(end, len(docNumbers))], docNumber)
	c.nextIndex = start + offset
	if c.nextIndex == len(docNumbers) || docNumbers[c.nextIndex] != docNumber {
		return 0
	}
	return c.frequencies[c.nextIndex]
}
