package knn

import (
	"io"
	"math"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
)

// A Neighbour is a training row near a query.
type Neighbour struct {
	Distance  float64
	Row       int64 // its index in the whole training set
	ID, Label []byte
	Shown     []byte // a TAB and the value of each shown field
}

// A QueryBlock is consecutive queries and their hits. The hits' ids and labels are fetched only for printing.
type QueryBlock struct {
	k       int
	queries *rowTable
	hits    []topK // by query

	// One of these has the ids and labels of the training rows.
	residentRows *rowTable
	spilledNames *spill.Strings

	readerCount       int
	outputBufferBytes int
}

func newQueryBlock(groups []*RowGroup, spec *Spec) *QueryBlock {
	b := &QueryBlock{k: spec.K, queries: newRowTable(groups)}
	b.hits = make([]topK, b.Len())
	for i := range b.hits {
		b.hits[i].bound = hit{spec.getDistanceLimit(), math.MaxInt64}
	}
	return b
}

// Len returns the number of queries.
func (b *QueryBlock) Len() int { return b.queries.rowCount }

// A ResultFunc appends the output for the query at index. The neighbours are ordered by distance and then by
// training row, and are valid only during the call.
type ResultFunc func(dst []byte, index int, query Row, neighbours []Neighbour) []byte

// ForEachResult formats the results in parallel, with one ResultFunc per worker, and writes them in query order.
func (b *QueryBlock) ForEachResult(out io.Writer, newWorker func() ResultFunc) error {
	const neighboursPerTask, maxQueriesPerTask = 2560, 512
	queriesPerTask := min(maxQueriesPerTask, max(1, neighboursPerTask/b.k))
	pool := parallel.Pool{Jobs: b.readerCount, Out: out, BufferBytes: b.outputBufferBytes}
	return pool.ForRanges(b.Len(), queriesPerTask, func() func(*parallel.Task, int, int) error {
		appendResult := newWorker()
		reader := &resultReader{block: b}
		return func(task *parallel.Task, start, end int) error {
			for i := start; i < end; i++ {
				neighbours, err := reader.readNeighbours(i)
				if err != nil {
					return err
				}
				task.Out = appendResult(task.Out, i, b.queries.getRow(i), neighbours)
				if err := task.Flush(); err != nil {
					return err
				}
			}
			return nil
		}
	})
}

// A resultReader has one goroutine's buffers for converting hits to Neighbours.
type resultReader struct {
	block      *QueryBlock
	neighbours []Neighbour
	nameReader spill.StringReader
	names      []byte // copies of the spilled names
}

// readNeighbours returns a slice that is valid until the next call.
func (r *resultReader) readNeighbours(queryIndex int) ([]Neighbour, error) {
	if r.block.queries.getRow(queryIndex).hasMissingFeature() {
		return nil, nil
	}
	hits := r.block.hits[queryIndex].sortHits(r.block.k)
	r.neighbours = memory.Resize(r.neighbours, len(hits))
	r.names = r.names[:0]
	for i, hit := range hits {
		neighbour := &r.neighbours[i]
		neighbour.Distance, neighbour.Row = hit.distance, hit.row
		if r.block.spilledNames == nil {
			row := r.block.residentRows.getRow(int(hit.row))
			neighbour.ID, neighbour.Label, neighbour.Shown = row.ID(), row.Label(), row.Shown()
			continue
		}
		name, err := r.nameReader.Read(r.block.spilledNames, int(hit.row))
		if err != nil {
			return nil, err
		}
		r.names = append(r.names, name...)
		neighbour.ID, neighbour.Label, neighbour.Shown = splitName(r.names[len(r.names)-len(name):])
	}
	return r.neighbours, nil
}
