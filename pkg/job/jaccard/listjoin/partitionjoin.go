package listjoin

// A pass joins every partition for a range of rows A, and sorts the pairs externally. A pass that
// finds too many pairs shortens its range, and the next pass starts at the new end. So the temporary
// files are proportional to the input, and the number of passes to the output.

import (
	"errors"

	"mrkit/pkg/job/jaccard/similarity"
)

// emitPairs is Collection.FindPairs for a partitioned collection.
func (p *partitionedJoin) emitPairs(emit func([]similarity.Pair) error) error {
	rows := rowRange{max(0, p.referenceRowCount), p.rowCount}
	for rows.from < p.rowCount {
		endRow, pairCount, err := p.runPass(rows, p.splitByReference, emit)
		if err != nil {
			return err
		}
		windowSize := nextWindowSize(endRow-rows.from, min(pairCount, p.maxPairsPerPass), p.maxPairsPerPass)
		rows = rowRange{endRow, min(p.rowCount, endRow+windowSize)}
	}
	return nil
}

var errPairLimit = errors.New("the pass has exceeded maxPairsPerPass")

// runPass emits, in order, the pairs whose A is in [rows.from, endRow), where rows.from < endRow ≤ rows.to.
// pairCount includes the pairs that it found beyond endRow. The partitions of rare tokens come first,
// so a cluster of near duplicates shortens the range before the partitions that own none of its pairs.
func (p *partitionedJoin) runPass(
	rows rowRange, selectSides func([]page) joinSides, emit func([]similarity.Pair) error,
) (endRow, pairCount int, err error) {
	sorter, err := similarity.NewPairSorter(p.memoryPlan.pairSorter)
	if err != nil {
		return 0, 0, err
	}
	defer sorter.Close()
	for _, partition := range p.partitions {
		p.joiner.partitionTokens = partition.tokens
		// Each partition may add an equal fraction of the limit, even if earlier ones have reached it.
		pairLimit := max(p.maxPairsPerPass, pairCount+p.maxPairsPerPass/len(p.partitions))
		sides := selectSides(partition.pages)
		err := p.joinBlocks(&pageStore{data: p.data}, sides, rows, func(pairs []similarity.Pair) error {
			for _, pair := range pairs {
				sorter.Add(pair)
			}
			pairCount += len(pairs)
			if lastRow := int(pairs[len(pairs)-1].A); pairCount > pairLimit && lastRow > rows.from {
				rows.to = lastRow
				return errPairLimit
			}
			return sorter.Err()
		})
		if err != nil && !errors.Is(err, errPairLimit) {
			return 0, 0, err
		}
	}
	p.costSoFar += p.costPerPass + pairSortCost*pairCount
	return rows.to, pairCount, sorter.EmitSorted(rows.to, emit)
}
