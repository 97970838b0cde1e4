package sort

// The compaction of a topFilter. It sorts only the groups that have at least N candidates, and then moves the
// survivors in place, in one sequential pass.

import (
	"bytes"
	"cmp"
	"slices"

	"mrkit/pkg/engine/memory"
)

// contender is a candidate of a group that has at least N.
type contender struct {
	keyPrefix      uint64
	offset         uint32
	candidateIndex uint32
}

// compact keeps the first limit candidates of each group, and updates the thresholds.
func (f *topFilter) compact() {
	f.collectContenders()
	start := uint32(0)
	for id, end := range f.nextIndexes {
		if end == start {
			continue
		}
		selected := f.selectFirst(f.contenders[start:end])
		start = end
		for _, survivor := range selected {
			f.candidates[survivor.candidateIndex].groupID = uint32(id)
		}
		group := &f.groups[id]
		group.candidateCount = uint32(len(selected))
		if len(selected) == f.limit && f.limit > 0 {
			last := selected[f.limit-1]
			group.thresholdPrefix, group.thresholdOffset = last.keyPrefix, last.offset
		}
	}
	f.removeDiscarded()
	f.compactionCount = 2*len(f.candidates) + minCompactionCount
}

// collectContenders is a counting sort by group, which leaves each group's end in nextIndexes. It marks every
// contender as discarded.
func (f *topFilter) collectContenders() {
	f.nextIndexes = memory.Resize(f.nextIndexes, len(f.groups))
	contenderCount := uint32(0)
	for id, group := range f.groups {
		f.nextIndexes[id] = contenderCount
		if int(group.candidateCount) >= f.limit {
			contenderCount += group.candidateCount
		}
	}
	f.contenders = memory.Resize(f.contenders, int(contenderCount))
	for i := range f.candidates {
		entry := &f.candidates[i]
		if int(f.groups[entry.groupID].candidateCount) >= f.limit {
			f.contenders[f.nextIndexes[entry.groupID]] = contender{entry.keyPrefix, entry.offset, uint32(i)}
			f.nextIndexes[entry.groupID]++
			entry.groupID = noGroup
		}
	}
}

// selectFirst returns up to limit of one group's contenders, in order.
func (f *topFilter) selectFirst(contenders []contender) []contender {
	slices.SortFunc(contenders, func(a, b contender) int {
		if a.keyPrefix != b.keyPrefix {
			return cmp.Compare(a.keyPrefix, b.keyPrefix)
		}
		return bytes.Compare(f.getKey(a.offset), f.getKey(b.offset))
	})
	if f.isUnique {
		contenders = slices.CompactFunc(contenders, func(a, b contender) bool {
			keyA, keyB := f.getKey(a.offset), f.getKey(b.offset)
			return bytes.Equal(keyA[:len(keyA)-f.positionBytes], keyB[:len(keyB)-f.positionBytes])
		})
	}
	return contenders[:min(len(contenders), f.limit)]
}

// removeDiscarded closes the gaps that the discarded candidates leave.
func (f *topFilter) removeDiscarded() {
	survivorCount, length := 0, uint32(0)
	for i, entry := range f.candidates {
		if entry.groupID == noGroup {
			continue
		}
		end := uint32(len(f.records))
		if i+1 < len(f.candidates) {
			end = f.candidates[i+1].offset
		}
		if length < entry.offset {
			copy(f.records[length:], f.records[entry.offset:end])
			if group := &f.groups[entry.groupID]; group.thresholdOffset == entry.offset {
				group.thresholdOffset = length
			}
		}
		f.candidates[survivorCount] = candidate{entry.keyPrefix, length, entry.groupID}
		survivorCount++
		length += end - entry.offset
	}
	f.candidates, f.records = f.candidates[:survivorCount], f.records[:length]
}
