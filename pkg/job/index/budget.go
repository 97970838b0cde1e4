package index

import "mrkit/pkg/engine/memory"

// buildMemoryPlan divides the budget of a build.
type buildMemoryPlan struct {
	docLengths, docIDs, terms, blockOffsets memory.Budget // the builder's spools
	inverters                               memory.Budget
	documentSorter, listSorter              memory.Budget
}

func newBuildMemoryPlan(budget memory.Budget, needsDocumentSorter bool) buildMemoryPlan {
	whole := budget.NewPlan()
	plan := buildMemoryPlan{
		docLengths:   whole.Reserve(2),
		docIDs:       whole.Reserve(2),
		terms:        whole.Reserve(2),
		blockOffsets: whole.Reserve(2),
		inverters:    whole.Reserve(12),
	}
	if needsDocumentSorter {
		plan.documentSorter = whole.Reserve(36)
		plan.listSorter = whole.Reserve(36)
	} else {
		plan.listSorter = whole.Reserve(72)
	}
	return plan
}

// poolMemoryPlan divides the budget of a ReaderPool.
type poolMemoryPlan struct {
	readers   memory.Budget
	longQuery memory.Budget // used by one Reader at a time; see querymemory.go
	listCache memory.Budget
	output    memory.Budget
}

func newPoolMemoryPlan(budget memory.Budget) poolMemoryPlan {
	whole := budget.NewPlan()
	return poolMemoryPlan{
		readers:   whole.Reserve(25),
		longQuery: whole.Reserve(40),
		listCache: whole.Reserve(30),
		output:    whole.Reserve(5),
	}
}

// readerMemoryPlan divides the budget of one Reader.
type readerMemoryPlan struct {
	pageCache, docLengthCache, ranking, shortQuery memory.Budget
}

func newReaderMemoryPlan(budget memory.Budget) readerMemoryPlan {
	whole := budget.NewPlan()
	return readerMemoryPlan{
		pageCache:      whole.Reserve(20),
		docLengthCache: whole.Reserve(30),
		ranking:        whole.Reserve(45),
		shortQuery:     whole.Reserve(2),
	}
}
