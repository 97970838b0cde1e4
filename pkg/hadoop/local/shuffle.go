package local

// The shuffle is one external sort. A record's sort key is the concatenation of:
//
//	its partition, in as few bytes as the reducer count allows
//	its key, normalized by the job's Comparator
//	for -reducer aggregate, the secondary sort key of its value
//	its split's index in input order
//
// One task writes each split, and the sorter is stable for each writer, so a key's values are in input order however
// the tasks interleave. The payload is the record's value, preceded by the key's length and the key unless the key
// can be decoded from the sort key.

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/twmb/murmur3"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/hadoop/streaming"
	"mrkit/pkg/table/sortkey"
)

// valueOrder is the order of records with equal keys.
type valueOrder int

const (
	inputOrder valueOrder = iota
	reverseOrder
	randomOrder
)

// shuffleLayout holds the parameters of the sort key and the payload.
type shuffleLayout struct {
	job             *streaming.Job
	valueOrder      valueOrder
	partitionBytes  int
	splitIndexBytes int
	tieBreakerBytes int // at the end of the sort key
	hasKeyInPayload bool
	hasCombinedKeys bool
}

func newShuffleLayout(v variant) shuffleLayout {
	getIndexWidth := func(count int) int { return (bits.Len(uint(max(1, count)-1)) + 7) / 8 }
	layout := shuffleLayout{
		job:             v.job,
		valueOrder:      v.valueOrder,
		partitionBytes:  getIndexWidth(v.job.ReducerCount),
		splitIndexBytes: getIndexWidth(len(v.splits)),
		hasKeyInPayload: !v.job.Comparator.IsByteOrder() || v.combinerPasses > 0,
		hasCombinedKeys: v.combinerPasses > 0,
	}
	layout.tieBreakerBytes = layout.splitIndexBytes
	if v.valueOrder != inputOrder {
		layout.tieBreakerBytes = 8
	}
	return layout
}

func appendBigEndian(dst []byte, number, width int) []byte {
	for i := width - 1; i >= 0; i-- {
		dst = append(dst, byte(number>>(8*i)))
	}
	return dst
}

// encodePartition returns the prefix that the partition's sort keys share.
func (l *shuffleLayout) encodePartition(partition int) []byte {
	return appendBigEndian(nil, partition, l.partitionBytes)
}

// getGroupKey returns bytes that are equal for the records of one reduce call.
func (l *shuffleLayout) getGroupKey(sortKey, payload []byte) []byte {
	end := len(sortKey) - l.tieBreakerBytes
	switch {
	case l.job.Reducer.IsAggregate: // the secondary sort key follows a terminator, and has no 0 before its own
		end = bytes.LastIndexByte(sortKey[:end-1], 0)
	case l.hasCombinedKeys && l.job.Comparator.IsByteOrder(): // a key out of order has an earlier key's sort key
		key, _ := l.decodeRecord(sortKey, payload, nil)
		return key
	}
	return sortKey[:end]
}

// decodeRecord returns a record's key, which may be stored in keyBuffer, and its value.
func (l *shuffleLayout) decodeRecord(sortKey, payload []byte, keyBuffer *[]byte) (key, value []byte) {
	if l.hasKeyInPayload {
		keyLength, varintBytes := binary.Uvarint(payload)
		return payload[varintBytes:][:keyLength], payload[varintBytes:][keyLength:]
	}
	const terminator, escape = 0, 1 // of sortkey.AppendText
	key = sortKey[l.partitionBytes : len(sortKey)-l.tieBreakerBytes-1]
	if l.job.Reducer.IsAggregate { // a secondary sort key follows
		key = key[:bytes.IndexByte(key, terminator)]
	}
	if bytes.IndexByte(key, escape) < 0 {
		return key, payload
	}
	*keyBuffer = sortkey.DecodeText((*keyBuffer)[:0], sortKey[l.partitionBytes:])
	return *keyBuffer, payload
}

// newLinePrinter returns a consumer that prints sorted records as lines.
func (l *shuffleLayout) newLinePrinter(formatter streaming.KeyValueFormatter) extsort.Consumer {
	var keyBuffer []byte
	return func(records extsort.Source, rangeTask *parallel.Task) error {
		for {
			batch, err := records.Next()
			if err != nil || len(batch) == 0 {
				return err
			}
			out := rangeTask.Out
			for len(batch) > 0 {
				var sortKey, payload []byte
				sortKey, payload, batch = batch.Cut()
				key, value := l.decodeRecord(sortKey, payload, &keyBuffer)
				out = formatter.AppendLine(out, key, value)
			}
			rangeTask.Out = out
			if err := rangeTask.Flush(); err != nil {
				return err
			}
		}
	}
}

