package countjoin

import (
	"fmt"
	"math"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/jaccard/similarity"
)

// Components is a lock-free disjoint-set forest of rows, in which the root of each tree is its first row.
type Components struct {
	// distances holds each row less its parent, so that untouched memory is a forest of roots.
	distances []atomic.Uint32
}

const componentBytesPerRow = 4

// NewComponents returns as many unconnected rows as budget allows. Close it when done.
func NewComponents(budget memory.Budget) (*Components, error) {
	const minBytes = 1 << 20
	c := new(Components)
	return c, allocate(&c.distances, min(max(budget.Bytes, minBytes)/componentBytesPerRow, math.MaxUint32))
}

// Close frees the memory.
func (c *Components) Close() { memory.Free(c.distances) }

// CheckRowCount returns an error unless the rows below rowCount exist.
func (c *Components) CheckRowCount(rowCount int) error {
	if rowCount <= len(c.distances) {
		return nil
	}
	return fmt.Errorf("clusters need %d bytes per document, and the limit is %s documents; increase --mem %.1f times",
		componentBytesPerRow, humanize.Comma(int64(len(c.distances))),
		math.Ceil(10*float64(rowCount)/float64(len(c.distances)))/10)
}

// FindFirstRow returns the root of row, and halves the path to it.
func (c *Components) FindFirstRow(row uint32) uint32 {
	for {
		distance := c.distances[row].Load()
		parentDistance := c.distances[row-distance].Load()
		if parentDistance == 0 {
			return row - distance
		}
		if distance != 0 {
			c.distances[row].CompareAndSwap(distance, distance+parentDistance)
		}
		row -= distance + parentDistance
	}
}

// Connect merges the components of two rows.
func (c *Components) Connect(a, b uint32) {
	for {
		a, b = c.FindFirstRow(a), c.FindFirstRow(b)
		first, second := min(a, b), max(a, b)
		if first == second || c.distances[second].CompareAndSwap(0, second-first) {
			return
		}
	}
}

// EmitClusters emits the first row of the component of each row below rowCount, as Join.FindClusters does.
func (c *Components) EmitClusters(rowCount int, emit func([]similarity.DedupResult) error) (err error) {
	const batchSize = 64 << 10
	var results []similarity.DedupResult
	for start := 0; start < rowCount && err == nil; start += batchSize {
		results = results[:0]
		for row := uint32(start); int(row) < min(rowCount, start+batchSize); row++ {
			results = append(results, similarity.DedupResult{Row: row, KeptRow: c.FindFirstRow(row)})
		}
		err = emit(results)
	}
	return err
}
