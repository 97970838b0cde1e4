package sort

// A topFilter appends candidate records to a buffer. When their number has doubled, it compacts the buffer: it keeps
// the first N records of each group, and the last of those becomes the group's threshold. A later record whose key
// exceeds the threshold is discarded, usually by comparing one word.
//
// Groups are looked up in batches, so that their cache misses overlap. If there is only one group, or records are
// costly to build, each row is instead tested as soon as its sort keys are encoded.
//
// If the survivors fill half the memory, they move to the sorter, and the filter starts again. If it had discarded
// few rows, it is bypassed for a while.
//
// Invariant: a discarded record follows N records of its group, which have distinct keys if isUnique.
//
// Time: amortized O(log N) comparisons per candidate. Memory: topFilterOverhead times maxBytes.

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/scan"
)

const (
	// minCompactionCount is the number of new candidates below which a compaction does not pay.
	minCompactionCount = 4096
	topBatchBytes      = 8 << 10
	candidateBytes     = 16
	groupStateBytes    = 16
	// topFilterOverhead covers the scratch space of a compaction, and the growth of slices.
	topFilterOverhead = 4
	// bypassFactor is the length of a bypass, relative to the number of rows that filled the filter.
	bypassFactor = 16

	noThreshold = math.MaxUint32
	noGroup     = math.MaxUint32
)

// candidate is a record in topFilter.records.
type candidate struct {
	keyPrefix uint64 // the first bytes of its key, after the group fields
	offset    uint32
	groupID   uint32 // noGroup once it is discarded
}

// groupState is what a topFilter knows of one group.
type groupState struct {
	thresholdPrefix uint64 // the keyPrefix of the threshold, or the maximum
	thresholdOffset uint32 // in topFilter.records, or noThreshold
	candidateCount  uint32
}

// topFilter passes to writer the records that may be among the first limit of their group.
type topFilter struct {
	writer        *extsort.Writer
	limit         int
	isUnique      bool
	positionBytes int
	maxBytes      int  // see countBytes
	isBatched     bool // add looks the groups up, instead of admits

	groupIDs        *intern.Table
	groups          []groupState    // by id
	records         extsort.Records // from memory.Alloc
	candidates      []candidate     // by ascending offset
	contenders      []contender
	nextIndexes     []uint32 // by group id, in contenders
	compactionCount int      // the number of candidates that starts a compaction

	rowCount          int // since the filter was last emptied
	remainingBypasses int

	// The group of the row that admits has seen last. groupID is noGroup if the row bypasses the filter.
	groupID     uint32
	groupLength int

	batch         extsort.Records
	batchGroups   []scan.Span // each record's group fields
	batchPrefixes []uint64    // each record's keyPrefix
	batchOffsets  []uint32
	batchIDs      []uint32
}

// newTopFilter returns a filter for one worker. Free its records when done.
func (j *Job) newTopFilter(writer *extsort.Writer) (*topFilter, error) {
	maxBytes := j.budgets.topFilters.BytesPerJob(32<<10, 1<<30) / topFilterOverhead
	records, err := memory.Alloc[byte](2*maxBytes + 2*topBatchBytes) // the last batch may exceed maxBytes
	return &topFilter{
		writer:          writer,
		limit:           *j.options.Top,
		isUnique:        j.options.Unique,
		positionBytes:   j.layout.positionBytes,
		maxBytes:        maxBytes,
		isBatched:       len(j.groupKeys) > 0 && !j.layout.readsJSON,
		groupIDs:        intern.New(),
		records:         records[:0],
		compactionCount: minCompactionCount,
	}, err
}

// loadKeyPrefix returns the first eight bytes of key, padded with zeros.
func loadKeyPrefix(key []byte) uint64 {
	if cap(key) < 8 {
		var padded [8]byte
		copy(padded[:], key)
		return binary.BigEndian.Uint64(padded[:])
	}
	return binary.BigEndian.Uint64(key[:8]) &^ (math.MaxUint64 >> (8 * uint(min(len(key), 8))))
}

// admits reports whether a row may be among the first of its group. keys is a prefix of its record's key, and starts
// with groupLength bytes of group fields. Unless the result is true, add would discard that record.
func (f *topFilter) admits(keys []byte, groupLength int) bool {
	f.groupID, f.groupLength = 0, groupLength
	if f.remainingBypasses > 0 || len(keys) > f.maxBytes/4 {
		f.remainingBypasses = max(0, f.remainingBypasses-1)
		f.groupID = noGroup
		return true
	}
	f.rowCount++
	if f.isBatched {
		return true
	}
	if groupLength > 0 {
		f.groupID = f.groupIDs.Intern(keys[:groupLength])
	}
	f.addGroups(int(f.groupID) + 1)
	return loadKeyPrefix(keys[groupLength:]) <= f.groups[f.groupID].thresholdPrefix
}