// outputCollector writes one map task's records to a sorter. Err and flush report its errors.
type outputCollector struct {
	shuffleLayout
	sorter          *extsort.Sorter
	writer          *extsort.Writer
	splitIndex      int
	partitionCounts []int64 // the number of records in each partition
	recordCount     int64
	sizes           streaming.RecordSizes
	err             error

	sortKey, payload, maxSortKey []byte
}

func (t *task) newOutputCollector(sorter *extsort.Sorter, writer *extsort.Writer) *outputCollector {
	return &outputCollector{
		shuffleLayout:   t.layout,
		sorter:          sorter,
		sizes:           t.job.NewRecordSizes(),
		writer:          writer,
		splitIndex:      t.splits[t.index].InputIndex,
		partitionCounts: make([]int64, t.job.ReducerCount),
		sortKey:         make([]byte, 0, 256),
	}
}

// collect adds a record of the mapper's output.
func (c *outputCollector) collect(key, value []byte) {
	partition := c.job.Partitioner.Partition(key)
	c.sortKey = c.job.Comparator.AppendKey(appendBigEndian(c.sortKey[:0], partition, c.partitionBytes), key)
	if c.job.Reducer.IsAggregate {
		c.appendAggregateSortKey(key, value)
	}
	c.writeRecord(partition, key, value)
}

func (c *outputCollector) appendAggregateSortKey(key, value []byte) {
	if c.hasKeyInPayload {
		c.sortKey = sortkey.AppendText(c.sortKey, key) // distinct keys that compare equal must not interleave
	}
	secondaryKey, err := streaming.GetAggregateSortKey(key, value)
	c.sortKey = sortkey.AppendText(c.sortKey, secondaryKey)
	if c.err == nil {
		c.err = err
	}
}

// collectCombined adds a record of the combiner's output for partition, and reports whether it is in order.
// Hadoop merges these records without sorting them, which is equivalent to sorting each by the maximum key so far.
func (c *outputCollector) collectCombined(partition int, key, value []byte) (isInOrder bool) {
	c.sortKey = c.job.Comparator.AppendKey(appendBigEndian(c.sortKey[:0], partition, c.partitionBytes), key)
	isInOrder = bytes.Compare(c.sortKey, c.maxSortKey) >= 0
	if isInOrder {
		c.maxSortKey = append(c.maxSortKey[:0], c.sortKey...)
	} else {
		c.sortKey = append(c.sortKey[:0], c.maxSortKey...)
	}
	c.writeRecord(partition, key, value)
	return isInOrder
}

// writeRecord appends the tie-breaker for valueOrder to sortKey, and adds the record to the sorter.
func (c *outputCollector) writeRecord(partition int, key, value []byte) {
	recordID := uint64(c.splitIndex)<<40 | uint64(c.recordCount)
	switch c.valueOrder {
	case inputOrder:
		c.sortKey = appendBigEndian(c.sortKey, c.splitIndex, c.splitIndexBytes)
	case reverseOrder:
		c.sortKey = binary.BigEndian.AppendUint64(c.sortKey, ^recordID)
	case randomOrder:
		var idBytes [8]byte
		binary.BigEndian.PutUint64(idBytes[:], recordID)
		c.sortKey = binary.BigEndian.AppendUint64(c.sortKey, murmur3.Sum64(idBytes[:]))
	}
	payload := value
	if c.hasKeyInPayload {
		payload = binary.AppendUvarint(c.payload[:0], uint64(len(key)))
		payload = memory.Append(payload, key)
		payload = memory.Append(payload, value)
		c.payload = payload
	}
	c.writer.Add(c.sortKey, payload)
	c.partitionCounts[partition]++
	c.recordCount++
	c.sizes.AddRecord(len(key), len(value))
}

// Err returns the first error of the collector or its writer.
func (c *outputCollector) Err() error {
	if c.err != nil {
		return c.err
	}
	return c.writer.Err()
}

func (c *outputCollector) flush() error {
	if c.err != nil {
		return c.err
	}
	return c.writer.Flush()
}
