package similarity

import (
	"fmt"

	"mrkit/pkg/engine/memory"
)

// NoReference is the ReferenceRowCount of a self-join.
const NoReference = -1

// JoinOptions configures a join of sets, which are numbered from row 0.
type JoinOptions struct {
	Predicate Predicate
	IsNaive   bool // verify every pair, with no filter
	// The rows below ReferenceRowCount are the reference: they are joined with later rows, but not with each other.
	ReferenceRowCount int
	Budget            memory.Budget
	Progress          *Progress
}

// ComparesAllPairs is also true at a threshold of 0, which disjoint sets reach, and the prefix filter would miss.
func (o JoinOptions) ComparesAllPairs() bool {
	return o.IsNaive || o.Predicate.Threshold.Numerator == 0
}

// Pair is two rows that match.
type Pair struct {
	A, B       uint32
	Similarity float64
}

// SortKey orders pairs by A and then B.
func (p Pair) SortKey() uint64 { return uint64(p.A)<<32 | uint64(p.B) }

// A DedupResult names the kept row that represents a row. For a kept row, that is the row itself.
type DedupResult struct {
	Row, KeptRow uint32
	Similarity   float64
}

// IsKept reports whether the row represents itself.
func (r DedupResult) IsKept() bool { return r.KeptRow == r.Row }

// MinDocumentLimitBytes is the memory that one document may always use, however small the budget.
const MinDocumentLimitBytes = 4 << 20

// NewLongDocumentError describes a document that does not fit in memory.
func NewLongDocumentError(requiredBytes int) error {
	return fmt.Errorf("one document needs %d MiB, which exceeds the memory reserved for it; "+
		"increase --mem, or shorten documents with --first", ceilDiv(requiredBytes, 1<<20))
}
