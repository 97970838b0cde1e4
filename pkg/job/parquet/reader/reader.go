// Package reader prints Parquet files as TSV lines of escaped cells. parquet-go supplies the metadata decoder and the
// less common encodings; its row reader is not used, as it boxes every value.
//
// Read reader.go first. Open (dataset.go) reads the schemas, and Select (selection.go) resolves the fields. Then:
//
//  1. The prefetcher (prefetch.go) reads page headers (scanner.go), and decodes pages in goroutines (page.go).
//  2. The batcher (batcher.go) divides the decoded pages into batches of rows that fit in a core's cache.
//  3. Workers print each batch by column (cells.go, assemble.go), and join the cells to lines (printer.go).
//
// Pages and batches are the units of work, so one large row group runs in parallel too, and is never in memory whole.
package reader

import (
	"io"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/record"
)

// Options says what to read.
type Options struct {
	Files  []string // without directories; "-" is stdin
	Budget memory.Budget
	// TotalBytes receives the sum of the files' sizes, and BytesRead that of the files that are printed.
	TotalBytes, BytesRead *atomic.Int64
}

// memoryPlan is the division of the budget.
type memoryPlan struct {
	footerLimit     record.CopyLimit
	currentLimit    record.CopyLimit
	maxAheadBytes   int
	maxRetiredBytes int
	batchBytes      int
}

func newMemoryPlan(budget memory.Budget) memoryPlan {
	// A worker holds a batch's cells and its output buffers, which may each reach twice the batch's estimate.
	const buffersPerJob = 1 + 2*parallel.BuffersPerWorker
	// The metadata of open files, and the schemas that Open decodes in parallel, take a few times their encoded size.
	const footerCopyCount = 4
	plan := budget.NewPlan()
	current := plan.Reserve(50)
	ahead := plan.Reserve(12)
	retired := plan.Reserve(8)
	workers := plan.Reserve(18)
	footers := plan.ReserveRest()
	return memoryPlan{
		footerLimit:     record.CopyLimit{ProportionalBytes: footers.Bytes / footerCopyCount, MinBytes: 1 << 20},
		currentLimit:    record.CopyLimit{ProportionalBytes: current.Bytes, MinBytes: 4 << 20},
		maxAheadBytes:   ahead.Bytes,
		maxRetiredBytes: retired.Bytes,
		batchBytes:      workers.BytesPerJob(1<<10, buffersPerJob*(384<<10)) / buffersPerJob,
	}
}

// PrintRows writes the selected fields of every row to out, in the order of the files.
func (s *Selection) PrintRows(out io.Writer) error {
	if len(s.keys) == 0 {
		return nil
	}
	plan, jobs := s.dataset.plan, s.dataset.opts.Budget.Jobs
	batches := &batcher{
		prefetcher: prefetcher{
			selection: s, maxAheadBytes: plan.maxAheadBytes, maxAheadCount: pagesAheadPerJob * jobs,
		},
		batchBytes:      plan.batchBytes,
		currentLimit:    plan.currentLimit,
		maxRetiredBytes: plan.maxRetiredBytes,
	}
	defer batches.close()
	pool := parallel.Pool{Jobs: jobs, Out: out, BufferBytes: 2 * plan.batchBytes}
	return pool.Run(func() parallel.Worker {
		claimed, printer := new(batch), new(batchPrinter)
		return parallel.Worker{
			Claim: func() (bool, error) { return batches.claimBatch(claimed) },
			Process: func(task *parallel.Task) error {
				defer batches.releaseBatch(claimed)
				return printer.printBatch(claimed, task)
			},
		}
	})
}
