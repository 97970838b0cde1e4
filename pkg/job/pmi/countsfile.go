package pmi

// The counts file passes the word counts between jobs, as rows 'word TAB events'. A word may have
// several rows. Two special keys contain a space, which no word does: one for the total, and one
// that records the flags with which the events were counted (flagsrow.go).

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"

	"mrkit/pkg/engine/intern"
	"mrkit/pkg/engine/memory"
	"mrkit/pkg/engine/parallel"
	"mrkit/pkg/engine/scan"
	"mrkit/pkg/table/decimal"
	"mrkit/pkg/table/input"
	"mrkit/pkg/table/record"
)

const totalKey = "(all events)"

var errInvalidCountsRow = errors.New("the row is not a word and a count; give --counts the output of mr-pmi count")

func newUncountedWordError(word []byte) error {
	return fmt.Errorf("the word %s is not in --counts; run mr-pmi count on all the same text, with the same flags",
		record.Quote(word))
}

// CountsFile is the output of Counts.Print, and the flags that it is expected to record.
type CountsFile struct {
	input.Options
	Flags string
}

// Print prints the total, then flags unless that is empty, and then 'word TAB events' in byte order.
func (c *Counts) Print(out io.Writer, flags string) error {
	words, err := c.rankWords(0)
	if err != nil {
		return err
	}
	return parallel.RunTask(out, func(task *parallel.Task) error {
		task.Out = fmt.Appendf(task.Out, "%s\t%d\n", totalKey, words.totalEvents)
		if flags != "" {
			task.Out = appendFlagsRow(task.Out, flags)
		}
		for rank, events := range words.Counts {
			task.Out = append(memory.Append(task.Out, words.At(uint32(rank))), '\t')
			task.Out = append(strconv.AppendInt(task.Out, events, 10), '\n')
			if err := task.Flush(); err != nil {
				return err
			}
		}
		return nil
	})
}

// readRows calls addWord for each row of a word, and returns the total.
func (f *CountsFile) readRows(addWord func(word []byte, events int64) error) (totalEvents int64, err error) {
	var hasWords, hasTotal, hasFlags bool
	readRow := func(rows *record.Rows, i int) error {
		if rows.FieldCount(i) != 2 {
			return errInvalidCountsRow
		}
		events, ok := decimal.ParseCount(rows.Field(i, 1))
		if !ok {
			return errInvalidCountsRow
		}
		key := rows.Field(i, 0)
		if string(key) == totalKey {
			totalEvents += events
			hasTotal = true
			return nil
		}
		flags, isFlagsRow := parseFlagsRow(rows.LineSpan(i).In(rows.Data))
		if isFlagsRow {
			hasFlags = true
			return checkFlags("words", flags, f.Flags)
		}
		hasWords = true
		return addWord(key, events)
	}
	err = input.ForEachRow(f.Options, nil, func(*parallel.Task) (input.RowFunc, func() error) {
		return readRow, func() error { return nil }
	})
	switch {
	case err != nil || !hasWords:
		return totalEvents, err
	case !hasTotal:
		return 0, fmt.Errorf("%s: the row %q is missing; give --counts all the output of mr-pmi count",
			f.Files[0], totalKey)
	case !hasFlags && f.Flags != "":
		return 0, fmt.Errorf("%s: %w", f.Files[0], checkFlags("words", "", f.Flags))
	}
	return totalEvents, nil
}

// ReadCounts reads all the words of file.
func ReadCounts(file CountsFile, budget memory.Budget) (*Counts, error) {
	counts, err := newCounts(budget)
	if err != nil {
		return nil, err
	}
	counts.flags = file.Flags
	counter := counts.table.NewCounter()
	var ids []uint32
	counts.totalEvents, err = file.readRows(func(word []byte, events int64) (err error) {
		ids, err = counts.internWords(counter, ids, word, []scan.Span{{End: uint32(len(word))}})
		if err == nil {
			counter.Add(ids[0], events)
		}
		return err
	})
	if err != nil {
		counts.Close()
		return nil, err
	}
	counts.eventsByID = counts.table.MergeCounts()
	return counts, nil
}

// LoadGlobalCounts replaces the counts of the corpus, which is one split of a text, with those of the whole text.
func (c *Corpus) LoadGlobalCounts(file CountsFile) (err error) {
	const notInFile = -1
	for id := range c.eventsByID {
		if c.table.Has(uint32(id)) {
			c.eventsByID[id] = notInFile
		}
	}
	c.totalEvents, err = file.readRows(func(word []byte, events int64) error {
		if id := c.table.Find(word); id != intern.NotFound {
			c.eventsByID[id] = max(0, c.eventsByID[id]) + events
		}
		return nil
	})
	if id := slices.Index(c.eventsByID, notInFile); err == nil && id >= 0 {
		return newUncountedWordError(c.table.Key(uint32(id)))
	}
	return err
}
