package ranking

import (
	"slices"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard/similarity"
)

// A SetVisitor is one worker of ForEachSet.
type SetVisitor struct {
	// VisitSet receives a document's distinct tokens in ascending order. size also counts its singletons.
	VisitSet func(row uint32, tokens []uint32, size int)
	// EndBatch follows each batch of consecutive rows. The tasks are in row order.
	EndBatch func(*parallel.Task) error
}

// ForEachSet visits every document, after AssignRanks. budget covers a copy of the tokens in each visitor.
// newVisitor may be called concurrently.
func (d *Documents) ForEachSet(budget memory.Budget, newVisitor func() SetVisitor) error {
	const bytesPerToken = 8 // in the reader and in the visitor
	const minBytes, maxBytes = similarity.MinDocumentLimitBytes, 6 << 30
	return parallel.Pool{Jobs: max(1, budget.Jobs)}.ForEach(d.countBatches(), func() func(*parallel.Task) error {
		reader, visitor := batchReader{}, newVisitor()
		return func(task *parallel.Task) error {
			batchBytes := bytesPerToken * d.getBatchLength(task.Sequence)
			if batchBytes > max(min(budget.Bytes, maxBytes), minBytes) {
				return similarity.NewLongDocumentError(batchBytes)
			}
			if batchBytes > budget.BytesPerJob(minBytes, maxBytes) {
				// Only one worker at a time may hold buffers this large.
				defer func() { reader, visitor = batchReader{}, newVisitor() }()
				if err := task.WaitForPredecessors(); err != nil {
					return err
				}
			}
			remaining, row, err := reader.readBatch(d, task.Sequence)
			if err != nil {
				return err
			}
			for ; len(remaining) > 0; row++ {
				document := remaining[:slices.Index(remaining, EndOfDocument)]
				remaining = remaining[len(document)+1:]
				tokens, size := makeSet(document)
				visitor.VisitSet(uint32(row), tokens, size)
			}
			return visitor.EndBatch(task)
		}
	})
}

// makeSet returns the distinct tokens of document, sorted in its storage. size also counts the singletons.
func makeSet(document []uint32) (tokens []uint32, size int) {
	tokenCount := 0
	for _, token := range document {
		document[tokenCount] = token
		if token != Singleton {
			tokenCount++
		}
	}
	tokens = SortDistinct(document[:tokenCount])
	return tokens, len(tokens) + len(document) - tokenCount
}

// SortDistinct sorts tokens in place, and removes duplicates.
func SortDistinct(tokens []uint32) []uint32 {
	const maxInsertionSortLength = 32
	if len(tokens) > maxInsertionSortLength {
		slices.Sort(tokens)
		return slices.Compact(tokens)
	}
	// An insertion sort that never leaves its inner loop early has no branch to mispredict.
	for i, largest := range tokens {
		for k, token := range tokens[:i] {
			tokens[k], largest = min(token, largest), max(token, largest)
		}
		tokens[i] = largest
	}
	return slices.Compact(tokens)
}
