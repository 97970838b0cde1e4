package join

// The RIGHT input of the merge join: a linked list of blocks. Workers parse chunks into blocks in
// parallel and check their order. A block is delivered and linked only when a cursor requests it,
// so at most one per worker is read ahead.

import (
	"errors"
	"fmt"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/table/input"
)

// A rightBlock is the keys and values of one chunk of RIGHT.
type rightBlock struct {
	rows         extsort.IndexedRecords
	emptyKeyRows extsort.Records // separate, as they may appear anywhere in the order
	next         *rightBlock
	isEnd        bool  // the block is the sentinel that ends the list, and has no rows
	err          error // the read error, if any, that ended the list
}

func (b *rightBlock) isEmpty() bool { return len(b.rows.Records) == 0 }

// compareLastKey compares the block's last key with key. The sentinel follows every key.
func (b *rightBlock) compareLastKey(joiner *Joiner, key []byte) int {
	switch {
	case b.isEnd:
		return 1
	case b.isEmpty():
		return joiner.compareKeys(nil, key)
	}
	return joiner.compareKeys(b.rows.LastKey(), key)
}

// findLowerBound returns the rows whose keys are not less than key.
func (b *rightBlock) findLowerBound(joiner *Joiner, key []byte) extsort.Records {
	records := b.rows.Records
	offset := b.rows.Search(0, len(records), func(rowKey []byte) bool { return joiner.compareKeys(rowKey, key) >= 0 })
	return records[offset:]
}

// A blockList is the blocks of RIGHT that have been delivered and not yet released.
type blockList struct {
	printer   *printer // for the rows with empty keys
	requests  chan struct{}
	responses chan *rightBlock
	head      *rightBlock // the first block that is not released
	lastKey   []byte      // of the last delivered row

	freeList          chan extsort.IndexedRecords
	maxFreeBlockBytes int
}

var errListClosed = errors.New("the merge join has ended")

// startBlockList starts to read RIGHT in the background.
func (j *Joiner) startBlockList() *blockList {
	list := &blockList{
		printer:           j.newPrinter(),
		requests:          make(chan struct{}),
		responses:         make(chan *rightBlock),
		head:              new(rightBlock),
		freeList:          make(chan extsort.IndexedRecords, 2*j.options.Budget.Jobs),
		maxFreeBlockBytes: j.plan.freeBlocks.BytesPerJob(64<<10, maxNormalChunkBytes),
	}
	go func() {
		defer close(list.responses)
		err := j.right.Reader.ForEachChunk(nil, func() func(*input.Chunk) error {
			builder := &blockBuilder{joiner: j, list: list, parser: j.newRowParser(&j.right)}
			return builder.deliverChunk
		})
		if _, isOpen := <-list.requests; isOpen {
			list.responses <- &rightBlock{isEnd: true, err: err}
		}
	}()
	return list
}

// close does not wait for the reader, which may be blocked on a pipe.
func (l *blockList) close() { close(l.requests) }

// getNext returns the successor of block. Only one goroutine at a time may request one that is not yet linked.
func (l *blockList) getNext(block *rightBlock) *rightBlock {
	if block.next != nil {
		return block.next
	}
	l.requests <- struct{}{}
	block.next = <-l.responses
	for unread := block.next.emptyKeyRows; len(unread) > 0; {
		var key, value []byte
		key, value, unread = unread.Cut()
		l.printer.addUnmatchedRight(key, value)
	}
	block.next.emptyKeyRows = nil
	return block.next
}

// findFirstNonEmpty returns the first block that has rows, or the sentinel.
func (l *blockList) findFirstNonEmpty() (*rightBlock, error) {
	for l.head.isEmpty() && !l.head.isEnd {
		l.head = l.getNext(l.head)
	}
	return l.head, l.head.err
}

// releaseBefore releases the predecessors of block. It must be called in the serial step of a LEFT chunk.
func (l *blockList) releaseBefore(block *rightBlock) {
	for ; l.head != block; l.head = l.head.next {
		l.releaseRows(l.head)
	}
}

