package countjoin

import (
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard/similarity"
)

// FindClusters emits a result for every row, in order and in batches, whose KeptRow is the first row of its connected
// component. There must be no reference. A batch is valid only during the call.
func (j *Join) FindClusters(emit func([]similarity.DedupResult) error) error {
	rowCount := j.Prefixes.rowCount
	components, err := NewComponents(j.newMemoryPlan().results)
	if err != nil {
		return err
	}
	defer components.Close()
	if err := components.CheckRowCount(rowCount); err != nil {
		return err
	}
	const runLengthBytes = 4
	err = j.forEachBlock(j.groupIntoBlocks(j.Prefixes.pages, runLengthBytes), func(index *Index, probes []page) error {
		return j.connectBlock(index, probes, components)
	})
	if err != nil {
		return err
	}
	return components.EmitClusters(rowCount, emit)
}

// connectBlock verifies only the candidates that are not yet connected.
func (j *Join) connectBlock(index *Index, probes []page, components *Components) error {
	if err := allocate(&index.runLengths, len(index.postings)); err != nil {
		return err
	}
	connectPair := func(pair similarity.Pair) error {
		components.Connect(pair.A, pair.B)
		return nil
	}
	return j.forEachPage(probes, func() func(*parallel.Task, page) error {
		matcher := j.newMatcher(index)
		matcher.components = components
		connectRow := func(row uint32, prefix Prefix) error {
			isUnconnected := func(partner uint32) bool {
				return components.FindFirstRow(row) != components.FindFirstRow(partner)
			}
			return matcher.forEachMatch(row, prefix, isUnconnected, connectPair)
		}
		return func(_ *parallel.Task, p page) error {
			return matcher.pages.forEachPrefix(j.Prefixes, p, connectRow)
		}
	})
}
