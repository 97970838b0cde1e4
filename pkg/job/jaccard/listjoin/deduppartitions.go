package listjoin

// A partitioned join emits pairs in order of A, so every pair that could drop a row precedes the
// pairs in which that row is A. The only state is therefore one bit per row. The drops are then
// sorted by row, and become results.
//
// A cluster of near duplicates has far more pairs than rows. To limit them, exact duplicates within
// a block are excluded, the sets kept so far are joined first, and each pass is short and excludes
// the rows dropped before it. If that still costs more than the block join, it is abandoned.

import (
	"errors"

	"mrkit/pkg/job/jaccard/similarity"
)

type rowBitset []uint64

func (s rowBitset) contains(row uint32) bool { return s[row/64]>>(row%64)&1 != 0 }
func (s rowBitset) add(row uint32)           { s[row/64] |= 1 << (row % 64) }

// deduplicateByPartitions emits the results of undecided, the collection's last pages. If isDone is false
// and err is nil, it has emitted nothing, and the block join must continue.
func (d *deduplicator) deduplicateByPartitions(
	reference, undecided []page, emit func([]similarity.DedupResult) error,
) (isDone bool, err error) {
	if d.rowCount/8 > max(d.memoryPlan.droppedRows.Bytes, 1<<20) {
		return false, nil
	}
	blocks := d.groupIntoBlocks(undecided)
	duplicates, distinct, err := d.findExactDuplicates(blocks)
	if err != nil {
		return false, err
	}
	d.freeJoinMemory()
	drops, err := similarity.NewPairSorter(d.memoryPlan.dropSorter)
	if err != nil {
		return false, err
	}
	defer drops.Close()
	kept := sumFootprints(reference).add(sumFootprints(d.keptSets.pages))
	blockJoinCost := d.estimateBlockJoinCost(kept, distinct, true)
	d.droppedRows = duplicates
	sources := []pageStore{{d.sets.data, reference}, d.keptSets, {d.sets.data, undecided}}
	join, err := d.partitionIfCheaper(sources, blockJoinCost, 2)
	if join != nil {
		isDone, err = join.findDrops(int(undecided[0].firstRow), blockJoinCost, drops)
		join.close()
	}
	d.droppedRows = nil
	if err := errors.Join(err, d.allocateBuffers()); err != nil || !isDone {
		return false, err
	}
	return true, d.emitResults(blocks, drops, emit)
}

// findExactDuplicates returns the rows whose set equals an earlier one in its block, and the
// estimated footprint of the other sets.
func (d *deduplicator) findExactDuplicates(blocks [][]page) (duplicates rowBitset, distinct footprint, err error) {
	duplicates = make(rowBitset, d.rowCount/64+1)
	for _, block := range blocks {
		handles, err := d.beginBlock(block)
		if err != nil {
			return nil, distinct, err
		}
		for _, result := range d.results {
			if !result.IsKept() {
				duplicates.add(result.Row)
			}
		}
		total := sumFootprints(block)
		distinct = distinct.add(footprint{
			arenaLength:  total.arenaLength * len(handles) / total.setCount,
			setCount:     len(handles),
			postingCount: total.postingCount * len(handles) / total.setCount,
		})
	}
	return duplicates, distinct, nil
}

func swapRows(pair similarity.Pair) similarity.Pair {
	return similarity.Pair{A: pair.B, B: pair.A, Similarity: pair.Similarity}
}

// findDrops adds to drops, for each dropped row from firstUndecided on, a pair whose A is that row
// and whose B is its kept row. It gives up once it has cost half of blockJoinCost.
func (p *partitionedJoin) findDrops(
	firstUndecided, blockJoinCost int, drops *similarity.PairSorter,
) (isDone bool, err error) {
	p.maxPairsPerPass = max(1, p.maxPairsPerPass/4)
	recordDrops := func(pairs []similarity.Pair) error {
		for _, pair := range pairs {
			if !p.droppedRows.contains(pair.A) && !p.droppedRows.contains(pair.B) {
				p.droppedRows.add(pair.B)
				drops.Add(swapRows(pair))
			}
		}
		return drops.Err()
	}
	for from := 0; from < p.rowCount && err == nil; {
		isFirstPassOfPhase := from == 0 || from == firstUndecided
		if p.costSoFar > blockJoinCost/2 && !isFirstPassOfPhase && !p.tuning.alwaysUsePartitions {
			return false, nil
		}
		// The first phase joins the kept rows with the undecided rows, and the second those with each other.
		isSelfJoin := from >= firstUndecided
		rows := rowRange{from, firstUndecided}
		if isSelfJoin {
			rows.to = p.rowCount
		}
		from, _, err = p.runPass(rows, func(pages []page) joinSides {
			kept, undecided := splitPagesAtRow(pages, firstUndecided)
			if isSelfJoin {
				return joinSides{left: undecided, isSelfJoin: true}
			}
			return joinSides{left: kept, right: undecided}
		}, recordDrops)
	}
	return err == nil, err
}

// emitResults merges the sorted drops into the results of blocks.
func (d *deduplicator) emitResults(
	blocks [][]page, drops *similarity.PairSorter, emit func([]similarity.DedupResult) error,
) error {
	d.results = d.results[:0]
	// advanceToRow emits blocks until the current one contains row, or none is left.
	advanceToRow := func(row int) (err error) {
		for err == nil && (len(d.results) == 0 || row >= int(d.firstRow)+len(d.results)) {
			if len(d.results) > 0 {
				d.resolveExactDuplicates()
				err = emit(d.results)
			}
			if err != nil || len(blocks) == 0 {
				break
			}
			_, err = d.beginBlock(blocks[0])
			blocks = blocks[1:]
		}
		return err
	}
	err := drops.EmitSorted(d.rowCount, func(pairs []similarity.Pair) error {
		for _, pair := range pairs {
			if err := advanceToRow(int(pair.A)); err != nil {
				return err
			}
			d.dropRow(swapRows(pair))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return advanceToRow(d.rowCount)
}
