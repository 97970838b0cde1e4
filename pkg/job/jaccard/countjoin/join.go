package countjoin

import (
	"fmt"
	"slices"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard/similarity"
)

// A Verifier computes exact overlaps, for one goroutine.
type Verifier interface {
	// CountOverlap returns the overlap of the sets in two rows, the second of which has partnerSize elements. It may
	// return any lower count than minOverlap if the overlap is lower too. Consecutive calls usually have one probe.
	CountOverlap(probe, partner uint32, partnerSize, minOverlap int) (int, error)
	// Release gives up any memory that other Verifiers may be waiting for.
	Release()
}

// A Join serves one call of FindPairs, Deduplicate or FindClusters.
type Join struct {
	similarity.JoinOptions
	Prefixes *Store
	// NewVerifier is never called concurrently.
	NewVerifier func() Verifier
	// OmitsSelfJoin makes Deduplicate compare rows only with the reference.
	OmitsSelfJoin bool
	// TokenGroupCount, if above 1, says that the tokens were divided into that many groups, and that Prefixes has only
	// one group of each prefix. A pair that matches is then a candidate in the group in which its count is highest.
	TokenGroupCount int

	phase           string // for Progress
	comparisonCount atomic.Int64
}

// ComparisonCount returns the number of pairs that were verified.
func (j *Join) ComparisonCount() int64 { return j.comparisonCount.Load() }

type memoryPlan struct {
	block, scratch memory.Budget
	results        memory.Budget // the pair sorter, the kept flags or the components
}

func (j *Join) newMemoryPlan() memoryPlan {
	budget := j.Budget
	budget.Jobs = max(1, budget.Jobs)
	plan := budget.NewPlan()
	return memoryPlan{block: plan.Reserve(78), scratch: plan.Reserve(6), results: plan.Reserve(16)}
}

// groupIntoBlocks divides pages into the longest blocks that fit in memory, with extraPostingBytes per posting.
func (j *Join) groupIntoBlocks(pages []page, extraPostingBytes int) (blocks [][]page) {
	budget := j.newMemoryPlan().block
	bytesPerRow := summaryBytes + dedupBytesPerRow + (budget.Jobs+1)*proberBytesPerRow
	const maxBlockBytes = 16 << 30 // keeps the indexes of postings within 32 bits
	start, blockBytes := 0, 0
	for i, page := range pages {
		pageBytes := page.rowCount*bytesPerRow + page.tokenCount*(bytesPerPosting+extraPostingBytes)
		blockBytes += pageBytes
		if i > start && blockBytes > min(budget.Bytes, maxBlockBytes) {
			blocks = append(blocks, pages[start:i])
			start, blockBytes = i, pageBytes
		}
	}
	if start < len(pages) {
		blocks = append(blocks, pages[start:])
	}
	return blocks
}

// forEachBlock builds the index of one block at a time. pagesToEnd is all pages from row 0 to the block's end.
func (j *Join) forEachBlock(blocks [][]page, visit func(index *Index, pagesToEnd []page) error) error {
	for i, block := range blocks {
		j.phase = "comparing"
		if len(blocks) > 1 {
			j.phase = fmt.Sprintf("comparing block %d of %d", i+1, len(blocks))
			memory.ReleaseHeap() // the previous block's probers
		}
		index, err := j.buildIndex(block)
		if err != nil {
			return err
		}
		pagesToEnd, _ := j.Prefixes.splitPages(block[len(block)-1].endRow())
		err = visit(index, pagesToEnd)
		index.Close()
		if err != nil {
			return err
		}
	}
	return nil
}

// forEachPage runs a task for each of pages, on all cores.
func (j *Join) forEachPage(pages []page, newWorker func() func(*parallel.Task, page) error) error {
	j.Progress.StartPhase(j.phase, len(pages))
	return parallel.Pool{Jobs: max(1, j.Budget.Jobs)}.ForEach(len(pages), func() func(*parallel.Task) error {
		processPage := newWorker()
		return func(task *parallel.Task) error {
			defer j.Progress.FinishTask()
			return processPage(task, pages[task.Sequence])
		}
	})
}

// IndexAll returns the index of all rows, for a caller that probes it with other prefixes. It returns nil if they
// do not fit in memory.
func (j *Join) IndexAll() (*Index, error) {
	if len(j.groupIntoBlocks(j.Prefixes.pages, 0)) > 1 {
		return nil, nil
	}
	return j.buildIndex(j.Prefixes.pages)
}

// A matcher probes an index and verifies the candidates, for one goroutine.
type matcher struct {
	*Prober
	join     *Join
	verifier Verifier
	pages    pageReader
}

func (j *Join) newMatcher(index *Index) *matcher {
	return &matcher{Prober: j.NewProber(index), join: j, verifier: j.NewVerifier()}
}

// forEachMatch visits the pairs of row in order. It does not verify the partners that isNeeded, unless nil, rejects.
func (m *matcher) forEachMatch(
	row uint32, prefix Prefix, isNeeded func(partner uint32) bool, visit func(similarity.Pair) error,
) error {
	candidates := m.FindCandidates(row, prefix)
	if len(candidates) == 0 {
		return nil
	}
	defer m.verifier.Release()
	comparisonCount := int64(0)
	for _, partner := range candidates {
		if isNeeded != nil && !isNeeded(partner) {
			continue
		}
		comparisonCount++
		pair, isMatch, err := m.VerifyCandidate(m.verifier, row, prefix, partner)
		if isMatch {
			err = visit(pair)
		}
		if err != nil {
			return err
		}
	}
	m.join.comparisonCount.Add(comparisonCount)
	return nil
}

// An orderedBuffer passes one worker's pairs to consume, in task order and on one goroutine at a time.
type orderedBuffer struct {
	task     *parallel.Task
	verifier Verifier
	consume  func([]similarity.Pair) error
	pairs    []similarity.Pair
}

const maxBufferedPairs = 16 << 10

func (b *orderedBuffer) add(pair similarity.Pair) error {
	b.pairs = append(b.pairs, pair)
	if len(b.pairs) < maxBufferedPairs {
		return nil
	}
	b.verifier.Release() // a predecessor may be waiting for it
	if err := b.task.WaitForPredecessors(); err != nil {
		return err
	}
	pairs := b.pairs
	b.pairs = pairs[:0]
	return b.consume(pairs)
}

// endTask consumes the remaining pairs without waiting.
func (b *orderedBuffer) endTask() {
	if len(b.pairs) > 0 {
		pairs := slices.Clone(b.pairs)
		b.pairs = b.pairs[:0]
		b.task.DeferInSequence(func() error { return b.consume(pairs) })
	}
}
