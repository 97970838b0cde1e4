// Package tfidf scores each term of each document.
//
// A score depends on three counts: the term's frequency in the document (n), the document's length (N), and the
// term's document frequency (m). Read scorer.go for the formulas, and then Job.Run in this file.
//
// Workers count term frequencies into blocks (block.go). If all the blocks fit in memory, they are treated as one
// sparse matrix and transposed (matrix.go). Otherwise they are spilled, and inverted by package postings (invert.go,
// external.go). The Streaming stages compute the same counts from rows of text (stages.go). All three paths use
// scorer.go and exact sums, so they print the same digits.
//
// Memory: see budget.go. Everything can spill, including the vocabulary.
package tfidf

import (
	"io"
	"math"
	"sync"
	"sync/atomic"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/text/postings"
	"mrkit/pkg/text/token"
)

// Job scores a collection. Documents with the same id are one document.
type Job struct {
	Options
	Budget memory.Budget
	// StdinID, if set, is the id of the document that is read from stdin.
	StdinID string
	// FileIDRoot, if set, makes the id of a named file its path relative to FileIDRoot, as GetInputFileID does.
	FileIDRoot string

	plan memoryPlan

	// A worker holds the read lock while it counts a batch. Spilling takes the write lock, as it empties every block.
	mu             sync.RWMutex
	terms, docIDs  *intern.ConcurrentTable
	blocks         []*block
	blockBytes     atomic.Int64
	documentSorter *postings.DocumentSorter // nil until the first spill
	spillErr       error
}

// Run prints 'word TAB doc TAB score', ordered by term and then document unless Top is set. Line numbers sort by
// value, and other ids by their bytes. It returns the size of what it read.
func (j *Job) Run(corpus *token.Corpus, out io.Writer) (CollectionSize, error) {
	defer j.close()
	j.plan = newMemoryPlan(j.Budget)
	j.createKeyTables()
	err := corpus.ForEachBatch(nil, func() func(*token.Batch) error {
		b, err := j.newBlock()
		if err != nil {
			return func(*token.Batch) error { return err }
		}
		return b.addBatch
	})
	if err != nil {
		return CollectionSize{}, err
	}
	var tokenCount, fragmentCount int64
	for _, b := range j.blocks {
		tokenCount += b.tokenCount
		fragmentCount += int64(len(b.fragments))
	}
	j.limitJobs()
	fitsUint32 := tokenCount+fragmentCount < math.MaxUint32 && j.findLastLine() < math.MaxUint32
	if j.documentSorter == nil && fitsUint32 {
		return j.scoreInMemory(out, tokenCount)
	}
	if err := j.spillBlocks(); err != nil {
		return CollectionSize{}, err
	}
	j.freeBlocks()
	return j.scoreExternally(out, tokenCount)
}

// limitJobs leaves only as many workers as the budget has capacity for, as each holds many copies of a term or id.
func (j *Job) limitJobs() {
	const copiesPerWorker, longKeyBytes = 48, 64 << 10
	for _, b := range j.blocks {
		if b.maxKeyBytes > longKeyBytes {
			j.Budget.Jobs = max(1, min(j.Budget.Jobs, j.Budget.Bytes/(copiesPerWorker*b.maxKeyBytes)))
		}
	}
	j.plan = newMemoryPlan(j.Budget)
}

// isFull reports whether the matrix of the blocks and their keys would exceed its budget.
func (j *Job) isFull() bool {
	keyCount := j.terms.KeyCount() + j.docIDs.KeyCount()
	longKeyBytes := j.terms.LongKeyBytes() + j.docIDs.LongKeyBytes()
	limit := max(256<<10, j.plan.matrix.Bytes)
	if j.documentSorter != nil { // everything will be spilled, and small tables are faster
		limit = min(limit, j.Budget.Jobs*(32<<20))
	}
	return int(j.blockBytes.Load())+bytesPerKey*keyCount+copiesPerLongKey*longKeyBytes > limit
}

// acquireReadLock first spills the blocks while needsSpill is true. It does not hold the lock if it fails.
func (j *Job) acquireReadLock(needsSpill func() bool) error {
	j.mu.RLock()
	for j.spillErr == nil && needsSpill() {
		j.mu.RUnlock()
		j.mu.Lock()
		if j.spillErr == nil && needsSpill() { // another worker may have spilled in between
			j.spillErr = j.spillBlocks()
		}
		j.mu.Unlock()
		j.mu.RLock()
	}
	err := j.spillErr
	if err != nil {
		j.mu.RUnlock()
	}
	return err
}

// spillBlocks moves the blocks' contents to documentSorter, and starts new key tables.
func (j *Job) spillBlocks() error {
	if j.documentSorter == nil {
		sorter, err := postings.NewDocumentSorter(j.plan.documentSorter)
		if err != nil {
			return err
		}
		j.documentSorter = sorter
	}
	err := parallel.TryFor(j.Budget.Jobs, len(j.blocks), func(_, i int) error { return j.blocks[i].spill() })
	j.closeKeyTables()
	j.createKeyTables()
	for _, b := range j.blocks {
		b.reset()
	}
	j.blockBytes.Store(0)
	return err
}

func (j *Job) createKeyTables() {
	j.terms = intern.NewConcurrentTable(j.Budget.Jobs)
	j.docIDs = intern.NewConcurrentTable(j.Budget.Jobs)
}

func (j *Job) closeKeyTables() {
	j.terms.Close()
	j.docIDs.Close()
}

// findLastLine returns the highest line number, or 0 if the documents have ids instead.
func (j *Job) findLastLine() (lastLine int) {
	for _, b := range j.blocks {
		lastLine = max(lastLine, b.lastLine)
	}
	return lastLine
}

func (j *Job) freeBlocks() {
	for _, b := range j.blocks {
		memory.Free(b.storage)
	}
	j.blocks = nil
}

func (j *Job) close() {
	j.closeKeyTables()
	j.freeBlocks()
	if j.documentSorter != nil {
		j.documentSorter.Close()
	}
}
