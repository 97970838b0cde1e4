package listjoin

// A partition is a range of tokens, with a copy of each set that has one of them in its prefix. It
// owns the pairs whose first shared token is in its range, so partitions are joined independently.
// Each is sized to fit one block. One that a frequent token makes larger is joined block by block.
//
// A set is copied up to once per prefix token, which for long sets can cost more than a block
// nested-loop join. So both costs are estimated first. The unit is the time to write and group one posting.

import (
	"math"
	"sort"

	"mrkit/pkg/engine/spill"
	"mrkit/pkg/job/jaccard/similarity"
)

const (
	pairSortCost = 12
	// arenaElementsPerCost is how many are written to a partition, or read back, in one unit of cost.
	arenaElementsPerCost = 20

	// minPartitionBufferBytes keeps the pages large, and so their list short.
	minPartitionBufferBytes = 64 << 10
	// maxPartitionCount may be exceeded up to twofold, because histogram bins do not fill partitions exactly.
	maxPartitionCount = 1024
)

// indexingCost is the cost of building the posting lists of these sets once.
func (f footprint) indexingCost() int { return f.setCount + f.postingCount }

// estimateBlockJoinCost returns the cost of joining others with reference and, in a self-join, with themselves.
func (c *Collection) estimateBlockJoinCost(reference, nonReference footprint, isSelfJoin bool) int {
	blockBytes := max(1, c.memoryPlan.blockJoin.bytesPerBlock())
	referenceBlocks, otherBlocks := ceilDiv(reference.bytes(), blockBytes), ceilDiv(nonReference.bytes(), blockBytes)
	return nonReference.indexingCost()*(referenceBlocks+similarity.BoolToInt(isSelfJoin)*otherBlocks) +
		reference.indexingCost()*otherBlocks
}

// A partitionedJoin holds the partitions of a collection, in token order.
type partitionedJoin struct {
	*Collection
	partitions      []partition
	data            *spill.Spool[uint32] // the pages of all partitions
	maxPairsPerPass int
	costPerPass     int
	costSoFar       int
}

type partition struct {
	tokens tokenRange
	pages  []page
}

// partitionIfCheaper partitions the sets of sources, and allocates the memory to join them, if that
// and passCount passes cost less than blockJoinCost. Otherwise it returns nil.
func (c *Collection) partitionIfCheaper(
	sources []pageStore, blockJoinCost, passCount int,
) (*partitionedJoin, error) {
	var pages []page
	for _, source := range sources {
		pages = append(pages, source.pages...)
	}
	total := sumFootprints(pages)
	if c.tuning.alwaysUsePartitions && total.bytes() > c.memoryPlan.blockJoin.bytesPerBlock() {
		blockJoinCost = math.MaxInt
	}
	minCost := (passCount + 2) * total.indexingCost()
	if c.isNaive || blockJoinCost <= minCost || !c.fitsPartitionBlocks(pages) {
		return nil, nil
	}
	join := &partitionedJoin{Collection: c, maxPairsPerPass: c.tuning.maxPairsPerSet * total.setCount}
	histogram, err := join.buildHistogram(sources)
	if err != nil {
		return nil, err
	}
	join.planPartitions(histogram, total.setCount)
	if join.costSoFar+passCount*join.costPerPass >= blockJoinCost {
		return nil, nil
	}
	join.data, err = spill.NewSpool[uint32](c.memoryPlan.partitionedSets)
	if err != nil {
		return nil, err
	}
	err = join.writePartitions(sources)
	if err == nil {
		pages = pages[:0]
		for _, partition := range join.partitions {
			pages = append(pages, partition.pages...)
		}
		err = c.allocateJoinMemory(pages, c.memoryPlan.partitionJoin)
	}
	if err != nil {
		join.close()
		return nil, err
	}
	return join, nil
}

// fitsPartitionBlocks reports whether each page fits a block of a partitioned join, which is smaller.
func (c *Collection) fitsPartitionBlocks(pages []page) bool {
	_, err := c.computeBlockCapacity(pages, c.memoryPlan.partitionJoin.bytesPerBlock())
	return err == nil
}

// close frees the partitions, but not the collection.
func (p *partitionedJoin) close() {
	p.data.Close()
	p.freeJoinMemory()
	p.joiner.partitionTokens = tokenRange{}
}

// A tokenHistogram holds the footprint that each bin of tokens would have as a partition. The bins
// are logarithmic, and narrowest at the most frequent tokens.
type tokenHistogram [binCount]footprint

const binCount = 32<<8 + 1

func (p *partitionedJoin) findBin(token uint32) int {
	distance := float32(uint32(p.joiner.tokenLimit) - token)
	return binCount - 1 - int((math.Float32bits(distance)-math.Float32bits(1))>>15)
}

func (p *partitionedJoin) buildHistogram(sources []pageStore) (*tokenHistogram, error) {
	const histogramBytes = 24 * binCount
	var workerHistograms []*tokenHistogram
	err := p.forEachSet(sources, p.computeReaderCount(sources, histogramBytes), func() setVisitor {
		histogram := new(tokenHistogram)
		workerHistograms = append(workerHistograms, histogram)
		addSet := func(encodedSet setArena, prefix []uint32) error {
			previousBin := -1
			for _, token := range prefix {
				bin := p.findBin(token)
				copyCount := similarity.BoolToInt(bin != previousBin)
				histogram[bin] = histogram[bin].add(footprint{copyCount * len(encodedSet), copyCount, 1})
				previousBin = bin
			}
			return nil
		}
		return setVisitor{visitSet: addSet, endTask: func() error { return nil }}
	})
	sum := new(tokenHistogram)
	for _, histogram := range workerHistograms {
		for bin := range histogram {
			sum[bin] = sum[bin].add(histogram[bin])
		}
	}
	return sum, err
}

// planPartitions groups consecutive bins into partitions. It sets costPerPass, and sets costSoFar to
// the cost of writing the partitions.
func (p *partitionedJoin) planPartitions(histogram *tokenHistogram, setCount int) {
	var total footprint
	for bin := range histogram {
		total = total.add(histogram[bin])
	}
	p.costSoFar = setCount + total.arenaLength/arenaElementsPerCost

	partitionLimit := min(maxPartitionCount, max(16, p.memoryPlan.partitionBuffers.Bytes/minPartitionBufferBytes))
	// A block's capacity has the proportions of the average partition, so leave a margin.
	blockBytes := p.memoryPlan.partitionJoin.bytesPerBlock()
	targetBytes := max(blockBytes*3/4, total.bytes()/partitionLimit)
	var current footprint
	from := uint32(0)
	for bin := range histogram {
		current = current.add(histogram[bin])
		if bin < binCount-1 && (current.setCount == 0 || current.add(histogram[bin+1]).bytes() <= targetBytes) {
			continue
		}
		to := uint32(sort.Search(p.joiner.tokenLimit, func(token int) bool { return p.findBin(uint32(token)) > bin }))
		p.partitions = append(p.partitions, partition{tokens: tokenRange{from, to}})
		blockCount := ceilDiv(current.bytes(), max(1, blockBytes))
		p.costPerPass += current.indexingCost()*blockCount + current.arenaLength/arenaElementsPerCost
		current = footprint{}
		from = to
	}
}
