package writer

import (
	"slices"
	"sync"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/scan"
)

// The limits on dictionaries do not depend on --mem, as they decide the file's bytes.
const (
	maxDictionaryBytes         = 1 << 20
	maxRowGroupDictionaryBytes = 4 << 20
)

// dictionary holds the distinct values of a column chunk. Segments use it in order, so its indexes are deterministic,
// while different columns proceed in parallel. Once it is closed, the chunk's further pages are PLAIN.
type dictionary struct {
	mu               sync.Mutex
	stateChanged     sync.Cond
	nextSegmentIndex int
	isClosed         bool
	maxBytes         int
	table            *intern.Table // nil if no page uses it
}

func newDictionaries(columnCount int) []dictionary {
	dictionaries := make([]dictionary, columnCount)
	for i := range dictionaries {
		d := &dictionaries[i]
		d.stateChanged.L = &d.mu
		d.maxBytes = min(maxDictionaryBytes, maxRowGroupDictionaryBytes/columnCount)
	}
	return dictionaries
}

// internValues returns the indexes of a segment's values in dst's storage, and whether its page is to use them.
// Every segment of the row group must call it.
func (d *dictionary) internValues(dst []uint32, segmentIndex int, v *columnValues) (indexes []uint32, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for !d.isClosed && d.nextSegmentIndex < segmentIndex {
		d.stateChanged.Wait()
	}
	if d.isClosed {
		return dst, false
	}
	defer d.stateChanged.Broadcast()
	d.nextSegmentIndex++
	if len(v.spans) == 0 {
		return dst, false
	}
	if slices.ContainsFunc(v.spans, func(span scan.Span) bool { return span.Len() > d.maxBytes }) {
		d.isClosed = true
		return dst, false
	}
	isFirstPage := d.table == nil
	if isFirstPage {
		d.table = intern.New()
	}
	indexes = d.table.InternAll(dst, v.data, v.spans)
	if isFirstPage && 10*d.table.Len() > 9*len(indexes) { // the values are mostly distinct
		d.table, d.isClosed = nil, true
		return indexes, false
	}
	d.isClosed = d.table.KeyBytes() > d.maxBytes
	return indexes, true
}
