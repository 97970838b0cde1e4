package listjoin

import (
	"slices"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/spill"
)

// A footprint measures some sets in the three quantities that determine their memory in a join.
type footprint struct {
	arenaLength  int
	setCount     int
	postingCount int // one per prefix token
}

// bytesPerSet covers a handle and a root posting and, for deduplication, a DedupResult, an earliest
// match and two hash table slots.
const bytesPerSet = 4 + postingBytes + 16 + 8 + 8

func (f footprint) bytes() int {
	return 4*f.arenaLength + bytesPerSet*f.setCount + 2*postingBytes*f.postingCount
}

func (f footprint) add(g footprint) footprint {
	return footprint{f.arenaLength + g.arenaLength, f.setCount + g.setCount, f.postingCount + g.postingCount}
}

func (f footprint) fitsIn(limit footprint) bool {
	return f.arenaLength <= limit.arenaLength && f.setCount <= limit.setCount && f.postingCount <= limit.postingCount
}

func maxFootprint(f, g footprint) footprint {
	return footprint{
		max(f.arenaLength, g.arenaLength), max(f.setCount, g.setCount), max(f.postingCount, g.postingCount),
	}
}

// A page is consecutive sets in setArena format.
type page struct {
	footprint
	offset   int // in pageStore.data
	firstRow uint32
}

// A pageStore is a list of pages, in row order, and the spool that holds their sets.
type pageStore struct {
	data  *spill.Spool[uint32]
	pages []page
}

func (s *pageStore) open(budget memory.Budget) (err error) {
	s.data, err = spill.NewSpool[uint32](budget)
	return err
}

func (s *pageStore) close() {
	if s.data != nil {
		s.data.Close()
	}
}

func sumFootprints(pages []page) (total footprint) {
	for _, page := range pages {
		total = total.add(page.footprint)
	}
	return total
}

// splitPagesAtRow returns the pages whose firstRow is below row, and the others.
func splitPagesAtRow(pages []page, row int) (before, after []page) {
	index, _ := slices.BinarySearchFunc(pages, row, func(p page, row int) int { return int(p.firstRow) - row })
	return pages[:index], pages[index:]
}

// pageLimit returns the largest footprint of a page with more than one set. It is small relative to a block.
func (c *Collection) pageLimit() footprint {
	bytes := min(c.memoryPlan.blockJoin.bytesPerBlock()/32, 1<<20)
	return footprint{bytes / 4, bytes / bytesPerSet, bytes / (2 * postingBytes)}
}

// A pageBuilder buffers sets, and groups them into pages.
type pageBuilder struct {
	prefixes  *prefixLengthCache
	pageLimit footprint
	arena     setArena
	pages     []page
}

func (c *Collection) newPageBuilder() *pageBuilder {
	return &pageBuilder{prefixes: newPrefixLengthCache(c.predicate), pageLimit: c.pageLimit()}
}

func (b *pageBuilder) addSet(tokens []uint32, size int, row uint32) {
	b.assignPage(footprint{encodedLength(len(tokens)), 1, b.prefixes.countPrefixTokens(len(tokens), size)}, row)
	b.arena = appendSet(b.arena, tokens, size, row)
}

// assignPage accounts for the set that is about to be appended to b.arena, in the last page or a new one.
func (b *pageBuilder) assignPage(setFootprint footprint, row uint32) {
	if len(b.pages) == 0 || !b.pages[len(b.pages)-1].add(setFootprint).fitsIn(b.pageLimit) {
		b.pages = append(b.pages, page{offset: len(b.arena), firstRow: row})
	}
	last := &b.pages[len(b.pages)-1]
	last.footprint = last.add(setFootprint)
}

// flush moves the buffered pages to store.
func (b *pageBuilder) flush(store *pageStore) error {
	copySets, err := b.flushDeferred(store)
	copySets()
	return err
}

// flushDeferred is flush, but leaves the copying to copySets, which must run before another set is added.
func (b *pageBuilder) flushDeferred(store *pageStore) (copySets func(), err error) {
	for _, page := range b.pages {
		page.offset += store.data.Len()
		store.pages = append(store.pages, page)
	}
	copySets, err = store.data.AppendDeferred(b.arena)
	b.arena, b.pages = b.arena[:0], b.pages[:0]
	return copySets, err
}
