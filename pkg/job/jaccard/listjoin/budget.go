package listjoin

import (
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/job/jaccard/ranking"
)

// A collectionMemoryPlan divides the budget of a collection.
type collectionMemoryPlan struct {
	sets        memory.Budget
	setBuilders memory.Budget
	blockJoin   joinBudget

	// For a partitioned join:
	partitionBuffers memory.Budget
	partitionedSets  memory.Budget // zero bytes, because they are written only if the sets do not fit
	partitionJoin    joinBudget
	pairSorter       memory.Budget

	// For deduplication:
	keptSets    memory.Budget
	droppedRows memory.Budget
	dropSorter  memory.Budget
}

// A joinBudget is the memory for joining two blocks.
type joinBudget struct{ blocks, pairs, scratch memory.Budget }

func newCollectionMemoryPlan(budget memory.Budget) (m collectionMemoryPlan) {
	plan := budget.NewPlan()
	m.sets = plan.Reserve(10)

	building := plan.NewPhase()
	building.Reserve(ranking.RetainedPercent)
	m.setBuilders = building.Reserve(55)

	joining := plan.NewPhase()
	m.keptSets = joining.Reserve(4)
	m.droppedRows = joining.Reserve(5)

	byBlocks := joining.NewPhase()
	m.blockJoin = joinBudget{blocks: byBlocks.Reserve(55), pairs: byBlocks.Reserve(18), scratch: byBlocks.Reserve(8)}

	// While dropSorter is read, blockJoin is allocated again, but its pairs and scratch stay untouched.
	partitioned := joining.NewPhase()
	m.partitionedSets = partitioned.Reserve(0)
	m.dropSorter = partitioned.Reserve(7)
	m.partitionBuffers = partitioned.NewPhase().Reserve(45)

	passes := partitioned.NewPhase()
	m.partitionJoin = joinBudget{blocks: passes.Reserve(39), pairs: passes.Reserve(12), scratch: passes.Reserve(6)}
	m.pairSorter = passes.Reserve(12)
	return m
}

// maxBlockBytes keeps set handles and posting indexes within 32 bits.
const maxBlockBytes = 6 << 30

// bytesPerBlock returns the memory for each of the two blocks.
func (b joinBudget) bytesPerBlock() int { return min(maxBlockBytes, b.blocks.Bytes/2) }

// A listMemoryPlan divides the budget of a ListJoiner.
type listMemoryPlan struct{ postingPool, scratch, pairs memory.Budget }

func newListMemoryPlan(budget memory.Budget) listMemoryPlan {
	plan := budget.NewPlan()
	return listMemoryPlan{postingPool: plan.Reserve(30), scratch: plan.Reserve(30), pairs: plan.Reserve(30)}
}
