package local

// This file counts a reducer's key groups, and finds the heaviest, while its input is scanned.
//
// Workers scan key ranges concurrently, in batches, and a group may span both. So the first and the last group of a
// batch or a range stay open until their neighbor is known. They are identified by a 128-bit hash, so that no long key
// is copied. The memory is constant for each range in progress.

import (
	"bytes"

	"github.com/twmb/murmur3"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/hadoop/report"
)

// openGroup is a run of records with equal keys that may be part of a longer one. It is absent if RowCount is 0.
type openGroup struct {
	report.HeavyKey
	keyHash [2]uint64
}

// groupCounter summarizes consecutive records of one partition.
type groupCounter struct {
	layout    *shuffleLayout
	partition int
	// defersFirst is set for a range, whose first group may have started in an earlier one.
	defersFirst bool

	first, last  openGroup
	groupCount   int64               // excluding first and last
	heaviestKeys report.HeaviestKeys // likewise
	keyBuffer    []byte
}

// wrapConsumer returns a consumer that also adds its ranges to c, in order. Call closeLast after the scan.
func (c *groupCounter) wrapConsumer(consume extsort.Consumer) extsort.Consumer {
	return func(records extsort.Source, rangeTask *parallel.Task) error {
		rangeCounter := &groupCounter{layout: c.layout, partition: c.partition, defersFirst: true}
		rangeTask.DeferInSequence(func() error {
			c.addRange(rangeCounter)
			return nil
		})
		return consume(countingSource{records, rangeCounter}, rangeTask)
	}
}

type countingSource struct {
	source  extsort.Source
	counter *groupCounter
}

func (s countingSource) Next() (extsort.Records, error) {
	batch, err := s.source.Next()
	if len(batch) > 0 {
		s.counter.addBatch(batch)
	}
	return batch, err
}

func (c *groupCounter) addBatch(batch extsort.Records) {
	sortKey, payload, rest := batch.Cut()
	groupKey := c.layout.getGroupKey(sortKey, payload)
	// In the common case getGroupKey is inlined by hand.
	isPlain := !c.layout.job.Reducer.IsAggregate && !c.layout.hasCombinedKeys
	groupRecords := batch // starts with the current group's first record
	rowCount := int64(1)
	threshold := c.heaviestKeys.GetThreshold()
	for len(rest) > 0 {
		nextRecords := rest
		sortKey, payload, rest = rest.Cut()
		nextKey := sortKey[:len(sortKey)-c.layout.tieBreakerBytes]
		if !isPlain {
			nextKey = c.layout.getGroupKey(sortKey, payload)
		}
		if bytes.Equal(nextKey, groupKey) {
			rowCount++
			continue
		}
		isFirstInBatch := len(groupRecords) == len(batch)
		if isFirstInBatch || rowCount > threshold {
			c.addGroup(c.newOpenGroup(groupRecords, rowCount))
			c.closeLast()
			threshold = c.heaviestKeys.GetThreshold()
		} else {
			c.groupCount++
		}
		groupKey = nextKey
		groupRecords = nextRecords
		rowCount = 1
	}
	c.addGroup(c.newOpenGroup(groupRecords, rowCount))
}

// newOpenGroup describes the group that starts with the first of records.
func (c *groupCounter) newOpenGroup(records extsort.Records, rowCount int64) openGroup {
	sortKey, payload, _ := records.Cut()
	key, _ := c.layout.decodeRecord(sortKey, payload, &c.keyBuffer)
	group := openGroup{Key: report.TruncateRow(key), RowCount: rowCount, Reducer: c.partition}
	group.keyHash[0], group.keyHash[1] = murmur3.Sum128(c.layout.getGroupKey(sortKey, payload))
	return group
}

func (c *groupCounter) addGroup(group openGroup) {
	if c.last.RowCount > 0 && c.last.keyHash == group.keyHash {
		c.last.RowCount += group.RowCount
	} else if group.RowCount > 0 {
		c.closeLast()
		c.last = group
	}
}

// closeLast ends the last group.
func (c *groupCounter) closeLast() {
	switch {
	case c.last.RowCount == 0:
	case c.defersFirst && c.first.RowCount == 0:
		c.first = c.last
	default:
		c.groupCount++
		c.heaviestKeys.Add(c.last.HeavyKey)
	}
	c.last = openGroup{}
}

// addRange appends the summary of the records that follow c's.
func (c *groupCounter) addRange(next *groupCounter) {
	if next.first.RowCount > 0 {
		c.addGroup(next.first)
		c.closeLast()
		c.groupCount += next.groupCount
		c.heaviestKeys.Add(next.heaviestKeys...)
	}
	c.addGroup(next.last)
}
