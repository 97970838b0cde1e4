package index

import (
	"io"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
)

// A QueryFunc runs a query, and prints up to top documents per result to task.
type QueryFunc func(reader *Reader, task *parallel.Task, query Query, top int) error

// A ReaderPool runs queries in parallel, with a Reader per goroutine, and prints the results in order.
type ReaderPool struct {
	index   *Index
	plan    poolMemoryPlan
	workers parallel.Pool
	cache   *listCache
	readers []*Reader // kept, with their caches, from call to call
}

// NewReaderPool returns a ReaderPool that prints to out. Close it when done.
func (x *Index) NewReaderPool(budget memory.Budget, out io.Writer) *ReaderPool {
	plan := newPoolMemoryPlan(budget)
	workers := parallel.Pool{Jobs: budget.Jobs, Out: out, BufferBytes: plan.output.BytesPerJob(8<<10, 1<<20)}
	return &ReaderPool{index: x, plan: plan, workers: workers, cache: newListCache(x, plan.listCache)}
}

// Close frees the cache.
func (p *ReaderPool) Close() { p.cache.close() }

// ForRanges runs a task for each range of up to rangeSize of the indexes below count.
func (p *ReaderPool) ForRanges(count, rangeSize int, run func(_ *Reader, _ *parallel.Task, from, to int) error) error {
	workerCount := 0
	return p.workers.ForRanges(count, rangeSize, func() func(*parallel.Task, int, int) error {
		if workerCount == len(p.readers) {
			budget := p.plan.readers
			budget.Bytes = budget.BytesPerJob(64<<10, budget.Bytes)
			budget.Jobs = 1
			p.readers = append(p.readers, p.index.newReader(p.cache, budget, max(1<<20, p.plan.longQuery.Bytes)))
		}
		reader := p.readers[workerCount]
		workerCount++
		return func(task *parallel.Task, from, to int) error { return run(reader, task, from, to) }
	})
}

// Dump prints what Lookup would for every term, in byte order.
func (p *ReaderPool) Dump() error {
	const blocksPerTask = 8
	blockCount := int(p.index.blockOffsets.length)
	return p.ForRanges(blockCount, blocksPerTask, func(reader *Reader, task *parallel.Task, from, to int) error {
		for blockIndex := from; blockIndex < to; blockIndex++ {
			block := reader.openBlock(uint64(blockIndex))
			for block.next() {
				if err := reader.printList(task, block.entry, NoLimit); err != nil {
					return err
				}
			}
			if block.err != nil {
				return block.err
			}
		}
		return nil
	})
}
