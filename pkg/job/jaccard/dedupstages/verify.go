package dedupstages

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/dustin/go-humanize"

	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/spill"
	"mrkit/pkg/job/jaccard/shingle"
	"mrkit/pkg/job/jaccard/similarity"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// A rowMap gives each row another, or 0.
type rowMap []uint32

func (m rowMap) getRow(row uint32) uint32 {
	if int(row) < len(m) {
		return m[row]
	}
	return 0
}

// mapWithRows reads a side file of 'row TAB earlier-row', and calls appendRow on each document with its earlier row.
// An earlier row that has none is its own, and any other row has 0.
func (s *Stage) mapWithRows(
	file input.Options, producer string, appendRow func(out []byte, doc document, earlierRow uint32) []byte,
) error {
	const bytesPerRow = 4
	earlierRows, err := memory.Alloc[uint32](s.Budget.NewPlan().Reserve(90).Bytes / bytesPerRow)
	if err != nil {
		return err
	}
	defer memory.Free(earlierRows)
	err = forEachNumberPair(file, producer, func(row, earlierRow uint32) error {
		if int(max(row, earlierRow)) >= len(earlierRows) {
			return record.NewLimitError("a mapper needs %d bytes per document, and the limit is %s documents; "+
				"increase --mem", bytesPerRow, humanize.Comma(int64(len(earlierRows))))
		}
		earlierRows[row] = earlierRow
		earlierRows[earlierRow] = cmp.Or(earlierRows[earlierRow], earlierRow)
		return nil
	})
	if err != nil {
		return err
	}
	return s.forEachDocument(func() func(*parallel.Task, document) error {
		return func(task *parallel.Task, doc document) error {
			task.Out = appendRow(task.Out, doc, rowMap(earlierRows).getRow(doc.row))
			return nil
		}
	})
}

// MapComponents prints 'row TAB first-row TAB words' for each document that is in a component with others.
func (s *Stage) MapComponents(componentsFile input.Options) error {
	return s.mapWithRows(componentsFile, "dedup-merge reduce", func(out []byte, doc document, firstRow uint32) []byte {
		if firstRow == 0 {
			return out
		}
		out = appendNumber(appendNumber(out, doc.row, '\t'), firstRow, '\t')
		return append(append(out, doc.words...), '\n')
	})
}

// MapKept prints 'row TAB record' for each document that droppedFile does not drop.
func (s *Stage) MapKept(droppedFile input.Options) error {
	return s.mapWithRows(droppedFile, "dedup-verify reduce", func(out []byte, doc document, keptRow uint32) []byte {
		if keptRow != 0 && keptRow != doc.row {
			return out
		}
		return append(append(appendNumber(out, doc.row, '\t'), doc.record...), '\n')
	})
}

// ReduceComponents deduplicates whole components, whose rows must ascend, and prints the dropped rows.
func (s *Stage) ReduceComponents() (comparisonCount int64, err error) {
	plan := s.Budget.NewPlan()
	rows, err := spill.NewSpool[uint32](plan.Reserve(5))
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	store, err := shingle.NewStore(s.Scheme, plan.ReserveRest())
	if err != nil {
		return 0, err
	}
	defer store.Close()
	if err := s.readComponents(store.Texts, rows); err != nil {
		return 0, err
	}
	join, err := store.NewJoin(shingle.JoinOptions{Predicate: s.Predicate, ReferenceRowCount: similarity.NoReference})
	if err != nil {
		return 0, err
	}
	defer join.Prefixes.Close()
	err = join.Deduplicate(func(results []similarity.DedupResult) error { return s.printDropped(results, rows) })
	return join.ComparisonCount(), err
}

func (s *Stage) readComponents(texts *spill.Strings, rows *spill.Spool[uint32]) error {
	var batch spill.StringBatch
	previousRow := uint32(0)
	return input.ForEachLine(s.Input, func(line []byte) error {
		row, rest, hasRow := cutNumber(line)
		_, words, hasFirstRow := cutNumber(rest)
		if !hasRow || !hasFirstRow || !bytes.HasSuffix(words, []byte{' '}) {
			return newRowError(line, "dedup-verify map")
		}
		if row <= previousRow {
			return fmt.Errorf("row %d follows row %d; sort the rows first, with mr-sort -k1,1n", row, previousRow)
		}
		previousRow = row
		batch.Text = append(batch.Text, words...)
		batch.EndString()
		return cmp.Or(texts.Append(&batch), rows.Append([]uint32{row}))
	})
}

func (s *Stage) printDropped(results []similarity.DedupResult, rows *spill.Spool[uint32]) error {
	return parallel.RunTask(s.Out, func(task *parallel.Task) (err error) {
		floats := new(decimal.FloatCache)
		var pair [2]uint32
		for _, result := range results {
			if result.IsKept() || err != nil {
				continue
			}
			err = cmp.Or(rows.ReadAt(pair[:1], int(result.Row)), rows.ReadAt(pair[1:], int(result.KeptRow)))
			task.Out = appendNumber(appendNumber(task.Out, pair[0], '\t'), pair[1], '\t')
			task.Out = append(floats.Append(task.Out, result.Similarity), '\n')
			err = cmp.Or(err, task.Flush())
		}
		return err
	})
}
