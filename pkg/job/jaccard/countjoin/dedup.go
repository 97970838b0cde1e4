package countjoin

// Each kept row, in order, drops the later rows that it matches. A dropped row does not probe, so a cluster of near
// duplicates takes linear time.
//
// Whether a row is kept depends on all earlier rows, so workers probe speculatively, and their matches are committed
// in row order: those of a row that has been dropped by then are discarded. A worker also claims each row that it
// matches, and a claimed row does not speculate. If it turns out to be kept, it probes during the commit.

import (
	"errors"
	"slices"
	"sync/atomic"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/job/jaccard/similarity"
)

// The states of a row in the current block.
const (
	undecided = iota
	claimed
	dropped
)

// dedupBytesPerRow covers a result and a state.
const dedupBytesPerRow = 16 + 4

// A blockDeduplicator decides the rows of one block.
type blockDeduplicator struct {
	join      *Join
	index     *Index
	keptFlags *spill.Spool[bool] // of the rows between the reference and the block
	results   []similarity.DedupResult
	states    []atomic.Uint32

	commitMatcher *matcher
}

// Deduplicate emits a result for every row outside the reference, in order and in batches. A row is dropped for the
// earliest kept row before it that it matches, and kept if there is none. The rows of the reference count as kept.
// A batch is valid only during the call.
func (j *Join) Deduplicate(emit func([]similarity.DedupResult) error) error {
	keptFlags, err := spill.NewSpool[bool](j.newMemoryPlan().results)
	if err != nil {
		return err
	}
	defer keptFlags.Close()
	reference, others := j.Prefixes.splitPages(j.ReferenceRowCount)
	return j.forEachBlock(j.groupIntoBlocks(others, 0), func(index *Index, probes []page) error {
		if j.OmitsSelfJoin {
			probes = reference
		}
		d := &blockDeduplicator{join: j, index: index, keptFlags: keptFlags, commitMatcher: j.newMatcher(index)}
		err := errors.Join(allocate(&d.results, len(index.summaries)), allocate(&d.states, len(index.summaries)))
		defer memory.Free(d.results)
		defer memory.Free(d.states)
		if err == nil {
			err = d.decideRows(probes)
		}
		if err == nil {
			err = d.storeKeptFlags()
		}
		if err != nil {
			return err
		}
		return emit(d.results)
	})
}

func (d *blockDeduplicator) decideRows(probes []page) error {
	for i, summary := range d.index.summaries {
		row, size := d.index.firstRow+uint32(i), max(1, int(summary.Size))
		d.results[i] = similarity.DedupResult{Row: row}
		if !summary.IsDropped {
			d.results[i].KeptRow = row
			d.results[i].Similarity = d.join.Predicate.ComputeSimilarity(size, size, size)
		}
	}
	return d.join.forEachPage(probes, func() func(*parallel.Task, page) error {
		worker := &dedupWorker{blockDeduplicator: d, matcher: d.join.newMatcher(d.index)}
		worker.buffer = orderedBuffer{verifier: worker.matcher.verifier, consume: d.commitPairs}
		return worker.probePage
	})
}

func (d *blockDeduplicator) storeKeptFlags() error {
	var flags []bool
	for results := range slices.Chunk(d.results, maxPageRowCount) {
		flags = flags[:0]
		for _, result := range results {
			flags = append(flags, result.IsKept())
		}
		if err := d.keptFlags.Append(flags); err != nil {
			return err
		}
	}
	return nil
}

// getState takes a row of the block, or an earlier row that is kept.
func (d *blockDeduplicator) getState(row uint32) uint32 {
	if row < d.index.firstRow {
		return undecided
	}
	return d.states[row-d.index.firstRow].Load()
}

func (d *blockDeduplicator) isNotDropped(row uint32) bool { return d.getState(row) != dropped }

// commitPairs applies speculative matches. A pair of a row with itself stands for the matches of a claimed row.
func (d *blockDeduplicator) commitPairs(pairs []similarity.Pair) (err error) {
	for i := 0; i < len(pairs) && err == nil; i++ {
		switch pair := pairs[i]; {
		case d.getState(pair.A) == dropped || d.getState(pair.B) == dropped:
		case pair.A == pair.B:
			err = d.probeDuringCommit(pair.A)
		default:
			d.dropRow(pair)
		}
	}
	return err
}

// dropRow drops pair.B as a duplicate of pair.A.
func (d *blockDeduplicator) dropRow(pair similarity.Pair) {
	rowIndex := pair.B - d.index.firstRow
	d.results[rowIndex] = similarity.DedupResult{Row: pair.B, KeptRow: pair.A, Similarity: pair.Similarity}
	d.states[rowIndex].Store(dropped)
}

func (d *blockDeduplicator) probeDuringCommit(keptRow uint32) error {
	pages, _ := d.join.Prefixes.splitPages(int(keptRow) + 1)
	ownPage := pages[len(pages)-1]
	return d.commitMatcher.pages.forEachPrefix(d.join.Prefixes, ownPage, func(row uint32, prefix Prefix) error {
		if row != keptRow {
			return nil
		}
		return d.commitMatcher.forEachMatch(row, prefix, d.isNotDropped, func(pair similarity.Pair) error {
			d.dropRow(pair)
			return nil
		})
	})
}

// A dedupWorker probes speculatively.
type dedupWorker struct {
	*blockDeduplicator
	matcher     *matcher
	buffer      orderedBuffer
	flagsBuffer []bool
}

func (w *dedupWorker) probePage(task *parallel.Task, p page) (err error) {
	w.buffer.task = task
	defer w.buffer.endTask()
	var keptFlags []bool
	if start := p.firstRow - max(0, w.join.ReferenceRowCount); start >= 0 && start < w.keptFlags.Len() {
		keptFlags, err = w.keptFlags.View(start, start+p.rowCount, &w.flagsBuffer)
		if err != nil {
			return err
		}
	}
	return w.matcher.pages.forEachPrefix(w.join.Prefixes, p, func(row uint32, prefix Prefix) error {
		switch state := w.getState(row); {
		case state == dropped || keptFlags != nil && !keptFlags[int(row)-p.firstRow]:
			return nil
		case state == claimed:
			return w.buffer.add(similarity.Pair{A: row, B: row})
		default:
			return w.matcher.forEachMatch(row, prefix, w.isNotDropped, w.claimRow)
		}
	})
}

func (w *dedupWorker) claimRow(pair similarity.Pair) error {
	w.states[pair.B-w.index.firstRow].CompareAndSwap(undecided, claimed)
	return w.buffer.add(pair)
}
