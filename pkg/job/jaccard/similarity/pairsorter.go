package similarity

import (
	"encoding/binary"
	"math"

	"mrkit/pkg/engine/extsort"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
)

// A PairSorter is an external sort of pairs, by A and then B.
type PairSorter struct {
	sorter *extsort.Sorter
	writer *extsort.Writer
}

// NewPairSorter returns an empty sorter. Close it when done.
func NewPairSorter(budget memory.Budget) (*PairSorter, error) {
	sorter, err := extsort.New(extsort.Options{Budget: budget})
	if err != nil {
		return nil, err
	}
	return &PairSorter{sorter, sorter.NewWriter()}, nil
}

// Close frees the memory and the files.
func (s *PairSorter) Close() { s.sorter.Close() }

// Err returns the first error of Add.
func (s *PairSorter) Err() error { return s.writer.Err() }

// Add adds a pair. It is not safe for concurrent use.
func (s *PairSorter) Add(pair Pair) {
	const keyBytes = 8
	record := binary.BigEndian.AppendUint64(s.writer.BeginRecord(), pair.SortKey())
	record = binary.BigEndian.AppendUint64(record, math.Float64bits(pair.Similarity))
	s.writer.CommitRecord(record, keyBytes)
}

// EmitSorted emits, in batches, the pairs whose A is below rowLimit.
func (s *PairSorter) EmitSorted(rowLimit int, emit func([]Pair) error) error {
	if err := s.writer.Flush(); err != nil {
		return err
	}
	sorted, err := s.sorter.Finish()
	if err != nil {
		return err
	}
	const batchSize = 16 << 10
	var batch []Pair
	addRecord := func(key, value []byte) (err error) {
		a, b := binary.BigEndian.Uint32(key), binary.BigEndian.Uint32(key[4:])
		if int(a) < rowLimit {
			batch = append(batch, Pair{a, b, math.Float64frombits(binary.BigEndian.Uint64(value))})
		}
		if len(batch) == batchSize {
			err = emit(batch)
			batch = batch[:0]
		}
		return err
	}
	err = sorted.ForEachRange(extsort.ScanOptions{Jobs: 1}, func() extsort.Consumer {
		return func(source extsort.Source, _ *parallel.Task) error { return extsort.ForEach(source, addRecord, nil) }
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return emit(batch)
}
