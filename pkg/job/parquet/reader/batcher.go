package reader

// The batcher divides the rows into batches, each a slice of one decoded page per column. Only a row of a list or map
// can continue in further pages.
//
// Memory: a page is first ahead (prefetch.go), then current, and then retired until its last batch is printed.
// The current pages, one for each column and its dictionary, are the minimum, so a file whose current pages exceed
// their limit is refused.

import (
	"fmt"
	"sync"
	"sync/atomic"

	"mrkit/pkg/table/record"
	"mrkit/pkg/table/source"
)

// minBatchBytesPerColumn amortizes the serial work for each column of a wide table.
const minBatchBytesPerColumn = 1 << 10

// batch is consecutive rows of one row group.
type batch struct {
	file         *openFile
	rowCount     int
	slices       []pageSlice // ordered by column
	retiredBytes int         // of the pages whose last rows these are
}

// pageSlice is consecutive entries of a page.
type pageSlice struct {
	columnIndex            int
	page, dictionary       *page
	start, end             int
	firstValue, valueCount int
}

// cursor is the batcher's position in a column chunk.
type cursor struct {
	scanner           *chunkScanner
	page, dictionary  *page // page is nil between pages
	entry, value, row int   // the next ones in page
}

type batcher struct {
	prefetcher
	batchBytes      int
	currentLimit    record.CopyLimit
	maxRetiredBytes int

	group             *rowGroup
	remainingRowCount int64
	cursors           []cursor
	currentBytes      int

	retiredBytes     atomic.Int64
	unprintedBatches sync.WaitGroup
}

// claimBatch fills next, and reports whether there were rows. The caller must then call releaseBatch.
func (b *batcher) claimBatch(next *batch) (bool, error) {
	if b.retiredBytes.Load() > int64(b.maxRetiredBytes) {
		b.unprintedBatches.Wait()
	}
	if b.remainingRowCount == 0 {
		b.group = b.takeRowGroup()
		if b.group == nil {
			return false, nil
		}
		if b.group.err != nil {
			return false, b.group.err
		}
		b.remainingRowCount = b.group.rowCount
		b.cursors = make([]cursor, len(b.group.scanners))
		for i, scanner := range b.group.scanners {
			b.cursors[i].scanner = scanner
		}
	}
	if err := b.fillBatch(next); err != nil {
		return false, source.WrapError(b.group.file.name, err)
	}
	b.currentBytes -= next.retiredBytes
	b.retiredBytes.Add(int64(next.retiredBytes))
	b.unprintedBatches.Add(1)
	return true, nil
}

// releaseBatch may be called concurrently with claimBatch.
func (b *batcher) releaseBatch(printed *batch) {
	b.retiredBytes.Add(-int64(printed.retiredBytes))
	clear(printed.slices)
	*printed = batch{slices: printed.slices[:0]}
	b.unprintedBatches.Done()
}

func (b *batcher) fillBatch(next *batch) error {
	next.file = b.group.file
	fieldCount := len(next.file.layout.fields)
	maxRowCount, rowBytes := b.remainingRowCount, fieldCount*cellBytes
	for i := range b.cursors {
		c := &b.cursors[i]
		if err := b.seekRowStart(c); err != nil {
			return c.scanner.column.wrapError(err)
		}
		maxRowCount = min(maxRowCount, int64(c.page.getRowCount()-c.row))
		rowBytes += c.estimateRowBytes()
	}
	targetBytes := max(b.batchBytes, len(b.cursors)*minBatchBytesPerColumn)
	next.rowCount = int(min(maxRowCount, int64(max(1, targetBytes/rowBytes))))
	b.remainingRowCount -= int64(next.rowCount)
	for i := range b.cursors {
		if err := b.sliceRows(next, i); err != nil {
			return b.cursors[i].scanner.column.wrapError(err)
		}
	}
	if b.remainingRowCount == 0 {
		return b.finishRowGroup(next)
	}
	return nil
}

