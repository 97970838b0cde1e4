package source

// Read-ahead: background goroutines decompress several files at once, each into a queue of blocks.
// The current file, which the consumer is reading, may always queue maxCurrentBlocks. Later files
// share freeBlockCount, so they cannot starve the current one.
//
// A single compressed or transcoded stream gets a queue too (DecodeInBackground). If workers called
// its decoder under a lock, the decoder would be idle while the next worker wakes up.
//
// Memory: MemoryLimits.ReadAheadQueueBytes for blocks, and ReadAheadDecoderBytes for decoders.

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"sync"
)

const maxCurrentBlocks = 4

// readAhead is the state that the producers and the consumer share.
type readAhead struct {
	set *FileSet

	mu             sync.Mutex
	canConsume     sync.Cond           // the current file has a block or has ended
	canProduce     sync.Cond           // a block was consumed, currentIndex has changed, or isStopped is set
	pendingIndexes []int               // the compressed files that no producer has started
	queues         map[int]*blockQueue // by file index
	maxQueueCount  int
	currentIndex   int
	freeBlockCount int // negative while the current file exceeds the shared limit
	freeList       [][]byte
	isStopped      bool
}

// blockQueue carries one file's decompressed bytes from its producer to the consumer.
type blockQueue struct {
	shared *readAhead
	index  int
	blocks [][]byte // guarded by shared.mu
	err    error    // guarded by shared.mu; Read returns it after the blocks

	readBlock  []byte // the block that Read is consuming
	readOffset int
}

func (s *FileSet) newReadAhead() *readAhead {
	r := &readAhead{set: s, queues: map[int]*blockQueue{}, currentIndex: -1}
	r.canConsume.L = &r.mu
	r.canProduce.L = &r.mu
	return r
}

// StartReadAhead starts to decompress the compressed files from firstIndex on, if the limits allow two decoders.
func (s *FileSet) StartReadAhead(firstIndex int) (stop func()) {
	r := s.newReadAhead()
	maxDecoderBytes := 1
	for index := firstIndex; index < len(s.kinds); index++ {
		if s.kinds[index] == compressedFile {
			r.pendingIndexes = append(r.pendingIndexes, index)
			maxDecoderBytes = max(maxDecoderBytes, LookupCodec(s.opts.Names[index]).decoderBytes)
		}
	}
	limits := s.opts.Limits
	producerCount := min(s.opts.Jobs, len(r.pendingIndexes), 1+limits.ReadAheadDecoderBytes/maxDecoderBytes)
	if producerCount < 2 {
		return func() {}
	}
	r.maxQueueCount = 8 * producerCount
	r.freeBlockCount = min(limits.ReadAheadQueueBytes, producerCount*(64<<20)) / s.opts.BlockBytes
	s.readAhead = r
	for range producerCount {
		go r.runProducer(s.newDecompressor(s.opts.Jobs / producerCount))
	}
	return r.stop
}

// DecodeInBackground moves the decompression or transcoding of the rest of Stream, if it has any, to a goroutine.
// Further calls do nothing.
func (f *File) DecodeInBackground() {
	if f.isDecodedInBackground || f.set.opts.Jobs < 2 || f.pipe != nil {
		return
	}
	isDecompressing := f.handle != nil && IsCompressed(f.Name)
	if f.Stream == f.decompressed && !isDecompressing {
		return
	}
	stream, closeStream := f.Stream, f.closeStream
	r := f.set.newReadAhead()
	queue := r.advanceTo(f.index)
	f.Stream = bufio.NewReaderSize(queue, 0)
	f.closeStream = r.stop
	f.isDecodedInBackground = true
	go func() {
		err := queue.copyFrom(stream)
		closeStream()
		queue.push(nil, cmp.Or(err, io.EOF))
	}()
}

func (r *readAhead) stop() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isStopped = true
	r.canProduce.Broadcast()
}

func (r *readAhead) runProducer(d *decompressor) {
	for queue := r.claimFile(); queue != nil; queue = r.claimFile() {
		queue.push(nil, cmp.Or(queue.decompressFile(d), io.EOF))
	}
}

// claimFile returns the queue of the next pending file, or nil if the producer should exit.
func (r *readAhead) claimFile() *blockQueue {
	r.mu.Lock()
	defer r.mu.Unlock()
	for !r.isStopped && len(r.pendingIndexes) > 0 && len(r.queues) >= r.maxQueueCount {
		r.canProduce.Wait()
	}
	if r.isStopped || len(r.pendingIndexes) == 0 {
		return nil
	}
	queue := r.getOrCreateQueue(r.pendingIndexes[0])
	r.pendingIndexes = r.pendingIndexes[1:]
	return queue
}

