package listjoin

import (
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/jaccard/ranking"
	"mrkit/pkg/job/jaccard/similarity"
)

// A Collection serves one call of FindPairs or Deduplicate.
type Collection struct {
	// IsTentative makes FindPairs fail with ErrManyPairs if a block's pairs overflow the pair buffer. It leaves the
	// documents open for another join, so the budget must exclude what they retain.
	IsTentative bool

	predicate  similarity.Predicate
	isNaive    bool
	tuning     tuning
	jobs       int
	memoryPlan collectionMemoryPlan

	documents         *ranking.Documents
	rowCount          int // set by buildSets
	referenceRowCount int // the rows below this are the reference
	sets              pageStore

	joiner      *joiner
	slots       [2]blockSlot
	isZeroCopy  bool // the joiner's arena is the memory of c.sets itself
	pairs       pairBuffer
	droppedRows rowBitset // if not nil, these rows are skipped when sets are loaded
	freeFuncs   []func()  // for freeJoinMemory

	comparisonCount int64 // pairs whose overlap was computed
}

// NewCollection returns the collection of documents, whose memory it reuses. Close it when done.
func NewCollection(documents *ranking.Documents, options similarity.JoinOptions) *Collection {
	return &Collection{
		predicate:         options.Predicate,
		isNaive:           options.ComparesAllPairs(),
		tuning:            defaultTuning,
		jobs:              max(1, options.Budget.Jobs),
		memoryPlan:        newCollectionMemoryPlan(options.Budget),
		documents:         documents,
		referenceRowCount: options.ReferenceRowCount,
	}
}

// Close frees the memory and the files.
func (c *Collection) Close() {
	c.freeJoinMemory()
	c.sets.close()
}

// ComparisonCount returns the number of pairs whose overlap was computed.
func (c *Collection) ComparisonCount() int64 { return c.comparisonCount }

// buildSets converts the documents to pages of sets, and frees the documents. It omits sets that
// cannot match anything, except that keepUnmatchable keeps those outside the reference.
func (c *Collection) buildSets(keepUnmatchable bool) error {
	if !c.IsTentative {
		defer c.documents.Close()
	}
	c.rowCount = c.documents.RowCount()
	tokenLimit, err := c.documents.AssignRanks()
	if err != nil {
		return err
	}
	c.joiner = newJoiner(c.predicate, c.isNaive, c.tuning, c.jobs)
	c.joiner.tokenLimit = tokenLimit
	if err := c.sets.open(c.memoryPlan.sets); err != nil {
		return err
	}
	return c.documents.ForEachSet(c.memoryPlan.setBuilders, func() ranking.SetVisitor {
		builder := &setBuilder{Collection: c, keepUnmatchable: keepUnmatchable, pages: c.newPageBuilder()}
		return ranking.SetVisitor{VisitSet: builder.addSet, EndBatch: builder.flushPages}
	})
}

// A setBuilder is one worker of buildSets.
type setBuilder struct {
	*Collection
	keepUnmatchable bool
	pages           *pageBuilder
}

func (b *setBuilder) addSet(row uint32, tokens []uint32, size int) {
	if b.keepUnmatchable && int(row) >= b.referenceRowCount || b.canMatch(len(tokens), size) {
		b.pages.addSet(tokens, size, row)
	}
}

func (b *setBuilder) flushPages(task *parallel.Task) error {
	var copySets func()
	err := task.RunInSequence(func() (err error) {
		copySets, err = b.pages.flushDeferred(&b.sets)
		return err
	})
	if err == nil {
		copySets()
	}
	return err
}

// canMatch is false for an empty set, and for one whose prefix is all singletons.
func (b *setBuilder) canMatch(tokenCount, size int) bool {
	return size > 0 && (b.isNaive || b.pages.prefixes.countPrefixTokens(tokenCount, size) > 0)
}