// releaseRows empties block, and keeps its buffer for reuse unless that is large or freeList is full.
func (l *blockList) releaseRows(block *rightBlock) {
	if capacity := cap(block.rows.Records); capacity > 0 && capacity < l.maxFreeBlockBytes {
		block.rows.Reset()
		select {
		case l.freeList <- block.rows:
		default:
		}
	}
	block.rows = extsort.IndexedRecords{}
}

// A blockBuilder is one worker that parses chunks of RIGHT into blocks.
type blockBuilder struct {
	joiner *Joiner
	list   *blockList
	parser *rowParser

	block          *rightBlock
	firstRowOffset int // in the chunk
	widthLimit     int // if not 0, a row with more fields is an error
}

// deliverChunk parses chunk, and sends its block in response to the next request.
func (b *blockBuilder) deliverChunk(chunk *input.Chunk) error {
	b.block = new(rightBlock)
	select {
	case b.block.rows = <-b.list.freeList:
	default:
	}
	var parseErr error
	if !chunk.HasLongLine() {
		parseErr = b.parseChunk(chunk)
	}
	if err := chunk.WaitForPredecessors(); err != nil {
		return err
	}
	if _, isOpen := <-b.list.requests; !isOpen {
		return errListClosed
	}
	if chunk.HasLongLine() { // it is copied only now, when the previous block has been released
		memory.ReleaseHeap()
		// Growing the buffer would copy the long row again.
		b.block.rows.Records = make(extsort.Records, 0, len(chunk.Data)+len(chunk.Data)/8)
		parseErr = b.parseChunk(chunk)
	}
	block := b.block
	b.block = nil
	if !block.isEmpty() {
		firstKey, _, _ := block.rows.Records.Cut()
		if b.joiner.compareKeys(firstKey, b.list.lastKey) < 0 {
			parseErr = chunk.ErrorAt(b.firstRowOffset, b.joiner.newOrderError(firstKey, b.list.lastKey))
		}
		b.list.lastKey = memory.Append(b.list.lastKey[:0], block.rows.LastKey())
	}
	b.parser.endChunk()
	if parseErr != nil {
		block = &rightBlock{isEnd: true, err: parseErr}
	}
	b.list.responses <- block
	return parseErr
}

func (b *blockBuilder) parseChunk(chunk *input.Chunk) error {
	if err := b.parser.beginChunk(chunk); err != nil {
		return err
	}
	// An outer join prints padding before it has seen the widest row, so no row may be wider than the first.
	if kind := b.joiner.options.Kind; b.joiner.right.Width == 0 && (kind == Left || kind == Full) {
		var err error
		b.widthLimit, err = b.parser.findFirstRowWidth()
		if err != nil {
			return err
		}
	}
	return b.parser.forEachBatch(b.addBatch)
}

func (b *blockBuilder) addBatch() error {
	joiner, parser, block := b.joiner, b.parser, b.block
	joiner.Counts.RightTotal.Add(int64(parser.rows.Len()))
	for i := range parser.rows.Len() {
		key := parser.keys.Key(i)
		switch {
		case b.widthLimit > 0 && parser.rows.FieldCount(i) > b.widthLimit:
			return parser.locateError(i, fmt.Errorf(
				"the row has %d fields but the first row has %d, so missing rows cannot be padded; "+
					"set --right-width to the maximum field count, or drop --sorted",
				parser.rows.FieldCount(i), b.widthLimit))
		case joiner.isEmptyKey(key):
			block.emptyKeyRows = block.emptyKeyRows.Append(parser.getOriginalKey(i), parser.encodeValue(i))
			continue
		case block.isEmpty():
			b.firstRowOffset = int(parser.getOffset(i))
		case joiner.compareKeys(key, block.rows.LastKey()) < 0:
			return parser.locateError(i, joiner.newOrderError(key, block.rows.LastKey()))
		}
		block.rows.Add(key, parser.encodeValue(i))
	}
	return nil
}
