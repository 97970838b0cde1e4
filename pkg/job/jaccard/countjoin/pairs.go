package countjoin

import (
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard/similarity"
)

// FindPairs emits every matching pair, in batches, ordered by A and then B. In a self-join A < B; otherwise B is in
// the reference and A is not. A batch is valid only during the call.
//
// The pairs of one block are found in that order. Those of several blocks are sorted externally.
func (j *Join) FindPairs(emit func([]similarity.Pair) error) error {
	indexed := j.Prefixes.pages
	if j.ReferenceRowCount != similarity.NoReference {
		indexed, _ = j.Prefixes.splitPages(j.ReferenceRowCount)
	}
	blocks := j.groupIntoBlocks(indexed, 0)
	if len(blocks) <= 1 {
		return j.emitPairsByBlock(blocks, emit)
	}
	sorter, err := similarity.NewPairSorter(j.newMemoryPlan().results)
	if err != nil {
		return err
	}
	defer sorter.Close()
	err = j.emitPairsByBlock(blocks, func(pairs []similarity.Pair) error {
		for _, pair := range pairs {
			sorter.Add(pair)
		}
		return sorter.Err()
	})
	if err != nil {
		return err
	}
	return sorter.EmitSorted(j.Prefixes.rowCount, emit)
}

func (j *Join) emitPairsByBlock(blocks [][]page, emit func([]similarity.Pair) error) error {
	return j.forEachBlock(blocks, func(index *Index, probes []page) error {
		if j.ReferenceRowCount != similarity.NoReference {
			_, probes = j.Prefixes.splitPages(j.ReferenceRowCount)
		}
		return j.forEachPage(probes, func() func(*parallel.Task, page) error {
			matcher := j.newMatcher(index)
			buffer := &orderedBuffer{verifier: matcher.verifier, consume: emit}
			addPair := buffer.add
			addPairsOfRow := func(row uint32, prefix Prefix) error {
				return matcher.forEachMatch(row, prefix, nil, addPair)
			}
			return func(task *parallel.Task, p page) error {
				buffer.task = task
				defer buffer.endTask()
				return matcher.pages.forEachPrefix(j.Prefixes, p, addPairsOfRow)
			}
		})
	})
}
