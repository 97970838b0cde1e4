package sort

// For Options.Top, each worker's topFilter discards the records that cannot be among the first N of their group.
// The others go through the sorter, so the memory bound holds for any N and any number of groups. The sorted
// records are then cut to N for each group.
//
// A record's key starts with its encoded group fields. The filters change the order in which records reach the
// sorter, so a layout that needs the input order ends each key with the row's position.

import (
	"bytes"
	"errors"
	"io"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/table/sortkey"
)

var errRowLimitReached = errors.New("the row limit is reached")

// canFilterTop is false if rows are summed, as each row then counts toward a result.
func (j *Job) canFilterTop() bool { return j.options.Top != nil && !j.options.SumLastField }

// measureGroup returns the length of the encoded group fields that key starts with, or 0 if it ends within them.
func (l *layout) measureGroup(key []byte) int {
	groupLength := 0
	for range l.groupKeyCount {
		fieldLength := sortkey.MeasureText(key[groupLength:])
		if fieldLength == 0 {
			return 0
		}
		groupLength += fieldLength
	}
	return groupLength
}

// printTopRows prints the first N rows of each group. No range of sorted divides a group.
func (j *Job) printTopRows(sorted *extsort.Sorted, out io.Writer) error {
	scan := extsort.ScanOptions{Out: out}
	if j.layout.groupKeyCount == 0 {
		scan.Jobs = 1 // the only group spans all ranges, so they must arrive in order
	}
	err := sorted.ForEachRange(scan, func() extsort.Consumer {
		limited := &topSource{layout: j.layout, limit: *j.options.Top, isUnique: j.options.Unique}
		printRange := j.layout.newPrinter()
		return func(source extsort.Source, task *parallel.Task) error {
			limited.source = source
			err := printRange(limited, task)
			if limited.isExhausted() {
				task.DeferInSequence(func() error { return errRowLimitReached })
			}
			return err
		}
	})
	if errors.Is(err, errRowLimitReached) {
		return nil
	}
	return err
}

// topSource yields the first limit records of each group in a sorted source.
type topSource struct {
	*layout
	limit    int
	isUnique bool // of the records whose keys differ only in their position, only the first counts

	source      extsort.Source
	output      extsort.Records
	group       []byte // the encoded fields of the current group
	recordCount int    // of that group, so far
	lastKey     []byte // if isUnique, of the last record that was kept
}

// isExhausted reports whether no later record can be kept.
func (s *topSource) isExhausted() bool { return s.groupKeyCount == 0 && s.recordCount >= s.limit }

func (s *topSource) Next() (extsort.Records, error) {
	s.output = s.output[:0]
	for len(s.output) == 0 && !s.isExhausted() {
		batch, err := s.source.Next()
		if err != nil || len(batch) == 0 {
			return nil, err
		}
		for unread := batch; len(unread) > 0; {
			key, value, rest := unread.Cut()
			isOnlyRecord := len(rest) == 0 && len(unread) == len(batch)
			unread = rest
			if !s.keepRecord(key) {
				continue
			}
			if isOnlyRecord { // it may be too long to copy
				return batch, nil
			}
			s.output = s.output.Append(key, value)
		}
	}
	return s.output, nil
}

func (s *topSource) keepRecord(key []byte) bool {
	if s.groupKeyCount > 0 && (s.group == nil || !bytes.HasPrefix(key, s.group)) {
		s.group = append(s.group[:0], key[:s.measureGroup(key)]...)
		s.recordCount = 0
	}
	if s.recordCount >= s.limit {
		return false
	}
	if s.isUnique && s.positionBytes > 0 {
		key = key[:len(key)-s.positionBytes]
		if s.recordCount > 0 && bytes.Equal(key, s.lastKey) {
			return false
		}
		s.lastKey = append(s.lastKey[:0], key...)
	}
	s.recordCount++
	return true
}
