package pmi

import (
	"io"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/job/group"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

// Combine sums adjacent rows that have the same key, and keeps the order of the keys.
func Combine(in input.Options, out io.Writer, formulation Formulation, budget memory.Budget) error {
	if formulation == Pairs {
		return group.SumAdjacent(in, out, 1)
	}
	maxKeyBytes := budget.Bytes / 6 // leaves memory for the table's growth, and for the accumulator
	return input.ForEachRow(in, out, func(task *parallel.Task) (input.RowFunc, func() error) {
		var parser cellParser
		var wordID uint32
		var columnIDs []uint32
		table, row := intern.New(), newAccumulator(0)
		printStripe := newStripePrinter(table.Key)
		flushRow := func() error { return row.flush(task, wordID, 1, printStripe) }
		addStripe := func(rows *record.Rows, i int) error {
			parser.reset()
			flags, isFlagsRow := parseFlagsRow(rows.LineSpan(i).In(rows.Data))
			if isFlagsRow {
				err := flushRow()
				task.Out = appendFlagsRow(task.Out, flags)
				return err
			}
			if err := parser.parseLine(Stripes, rows.Data, rows.LineSpan(i)); err != nil {
				return err
			}
			isFull := table.KeyBytes() > maxKeyBytes
			if isFull || table.Find(parser.word) != wordID {
				if err := flushRow(); err != nil {
					return err
				}
			}
			if isFull {
				table.Reset()
			}
			wordID = table.Intern(parser.word)
			columnIDs = table.InternAll(columnIDs, parser.data, parser.columns)
			row.grow(table.Len())
			for k, id := range columnIDs {
				row.add(id, parser.counts[k])
			}
			return nil
		}
		return addStripe, flushRow
	})
}