func (f *topFilter) addGroups(groupCount int) {
	for len(f.groups) < groupCount {
		f.groups = append(memory.Grow(f.groups, 1), groupState{math.MaxUint64, noThreshold, 0})
	}
}

// add takes the record of the row that admits has just seen.
func (f *topFilter) add(key, value []byte) {
	keyPrefix := loadKeyPrefix(key[f.groupLength:])
	switch {
	case f.groupID == noGroup || len(key)+len(value) > f.maxBytes/4:
		f.writer.Add(key, value)
		if f.isBatched {
			return
		}
	case f.isBatched:
		f.batchOffsets = append(f.batchOffsets, uint32(len(f.batch)))
		f.batch = f.batch.Append(key, value)
		keyStart := len(f.batch) - len(value) - len(key)
		f.batchGroups = append(f.batchGroups, scan.Span{Start: uint32(keyStart), End: uint32(keyStart + f.groupLength)})
		f.batchPrefixes = append(f.batchPrefixes, keyPrefix)
		if len(f.batch) < topBatchBytes {
			return
		}
		f.filterBatch()
	default:
		f.addCandidate(f.groupID, keyPrefix, key, value)
	}
	if len(f.candidates) >= f.compactionCount || f.countBytes() > f.maxBytes {
		f.compact()
		if f.countBytes() > f.maxBytes/2 {
			f.flushAndBypass()
		}
	}
}

func (f *topFilter) filterBatch() {
	f.batchIDs = f.groupIDs.InternAll(f.batchIDs, f.batch, f.batchGroups)
	f.addGroups(f.groupIDs.Len())
	// This loop has no branch, so the loads of the thresholds overlap.
	admittedCount := uint64(0)
	for i, id := range f.batchIDs {
		keyPrefix := f.batchPrefixes[i]
		f.batchIDs[admittedCount], f.batchPrefixes[admittedCount] = id, keyPrefix
		f.batchOffsets[admittedCount] = f.batchOffsets[i]
		_, exceedsThreshold := bits.Sub64(f.groups[id].thresholdPrefix, keyPrefix, 0)
		admittedCount += 1 - exceedsThreshold
	}
	for i := range admittedCount {
		key, value, _ := f.batch[f.batchOffsets[i]:].Cut()
		f.addCandidate(f.batchIDs[i], f.batchPrefixes[i], key, value)
	}
	f.batch, f.batchGroups = f.batch[:0], f.batchGroups[:0]
	f.batchPrefixes, f.batchOffsets = f.batchPrefixes[:0], f.batchOffsets[:0]
}

// addCandidate keeps a record if it precedes the threshold of its group.
func (f *topFilter) addCandidate(groupID uint32, keyPrefix uint64, key, value []byte) {
	group := &f.groups[groupID]
	isTied := keyPrefix == group.thresholdPrefix && group.thresholdOffset != noThreshold
	if keyPrefix > group.thresholdPrefix || isTied && bytes.Compare(key, f.getKey(group.thresholdOffset)) >= 0 {
		return
	}
	group.candidateCount++
	f.candidates = append(memory.Grow(f.candidates, 1), candidate{keyPrefix, uint32(len(f.records)), groupID})
	f.records = f.records.Append(key, value)
}

func (f *topFilter) countBytes() int {
	return len(f.records) + candidateBytes*len(f.candidates) + groupStateBytes*len(f.groups) + f.groupIDs.KeyBytes()
}

func (f *topFilter) getKey(offset uint32) []byte {
	key, _, _ := f.records[offset:].Cut()
	return key
}

// flushAndBypass empties the filter, and starts a bypass unless it has discarded half of its rows.
func (f *topFilter) flushAndBypass() {
	if f.rowCount < 2*len(f.candidates) {
		f.remainingBypasses = bypassFactor * f.rowCount
	}
	f.flush()
}

// flush moves the candidates to the writer, and empties the filter.
func (f *topFilter) flush() {
	for records := f.records; len(records) > 0; {
		var key, value []byte
		key, value, records = records.Cut()
		f.writer.Add(key, value)
	}
	f.groupIDs.Reset()
	f.groups, f.records, f.candidates = f.groups[:0], f.records[:0], f.candidates[:0]
	f.compactionCount = minCompactionCount
	f.rowCount = 0
}

// finishTopFilters moves the survivors of all filters to the sorter.
func finishTopFilters(filters []*topFilter) error {
	if len(filters) == 0 {
		return nil
	}
	return parallel.Pool{Jobs: len(filters)}.ForEach(len(filters), func() func(*parallel.Task) error {
		return func(task *parallel.Task) error {
			filter := filters[task.Sequence]
			filter.filterBatch()
			filter.compact()
			filter.flush()
			return filter.writer.Flush()
		}
	})
}