// getOrCreateQueue requires r.mu.
func (r *readAhead) getOrCreateQueue(index int) *blockQueue {
	if r.queues[index] == nil {
		r.queues[index] = &blockQueue{shared: r, index: index}
	}
	return r.queues[index]
}

// advanceTo makes index the current file, and returns its queue. The previous file must have been read to its end.
func (r *readAhead) advanceTo(index int) *blockQueue {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.queues, r.currentIndex)
	r.currentIndex = index
	r.canProduce.Broadcast()
	return r.getOrCreateQueue(index)
}

// isCurrent requires shared.mu.
func (q *blockQueue) isCurrent() bool { return q.shared.currentIndex == q.index }

func (q *blockQueue) decompressFile(d *decompressor) (err error) {
	set := q.shared.set
	name := set.opts.Names[q.index]
	file, err := openRegularFile(name)
	if err != nil {
		return err
	}
	snapshot, err := set.takeSnapshot(q.index, file)
	defer func() { err = cmp.Or(snapshot.Verify(file), err, file.Close()) }()
	if err != nil {
		return err
	}
	codec := LookupCodec(name)
	if codec.hasLargeWindow != nil && codec.hasLargeWindow(file) {
		// Only one large window may exist at a time, so its decoder is not kept for the next file.
		q.waitUntilCurrent()
		d = set.newDecompressor(d.jobs)
	}
	stream, err := d.openFile(codec, file)
	if err != nil {
		return err
	}
	defer func() { _ = stream.Close() }() // Close only repeats an error that Read has reported
	return q.copyFrom(stream)
}

func (q *blockQueue) waitUntilCurrent() {
	r := q.shared
	r.mu.Lock()
	defer r.mu.Unlock()
	for !r.isStopped && !q.isCurrent() {
		r.canProduce.Wait()
	}
}

// copyFrom queues blocks of stream until it ends or the read-ahead is stopped.
func (q *blockQueue) copyFrom(stream io.Reader) error {
	for block := q.allocateBlock(); block != nil; block = q.allocateBlock() {
		n, err := readFull(stream, block)
		q.push(block[:n], nil)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// allocateBlock waits until the queue may grow. It returns nil if the read-ahead is stopped.
func (q *blockQueue) allocateBlock() []byte {
	r := q.shared
	r.mu.Lock()
	defer r.mu.Unlock()
	for !r.isStopped && q.isFull() {
		r.canProduce.Wait()
	}
	if r.isStopped {
		return nil
	}
	r.freeBlockCount--
	if len(r.freeList) == 0 {
		return make([]byte, r.set.opts.BlockBytes)
	}
	block := r.freeList[len(r.freeList)-1]
	r.freeList = r.freeList[:len(r.freeList)-1]
	return block[:cap(block)]
}

// isFull requires shared.mu.
func (q *blockQueue) isFull() bool {
	if q.isCurrent() {
		return len(q.blocks) >= maxCurrentBlocks
	}
	return q.shared.freeBlockCount <= 0
}

// push appends block, unless it is nil. A non-nil err ends the queue.
func (q *blockQueue) push(block []byte, err error) {
	r := q.shared
	r.mu.Lock()
	defer r.mu.Unlock()
	q.err = err
	if block != nil {
		q.blocks = append(q.blocks, block)
	}
	if q.isCurrent() {
		r.canConsume.Signal()
	}
}

func (q *blockQueue) Read(dst []byte) (int, error) {
	if q.readOffset == len(q.readBlock) {
		if err := q.popBlock(); err != nil {
			return 0, err
		}
	}
	n := copy(dst, q.readBlock[q.readOffset:])
	q.readOffset += n
	return n, nil
}

// popBlock frees readBlock, and waits for the next one.
func (q *blockQueue) popBlock() error {
	r := q.shared
	r.mu.Lock()
	defer r.mu.Unlock()
	if q.readBlock != nil {
		r.freeList = append(r.freeList, q.readBlock)
		r.freeBlockCount++
		q.readBlock, q.readOffset = nil, 0
	}
	for len(q.blocks) == 0 && q.err == nil {
		r.canConsume.Wait()
	}
	if len(q.blocks) == 0 {
		return q.err
	}
	q.readBlock, q.blocks = q.blocks[0], q.blocks[1:]
	r.canProduce.Broadcast()
	return nil
}
