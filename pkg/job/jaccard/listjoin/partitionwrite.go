package listjoin

import (
	"cmp"
	"slices"
	"sync"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
)

// writePartitions copies each set of sources to the partitions of its prefix tokens.
func (p *partitionedJoin) writePartitions(sources []pageStore) error {
	var partitionByBin [binCount]uint16
	for i, partition := range p.partitions {
		if tokens := partition.tokens; tokens.from < tokens.to {
			for bin := p.findBin(tokens.from); bin <= p.findBin(tokens.to-1); bin++ {
				partitionByBin[bin] = uint16(i)
			}
		}
	}
	const maxPartitionBufferBytes = 256 << 10
	jobs := p.computeReaderCount(sources, len(p.partitions)*minPartitionBufferBytes)
	bufferCount := jobs * len(p.partitions)
	bufferLength := min(p.memoryPlan.partitionBuffers.Bytes/bufferCount, maxPartitionBufferBytes) / 4
	buffers, err := memory.Alloc[uint32](bufferCount * bufferLength)
	if err != nil {
		return err
	}
	defer memory.Free(buffers)
	var mutex sync.Mutex
	freeBuffers := buffers
	err = p.forEachSet(sources, jobs, func() setVisitor {
		writer := &partitionWriter{join: p, partitionByBin: &partitionByBin, mutex: &mutex, bufferLength: bufferLength}
		writer.builders = make([]pageBuilder, len(p.partitions))
		for i := range writer.builders {
			writer.builders[i] = pageBuilder{pageLimit: p.pageLimit(), arena: freeBuffers[:0:bufferLength]}
			freeBuffers = freeBuffers[bufferLength:]
		}
		// A flush after each task keeps the row ranges of a partition's pages disjoint.
		return setVisitor{visitSet: writer.writeSet, endTask: writer.flushAll}
	})
	for _, partition := range p.partitions {
		slices.SortFunc(partition.pages, func(a, b page) int { return cmp.Compare(a.firstRow, b.firstRow) })
	}
	return err
}

// A partitionWriter is one worker of writePartitions.
type partitionWriter struct {
	join           *partitionedJoin
	partitionByBin *[binCount]uint16
	mutex          *sync.Mutex   // guards join.data and the partitions' pages
	builders       []pageBuilder // by partition
	bufferLength   int           // the capacity of each builder's arena
}

func (w *partitionWriter) writeSet(encodedSet setArena, prefix []uint32) error {
	row := encodedSet[len(encodedSet)-1]
	for len(prefix) > 0 {
		index := w.partitionByBin[w.join.findBin(prefix[0])]
		builder, target := &w.builders[index], &w.join.partitions[index]
		setFootprint := footprint{len(encodedSet), 1, countBelow(prefix, target.tokens.to)}
		prefix = prefix[setFootprint.postingCount:]
		if len(builder.arena)+len(encodedSet) > w.bufferLength {
			if err := w.flush(builder, target); err != nil {
				return err
			}
		}
		if len(encodedSet) > w.bufferLength {
			unbuffered := pageBuilder{arena: encodedSet, pages: []page{{footprint: setFootprint, firstRow: row}}}
			if err := w.flush(&unbuffered, target); err != nil {
				return err
			}
			continue
		}
		builder.assignPage(setFootprint, row)
		builder.arena = append(builder.arena, encodedSet...)
	}
	return nil
}

func (w *partitionWriter) flush(builder *pageBuilder, target *partition) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	store := pageStore{w.join.data, target.pages}
	err := builder.flush(&store)
	target.pages = store.pages
	return err
}

func (w *partitionWriter) flushAll() (err error) {
	for i := range w.builders {
		err = cmp.Or(err, w.flush(&w.builders[i], &w.join.partitions[i]))
	}
	return err
}

// A setVisitor is one worker of forEachSet.
type setVisitor struct {
	visitSet func(encodedSet setArena, prefix []uint32) error
	endTask  func() error
}

// forEachSet visits the sets of sources, except the dropped rows. A task is consecutive pages,
// either all in the reference or all outside it.
func (p *partitionedJoin) forEachSet(sources []pageStore, jobs int, newVisitor func() setVisitor) error {
	const tasksPerJob = 4
	var tasks []pageStore
	for _, source := range sources {
		reference, others := splitPagesAtRow(source.pages, p.referenceRowCount)
		for _, side := range [][]page{reference, others} {
			for pages := range slices.Chunk(side, len(source.pages)/(tasksPerJob*jobs)+1) {
				tasks = append(tasks, pageStore{source.data, pages})
			}
		}
	}
	return parallel.Pool{Jobs: jobs}.ForEach(len(tasks), func() func(*parallel.Task) error {
		visitor := newVisitor()
		prefixes := newPrefixLengthCache(p.predicate)
		var buffer, handles []uint32
		return func(task *parallel.Task) error {
			source := tasks[task.Sequence]
			for _, page := range source.pages {
				data, err := source.data.View(page.offset, page.offset+page.arenaLength, &buffer)
				if err != nil {
					return err
				}
				arena := setArena(data)
				handles = memory.Resize(handles, page.setCount)
				arena.findHandles(handles)
				start := uint32(0)
				for _, handle := range handles {
					encodedSet := arena[start : handle+trailerLength]
					start = handle + trailerLength
					if p.droppedRows != nil && p.droppedRows.contains(arena.row(handle)) {
						continue
					}
					prefixLength := prefixes.countPrefixTokens(arena.tokenCount(handle), arena.size(handle))
					if err := visitor.visitSet(encodedSet, arena.tokens(handle)[:prefixLength]); err != nil {
						return err
					}
				}
			}
			return visitor.endTask()
		}
	})
}

// computeReaderCount returns how many workers can each hold the largest page of sources, and extraBytes.
func (p *partitionedJoin) computeReaderCount(sources []pageStore, extraBytes int) int {
	maxPageLength := 1
	for _, source := range sources {
		for _, page := range source.pages {
			maxPageLength = max(maxPageLength, page.arenaLength)
		}
	}
	return max(1, min(p.jobs, p.memoryPlan.partitionBuffers.Bytes/(extraBytes+8*maxPageLength)))
}