// seekRowStart ensures that c has a page, and checks that its next entry starts a row.
func (b *batcher) seekRowStart(c *cursor) error {
	if c.page == nil {
		if err := b.advancePage(c); err != nil {
			return err
		}
	}
	switch {
	case c.page == nil:
		return newCorruptionError("the column has fewer rows than its row group's %d", b.group.rowCount)
	case c.entry != c.page.getRowStart(c.row):
		return newCorruptionError("the column starts in the middle of a row")
	}
	return nil
}

// advancePage waits for the next data page of c. It leaves c.page nil after the last.
func (b *batcher) advancePage(c *cursor) error {
	for {
		next, err := b.takePage(c.scanner, b.admitPage)
		if next == nil {
			return err
		}
		<-next.decoded
		if next.err != nil {
			return next.err
		}
		if !next.isDictionary() {
			*c = cursor{scanner: c.scanner, page: next, dictionary: c.dictionary}
			return nil
		}
		c.dictionary = next
	}
}

func (b *batcher) admitPage(next *page) error {
	b.currentBytes += next.memoryBytes
	if b.currentBytes <= b.currentLimit.Bytes() {
		return nil
	}
	// The hint must also suffice for the pages that follow.
	requiredBytes := 0
	for _, scanner := range b.group.scanners {
		requiredBytes += scanner.findPeakMemory()
	}
	err := b.currentLimit.Check("the decoded pages of the selected columns", max(requiredBytes, b.currentBytes))
	return fmt.Errorf("%w, or select fewer columns with -f", err)
}

// estimateRowBytes returns the memory that printing an average row of the current page takes.
func (c *cursor) estimateRowBytes() int {
	p, column := c.page, c.scanner.column
	textBytes := len(p.data)
	switch {
	case p.indexes != nil && column.isNested: // a JSON cell is not flushed until its batch is printed
		textBytes = len(p.indexes) * c.dictionary.maxCellBytes
	case p.indexes != nil:
		textBytes = len(p.indexes) * len(c.dictionary.text) / c.dictionary.entryCount
	case p.spans == nil:
		textBytes *= maxTextBytesPerByte
	}
	if column.isNested {
		textBytes += p.entryCount * (cellBytes + len(column.leaf.name))
	}
	return textBytes / p.getRowCount()
}

// sliceRows appends one column's entries for the rows of next.
func (b *batcher) sliceRows(next *batch, columnIndex int) error {
	c := &b.cursors[columnIndex]
	c.row += next.rowCount
	entryCount := 0
	for c.page != nil {
		p, end := c.page, c.page.getRowStart(c.row)
		valueCount := p.countValues(c.entry, end, c.scanner.column.leaf)
		next.slices = append(next.slices, pageSlice{columnIndex, p, c.dictionary, c.entry, end, c.value, valueCount})
		entryCount += end - c.entry
		c.entry = end
		c.value += valueCount
		if end < p.entryCount {
			break
		}
		next.retiredBytes += p.memoryBytes
		c.page = nil
		if p.repetition != nil { // the last row may continue
			if err := b.advancePage(c); err != nil {
				return err
			}
		}
	}
	return b.currentLimit.Check("the list elements of one batch of rows", entryCount*cellBytes)
}

// finishRowGroup checks that no column has further rows, and retires the dictionaries.
func (b *batcher) finishRowGroup(last *batch) error {
	for i := range b.cursors {
		c := &b.cursors[i]
		if c.page != nil || len(c.scanner.queue) > 0 || c.scanner.scannedEntryCount != c.scanner.entryCount {
			err := newCorruptionError("the column has more rows than its row group's %d", b.group.rowCount)
			return c.scanner.column.wrapError(err)
		}
		if c.dictionary != nil {
			last.retiredBytes += c.dictionary.memoryBytes
		}
	}
	b.cursors = nil
	if b.group.isLastInFile {
		b.group.file.close()
		b.selection.dataset.opts.BytesRead.Add(b.group.file.size)
	}
	return nil
}

func (b *batcher) close() {
	b.prefetcher.close()
	if b.group != nil {
		b.group.file.close()
	}
}
