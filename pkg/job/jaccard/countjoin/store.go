package countjoin

import (
	"sort"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/job/jaccard/similarity"
)

// A Store holds one prefix per row, from row 0. In its spool, each is headerLength values followed by its tokens.
type Store struct {
	data     *spill.Spool[uint32]
	pages    []page
	rowCount int
}

// The values of a prefix's header.
const (
	tokenCountField = iota
	sizeField
	coreEndField
	tailEndField
	coreRemainderField
	tailRemainderField
	isDroppedField
	headerLength
)

// A page is the prefixes of consecutive rows, and is one worker's task.
type page struct {
	offset, tokenCount int
	firstRow, rowCount int
	hasTails           bool
}

const (
	maxPageRowCount   = 1 << 10
	maxPageTokenCount = 16 << 10 // exceeded by the last prefix
)

func (p page) endRow() int { return p.firstRow + p.rowCount }

// NewStore returns an empty store. Close it when done.
func NewStore(budget memory.Budget) (*Store, error) {
	data, err := spill.NewSpool[uint32](budget)
	return &Store{data: data}, err
}

// Close frees the memory and the file.
func (s *Store) Close() { s.data.Close() }

// A PrefixBatch buffers one goroutine's prefixes for Store.AppendInSequence. The zero value is empty.
type PrefixBatch struct {
	data  []uint32
	pages []page // whose offsets count from the start of data
}

// Add appends a copy of prefix.
func (b *PrefixBatch) Add(prefix Prefix) {
	last := len(b.pages) - 1
	if last < 0 || b.pages[last].rowCount == maxPageRowCount || b.pages[last].tokenCount >= maxPageTokenCount {
		b.pages = append(b.pages, page{offset: len(b.data)})
		last++
	}
	b.pages[last].rowCount++
	b.pages[last].tokenCount += len(prefix.Tokens)
	if prefix.TailEnd != prefix.CoreEnd {
		b.pages[last].hasTails = true
	}
	header := [headerLength]uint32{
		tokenCountField:    uint32(len(prefix.Tokens)),
		sizeField:          prefix.Size,
		coreEndField:       prefix.CoreEnd,
		tailEndField:       prefix.TailEnd,
		coreRemainderField: prefix.CoreRemainder,
		tailRemainderField: prefix.TailRemainder,
		isDroppedField:     uint32(similarity.BoolToInt(prefix.IsDropped)),
	}
	b.data = append(b.data, header[:]...)
	b.data = append(b.data, prefix.Tokens...)
}

// Append gives the prefixes of batch the next rows, and empties it. A batch must not have rows both in and outside
// the reference.
func (s *Store) Append(batch *PrefixBatch) error {
	for _, page := range batch.pages {
		page.offset += s.data.Len()
		page.firstRow = s.rowCount
		s.rowCount = page.endRow()
		s.pages = append(s.pages, page)
	}
	err := s.data.Append(batch.data)
	batch.data, batch.pages = batch.data[:0], batch.pages[:0]
	return err
}

// AppendInSequence is Append in task order. The worker does not wait, so a slow task does not stall the others.
func (s *Store) AppendInSequence(task *parallel.Task, batch *PrefixBatch) {
	detached := *batch
	*batch = PrefixBatch{data: make([]uint32, 0, min(len(detached.data)*5/4, 4*maxPageTokenCount))}
	task.DeferInSequence(func() error { return s.Append(&detached) })
}

// splitPages returns the pages below row, and the others.
func (s *Store) splitPages(row int) (before, after []page) {
	index := sort.Search(len(s.pages), func(i int) bool { return s.pages[i].firstRow >= row })
	return s.pages[:index], s.pages[index:]
}

// A pageReader holds one goroutine's buffer for reading pages. The zero value is ready to use.
type pageReader struct{ buffer []uint32 }

// forEachPrefix visits the rows of a page in order.
func (r *pageReader) forEachPrefix(store *Store, p page, visit func(row uint32, prefix Prefix) error) error {
	data, err := store.data.View(p.offset, p.offset+p.rowCount*headerLength+p.tokenCount, &r.buffer)
	for row := p.firstRow; row < p.endRow() && err == nil; row++ {
		end := headerLength + int(data[tokenCountField])
		summary := Summary{
			Size:          data[sizeField],
			CoreEnd:       data[coreEndField],
			TailEnd:       data[tailEndField],
			CoreRemainder: data[coreRemainderField],
			TailRemainder: data[tailRemainderField],
			IsDropped:     data[isDroppedField] != 0,
		}
		err = visit(uint32(row), Prefix{summary, data[headerLength:end]})
		data = data[end:]
	}
	return err
}
